//! The numbers that DuckDB exports in forms of its own, and the footer of its extensions.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type};
use arrow_array::{Array, ArrayRef, BooleanArray, FixedSizeBinaryArray};
use arrow_schema::{ArrowError, DataType, Field};
use exactcmp::wide;
use exactcmp_duckdb::bignum;
use pyo3::prelude::*;

/// With these bytes after it, this module's own file is DuckDB's extension.
#[pyfunction]
pub fn duckdb_footer() -> Vec<u8> {
    exactcmp_duckdb::footer()
}

/// The column as the core reads it. Without `arrow_lossless_conversion`, a UHUGEINT comes as a
/// decimal that is negative from 2^127 up, and only the caller can tell that it is one.
pub fn decoded(
    field: &Field,
    column: &ArrayRef,
    is_uhugeint: bool,
) -> Result<ArrayRef, ArrowError> {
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
            let cells = exactcmp_tables::texts::as_text(column);
            let cells = cells.map_err(|error| ArrowError::ExternalError(error.into()))?;
            Ok(wide::bigint(cells.iter().map(|cell| cell.map(bignum))))
        }
        _ => Ok(column.clone()),
    }
}

fn opaque_name(field: &Field) -> Option<String> {
    let metadata: serde_json::Value =
        serde_json::from_str(field.extension_type_metadata()?).ok()?;
    Some(metadata["type_name"].as_str().filter(|_| metadata["vendor_name"] == "DuckDB")?.to_owned())
}
