//! Writes Arrow batches as Parquet, using types that other readers interpret correctly.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use exactcmp::internal::plain_type;
use exactcmp_batch::terminal::quoted;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{
    ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, ArrowWriter, encode_arrow_schema,
};
use parquet::basic::{Compression, ConvertedType, LogicalType};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnDescriptor;

use super::{Target, footer};
use crate::read::ParquetStyle;
use crate::read::typed::convert::{TWELVE_BYTES, converted};
use crate::read::typed::leaves::{self, Storage};
use crate::read::typed::pandas;

/// A row group is ended at about this size, because it stays in memory until then.
const ROW_GROUP_BYTES: usize = 32 << 20;

pub struct ParquetWriter<'a> {
    writer: ArrowWriter<&'a mut Target>,
    /// The schema of the batches that are passed to `writer`, after [`storable`] has changed their
    /// types.
    stored: SchemaRef,
    /// The original schema, which is embedded in the file so that readers can restore its types.
    schema: Schema,
    style: Option<ParquetStyle>,
    /// For each column, whether a null has been written so far.
    has_nulls: Vec<bool>,
}

impl<'a> ParquetWriter<'a> {
    pub fn new(out: &'a mut Target, schema: &Schema, style: Option<ParquetStyle>) -> Result<Self> {
        let fields = schema.flattened_fields();
        if let Some(field) = fields.iter().find(|f| matches!(f.data_type(), DataType::Union(..))) {
            bail!(
                "Parquet cannot hold the union in column {}; write Arrow IPC",
                quoted(field.name())
            );
        }
        let mut is_interval = Vec::new();
        let stored = leaves::of_schema(schema, |_, leaf| {
            is_interval.push(matches!(plain_type(leaf), DataType::Interval(_)));
            storable(leaf)
        });
        let plain = ArrowSchemaConverter::new().convert(&stored)?;
        let originals = style.as_ref().map_or(&[][..], |style| style.stored.columns());
        let annotated = leaves::of_parquet(&plain, |leaf| match is_interval.get(leaf)? {
            true => Some(Storage::twelve_bytes(ConvertedType::INTERVAL)),
            false => inherited(originals.get(leaf)?, &plain.column(leaf)),
        })?;

        let compression = style.as_ref().map_or(Compression::SNAPPY, |style| style.compression);
        let is_for_polars = style.as_ref().is_some_and(|style| style.polars_schema.is_some());
        let mut properties = WriterProperties::builder();
        // Write no statistics for Polars' 128-bit integers. Polars would interpret the bytewise
        // bounds as big-endian numbers, and skip rows that match.
        for column in annotated.columns().iter().filter(|_| is_for_polars) {
            if column.type_length() == 16 && column.logical_type_ref().is_none() {
                properties = properties
                    .set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None);
            }
        }
        let properties = properties.set_compression(compression);
        let options = ArrowWriterOptions::new()
            .with_skip_arrow_metadata(true)
            .with_parquet_schema(annotated)
            .with_properties(properties.build());
        Ok(Self {
            writer: ArrowWriter::try_new_with_options(out, stored.clone(), options)?,
            has_nulls: vec![false; stored.fields().len()],
            stored,
            schema: schema.clone(),
            style,
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = batch.columns().iter().zip(self.stored.fields()).map(|(column, field)| {
            converted(column, field.data_type()).with_context(|| {
                format!("Parquet cannot hold column {} (Arrow IPC can)", quoted(field.name()))
            })
        });
        let columns: Vec<_> = columns.collect::<Result<_>>()?;
        for (has_nulls, column) in self.has_nulls.iter_mut().zip(&columns) {
            *has_nulls |= column.null_count() > 0;
        }
        self.writer.write(&RecordBatch::try_new(Arc::clone(&self.stored), columns)?)?;
        if self.writer.in_progress_size() > ROW_GROUP_BYTES {
            self.writer.flush()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let (mut keys, polars_schema) = match self.style {
            Some(style) => (style.metadata, style.polars_schema),
            None => (Vec::new(), None),
        };
        if let Some(dtypes) = footer::for_pandas(&self.schema, &self.has_nulls) {
            keys.retain(|entry| entry.key != pandas::KEY);
            keys.push(KeyValue::new(pandas::KEY.to_owned(), dtypes.clone()));
            self.schema.metadata.insert(pandas::KEY, dtypes);
        }
        keys.push(polars_schema.unwrap_or_else(|| {
            KeyValue::new(ARROW_SCHEMA_META_KEY.to_owned(), encode_arrow_schema(&self.schema))
        }));
        keys.into_iter().for_each(|entry| self.writer.append_key_value_metadata(entry));
        Ok(self.writer.close().map(drop)?)
    }
}

/// The type in which a leaf is written. The types changed here would otherwise be refused by the
/// Parquet writer, or look like plain integers to other readers.
fn storable(leaf: &DataType) -> DataType {
    match plain_type(leaf) {
        DataType::Interval(_) => TWELVE_BYTES,
        DataType::Date64 => DataType::Date32,
        DataType::Time32(TimeUnit::Second) => DataType::Time32(TimeUnit::Millisecond),
        DataType::Timestamp(TimeUnit::Second, zone) => {
            DataType::Timestamp(TimeUnit::Millisecond, zone.clone())
        }
        _ => leaf.clone(),
    }
}

/// Carries over a source column's Parquet annotation, such as UUID or JSON, where the Arrow type
/// does not record it.
fn inherited(original: &ColumnDescriptor, copy: &ColumnDescriptor) -> Option<Storage> {
    use ConvertedType::{BSON, ENUM, JSON};
    use LogicalType::{Geography, Geometry, Time, Uuid};
    let (logical, converted) = (original.logical_type_ref(), original.converted_type());
    let says_more = matches!(logical, Some(Time(_) | Uuid | Geometry(_) | Geography(_)))
        || matches!(converted, ENUM | BSON | JSON);
    // In a folder, a column of nulls in the first part may be of any shape in the others.
    let is_same = original.path().parts()[0] == copy.path().parts()[0]
        && original.physical_type() == copy.physical_type();
    (says_more && is_same).then(|| Storage {
        physical: copy.physical_type(),
        length: copy.type_length(),
        logical: logical.cloned(),
        converted,
    })
}
