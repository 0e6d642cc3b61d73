//! Decodes the numbers that DuckDB and PostgreSQL export in forms of their own.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type};
use arrow_array::{Array, ArrayRef, BooleanArray, FixedSizeBinaryArray, make_array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef};
use exactcmp::wide;
use exactcmp_batch::postgres;
use exactcmp_duckdb::bignum;

/// Converts a column to a layout that the core reads. Without DuckDB's
/// `arrow_lossless_conversion`, a UHUGEINT comes as a decimal that is negative from 2^127 up. Only
/// the caller can tell that, and says so with `is_uhugeint`.
pub fn decoded(
    field: &Field,
    column: &ArrayRef,
    is_uhugeint: bool,
) -> Result<ArrayRef, ArrowError> {
    if postgres::is_numeric_field(field) {
        return postgres::decimals(column).map_err(external);
    }
    if let (true, Some(decimals)) = (is_uhugeint, column.as_primitive_opt::<Decimal128Type>()) {
        let (bytes, nulls) = (decimals.values().inner().clone(), decimals.nulls().cloned());
        return wide::uint128_from_bytes(FixedSizeBinaryArray::try_new(16, bytes, nulls)?);
    }
    if let (Some("arrow.bool8"), Some(bytes)) =
        (field.extension_type_name(), column.as_primitive_opt::<Int8Type>())
    {
        return Ok(Arc::new(BooleanArray::from_unary(bytes, |byte| byte != 0)));
    }
    match (opaque_name(field).as_deref(), column.data_type()) {
        (Some("hugeint"), DataType::FixedSizeBinary(_)) => {
            wide::int128_from_bytes(column.as_fixed_size_binary().clone())
        }
        (Some("uhugeint"), DataType::FixedSizeBinary(_)) => {
            wide::uint128_from_bytes(column.as_fixed_size_binary().clone())
        }
        (Some("bignum"), bytes) if bytes.is_binary() => {
            let cells = exactcmp_batch::formatting::as_text(column);
            let cells = cells.map_err(external)?;
            Ok(wide::bigint(cells.iter().map(|cell| cell.map(bignum))))
        }
        (_, nested) if nested.is_nested() => with_parts_decoded(column),
        _ => Ok(column.clone()),
    }
}

fn with_parts_decoded(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
    let (data, mut parts) = (column.to_data(), Vec::new());
    let mut part = |field: &FieldRef| -> Result<FieldRef, ArrowError> {
        let stored = make_array(data.child_data()[parts.len()].clone());
        let values = match postgres::is_numeric_field(field) {
            true => postgres::decimals_in_one_type(&stored).map_err(external)?,
            false => decoded(field, &stored, false)?,
        };
        parts.push(values.to_data());
        Ok(match values.data_type() {
            same if same == field.data_type() => field.clone(),
            other => Field::new(field.name(), other.clone(), field.is_nullable()).into(),
        })
    };
    let data_type = match column.data_type() {
        Struct(fields) => Struct(fields.iter().map(part).collect::<Result<_, _>>()?),
        List(item) => List(part(item)?),
        LargeList(item) => LargeList(part(item)?),
        ListView(item) => ListView(part(item)?),
        LargeListView(item) => LargeListView(part(item)?),
        FixedSizeList(item, length) => FixedSizeList(part(item)?, *length),
        Map(entries, is_sorted) => Map(part(entries)?, *is_sorted),
        other => other.clone(),
    };
    if data_type == *column.data_type() {
        return Ok(column.clone());
    }
    Ok(make_array(data.into_builder().data_type(data_type).child_data(parts).build()?))
}

fn opaque_name(field: &Field) -> Option<String> {
    let metadata: serde_json::Value =
        serde_json::from_str(field.extension_type_metadata()?).ok()?;
    Some(metadata["type_name"].as_str().filter(|_| metadata["vendor_name"] == "DuckDB")?.to_owned())
}

fn external(error: anyhow::Error) -> ArrowError {
    ArrowError::ExternalError(error.into())
}
