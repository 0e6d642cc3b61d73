//! Reads a Parquet file or a folder of them. Each row group is decoded on one thread.

mod calendar;
mod chunks;
mod folder;
mod merge_schemas;
mod part;
mod statistics;
mod table_formats;
mod types;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::{DataType, Schema, SchemaBuilder};
use arrow_select::take::take;
use exactcmp::Number;
use exactcmp_batch::Field;
use exactcmp_batch::terminal::quoted;
use indexmap::IndexMap;

use self::merge_schemas::{index_ranges, merge_field, positions};
pub use self::part::ParquetStyle;
use self::part::Part;
use super::bytes::{SharedFile, first_bytes};
use super::column_stats::ColumnStats;
use super::guard::unreadable;
use super::request::{Plan, PlannedColumn};
use super::scan::{DecodedBatch, Piece, Pieces, Sink};
use super::typed::pandas::{self, RangeIndex};
use super::{FileLayout, Format, ReadOptions, Reader, Reading, typed};

const FORMAT: &str = "Parquet";

pub struct Parquet(Arc<Dataset>);

/// One or more Parquet files that are read as one table.
struct Dataset {
    /// The table's files. A folder's parts are opened only when needed, since there may be
    /// thousands.
    files: Vec<PartFile>,
    /// The columns that the files store, followed by those in `unstored`.
    schema: Schema,
    /// For each stored column, whether the parts store it in different numeric types.
    has_mixed_types: Vec<bool>,
    unstored: Vec<Unstored>,
    first: Arc<Part>,
    bytes: u64,
}

/// A column that is not stored in the files: pandas' range index, or a `key=value` partition from
/// the folder names. It has one entry for each part.
enum Unstored {
    Index(Vec<RangeIndex>),
    Partition(ArrayRef),
}

enum PartFile {
    Open(Arc<Part>),
    InFolder { path: PathBuf, name: String, strings_as_views: bool },
}

impl PartFile {
    fn open(&self) -> Result<Arc<Part>> {
        match self {
            Self::Open(part) => Ok(part.clone()),
            Self::InFolder { path, strings_as_views, .. } => {
                let file = SharedFile::new(File::open(path)?)?;
                let start = first_bytes(file.clone(), 3)?;
                ensure!(start == b"PAR", "it is not Parquet, as every file of a folder must be");
                Ok(Arc::new(Part::open(file, *strings_as_views)?))
            }
        }
    }

    /// Adds the part's name to an error, if the part is in a folder.
    fn locate<T>(&self, result: Result<T>) -> Result<T> {
        match self {
            Self::Open(_) => result,
            Self::InFolder { name, .. } => result.with_context(|| name.clone()),
        }
    }
}

impl Parquet {
    pub fn file(file: SharedFile, options: &ReadOptions) -> Result<Self> {
        let files = vec![PartFile::Open(Arc::new(Part::open(file, options.strings_as_views)?))];
        Ok(Self(Arc::new(Dataset::new(files, IndexMap::new())?)))
    }

    pub fn folder(folder: &Path, options: &ReadOptions, notes: &mut Vec<String>) -> Result<Self> {
        let paths = folder::parts(folder, notes)?;
        let files = paths.iter().map(|path| PartFile::InFolder {
            path: path.clone(),
            strings_as_views: options.strings_as_views,
            name: path.strip_prefix(folder).unwrap_or(path).display().to_string(),
        });
        let dataset = Dataset::new(files.collect(), folder::partitions(folder, &paths)?)?;
        let index = RangeIndex::of(&dataset.first.schema).filter(RangeIndex::is_named);
        if let Some(index) = index.filter(|it| dataset.schema.column_with_name(&it.name).is_none())
        {
            notes.push(format!(
                "pandas' index {} is left out, since the parts do not say which row had which label; \
                 save the frame after reset_index()", quoted(&index.name)));
        }
        Ok(Self(Arc::new(dataset)))
    }
}

impl Dataset {
    fn new(files: Vec<PartFile>, partitions: IndexMap<String, ArrayRef>) -> Result<Self> {
        let first = files[0].locate(files[0].open())?;
        let mut fields: Vec<_> = first.schema.fields().iter().map(|it| (**it).clone()).collect();
        let (mut has_mixed_types, mut needs_nanos) =
            (vec![false; fields.len()], vec![false; fields.len()]);
        let (mut bytes, mut ranges) = (0, Vec::new());
        for (number, file) in files.iter().enumerate() {
            let part = if number == 0 { first.clone() } else { file.locate(file.open())? };
            let positions = file.locate(positions(&first.schema, &part.schema))?;
            let fine = part.columns_with_nanoseconds();
            for (index, at) in positions.into_iter().enumerate() {
                has_mixed_types[index] |=
                    file.locate(merge_field(&mut fields[index], part.schema.field(at)))?;
                needs_nanos[index] |= fine.binary_search(&at).is_ok();
            }
            bytes += part.file.length;
            ranges.push((RangeIndex::of(&part.schema), part.rows));
        }
        for (field, _) in fields.iter_mut().zip(needs_nanos).filter(|(_, needs_nanos)| *needs_nanos)
        {
            *field = types::in_nanoseconds(field);
        }

        let ranges = index_ranges(&ranges, partitions.is_empty())?
            .filter(|ranges| !partitions.contains_key(&ranges[0].name));
        let schema = Schema::new_with_metadata(fields, first.schema.metadata().clone());
        let mut schema =
            SchemaBuilder::from(pandas::with_index(&schema, ranges.as_ref().map(|all| &all[0])));
        let mut unstored: Vec<_> = ranges.map(Unstored::Index).into_iter().collect();
        for (name, values) in partitions {
            if first.schema.column_with_name(&name).is_none() {
                schema.push(arrow_schema::Field::new(name, values.data_type().clone(), true));
                unstored.push(Unstored::Partition(values));
            }
        }
        Ok(Self { files, schema: schema.finish(), has_mixed_types, unstored, first, bytes })
    }

    fn unstored(&self, index: usize) -> Option<&Unstored> {
        index.checked_sub(self.has_mixed_types.len()).map(|at| &self.unstored[at])
    }

    fn reading(self: &Arc<Self>, file: usize, plan: &Arc<Plan>) -> Result<PartReading> {
        let part = if file == 0 { self.first.clone() } else { self.files[file].open()? };
        let positions = positions(&self.first.schema, &part.schema)?;
        let stored = plan.columns.iter().filter_map(|column| positions.get(column.index).copied());
        let projection = typed::projection(stored);
        part.refuse_unsupported(&projection)?;
        let (dataset, plan) = (self.clone(), plan.clone());
        Ok(PartReading { dataset, part, file, plan, positions, projection })
    }

    fn row_groups(self: &Arc<Self>, file: usize, plan: &Arc<Plan>) -> Result<Vec<Piece>> {
        let reading = Arc::new(self.reading(file, plan)?);
        let (mut pieces, mut rows_above) = (Vec::new(), 0);
        for (group, about) in reading.part.metadata.metadata().row_groups().iter().enumerate() {
            let (reading, rows) = (reading.clone(), about.num_rows() as u64);
            pieces.push(Box::new(move |sink: Sink| {
                reading.dataset.files[file].locate(reading.read(group, rows_above, rows, sink))
            }) as Piece);
            rows_above += rows;
        }
        Ok(pieces)
    }
}

/// What the row groups of one part share.
struct PartReading {
    dataset: Arc<Dataset>,
    part: Arc<Part>,
    file: usize,
    plan: Arc<Plan>,
    positions: Vec<usize>,
    projection: Vec<usize>,
}

impl PartReading {
    fn read(&self, group: usize, rows_above: u64, rows: u64, sink: Sink) -> Result<()> {
        let Self { part, plan, projection, .. } = self;
        let stats = |index| self.stats(group, index);
        if plan.row_group_filter.as_ref().is_some_and(|may_match| !may_match(&stats)) {
            let mut nothing = DecodedBatch::default();
            (nothing.observed.skipped_rows, nothing.observed.skipped_row_groups) = (rows, 1);
            self.report_progress(rows);
            return sink(nothing);
        }
        let batch_rows = typed::batch_rows(plan, rows, part.decoded_bytes(group, projection));
        let mut rows_read = 0;
        for stored in part.batches(group, projection, batch_rows)? {
            // The decoder reads the file directly, and not through `Monitored`.
            plan.monitor.may_go_on()?;
            let (stored, above) = (stored?, rows_above + rows_read);
            let columns = plan.columns.iter().map(|planned| self.column(planned, &stored, above));
            sink(typed::rows(
                plan,
                columns.collect::<Result<_>>()?,
                stored.num_rows(),
                above + 1,
            )?)?;
            rows_read += stored.num_rows() as u64;
            self.report_progress(stored.num_rows() as u64);
        }
        if rows_read != rows {
            let counts = format!("a row group declares {rows} rows and holds {rows_read}");
            return Err(unreadable(FORMAT, counts));
        }
        Ok(())
    }

    fn column(
        &self,
        planned: &PlannedColumn,
        stored: &RecordBatch,
        rows_above: u64,
    ) -> Result<ArrayRef> {
        let (index, rows) = (planned.index, stored.num_rows());
        match self.dataset.unstored(index) {
            Some(Unstored::Index(ranges)) => Ok(ranges[self.file].after(rows_above).first(rows)),
            Some(Unstored::Partition(values)) => {
                let mut value = values.slice(self.file, 1);
                // A partition value comes from a folder's name, so it is parsed like any text cell.
                if planned.style.reading != Reading::Verbatim {
                    value = arrow_cast::cast(&value, &DataType::Utf8)?;
                }
                Ok(take(&value, &UInt32Array::from_value(0, rows), None)?)
            }
            None => {
                let at = self.positions[index];
                let column = stored.column(self.projection.partition_point(|&other| other < at));
                let common = self.dataset.schema.field(index).data_type();
                self.part.restored(
                    at,
                    column,
                    (!self.dataset.has_mixed_types[index]).then_some(common),
                )
            }
        }
    }

    fn stats(&self, group: usize, index: usize) -> ColumnStats {
        match self.dataset.unstored(index) {
            Some(Unstored::Index(_)) => ColumnStats::UNKNOWN,
            Some(Unstored::Partition(values)) => {
                let is_plain = self
                    .plan
                    .columns
                    .iter()
                    .all(|planned| planned.index != index || planned.style.text_type.is_none());
                let value = Number::from_row(values, self.file).ok().filter(|_| is_plain);
                value.map_or(ColumnStats::UNKNOWN, ColumnStats::of_value)
            }
            None => ColumnStats::in_row_group(
                &self.part,
                group,
                self.dataset.schema.field(index).name(),
                self.plan.unit,
            ),
        }
    }

    fn report_progress(&self, rows: u64) {
        let share = rows as f64 / self.part.rows as f64;
        self.plan.monitor.advance((share * self.part.file.length as f64) as u64);
    }
}

impl Reader for Parquet {
    fn format(&self) -> Format {
        Format::Parquet
    }

    fn fields(&self) -> Vec<Field> {
        let mut fields = typed::fields(&self.0.schema);
        for (index, field) in fields.iter_mut().enumerate() {
            field.data_type.take_if(|_| match self.0.unstored(index) {
                Some(unstored) => matches!(unstored, Unstored::Partition(_)),
                None => self.0.has_mixed_types[index],
            });
        }
        fields
    }

    fn layout(&self) -> FileLayout {
        let Dataset { schema, has_mixed_types, unstored, first, .. } = &*self.0;
        if let Some(index) = has_mixed_types.iter().position(|&has_mixed_types| has_mixed_types) {
            return FileLayout::MixedTypes(schema.field(index).name().clone());
        }
        let mut style = first.style();
        style.has_stored_schema = schema.fields() == first.schema.fields();
        style.polars_schema.take_if(|_| !unstored.is_empty());
        for entry in style.metadata.iter_mut().filter(|entry| entry.key == pandas::KEY) {
            entry.value = schema.metadata().get(pandas::KEY).cloned();
        }
        FileLayout::Typed(Arc::new(schema.clone()), Some(style))
    }

    fn bytes_per_thread(&self, plan: &Arc<Plan>) -> usize {
        // The scan itself reports a part that cannot be read.
        let parts = (0..self.0.files.len()).filter_map(|file| self.0.reading(file, plan).ok());
        parts.map(|it| it.part.page_bytes(&it.projection)).max().unwrap_or(0)
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let dataset = self.0.clone();
        plan.monitor.expect(Some(dataset.bytes));
        Ok(Box::new((0..dataset.files.len()).flat_map(move |file| {
            match dataset.files[file].locate(dataset.row_groups(file, &plan)) {
                Ok(pieces) => pieces.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })))
    }
}
