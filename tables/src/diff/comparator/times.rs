//! Converts dates, times and durations, typed or written as text, to counts of nanoseconds. The
//! counts have 128 bits, so no unit overflows.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Decimal128Array};
use arrow_cast::cast;
use arrow_cast::parse::string_to_time_nanoseconds;
use arrow_schema::{DataType, TimeUnit};
use exactcmp_batch::moments::within_nanoseconds;

const SECOND: i128 = 1_000_000_000;
/// The length of a day in seconds.
const DAY: i128 = 86_400;

pub fn whole(values: Decimal128Array) -> ArrayRef {
    Arc::new(values.with_data_type(DataType::Decimal128(38, 0)))
}

pub fn nanoseconds(values: &ArrayRef) -> Result<ArrayRef> {
    use DataType::{Date32, Duration, Time32, Time64, Timestamp};
    let tick = match values.data_type() {
        Date32 => DAY * SECOND,
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => tick_of(*unit),
        _ => 1_000_000,
    };
    let ticks = match values.data_type() {
        Date32 | Time32(_) => cast(&cast(values, &DataType::Int32)?, &DataType::Int64)?,
        _ => cast(values, &DataType::Int64)?,
    };
    Ok(whole(ticks.as_primitive::<Int64Type>().unary(|ticks| i128::from(ticks) * tick)))
}

fn tick_of(unit: TimeUnit) -> i128 {
    exactcmp::internal::nanoseconds_in(unit).into()
}

/// Parses a duration into nanoseconds. The cell may be a count of `unit`, ISO 8601's `P1DT2H3.5S`,
/// or pandas' `1 days 02:00:03.5`.
pub fn read_duration(unit: TimeUnit, cell: &str) -> Option<i128> {
    if let Ok(ticks) = cell.parse::<i64>() {
        return Some(i128::from(ticks) * tick_of(unit));
    }
    let (sign, unsigned) =
        sign_of(Some(cell).filter(|it| it.contains(|c: char| c.is_ascii_digit()))?);
    if let Some(parts) = unsigned.strip_prefix('P') {
        let (days, time) = parts.split_once('T').unwrap_or((parts, ""));
        let days = if days.is_empty() { 0 } else { amount(days.strip_suffix('D')?, DAY)? };
        let time = time.split_inclusive(['H', 'M', 'S']).map(|part| {
            let units = [('H', 3600), ('M', 60), ('S', 1)];
            units.iter().find_map(|&(mark, seconds)| amount(part.strip_suffix(mark)?, seconds))
        });
        return Some(sign * (days + time.sum::<Option<i128>>()?));
    }
    let (days, clock) = match cell.split_once(" day") {
        Some((days, rest)) => (amount(days, DAY)?, rest.trim_start_matches(['s', ',', ' ', '+'])),
        None => (0, cell),
    };
    let (sign, clock) = sign_of(clock);
    let clock = match clock.split(':').collect::<Vec<_>>()[..] {
        [""] => 0,
        [hours, minutes, seconds] => {
            amount(hours, 3600)? + amount(minutes, 60)? + amount(seconds, 1)?
        }
        _ => return None,
    };
    Some(days + sign * clock)
}

fn sign_of(text: &str) -> (i128, &str) {
    text.strip_prefix('-').map_or((1, text), |rest| (-1, rest))
}

/// Parses `number` as a count of units that are each `seconds` long, and returns it in nanoseconds.
fn amount(number: &str, seconds: i128) -> Option<i128> {
    let (sign, number) = sign_of(within_nanoseconds(number)?);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let fraction: u32 = format!("{fraction:0<9.9}").parse().ok()?;
    Some(sign * (i128::from(whole.parse::<u64>().ok()?) * SECOND + i128::from(fraction)) * seconds)
}

pub fn read_time(cell: &str) -> Option<i128> {
    Some(string_to_time_nanoseconds(within_nanoseconds(cell)?).ok()?.into())
}
