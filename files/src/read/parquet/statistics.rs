//! Reads a column's bounds, and whether it has nulls or NaN, from a row group's statistics.

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_schema::TimeUnit;
use exactcmp::Number;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::Type;

use super::FORMAT;
use super::part::Part;
use crate::read::column_stats::{ColumnStats, is_nan};
use crate::read::guard::guarded;

impl ColumnStats {
    pub(super) fn in_row_group(
        part: &Part,
        group: usize,
        name: &str,
        unit: Option<TimeUnit>,
    ) -> Self {
        Self::read(part, group, name, unit).ok().flatten().unwrap_or(Self::UNKNOWN)
    }

    fn read(part: &Part, group: usize, name: &str, unit: Option<TimeUnit>) -> Result<Option<Self>> {
        let (metadata, group) = (&part.metadata, part.metadata.metadata().row_group(group));
        let converter = guarded(FORMAT, || {
            StatisticsConverter::try_new(name, metadata.schema(), metadata.parquet_schema())
        })?;
        let column = converter.parquet_column_index().map(|index| group.column(index));
        let Some(statistics) = column.and_then(|column| column.statistics()) else {
            return Ok(None);
        };

        let data_type = converter.arrow_field().data_type();
        // A text column may hold words such as `NA`, which we read as nulls but its statistics do
        // not count.
        if !exactcmp::is_numeric(data_type) && !exactcmp::is_time(data_type) {
            return Ok(None);
        }
        // Parquet's deprecated `min` and `max` fields used signed order, whatever the column's
        // type.
        let is_ordered = !statistics.is_min_max_deprecated() || data_type.is_signed_integer();
        let is_bytes =
            matches!(statistics.physical_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY);
        let is_ordered = is_ordered && !(is_bytes && misorders_decimals(part));
        // INT96 has no order that writers agree on.
        let is_ordered = is_ordered && statistics.physical_type() != Type::INT96;
        let number = |bound: ArrayRef| {
            let bound = exactcmp::time_as_number(&bound, unit.unwrap_or(TimeUnit::Second)).ok()?;
            Number::from_row(&bound, 0).ok().flatten().filter(|n| !is_nan(n))
        };
        let least = number(guarded(FORMAT, || converter.row_group_mins([group]))?);
        let bounds = least.zip(number(guarded(FORMAT, || converter.row_group_maxes([group]))?));
        let nulls = statistics.null_count_opt();
        Ok(Some(Self {
            bounds: bounds.filter(|(least, most)| is_ordered && least <= most).map(Into::into),
            may_be_nan: data_type.is_floating() && statistics.nan_count_opt() != Some(0),
            may_be_null: nulls != Some(0),
            is_all_null: nulls == u64::try_from(group.num_rows()).ok(),
        }))
    }
}

/// Whether the file's writer has the bug PARQUET-2003, which gives wrong bounds for decimals. It
/// was fixed in 4.0, and from then on the writer's name is parquet-cpp-arrow.
fn misorders_decimals(part: &Part) -> bool {
    let writer = part.metadata.metadata().file_metadata().created_by().unwrap_or_default();
    let major = || writer.split_once(" version ")?.1.split('.').next()?.parse::<u32>().ok();
    writer.starts_with("parquet-cpp") && major().is_none_or(|major| major < 4)
}
