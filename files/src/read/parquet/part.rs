//! One Parquet file.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::sync::Arc;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use base64::Engine;
use bytes::Bytes;
use exactcmp::wide;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};

use super::FORMAT;
use crate::read::bytes::SharedFile;
use crate::read::guard::{guarded, ours};

pub struct Part {
    pub file: SharedFile,
    pub metadata: ArrowReaderMetadata,
    /// Polars' 128-bit integer columns, by name, and whether each is signed.
    wide_columns: HashMap<String, bool>,
    /// Whether there are any, even inside a list, so that Arrow cannot read the stored schema.
    is_foreign: bool,
}

/// What a copy of a Parquet file takes from it, besides the schema.
#[derive(Clone)]
pub struct ParquetStyle {
    pub compression: Compression,
    pub metadata: Vec<KeyValue>,
    /// The file's own Arrow schema, if it names types that Arrow cannot.
    pub foreign_schema: Option<KeyValue>,
}

impl Part {
    pub fn open(file: SharedFile) -> Result<Self> {
        let footer =
            Arc::new(guarded(FORMAT, || ParquetMetaDataReader::new().parse_and_finish(&file))?);
        let encoded = encoded_schema(&footer).unwrap_or_default();
        let declared = declared_fields(&encoded).unwrap_or_default();
        let wide_columns = declared
            .iter()
            .filter_map(|field| Some((field.name()?.to_owned(), wide_signedness(field)?)))
            .collect();
        let is_foreign = declared.iter().any(holds_wide);
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(is_foreign);
        let mut metadata =
            guarded(FORMAT, || ArrowReaderMetadata::try_new(footer.clone(), options))?;
        let readable = readable_schema(&metadata, &declared);
        if readable != *metadata.schema() {
            let options = ArrowReaderOptions::new().with_schema(readable);
            metadata = guarded(FORMAT, || ArrowReaderMetadata::try_new(footer, options))?;
        }
        Ok(Self { file, metadata, wide_columns, is_foreign })
    }

    /// The schema that columns have after [`Self::widened`].
    pub fn schema(&self) -> SchemaRef {
        retyped(self.metadata.schema(), |_, name, _| {
            let &is_signed = self.wide_columns.get(name)?;
            Some(if is_signed { wide::int128_type() } else { wide::uint128_type() })
        })
    }

    pub fn style(&self) -> ParquetStyle {
        let footer = self.metadata.metadata();
        let first_chunk = footer.row_groups().iter().flat_map(|group| group.columns()).next();
        let (own, metadata): (Vec<_>, _) =
            key_values(footer).cloned().partition(|entry| entry.key == ARROW_SCHEMA_META_KEY);
        ParquetStyle {
            compression: first_chunk.map_or(Compression::SNAPPY, |chunk| chunk.compression()),
            metadata,
            foreign_schema: own.into_iter().next().filter(|_| self.is_foreign),
        }
    }

    pub fn decoder(
        &self,
        group: usize,
        columns: &[usize],
        rows: usize,
    ) -> Result<ParquetRecordBatchReader> {
        guarded(FORMAT, || {
            let mask =
                ProjectionMask::roots(self.metadata.parquet_schema(), columns.iter().copied());
            ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.file.clone(),
                self.metadata.clone(),
            )
            .with_row_groups(vec![group])
            .with_projection(mask)
            .with_batch_size(rows)
            .build()
        })
    }

    /// Makes numbers of Polars' 128-bit integers, which it stores as little-endian bytes.
    pub fn widened(&self, name: &str, column: &ArrayRef) -> Result<ArrayRef> {
        let (Some(&is_signed), Some(stored)) =
            (self.wide_columns.get(name), column.as_fixed_size_binary_opt())
        else {
            return Ok(column.clone());
        };
        let bytes = stored.clone();
        Ok(if is_signed {
            wide::int128_from_bytes(bytes)?
        } else {
            wide::uint128_from_bytes(bytes)?
        })
    }
}

fn key_values(footer: &ParquetMetaData) -> impl Iterator<Item = &KeyValue> {
    footer.file_metadata().key_value_metadata().into_iter().flatten()
}

fn encoded_schema(footer: &ParquetMetaData) -> Option<Vec<u8>> {
    let entry = key_values(footer).find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    base64::prelude::BASE64_STANDARD.decode(entry.value.as_ref()?).ok()
}

/// The columns as their writer had them.
fn declared_fields(encoded: &[u8]) -> Option<Vec<arrow_ipc::Field<'_>>> {
    let schema = arrow_ipc::root_as_message(encoded.get(8..)?).ok()?.header_as_schema()?;
    Some(schema.fields()?.iter().collect())
}

fn wide_signedness(field: &arrow_ipc::Field) -> Option<bool> {
    field.type_as_int().filter(|integer| integer.bitWidth() == 128).map(|it| it.is_signed())
}

fn holds_wide(field: &arrow_ipc::Field) -> bool {
    wide_signedness(field).is_some()
        || field.children().into_iter().flatten().any(|child| holds_wide(&child))
}

/// Steers the decoder away from the types that it gets wrong.
fn readable_schema(metadata: &ArrowReaderMetadata, declared: &[arrow_ipc::Field]) -> SchemaRef {
    let is_from_spark =
        key_values(metadata.metadata()).any(|e| e.key.starts_with("org.apache.spark"));
    let stored = metadata.parquet_schema().root_schema().get_fields();
    retyped(metadata.schema(), |index, _, data_type| {
        let physical = stored.get(index).filter(|f| f.is_primitive())?.get_physical_type();
        match (data_type, physical) {
            (DataType::Dictionary(_, values), _) if exactcmp::is_numeric(values) => {
                Some((**values).clone())
            }
            // Spark counts microseconds, and its year 9999 would wrap around in nanoseconds.
            (DataType::Timestamp(_, zone), Type::INT96) if is_from_spark => {
                Some(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
            }
            // It forgets the zone of seconds, which Parquet stores as milliseconds.
            (DataType::Timestamp(unit, Some(_)), Type::INT64) => {
                let zone = declared.get(index)?.type_as_timestamp()?.timezone()?;
                Some(DataType::Timestamp(*unit, Some(zone.into())))
            }
            _ => None,
        }
    })
}

fn retyped(
    schema: &Schema,
    new_type: impl Fn(usize, &str, &DataType) -> Option<DataType>,
) -> SchemaRef {
    let fields = schema.fields().iter().enumerate().map(|(index, field)| {
        match new_type(index, field.name(), field.data_type()) {
            Some(data_type) => Arc::new(field.as_ref().clone().with_data_type(data_type)),
            None => field.clone(),
        }
    });
    Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()))
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        ours(|| {
            if start.saturating_add(length as u64) > self.length {
                return Err(ParquetError::EOF("a page lies beyond the end of the file".to_owned()));
            }
            let mut bytes = vec![0; length];
            self.at(start).read_exact(&mut bytes)?;
            Ok(bytes.into())
        })
    }
}
