//! Converts between Arrow's types and what Parquet stores. A value that would change is an error.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{IntervalMonthDayNano, IntervalMonthDayNanoType};
use arrow_array::{
    Array, ArrayRef, FixedSizeBinaryArray, Int64Array, IntervalMonthDayNanoArray, make_array,
    new_null_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::leaves::children;

pub const INTERVAL: DataType = DataType::Interval(IntervalUnit::MonthDayNano);
pub const TWELVE_BYTES: DataType = DataType::FixedSizeBinary(12);

const DAY_NANOS: i128 = 86_400_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// Converts a column to the type `to`. `to` must have the same nesting as the column, and may
/// differ only in its innermost types.
pub fn converted(column: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    Ok(match (column.data_type(), to) {
        (from, _) if from == to => column.clone(),
        (DataType::Null, _) => new_null_array(to, column.len()),
        (DataType::Dictionary(..) | DataType::RunEndEncoded(..), _) => {
            converted(&exactcmp_batch::layouts::plain(column)?, to)?
        }
        (&TWELVE_BYTES, DataType::Timestamp(unit, _)) => {
            let cells = column.as_fixed_size_binary().iter();
            let ticks = cells.map(|cell| cell.map(|cell| int96_ticks(cell, *unit)).transpose());
            cast(&ticks.collect::<Result<Int64Array>>()?, to)?
        }
        (&TWELVE_BYTES, &INTERVAL) => {
            let cells = column.as_fixed_size_binary().iter();
            Arc::new(cells.map(|cell| cell.map(interval)).collect::<IntervalMonthDayNanoArray>())
        }
        (DataType::Interval(_), &TWELVE_BYTES) => {
            let intervals = cast(column, &INTERVAL)?;
            let cells = intervals.as_primitive::<IntervalMonthDayNanoType>().iter();
            let cells = cells.map(|cell| cell.map(interval_bytes).transpose());
            let cells = cells.collect::<Result<Vec<_>>>()?.into_iter();
            Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(cells, 12)?)
        }
        (from, _) if !children(from).is_empty() => {
            let data = column.to_data();
            let parts = data.child_data().iter().zip(children(to)).map(|(part, field)| {
                Ok(converted(&make_array(part.clone()), field.data_type())?.to_data())
            });
            let parts = parts.collect::<Result<_>>()?;
            make_array(data.into_builder().data_type(to.clone()).child_data(parts).build()?)
        }
        (from, _) => {
            let result = cast(column, to)?;
            let is_kept = !from.is_temporal() || *cast(&result, from)? == **column;
            ensure!(is_kept, "a value of type {from} would change if it were converted to {to}");
            result
        }
    })
}

fn cast(column: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(column, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}

fn words(cell: &[u8]) -> [u32; 3] {
    let (words, _) = cell.as_chunks();
    [0, 1, 2].map(|index| u32::from_le_bytes(words[index]))
}

fn int96_ticks(cell: &[u8], unit: TimeUnit) -> Result<i64> {
    let [low, high, day] = words(cell);
    let within_day = i64::from(high) << 32 | i64::from(low);
    let julian = i128::from(day as i32) * DAY_NANOS + i128::from(within_day);
    let nanos = julian - JULIAN_DAY_OF_1970 * DAY_NANOS;
    let ticks = match unit {
        TimeUnit::Nanosecond => i64::try_from(nanos).ok(),
        _ if nanos % 1000 != 0 => None,
        // When Spark writes a timestamp in the last 6,000 years of its range, adding the Julian
        // epoch overflows. The wrapping cast here undoes that.
        _ if i64::try_from(julian / 1000).is_ok() => Some((nanos / 1000) as i64),
        _ => i64::try_from(nanos / 1000).ok(),
    };
    ticks.context(
        "its INT96 timestamps do not all fit one time unit: nanoseconds reach from 1677 to 2262, \
         and microseconds to the year 294,247",
    )
}

/// Whether an INT96 in a decoded column has digits below a microsecond.
pub fn has_nanoseconds(column: &ArrayRef, output: &DataType) -> bool {
    if let (&TWELVE_BYTES, DataType::Timestamp(..)) = (column.data_type(), output) {
        let mut cells = column.as_fixed_size_binary().iter().flatten().map(words);
        return cells.any(|[low, high, _]| (i64::from(high) << 32 | i64::from(low)) % 1000 != 0);
    }
    let data = column.to_data();
    let mut parts = data.child_data().iter().zip(children(output));
    parts.any(|(part, field)| has_nanoseconds(&make_array(part.clone()), field.data_type()))
}

/// Decodes a Parquet INTERVAL. The specification makes its parts unsigned, but some writers store
/// negative months and days, so those two are read as signed.
fn interval(cell: &[u8]) -> IntervalMonthDayNano {
    let [months, days, millis] = words(cell);
    IntervalMonthDayNano::new(months as i32, days as i32, i64::from(millis) * 1_000_000)
}

fn interval_bytes(interval: IntervalMonthDayNano) -> Result<Vec<u8>> {
    let IntervalMonthDayNano { months, days, nanoseconds } = interval;
    let parts = [months.into(), days.into(), nanoseconds / 1_000_000].map(u32::try_from);
    let ([Ok(months), Ok(days), Ok(millis)], 0) = (parts, nanoseconds % 1_000_000) else {
        anyhow::bail!(
            "Parquet's INTERVAL holds nothing negative, no fraction of a millisecond, \
             and at most 1,193 hours beside its days"
        );
    };
    Ok([months, days, millis].map(u32::to_le_bytes).concat())
}
