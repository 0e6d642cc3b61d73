//! Writes Arrow batches in any of the formats.

use std::io::Write;

use anyhow::{Result, bail};
use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{DataType, SchemaRef};
use exactcmp_tables::terminal::quoted;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::Target;
use super::text::TextEncoder;
use crate::read::{Format, ParquetStyle};

/// A row group is in memory until it is whole.
const ROW_GROUP_BYTES: usize = 32 << 20;

pub(super) const NO_SPREADSHEETS: &str = "a spreadsheet cannot be written, since it would round long \
    numbers; give the output a name that ends in .csv, .jsonl, .parquet or .arrow";

/// Call [`Self::finish`] after the last batch, and then commit the target.
pub struct Writer<'a>(Encoding<'a>);

enum Encoding<'a> {
    Text(TextEncoder, &'a mut Target),
    Parquet(Box<ArrowWriter<&'a mut Target>>),
    IpcFile(FileWriter<&'a mut Target>),
    IpcStream(StreamWriter<&'a mut Target>),
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Target, format: Format, schema: &SchemaRef) -> Result<Self> {
        Self::in_style(out, format, schema, None)
    }

    pub(super) fn in_style(
        out: &'a mut Target,
        format: Format,
        schema: &SchemaRef,
        style: Option<ParquetStyle>,
    ) -> Result<Self> {
        Ok(Self(match format {
            Format::Csv(_) | Format::JsonLines => {
                let names = schema.fields().iter().map(|field| field.name().clone());
                let encoder = TextEncoder::of_arrays(names, format);
                out.write_all(&encoder.header())?;
                Encoding::Text(encoder, out)
            }
            Format::JsonArray => bail!("a JSON array is written only from one; write JSON Lines"),
            Format::Xlsx => bail!(NO_SPREADSHEETS),
            Format::Parquet => Encoding::Parquet(Box::new(parquet_writer(out, schema, style)?)),
            Format::IpcFile => Encoding::IpcFile(FileWriter::try_new(out, schema)?),
            Format::IpcStream => Encoding::IpcStream(StreamWriter::try_new(out, schema)?),
        }))
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match &mut self.0 {
            Encoding::Text(encoder, out) => out.write_all(&encoder.rows(batch.columns())?)?,
            Encoding::Parquet(writer) => {
                writer.write(batch)?;
                if writer.in_progress_size() > ROW_GROUP_BYTES {
                    writer.flush()?;
                }
            }
            Encoding::IpcFile(writer) => writer.write(batch)?,
            Encoding::IpcStream(writer) => writer.write(batch)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.0 {
            Encoding::Text(..) => {}
            Encoding::Parquet(writer) => drop(writer.close()?),
            Encoding::IpcFile(mut writer) => writer.finish()?,
            Encoding::IpcStream(mut writer) => writer.finish()?,
        }
        Ok(())
    }
}

fn parquet_writer<'a>(
    out: &'a mut Target,
    schema: &SchemaRef,
    style: Option<ParquetStyle>,
) -> Result<ArrowWriter<&'a mut Target>> {
    if let Some(field) =
        schema.flattened_fields().iter().find(|f| matches!(f.data_type(), DataType::Union(..)))
    {
        bail!("Parquet cannot hold the union in column {}; write Arrow IPC", quoted(field.name()));
    }
    let ParquetStyle { compression, mut metadata, foreign_schema } =
        style.unwrap_or(ParquetStyle {
            compression: Compression::SNAPPY,
            metadata: Vec::new(),
            foreign_schema: None,
        });
    let options = ArrowWriterOptions::new().with_skip_arrow_metadata(foreign_schema.is_some());
    let mut properties = WriterProperties::builder();
    if foreign_schema.is_some() {
        // Polars would take the least and greatest bytes for big-endian numbers, and lose rows.
        for column in ArrowSchemaConverter::new().convert(schema)?.columns() {
            if column.type_length() == 16 && column.logical_type_ref().is_none() {
                properties = properties
                    .set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None);
            }
        }
    }
    metadata.extend(foreign_schema);
    // Without coercion, a Date64 would be a bare integer to other readers.
    let has_dates =
        schema.flattened_fields().iter().any(|field| *field.data_type() == DataType::Date64);
    let properties = properties
        .set_compression(compression)
        .set_key_value_metadata(Some(metadata))
        .set_coerce_types(has_dates);
    let options = options.with_properties(properties.build());
    Ok(ArrowWriter::try_new_with_options(out, schema.clone(), options)?)
}
