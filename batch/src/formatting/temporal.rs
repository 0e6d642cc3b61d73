//! Formats dates, times and intervals as text. Every value can be formatted, even one far outside
//! the usual range of years.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_datetime, as_datetime_with_timezone};
use arrow_array::timezone::Tz;
use arrow_array::types::{
    Int64Type, IntervalMonthDayNano, IntervalMonthDayNanoType, TimestampSecondType,
};
use arrow_array::{ArrayRef, LargeBinaryArray};
use arrow_cast::cast;
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::each_cell;

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

pub fn as_text(array: &ArrayRef) -> Result<LargeBinaryArray> {
    use DataType::{Date32, Duration, Interval, Time32, Time64, Timestamp};
    let data_type = array.data_type();
    if let Interval(_) = data_type {
        let intervals = cast(array, &Interval(IntervalUnit::MonthDayNano))?;
        let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>();
        return each_cell(array, |row, out| {
            Ok(out.write_all(interval(intervals.value(row)).as_bytes())?)
        });
    }
    let tick = match data_type {
        Date32 => DAY,
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => match unit {
            TimeUnit::Second => SECOND,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        },
        _ => 1_000_000,
    };
    let ticks = match data_type {
        Date32 | Time32(_) => cast(&cast(array, &DataType::Int32)?, &DataType::Int64)?,
        _ => cast(array, &DataType::Int64)?,
    };
    let ticks = ticks.as_primitive::<Int64Type>();
    // DuckDB stores `infinity` as the largest integer, and `-infinity` as its negation. Nanosecond
    // timestamps are left out, because there those are pandas' last and first ordinary dates.
    let infinity = match data_type {
        Date32 => Some(i64::from(i32::MAX)),
        Timestamp(..) if tick > 1 => Some(i64::MAX),
        _ => None,
    };
    let zone = match data_type {
        Timestamp(_, Some(zone)) => Some(zone.parse::<Tz>().ok()),
        _ => None,
    };
    let mut text = String::new();
    each_cell(array, |row, out| {
        let (ticks, text) = (ticks.value(row), &mut text);
        let nanos = i128::from(ticks) * tick;
        text.clear();
        match data_type {
            _ if infinity == Some(ticks) => text.push_str("infinity"),
            _ if infinity.is_some_and(|most| ticks == -most) => text.push_str("-infinity"),
            Date32 => date(ticks.into(), text)?,
            Time32(_) | Time64(_) => clock(nanos, text)?,
            Duration(_) => duration(nanos, text)?,
            _ => timestamp(nanos, zone.map(|zone| offset(nanos, zone)), text)?,
        }
        Ok(out.write_all(text.as_bytes())?)
    })
}

/// The zone's offset at an instant, in minutes east of UTC. If the offset is unknown or not a whole
/// number of minutes, this returns 0: the same instant is then written in UTC.
fn offset(nanos: i128, zone: Option<Tz>) -> i64 {
    let seconds = || {
        let is_ordinary = nanos.abs() < 200_000 * 365 * DAY;
        let seconds = is_ordinary.then(|| nanos.div_euclid(SECOND) as i64)?;
        let time = as_datetime_with_timezone::<TimestampSecondType>(seconds, zone?)?;
        Some((time.naive_local() - time.naive_utc()).num_seconds())
    };
    seconds().filter(|seconds| seconds % 60 == 0).map_or(0, |seconds| seconds / 60)
}

fn timestamp(nanos: i128, offset: Option<i64>, text: &mut String) -> std::fmt::Result {
    let local = nanos + i128::from(offset.unwrap_or(0)) * 60 * SECOND;
    date(local.div_euclid(DAY), text)?;
    text.push('T');
    clock(local.rem_euclid(DAY), text)?;
    match offset {
        None => Ok(()),
        Some(0) => text.write_char('Z'),
        Some(minutes) => {
            let sign = if minutes < 0 { '-' } else { '+' };
            write!(text, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
        }
    }
}

/// Writes the date that is `days` after 1970-01-01. The Gregorian calendar repeats every 400 years,
/// so any day can be moved into chrono's range and its year corrected afterwards.
fn date(days: i128, text: &mut String) -> std::fmt::Result {
    const CYCLE_DAYS: i128 = 146_097;
    let seconds = days.rem_euclid(CYCLE_DAYS) as i64 * 86_400;
    let near = as_datetime::<TimestampSecondType>(seconds).ok_or(std::fmt::Error)?;
    let near = near.date().to_string();
    let (year, month_and_day) = near.split_at(4);
    let year =
        year.parse::<i128>().map_err(|_| std::fmt::Error)? + days.div_euclid(CYCLE_DAYS) * 400;
    match year {
        0..=9999 => write!(text, "{year:04}{month_and_day}"),
        _ => write!(text, "{year:+05}{month_and_day}"),
    }
}

fn clock(nanos: i128, text: &mut String) -> std::fmt::Result {
    let sign = if nanos < 0 { "-" } else { "" };
    let (seconds, fraction) = (nanos.abs() / SECOND, nanos.abs() % SECOND);
    write!(text, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    match fraction {
        0 => Ok(()),
        _ if fraction % 1_000_000 == 0 => write!(text, ".{:03}", fraction / 1_000_000),
        _ if fraction % 1000 == 0 => write!(text, ".{:06}", fraction / 1000),
        _ => write!(text, ".{fraction:09}"),
    }
}

/// Writes a duration in ISO 8601, counted in seconds: `PT90.5S`.
fn duration(nanos: i128, text: &mut String) -> std::fmt::Result {
    if nanos == 0 {
        return text.write_str("P0D");
    }
    let seconds = format!("{}.{:09}", nanos.abs() / SECOND, nanos.abs() % SECOND);
    let sign = if nanos < 0 { "-" } else { "" };
    write!(text, "{sign}PT{}S", seconds.trim_end_matches('0').trim_end_matches('.'))
}

/// Formats an interval as DuckDB does: `1 year 2 months 3 days 04:05:06.5`.
fn interval(IntervalMonthDayNano { months, days, nanoseconds }: IntervalMonthDayNano) -> String {
    let counts = [(months / 12, "year"), (months % 12, "month"), (days, "day")];
    let counted = |(count, unit): (i32, &str)| {
        let plural = if count.unsigned_abs() == 1 { "" } else { "s" };
        (count != 0).then(|| format!("{count} {unit}{plural}"))
    };
    let mut parts: Vec<_> = counts.into_iter().filter_map(counted).collect();
    if nanoseconds != 0 || parts.is_empty() {
        let mut time = String::new();
        let _infallible = clock(nanoseconds.into(), &mut time);
        parts.push(if time.contains('.') { time.trim_end_matches('0').to_owned() } else { time });
    }
    parts.join(" ")
}
