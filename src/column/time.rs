//! Timestamps, dates and durations as the numbers that count them.
//!
//! A time is an integer of ticks, and units differ by powers of ten. So in any unit it is a decimal
//! over the same memory, and every operation on numbers serves it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Int64Type};
use arrow_array::{Array, ArrayRef, downcast_run_array, make_array};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use super::types::{is_numeric, plain_type};
use crate::Result;

pub(crate) const SECONDS_IN_DAY: i64 = 86_400;

/// Times of two classes have no order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    /// A date, or a timestamp without a zone.
    WallClock,
    Instant,
    Duration,
}

/// A time type's class, and the unit of its ticks. A `Date32` counts as the seconds of its days.
fn shape(data_type: &DataType) -> Option<(Class, TimeUnit)> {
    Some(match *plain_type(data_type) {
        DataType::Date32 => (Class::WallClock, TimeUnit::Second),
        DataType::Date64 => (Class::WallClock, TimeUnit::Millisecond),
        DataType::Timestamp(unit, None) => (Class::WallClock, unit),
        DataType::Timestamp(unit, Some(_)) => (Class::Instant, unit),
        DataType::Duration(unit) => (Class::Duration, unit),
        _ => return None,
    })
}

/// The unit's decimal places in a second.
fn places(unit: TimeUnit) -> i8 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// The length of a unit.
pub fn nanoseconds_in(unit: TimeUnit) -> u64 {
    10_u64.pow((places(TimeUnit::Nanosecond) - places(unit)) as u32)
}

/// Whether the type holds timestamps, dates or durations.
///
/// ```
/// assert!(exactcmp::is_time(&arrow_schema::DataType::Date32));
/// ```
pub fn is_time(data_type: &DataType) -> bool {
    shape(data_type).is_some()
}

/// The unit that is called `s`, `ms`, `us` or `ns`.
pub fn unit_named(name: &str) -> Result<TimeUnit> {
    Ok(match name {
        "s" => TimeUnit::Second,
        "ms" => TimeUnit::Millisecond,
        "us" => TimeUnit::Microsecond,
        "ns" => TimeUnit::Nanosecond,
        _ => {
            let cause = format!("unknown unit {name:?}: expected one of s, ms, us, ns");
            return Err(ArrowError::InvalidArgumentError(cause));
        }
    })
}

/// The unit in which operands of these types are compared, or `None` if none is a time. It is `unit`
/// if that is given, and else the finest of theirs.
///
/// Fails with the cause if they have no order. `option` is how the caller's user gives a unit.
pub fn common_unit(
    types: &[&DataType],
    unit: Option<TimeUnit>,
    option: &str,
) -> std::result::Result<Option<TimeUnit>, String> {
    let shapes = || types.iter().copied().filter_map(shape);
    let Some((first, finest)) = shapes().max_by_key(|&(_, unit)| places(unit)) else {
        return Ok(None);
    };
    let is_number = |it: &&DataType| is_numeric(it) && !plain_type(it).is_null();
    match shapes().find(|&(class, _)| class != first) {
        Some((other, _)) if [first, other].contains(&Class::Duration) => {
            Err("a duration has no order with a timestamp or a date".into())
        }
        Some(_) => Err("one time has a zone and the other has none; give it its zone first".into()),
        None if unit.is_none() && types.iter().any(is_number) => {
            Err(format!("a time meets a number; give {option} to say what the number counts"))
        }
        None => Ok(Some(unit.unwrap_or(finest))),
    }
}

/// A column of times as exact counts of `unit`: from 1970 in UTC, or for durations from zero. Any
/// other column comes back as it is.
///
/// The result is an `Int64` or a `Decimal64` over the same memory, and its values may exceed the
/// decimal's declared precision. Only a `Date32` is copied.
///
/// ```
/// use arrow_array::TimestampMillisecondArray;
///
/// let times = TimestampMillisecondArray::from(vec![1500]);
/// let seconds = exactcmp::time_as_number(&times, arrow_schema::TimeUnit::Second)?;
/// assert_eq!(exactcmp::Number::from_row(&seconds, 0)?, Some(1.5.into()));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the column is malformed.
pub fn time_as_number(column: &dyn Array, unit: TimeUnit) -> Result<ArrayRef> {
    let Some((_, own)) = shape(column.data_type()) else { return Ok(make_array(column.to_data())) };
    if let Some(dictionary) = column.as_any_dictionary_opt() {
        return Ok(dictionary.with_values(time_as_number(dictionary.values(), unit)?));
    }
    let counts = match places(own) - places(unit) {
        0 => DataType::Int64,
        scale => DataType::Decimal64(18, scale),
    };
    downcast_run_array! {
        column => Ok(Arc::new(column.with_values(time_as_number(column.values(), unit)?))),
        DataType::Date32 => {
            let days = column.as_primitive::<Date32Type>();
            viewed(&days.unary::<_, Int64Type>(|days| i64::from(days) * SECONDS_IN_DAY), counts)
        }
        _ => viewed(column, counts),
    }
}

/// Undoes [`time_as_number`] for plain counts, if `data_type` is that of a time.
pub(crate) fn number_as_time(counts: ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    match plain_type(data_type) {
        DataType::Date32 => {
            let seconds = viewed(&counts, DataType::Int64)?;
            let days = |seconds| (seconds / SECONDS_IN_DAY) as i32;
            Ok(Arc::new(seconds.as_primitive::<Int64Type>().unary::<_, Date32Type>(days)))
        }
        time if is_time(time) => viewed(&counts, time.clone()),
        _ => Ok(counts),
    }
}

/// The same memory as another type of that width.
pub fn viewed(column: &dyn Array, data_type: DataType) -> Result<ArrayRef> {
    Ok(make_array(column.to_data().into_builder().data_type(data_type).build()?))
}
