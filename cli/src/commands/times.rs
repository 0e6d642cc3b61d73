//! `--unit`, with which `compare` and `filter` take times as numbers.

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_schema::TimeUnit;
use exactcmp_batch::terminal::reason;

pub fn parse_unit(name: &str) -> Result<TimeUnit, String> {
    exactcmp::internal::unit_named(name).map_err(reason)
}

/// A column of times as counts of `unit`, and any other as it is.
pub fn as_numbers(column: &ArrayRef, unit: Option<TimeUnit>) -> Result<ArrayRef> {
    Ok(unit.map_or_else(|| Ok(column.clone()), |unit| exactcmp::time_as_number(column, unit))?)
}
