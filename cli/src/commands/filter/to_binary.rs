//! Writes kept rows as Parquet or Arrow IPC.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, RecordBatch};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::{DataType, Schema, SchemaRef};
use exactcmp::wide;
use exactcmp_tables::terminal::quoted;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::condition::Condition;
use super::{Counts, settle};
use crate::input::{Format, ParquetStyle, Reading, Request, Shape, Table};

/// A row group is in memory until it is whole.
const ROW_GROUP_BYTES: usize = 32 << 20;

type Out<'a> = &'a mut (dyn Write + Send);

pub fn write(table: &mut Table, condition: &Condition, to: Format, out: Out) -> Result<Counts> {
    let (schema, style) = match table.shape() {
        Shape::Typed(schema, style) => (schema, style.filter(|_| to == Format::Parquet)),
        Shape::Text(_) => {
            let settled = settle::types(table, condition)?;
            let mut writer = Writer::new(to, &settled.schema(), None, out)?;
            let counts = settled.for_kept(table, condition, |batch| writer.write(&batch))?;
            return writer.finish().map(|()| counts);
        }
        Shape::Uneven(name) => bail!(
            "{}: the parts store column {} in different types, which only CSV or JSON Lines can hold",
            table.name,
            quoted(&name)
        ),
    };
    let is_for_polars = style.as_ref().is_some_and(|style| style.foreign_schema.is_some());
    // An IPC file has one dictionary for a column, where other formats change it as they go.
    let decodes = to == Format::IpcFile && table.format != Format::IpcFile;
    let fields = schema.fields().iter().map(|field| {
        let data_type = match field.data_type() {
            DataType::Dictionary(_, values) if decodes => (**values).clone(),
            wide if is_for_polars && [wide::int128_type(), wide::uint128_type()].contains(wide) => {
                DataType::FixedSizeBinary(16)
            }
            other => other.clone(),
        };
        field.as_ref().clone().with_data_type(data_type)
    });
    let schema =
        Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()));

    let mut writer = Writer::new(to, &schema, style, out)?;
    let columns = (0..table.fields.len()).map(|index| (index, Reading::Verbatim)).collect();
    let assemble = move |columns: Vec<ArrayRef>| {
        let columns = columns
            .iter()
            .zip(schema.fields())
            .map(|(column, field)| stored(column, field.data_type()));
        Ok(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_>>()?)?)
    };
    let request = Request { columns, ..Request::default() };
    let counts = condition.for_kept(table, request, assemble, |batch| writer.write(&batch))?;
    writer.finish().map(|()| counts)
}

fn stored(column: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    Ok(match (column.data_type(), data_type) {
        // A filtered view still points into the text of every row.
        (DataType::Utf8View, _) => Arc::new(column.as_string_view().gc()),
        (DataType::BinaryView, _) => Arc::new(column.as_binary_view().gc()),
        (DataType::Struct(_), DataType::FixedSizeBinary(_)) => {
            let values = column.as_struct().column(0).as_fixed_size_binary().values().clone();
            Arc::new(FixedSizeBinaryArray::try_new(16, values, column.nulls().cloned())?)
        }
        (same, _) if same == data_type => column.clone(),
        _ => stored(&exactcmp_tables::plain(column)?, data_type)?,
    })
}

enum Writer<'a> {
    Parquet(Box<ArrowWriter<Out<'a>>>),
    IpcFile(FileWriter<Out<'a>>),
    IpcStream(StreamWriter<Out<'a>>),
}

impl<'a> Writer<'a> {
    fn new(
        format: Format,
        schema: &SchemaRef,
        style: Option<ParquetStyle>,
        out: Out<'a>,
    ) -> Result<Self> {
        match format {
            Format::IpcFile => return Ok(Self::IpcFile(FileWriter::try_new(out, schema)?)),
            Format::IpcStream => return Ok(Self::IpcStream(StreamWriter::try_new(out, schema)?)),
            _ => {}
        }
        if let Some(field) =
            schema.flattened_fields().iter().find(|f| matches!(f.data_type(), DataType::Union(..)))
        {
            bail!(
                "Parquet cannot hold the union in column {}; write Arrow IPC",
                quoted(field.name())
            );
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
                    properties = properties.set_column_statistics_enabled(
                        column.path().clone(),
                        EnabledStatistics::None,
                    );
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
        Ok(Self::Parquet(Box::new(ArrowWriter::try_new_with_options(
            out,
            schema.clone(),
            options,
        )?)))
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match self {
            Self::Parquet(writer) => {
                writer.write(batch)?;
                if writer.in_progress_size() > ROW_GROUP_BYTES {
                    writer.flush()?;
                }
            }
            Self::IpcFile(writer) => writer.write(batch)?,
            Self::IpcStream(writer) => writer.write(batch)?,
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Parquet(writer) => drop(writer.close()?),
            Self::IpcFile(mut writer) => writer.finish()?,
            Self::IpcStream(mut writer) => writer.finish()?,
        }
        Ok(())
    }
}
