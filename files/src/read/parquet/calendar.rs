//! Refuses old dates in Parquet files that Spark wrote in its legacy calendar. Spark 2, and later
//! versions in their legacy mode, count days before 1582 in the Julian calendar.

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Int64Type};
use arrow_array::{Array, make_array};
use arrow_schema::{DataType, TimeUnit};
use parquet::file::metadata::KeyValue;

/// 1582-10-15, in days from 1970. From then on, the two calendars have the same dates.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// 1900-01-01, in seconds from 1970. Before it, Spark's two modes also differ in zones' offsets.
const FIRST_AGREED_SECOND: i64 = -2_208_988_800;

/// Whether a file uses the legacy calendar. Like Spark, this decides by the footer's keys.
pub fn is_legacy<'a>(mut keys: impl Iterator<Item = &'a KeyValue>) -> bool {
    keys.any(|KeyValue { key, value }| match key.as_str() {
        "org.apache.spark.version" => value.as_deref().is_some_and(|it| it.starts_with("2.")),
        key => key.starts_with("org.apache.spark.legacy"),
    })
}

/// Refuses the values of a legacy file that would be read as other dates than Spark reads.
pub fn refuse_old_dates(column: &dyn Array) -> Result<()> {
    let has_old = match column.data_type() {
        DataType::Date32 => column
            .as_primitive::<Date32Type>()
            .iter()
            .flatten()
            .any(|day| day < FIRST_GREGORIAN_DAY),
        DataType::Timestamp(unit, Some(_)) => {
            let per_second = match unit {
                TimeUnit::Second => 1,
                TimeUnit::Millisecond => 1_000,
                TimeUnit::Microsecond => 1_000_000,
                TimeUnit::Nanosecond => 1_000_000_000,
            };
            let ticks = arrow_cast::cast(column, &DataType::Int64)?;
            let mut ticks = ticks.as_primitive::<Int64Type>().iter().flatten();
            ticks.any(|ticks| ticks < FIRST_AGREED_SECOND * per_second)
        }
        _ => {
            let data = column.to_data();
            let mut children = data.child_data().iter().cloned().map(make_array);
            return children.try_for_each(|child| refuse_old_dates(&child));
        }
    };
    ensure!(
        !has_old,
        "Spark wrote it in its legacy calendar, and it has a date before 1582 or a timestamp before \
         1900; save it again from Spark, with spark.sql.parquet.datetimeRebaseModeInWrite and \
         int96RebaseModeInWrite set to CORRECTED"
    );
    Ok(())
}
