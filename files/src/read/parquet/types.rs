//! Chooses two types for each Parquet column: the one that the decoder is asked for, and the one
//! that the column is then converted to.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_schema::{DECIMAL256_MAX_PRECISION, DataType, Schema, SchemaRef, TimeUnit};
use exactcmp::internal::plain_type;
use exactcmp::wide;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type};

use crate::read::typed::convert::{INTERVAL, TWELVE_BYTES};
use crate::read::typed::leaves::{self, Storage};

pub struct Types {
    /// The file's Parquet schema, with INT96 and INTERVAL columns relabelled as plain bytes.
    pub stored: SchemaDescriptor,
    /// The types that the decoder is asked for.
    pub decoded: SchemaRef,
    /// The types that the decoded columns are converted to, which callers see.
    pub output: SchemaRef,
}

impl Types {
    /// `inferred` is the schema that the decoder would choose by itself. `declared` is the Arrow
    /// schema that the file's writer embedded, if any.
    pub fn of(
        stored: &SchemaDescriptor,
        inferred: &Schema,
        declared: &[arrow_ipc::Field],
        is_from_spark: bool,
        strings_as_views: bool,
    ) -> Result<Self> {
        let roots = stored.root_schema().get_fields();
        ensure!(
            roots.len() == inferred.fields().len(),
            "it has a struct with no fields, which is not supported"
        );
        let declared_at = |leaf| declared.get(stored.get_column_root_idx(leaf));
        let declared_leaves: Vec<_> = declared.iter().copied().flat_map(leaves_of).collect();
        // These columns are decoded as raw bytes, because the decoder would let an INT96 timestamp
        // overflow, and would drop an interval's months.
        let is_raw = |leaf: usize| {
            let column = &stored.columns()[leaf];
            column.physical_type() == Physical::INT96
                || column.converted_type() == ConvertedType::INTERVAL
                    && !declared_at(leaf).is_some_and(|field| holds(field, &is_partial_interval))
        };
        let decoded = leaves::of_schema(inferred, |leaf, data_type| match data_type {
            _ if is_raw(leaf) => TWELVE_BYTES,
            DataType::Dictionary(_, values) if exactcmp::is_numeric(values) => (**values).clone(),
            DataType::Utf8 | DataType::LargeUtf8 if strings_as_views => DataType::Utf8View,
            DataType::Binary if stored.column(leaf).converted_type() == ConvertedType::ENUM => {
                DataType::Utf8
            }
            // In a file with Polars' 128-bit integers the decoder is not given the embedded Arrow
            // schema, so it takes durations for plain integers.
            DataType::Int64 => {
                let unit = declared_leaves.get(leaf).and_then(|it| it.type_as_duration());
                unit.map_or(DataType::Int64, |it| DataType::Duration(time_unit(it.unit())))
            }
            // The decoder loses the time zone of timestamps in seconds, which Parquet stores as
            // milliseconds.
            DataType::Timestamp(unit, Some(zone)) => {
                let declared =
                    declared_leaves.get(leaf).and_then(|it| it.type_as_timestamp()?.timezone());
                DataType::Timestamp(*unit, Some(declared.map_or(zone.clone(), Into::into)))
            }
            other => other.clone(),
        });

        let mut zones = Vec::new();
        leaves::of_schema(inferred, |_, data_type| {
            zones.push(match plain_type(data_type) {
                DataType::Timestamp(_, zone) => zone.clone(),
                _ => None,
            });
            data_type.clone()
        });
        let output = leaves::of_schema(&decoded, |leaf, data_type| {
            if stored.columns()[leaf].physical_type() == Physical::INT96 {
                // Spark's INT96 timestamps are instants in UTC, like those it writes as
                // TIMESTAMP_MICROS.
                let zone = zones[leaf].take().or(is_from_spark.then(|| "UTC".into()));
                return DataType::Timestamp(TimeUnit::Microsecond, zone);
            }
            match declared_at(leaf).and_then(wide_signedness) {
                _ if is_raw(leaf) => INTERVAL,
                Some(true) => wide::int128_type(),
                Some(false) => wide::uint128_type(),
                None => data_type.clone(),
            }
        });
        let bytes = |leaf| is_raw(leaf).then(|| Storage::twelve_bytes(ConvertedType::NONE));
        Ok(Self { stored: leaves::of_parquet(stored, bytes)?, decoded, output })
    }
}

fn leaves_of(field: arrow_ipc::Field) -> Vec<arrow_ipc::Field> {
    match field.children().filter(|children| !children.is_empty()) {
        Some(children) => children.iter().flat_map(leaves_of).collect(),
        None => vec![field],
    }
}

fn time_unit(declared: arrow_ipc::TimeUnit) -> TimeUnit {
    match declared {
        arrow_ipc::TimeUnit::SECOND => TimeUnit::Second,
        arrow_ipc::TimeUnit::MILLISECOND => TimeUnit::Millisecond,
        arrow_ipc::TimeUnit::MICROSECOND => TimeUnit::Microsecond,
        _ => TimeUnit::Nanosecond,
    }
}

/// Changes a field's timestamps to nanoseconds. INT96 columns start out as microseconds, and are
/// changed if their values turn out to need it.
pub fn in_nanoseconds(field: &arrow_schema::Field) -> arrow_schema::Field {
    let finer = leaves::of_field(&Arc::new(field.clone()), &mut |leaf| match leaf {
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Nanosecond, zone.clone()),
        other => other.clone(),
    });
    Arc::unwrap_or_clone(finer)
}

/// Describes the type in a column that cannot be read faithfully, if there is one.
pub fn unsupported(node: &Type) -> Option<&'static str> {
    match node.get_basic_info().logical_type_ref() {
        // Equal VARIANT values may be stored as different bytes, or in different fields.
        Some(LogicalType::Variant(_)) => Some("the type VARIANT"),
        Some(LogicalType::File) => Some("the type FILE"),
        Some(LogicalType::_Unknown { .. }) => Some("a logical type newer than this program"),
        _ if node.is_group() => node.get_fields().iter().find_map(|field| unsupported(field)),
        _ if node.get_precision() > DECIMAL256_MAX_PRECISION.into() => {
            Some("decimals of more than 76 digits")
        }
        _ => None,
    }
}

/// The name of a column's type, if Arrow has none like it.
pub fn parquet_only(column: &ColumnDescriptor, is_from_arrow: bool) -> Option<&'static str> {
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Geometry(_)), _) => Some("GEOMETRY"),
        (Some(LogicalType::Geography(_)), _) => Some("GEOGRAPHY"),
        (_, ConvertedType::BSON) => Some("BSON"),
        // Arrow's writers have set this flag on times that have no zone, so it means nothing there.
        (Some(LogicalType::Time(time)), _) if time.is_adjusted_to_u_t_c && !is_from_arrow => {
            Some("TIME WITH TIME ZONE")
        }
        _ => None,
    }
}

/// If a field is one of Polars' 128-bit integers, returns whether it is signed.
pub fn wide_signedness(field: &arrow_ipc::Field) -> Option<bool> {
    field.type_as_int().filter(|integer| integer.bitWidth() == 128).map(|it| it.is_signed())
}

fn is_partial_interval(field: &arrow_ipc::Field) -> bool {
    field.type_as_interval().is_some_and(|it| it.unit() != arrow_ipc::IntervalUnit::MONTH_DAY_NANO)
}

/// Whether `is_it` is true of the field or of any field nested in it.
pub fn holds(field: &arrow_ipc::Field, is_it: &dyn Fn(&arrow_ipc::Field) -> bool) -> bool {
    is_it(field) || field.children().into_iter().flatten().any(|child| holds(&child, is_it))
}
