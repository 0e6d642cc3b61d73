//! Converts numbers, also those inside lists, structs and maps, and fails if one is lost.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, LargeListArray, MapArray, StructArray, UInt64Array,
};
use datafusion::arrow::compute::{cast, is_null, nullif, take};
use datafusion::arrow::datatypes::{DataType, FieldRef, Fields};
use datafusion::common::Result;
use exactcmp::internal::{SAFE_DIGITS, plain_type};

use super::messages::Site;
use crate::coercion::holds_all;
use crate::printed::{Floats, lost};
use crate::types::item_type;

/// Whether the engine's cast could lose a value with no error. A float that goes into a narrower
/// float, and anything that goes into an integer, do not count.
pub fn may_lose(from: &DataType, to: &DataType) -> bool {
    let (from, to) = (plain_type(from), plain_type(to));
    match (from, to, digits_and_scale(from), digits_and_scale(to)) {
        (_, DataType::Float64, Some((digits, 0..)), _) => usize::from(digits) > SAFE_DIGITS,
        (.., Some((_, places)), Some((_, kept))) => kept < places,
        (.., Some(_)) => from.is_floating(),
        _ if to.is_floating() => (from.is_integer() || from.is_decimal()) && !holds_all(to, from),
        (DataType::Struct(from), DataType::Struct(to), ..) => {
            members(from, to).any(|(from, to)| may_lose(from.data_type(), to))
        }
        (DataType::Map(from, _), DataType::Map(to, _), ..) => {
            may_lose(from.data_type(), to.data_type())
        }
        _ => item_type(from).zip(item_type(to)).is_some_and(|(from, to)| may_lose(from, to)),
    }
}

fn digits_and_scale(data_type: &DataType) -> Option<(u8, i8)> {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256};
    match *data_type {
        Decimal32(p, s) | Decimal64(p, s) | Decimal128(p, s) | Decimal256(p, s) => Some((p, s)),
        _ => None,
    }
}

/// Each member, with the type that it gets. The engine pairs them by name where it can.
fn members<'a>(
    from: &'a Fields,
    to: &'a Fields,
) -> impl Iterator<Item = (&'a FieldRef, &'a DataType)> {
    from.iter().enumerate().map(|(index, field)| {
        let target = to.find(field.name()).map(|(_, named)| named).or(to.get(index));
        (field, target.unwrap_or(field).data_type())
    })
}

/// The values, with each number that [`may_lose`] in its type in `to`. The rest is left for the
/// engine's cast.
pub fn converted(values: &ArrayRef, to: &DataType, site: &Site) -> Result<ArrayRef> {
    if !may_lose(values.data_type(), to) {
        return Ok(values.clone());
    }
    let (values, to) = (cast(values, plain_type(values.data_type()))?, plain_type(to));
    let retyped = |field: &FieldRef, values: &dyn Array| {
        Arc::new(field.as_ref().clone().with_data_type(values.data_type().clone()))
    };
    match (values.data_type(), to, item_type(values.data_type()).zip(item_type(to))) {
        (DataType::Struct(from), DataType::Struct(to), _) => {
            let is_hidden = is_null(&values)?;
            let (mut fields, mut columns) = (Vec::new(), Vec::new());
            for ((field, to), column) in members(from, to).zip(values.as_struct().columns()) {
                let column = match may_lose(field.data_type(), to) {
                    true => converted(&nullif(column, &is_hidden)?, to, site)?,
                    false => column.clone(),
                };
                fields.push(retyped(field, &column));
                columns.push(column);
            }
            Ok(Arc::new(StructArray::try_new(fields.into(), columns, values.nulls().cloned())?))
        }
        (DataType::Map(..), DataType::Map(to, _), _) => {
            let (field, offsets, entries, nulls, is_sorted) =
                compacted(&values)?.as_map().clone().into_parts();
            let entries = converted(&(Arc::new(entries) as ArrayRef), to.data_type(), site)?;
            let (field, entries) = (retyped(&field, &entries), entries.as_struct().clone());
            Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, is_sorted)?))
        }
        (.., Some((from, to))) => {
            let lists = compacted(&cast(&values, &DataType::new_large_list(from.clone(), true))?)?;
            let (field, offsets, items, nulls) = lists.as_list::<i64>().clone().into_parts();
            let items = converted(&items, to, site)?;
            Ok(Arc::new(LargeListArray::try_new(retyped(&field, &items), offsets, items, nulls)?))
        }
        _ => {
            let numbers = Floats::Printed.cast_or_null(&values, to)?;
            if numbers.null_count() > values.null_count()
                && let Some(row) = lost(&values, &numbers)?.values().set_indices().next()
            {
                return Err(site.error(&values, row, to));
            }
            Ok(numbers)
        }
    }
}

/// Lists without the items that lie outside a slice, or under a null.
fn compacted(lists: &dyn Array) -> Result<ArrayRef> {
    let rows = (0..lists.len() as u64).collect();
    Ok(take(lists, &UInt64Array::new(rows, lists.nulls().cloned()), None)?)
}
