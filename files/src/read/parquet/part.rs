//! Opens and decodes one Parquet file, which may be one part of a folder.

use std::io::BufReader;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, SchemaRef};
use base64::Engine;
use bytes::Bytes;
use exactcmp::wide;
use exactcmp_batch::terminal::quoted;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ProjectionMask};
use parquet::basic::{Compression, Encoding, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataReader,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::SchemaDescPtr;

use super::types::{self, Types};
use super::{FORMAT, calendar, chunks};
use crate::read::bytes::SharedFile;
use crate::read::guard::{guarded, unguarded, unreadable};
use crate::read::typed::convert::{converted, has_nanoseconds};

pub struct Part {
    pub file: SharedFile,
    /// The metadata that the decoder is given, in which some column types have been replaced.
    pub metadata: ArrowReaderMetadata,
    /// The types that the columns have after [`Self::restored`] has converted them.
    pub schema: SchemaRef,
    pub rows: u64,
    stored: SchemaDescPtr,
    /// Whether the file has Polars' 128-bit integers, so that Arrow cannot read its stored schema.
    has_polars_int128: bool,
    is_from_spark: bool,
    has_legacy_calendar: bool,
}

/// The settings and metadata that a Parquet copy inherits from its source, besides the schema.
#[derive(Clone)]
pub struct ParquetStyle {
    pub compression: Compression,
    pub metadata: Vec<KeyValue>,
    /// The file's embedded Arrow schema, if that has Polars' 128-bit integers, which Arrow cannot
    /// express.
    pub polars_schema: Option<KeyValue>,
    pub stored: SchemaDescPtr,
    /// Whether the table's columns are exactly those that the first file stores. They are not if
    /// partitions or a pandas index add columns, or if a later part changes a column's type.
    pub has_stored_schema: bool,
    /// The name of a column whose Parquet type Arrow lacks, and the name of that type.
    pub parquet_only: Option<(String, &'static str)>,
}

impl Part {
    pub fn open(file: SharedFile, strings_as_views: bool) -> Result<Self> {
        let magic = file.get_bytes(file.length.saturating_sub(4), 4).unwrap_or_default();
        ensure!(*magic != *b"PARE", "it is encrypted Parquet; decrypt it first");
        let footer =
            Arc::new(guarded(FORMAT, || ParquetMetaDataReader::new().parse_and_finish(&file))?);
        let encoded = encoded_schema(&footer).unwrap_or_default();
        let declared = declared_fields(&encoded).unwrap_or_default();
        let is_wide = |field: &arrow_ipc::Field| types::wide_signedness(field).is_some();
        let has_polars_int128 = declared.iter().any(|field| types::holds(field, &is_wide));
        let is_from_spark = key_values(&footer).any(|e| e.key.starts_with("org.apache.spark"));
        let has_legacy_calendar = calendar::is_legacy(key_values(&footer));
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(has_polars_int128);
        let mut metadata =
            guarded(FORMAT, || ArrowReaderMetadata::try_new(footer.clone(), options))?;
        let about = footer.file_metadata();
        let stored = about.schema_descr_ptr();
        let types =
            Types::of(&stored, metadata.schema(), &declared, is_from_spark, strings_as_views)?;

        // Some writers leave the file's own count at 0, which the decoder takes as its batch size.
        let mut counts = footer.row_groups().iter().map(|group| group.num_rows());
        let rows = counts
            .try_fold(0_i64, |sum, rows| sum.checked_add(rows).filter(|_| rows >= 0))
            .ok_or_else(|| {
                unreadable(FORMAT, "a row group declares an impossible number of rows")
            })?;
        if about.num_rows() > rows {
            let counts = format!("it declares {} rows and holds {rows}", about.num_rows());
            return Err(unreadable(FORMAT, counts));
        }
        if types.decoded != *metadata.schema() || rows != about.num_rows() {
            let about = FileMetaData::new(
                about.version(),
                rows,
                about.created_by().map(str::to_owned),
                about.key_value_metadata().cloned(),
                Arc::new(types.stored),
                about.column_orders().cloned(),
            );
            drop(metadata);
            let groups = Arc::unwrap_or_clone(footer).into_builder().take_row_groups();
            let footer = Arc::new(ParquetMetaData::new(about, groups));
            let options = ArrowReaderOptions::new().with_schema(types.decoded);
            metadata = guarded(FORMAT, || ArrowReaderMetadata::try_new(footer, options))?;
        }
        let (schema, rows) = (types.output, rows as u64);
        Ok(Self {
            file,
            metadata,
            schema,
            rows,
            stored,
            has_polars_int128,
            is_from_spark,
            has_legacy_calendar,
        })
    }

    pub fn style(&self) -> ParquetStyle {
        let footer = self.metadata.metadata();
        let first_chunk = footer.row_groups().iter().flat_map(|group| group.columns()).next();
        let (own, metadata): (Vec<_>, _) =
            key_values(footer).cloned().partition(|entry| entry.key == ARROW_SCHEMA_META_KEY);
        let parquet_only = self.stored.columns().iter().find_map(|column| {
            let type_name = types::parquet_only(column, !own.is_empty())?;
            Some((column.path().parts()[0].clone(), type_name))
        });
        ParquetStyle {
            compression: first_chunk.map_or(Compression::SNAPPY, |chunk| chunk.compression()),
            metadata,
            polars_schema: own.into_iter().next().filter(|_| self.has_polars_int128),
            stored: self.stored.clone(),
            has_stored_schema: true,
            parquet_only,
        }
    }

    /// Finds the columns whose INT96 timestamps have digits below a microsecond. The metadata does
    /// not say, so this reads the values.
    pub fn columns_with_nanoseconds(&self) -> Vec<usize> {
        let leaves = (0..self.stored.num_columns()).filter(|&leaf| {
            !self.is_from_spark && self.stored.columns()[leaf].physical_type() == Type::INT96
        });
        let mut columns: Vec<_> =
            leaves.map(|leaf| self.stored.get_column_root_idx(leaf)).collect();
        columns.dedup();
        let mut fine = vec![false; columns.len()];
        for group in 0..self.metadata.metadata().num_row_groups() {
            if fine.iter().all(|&needs_nanos| needs_nanos) {
                break;
            }
            // Errors are ignored here. The real scan reports them, if it needs these columns at
            // all.
            let batches = self.batches(group, &columns, 4096).into_iter().flatten();
            for batch in batches.map_while(Result::ok) {
                for ((needs_nanos, &index), values) in
                    fine.iter_mut().zip(&columns).zip(batch.columns())
                {
                    *needs_nanos |= has_nanoseconds(values, self.schema.field(index).data_type());
                }
            }
        }
        columns
            .into_iter()
            .zip(fine)
            .filter_map(|(index, needs_nanos)| needs_nanos.then_some(index))
            .collect()
    }

    /// The column chunks of `columns` in one row group. Here and in the methods below, `columns`
    /// must be sorted.
    fn chunks<'a>(
        &'a self,
        group: usize,
        columns: &'a [usize],
    ) -> impl Iterator<Item = &'a ColumnChunkMetaData> {
        let chunks = self.metadata.metadata().row_group(group).columns().iter().enumerate();
        chunks.filter_map(|(leaf, chunk)| {
            columns.binary_search(&self.stored.get_column_root_idx(leaf)).is_ok().then_some(chunk)
        })
    }

    pub fn refuse_unsupported(&self, columns: &[usize]) -> Result<()> {
        for column in columns.iter().map(|&index| &self.stored.root_schema().get_fields()[index]) {
            if let Some(what) = types::unsupported(column) {
                let name = quoted(column.name());
                bail!("column {name} has {what}, which is not supported; cast it to text first");
            }
        }
        let groups = 0..self.metadata.metadata().num_row_groups();
        for chunk in groups.flat_map(|group| self.chunks(group, columns)) {
            if let Some(what) = chunks::unsupported(chunk) {
                bail!("column {} has {what}", quoted(&chunk.column_path().parts()[0]));
            }
        }
        Ok(())
    }

    pub fn decoded_bytes(&self, group: usize, columns: &[usize]) -> u64 {
        let sizes = self.chunks(group, columns).map(|it| chunks::decoded_bytes(it, &self.file));
        sizes.fold(0, u64::saturating_add)
    }

    /// About how much of `columns` the decoder of the largest row group holds.
    pub fn page_bytes(&self, columns: &[usize]) -> usize {
        let groups = self.metadata.metadata().row_groups().iter().enumerate();
        let largest = groups.max_by_key(|(_, about)| about.total_byte_size());
        let chunks = largest.into_iter().flat_map(|(group, _)| self.chunks(group, columns));
        chunks.map(|chunk| chunks::page_bytes(chunk, &self.file)).fold(0, usize::saturating_add)
    }

    pub fn batches(
        &self,
        group: usize,
        columns: &[usize],
        rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let mut decoder = guarded(FORMAT, || {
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
        })?;
        let explained = move |error| {
            let mut chunks = self.chunks(group, columns);
            chunks.find(|chunk| chunks::is_encrypted(chunk, &self.file)).map_or(error, |chunk| {
                let name = quoted(&chunk.column_path().parts()[0]);
                anyhow!("column {name} is encrypted; decrypt the file first")
            })
        };
        // In these encodings, the decoder can miss a character that two strings split.
        let is_unchecked = self
            .chunks(group, columns)
            .flat_map(|chunk| chunk.encodings())
            .any(|it| matches!(it, Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY));
        let checked = move |batch: RecordBatch| {
            let mut columns = batch.columns().iter().filter(|_| is_unchecked);
            columns.try_for_each(|column| column.to_data().validate_full()).map(|()| batch)
        };
        Ok(std::iter::from_fn(move || {
            let next = || decoder.next().map(|batch| batch.and_then(checked)).transpose();
            guarded(FORMAT, next).map_err(explained).transpose()
        }))
    }

    /// Converts the decoded column at index `at` to the type `to`, or by default to its type in
    /// `self.schema`.
    pub fn restored(
        &self,
        at: usize,
        column: &ArrayRef,
        to: Option<&DataType>,
    ) -> Result<ArrayRef> {
        let field = self.schema.field(at);
        let column = match (column.as_fixed_size_binary_opt(), field.data_type()) {
            // Polars stores its 128-bit integers as little-endian bytes.
            (Some(bytes), output @ DataType::Struct(_)) if *output == wide::int128_type() => {
                wide::int128_from_bytes(bytes.clone())?
            }
            (Some(bytes), DataType::Struct(_)) => wide::uint128_from_bytes(bytes.clone())?,
            _ => column.clone(),
        };
        let place = || format!("column {}", quoted(field.name()));
        let column = converted(&column, to.unwrap_or(field.data_type())).with_context(place)?;
        if self.has_legacy_calendar {
            calendar::refuse_old_dates(&column).with_context(place)?;
        }
        Ok(column)
    }
}

fn key_values(footer: &ParquetMetaData) -> impl Iterator<Item = &KeyValue> {
    footer.file_metadata().key_value_metadata().into_iter().flatten()
}

fn encoded_schema(footer: &ParquetMetaData) -> Option<Vec<u8>> {
    let entry = key_values(footer).find(|entry| entry.key == ARROW_SCHEMA_META_KEY)?;
    base64::prelude::BASE64_STANDARD.decode(entry.value.as_ref()?).ok()
}

/// Parses the fields of the Arrow schema that the file's writer embedded in the footer.
fn declared_fields(encoded: &[u8]) -> Option<Vec<arrow_ipc::Field<'_>>> {
    let schema = arrow_ipc::root_as_message(encoded.get(8..)?).ok()?.header_as_schema()?;
    Some(schema.fields()?.iter().collect())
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
        unguarded(|| {
            if start.saturating_add(length as u64) > self.length {
                return Err(ParquetError::EOF("a page lies beyond the end of the file".to_owned()));
            }
            Ok(self.bytes_at(start, length)?.into())
        })
    }
}
