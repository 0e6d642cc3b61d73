//! Writes Arrow batches as CSV, JSON Lines, Parquet or Arrow IPC.

use std::io::Write;

use anyhow::{Result, bail};
use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::SchemaRef;

use super::Target;
use super::parquet::ParquetWriter;
use super::text::TextEncoder;
use crate::read::{Format, ParquetStyle};

pub(super) const NO_SPREADSHEETS: &str = "a spreadsheet cannot be written, since it would round long \
    numbers; give the output a name that ends in .csv, .jsonl, .parquet or .arrow";

/// Writes batches to a [`Target`]. Call [`Self::finish`] after the last batch, and then commit the
/// target.
pub struct Writer<'a>(Encoding<'a>);

enum Encoding<'a> {
    Text(TextEncoder, &'a mut Target),
    Parquet(Box<ParquetWriter<'a>>),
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
            Format::JsonArray => bail!(
                "a JSON array can be written only if the input is a JSON array; write JSON Lines"
            ),
            Format::Xlsx => bail!(NO_SPREADSHEETS),
            Format::Parquet => Encoding::Parquet(Box::new(ParquetWriter::new(out, schema, style)?)),
            Format::IpcFile => Encoding::IpcFile(FileWriter::try_new(out, schema)?),
            Format::IpcStream => Encoding::IpcStream(StreamWriter::try_new(out, schema)?),
        }))
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match &mut self.0 {
            Encoding::Text(encoder, out) => out.write_all(&encoder.rows(batch.columns())?)?,
            Encoding::Parquet(writer) => writer.write(batch)?,
            Encoding::IpcFile(writer) => writer.write(batch)?,
            Encoding::IpcStream(writer) => writer.write(batch)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.0 {
            Encoding::Text(..) => {}
            Encoding::Parquet(writer) => writer.finish()?,
            Encoding::IpcFile(mut writer) => writer.finish()?,
            Encoding::IpcStream(mut writer) => writer.finish()?,
        }
        Ok(())
    }
}
