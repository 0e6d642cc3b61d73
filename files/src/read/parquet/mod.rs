//! Parquet files and folders of them, a row group to each thread.

mod folder;
mod part;
mod statistics;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::{ArrayRef, UInt32Array};
use arrow_schema::{DataType, Schema};
use arrow_select::take::take;
use exactcmp::{Number, is_numeric};
use exactcmp_tables::terminal::{listed, quoted};
use exactcmp_tables::{Field, is_bytes};

pub use self::part::ParquetStyle;
use self::part::Part;
use super::bytes::SharedFile;
use super::extent::Extent;
use super::guard::{guarded, unreadable};
use super::request::Plan;
use super::scan::{Piece, Pieces, Rows, Sink};
use super::{Format, Reader, Shape, typed};

const FORMAT: &str = "Parquet";

pub struct Parquet(Arc<Dataset>);

struct Dataset {
    /// A folder's parts are opened one at a time: there may be thousands.
    files: Vec<PartFile>,
    /// The stored columns, then the partition columns.
    fields: Vec<arrow_schema::Field>,
    /// For each field, whether the parts store it in different numeric types.
    is_uneven: Vec<bool>,
    /// For each partition column, its value in each part.
    partitions: Vec<ArrayRef>,
    first: Arc<Part>,
    bytes: u64,
}

enum PartFile {
    Open(Arc<Part>),
    InFolder { path: PathBuf, name: String },
}

impl PartFile {
    fn open(&self) -> Result<Arc<Part>> {
        match self {
            Self::Open(part) => Ok(part.clone()),
            Self::InFolder { path, .. } => {
                Ok(Arc::new(Part::open(SharedFile::new(File::open(path)?)?)?))
            }
        }
    }

    fn locate<T>(&self, result: Result<T>) -> Result<T> {
        match self {
            Self::Open(_) => result,
            Self::InFolder { name, .. } => result.with_context(|| name.clone()),
        }
    }
}

impl Parquet {
    pub fn file(file: SharedFile) -> Result<Self> {
        Ok(Self(Arc::new(Dataset::new(vec![PartFile::Open(Arc::new(Part::open(file)?))])?)))
    }

    pub fn folder(folder: &Path) -> Result<Self> {
        let paths = folder::parts(folder)?;
        let files = paths.iter().map(|path| PartFile::InFolder {
            path: path.clone(),
            name: path.strip_prefix(folder).unwrap_or(path).display().to_string(),
        });
        let mut dataset = Dataset::new(files.collect())?;
        for (name, values) in folder::partitions(folder, &paths) {
            if dataset.fields.iter().all(|field| *field.name() != name) {
                dataset.fields.push(arrow_schema::Field::new(
                    name,
                    values.data_type().clone(),
                    true,
                ));
                dataset.is_uneven.push(false);
                dataset.partitions.push(values);
            }
        }
        Ok(Self(Arc::new(dataset)))
    }
}

impl Dataset {
    fn new(files: Vec<PartFile>) -> Result<Self> {
        let first = files[0].locate(files[0].open())?;
        let fields: Vec<_> =
            first.schema().fields().iter().map(|field| (**field).clone()).collect();
        let (is_uneven, bytes) = (vec![false; fields.len()], first.file.length);
        let mut dataset =
            Self { files: Vec::new(), fields, is_uneven, partitions: Vec::new(), first, bytes };
        for file in &files[1..] {
            file.locate(file.open().and_then(|part| dataset.admit(&part)))?;
        }
        Ok(Self { files, ..dataset })
    }

    fn admit(&mut self, part: &Part) -> Result<()> {
        self.bytes += part.file.length;
        let schema = part.schema();
        let names = [
            self.fields.iter().map(|f| f.name()).collect(),
            schema.fields().iter().map(|f| f.name()).collect(),
        ];
        let [ours, theirs]: [Vec<_>; 2] = names;
        ensure!(
            ours == theirs
                || (ours.len() == theirs.len() && ours.iter().all(|name| theirs.contains(name))),
            "its columns are {}, but the first part's are {}",
            listed(&theirs),
            listed(&ours),
        );
        for (index, (field, is_uneven)) in
            self.fields.iter_mut().zip(&mut self.is_uneven).enumerate()
        {
            let other = schema.field(position(&schema, index, field.name()));
            field.set_nullable(field.is_nullable() || other.is_nullable());
            match (field.data_type(), other.data_type()) {
                (ours, theirs) if ours == theirs || theirs.is_null() => {}
                (DataType::Null, theirs) => field.set_data_type(theirs.clone()),
                (ours, theirs) if is_numeric(ours) && is_numeric(theirs) => *is_uneven = true,
                (ours, theirs) if is_bytes(ours) && is_bytes(theirs) => {}
                (ours, theirs) => {
                    bail!(
                        "column {} is {theirs}, but {ours} in an earlier part",
                        quoted(field.name())
                    )
                }
            }
        }
        Ok(())
    }

    fn partition(&self, index: usize) -> Option<&ArrayRef> {
        index.checked_sub(self.fields.len() - self.partitions.len()).map(|at| &self.partitions[at])
    }

    fn row_groups(self: &Arc<Self>, file: usize, plan: &Arc<Plan>) -> Result<Vec<Piece>> {
        let part = self.files[file].locate(self.files[file].open())?;
        let groups = part.metadata.metadata().row_groups();
        let (mut pieces, mut first_row) = (Vec::new(), 1_u64);
        for (index, group) in groups.iter().enumerate() {
            let rows =
                u64::try_from(group.num_rows()).map_err(|error| unreadable(FORMAT, error))?;
            let (dataset, part, plan) = (self.clone(), part.clone(), plan.clone());
            let group = RowGroup { dataset, part, file, index, first_row, rows };
            first_row = first_row.saturating_add(rows);
            pieces.push(Box::new(move |sink: Sink| {
                group.dataset.files[file].locate(group.read(&plan, sink))
            }) as Piece);
        }
        Ok(pieces)
    }
}

/// Where a part has the dataset's column `index`.
fn position(part: &Schema, index: usize, name: &str) -> usize {
    let is_in_place = part.fields().get(index).is_some_and(|field| field.name() == name);
    if is_in_place { index } else { part.index_of(name).unwrap_or(index) }
}

struct RowGroup {
    dataset: Arc<Dataset>,
    part: Arc<Part>,
    file: usize,
    index: usize,
    first_row: u64,
    rows: u64,
}

impl RowGroup {
    fn read(&self, plan: &Plan, sink: Sink) -> Result<()> {
        if plan.sieve.as_ref().is_some_and(|may_match| !may_match(&|index| self.extent(index))) {
            let mut nothing = Rows::default();
            (nothing.observed.skipped_rows, nothing.observed.skipped_row_groups) = (self.rows, 1);
            self.report_progress(plan, self.rows);
            return sink(nothing);
        }
        let Self { dataset, part, .. } = self;
        let stored_at =
            |index: usize| position(part.metadata.schema(), index, dataset.fields[index].name());
        let indices = plan.columns.iter().map(|column| column.index);
        let projection =
            typed::projection(indices.filter(|&i| dataset.partition(i).is_none()).map(stored_at));
        let mut decoder = part.decoder(self.index, &projection, plan.batch_rows)?;

        let mut rows_read = 0;
        while let Some(stored) = guarded(FORMAT, || decoder.next().transpose())? {
            let rows = stored.num_rows();
            let column = |index: usize| -> Result<ArrayRef> {
                if let Some(values) = dataset.partition(index) {
                    return Ok(take(
                        values,
                        &UInt32Array::from_value(self.file as u32, rows),
                        None,
                    )?);
                }
                let (field, at) = (&dataset.fields[index], stored_at(index));
                let column = stored.column(projection.partition_point(|&other| other < at));
                let column = part.widened(field.name(), column)?;
                Ok(match column.data_type() {
                    same if same == field.data_type() || dataset.is_uneven[index] => column,
                    DataType::Null => arrow_array::new_null_array(field.data_type(), rows),
                    _ => arrow_cast::cast(&column, field.data_type())?,
                })
            };
            let columns =
                plan.columns.iter().map(|planned| column(planned.index)).collect::<Result<_>>()?;
            sink(typed::rows(plan, columns, rows, self.first_row + rows_read)?)?;
            rows_read += rows as u64;
            self.report_progress(plan, rows as u64);
        }
        if rows_read != self.rows {
            let counts = format!("a row group declares {} rows and holds {rows_read}", self.rows);
            return Err(unreadable(FORMAT, counts));
        }
        Ok(())
    }

    fn extent(&self, index: usize) -> Extent {
        match self.dataset.partition(index).map(|values| Number::from_row(values, self.file)) {
            Some(value) => value.map_or(Extent::UNKNOWN, Extent::of_value),
            None => Extent::in_row_group(&self.part, self.index, self.dataset.fields[index].name()),
        }
    }

    fn report_progress(&self, plan: &Plan, rows: u64) {
        let share = rows as f64 / self.part.metadata.metadata().file_metadata().num_rows() as f64;
        plan.monitor.advance((share * self.part.file.length as f64) as u64);
    }
}

impl Reader for Parquet {
    fn format(&self) -> Format {
        Format::Parquet
    }

    fn fields(&self) -> Vec<Field> {
        let mut fields = typed::fields(&Schema::new(self.0.fields.clone()));
        for (index, field) in fields.iter_mut().enumerate() {
            let is_text =
                self.0.partition(index).is_some_and(|values| is_bytes(values.data_type()));
            field.data_type.take_if(|_| is_text || self.0.is_uneven[index]);
        }
        fields
    }

    fn shape(&self) -> Shape {
        let Dataset { fields, is_uneven, partitions, first, .. } = &*self.0;
        if let Some(index) = is_uneven.iter().position(|&is_uneven| is_uneven) {
            return Shape::Uneven(fields[index].name().clone());
        }
        let mut style = first.style();
        style.foreign_schema.take_if(|_| !partitions.is_empty());
        let schema = Schema::new_with_metadata(fields.clone(), first.schema().metadata().clone());
        Shape::Typed(Arc::new(schema), Some(style))
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let dataset = self.0.clone();
        plan.monitor.expect(Some(dataset.bytes));
        Ok(Box::new((0..dataset.files.len()).flat_map(move |file| {
            match dataset.row_groups(file, &plan) {
                Ok(pieces) => pieces.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })))
    }
}
