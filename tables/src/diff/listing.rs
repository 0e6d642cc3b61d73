//! Lists every difference as a row of a table, for `xc.differences` and the command's output file.
//!
//! The rows are collected in a sorter. There, a batch has the result's columns and two more. One is
//! a code for the compared column and the finding's `Condition`. The other is the sort key, which
//! orders the differences by left row, and puts the rows that only the right table has last.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{
    ArrayRef, BooleanArray, Int64Array, LargeBinaryArray, RecordBatch, UInt32Array, UInt64Array,
    new_null_array,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Schema, SchemaRef};
use arrow_select::filter::filter_record_batch;
use exactcmp_batch::layouts::plain;
use exactcmp_batch::{Batch, Cells, Field, engine};

use super::Differ;
use super::finding::Finding;
use super::report::Diff;
use super::shown::shown;
use super::tally::{ColumnContents, Condition};
use crate::sort::Sorter;
use crate::sort::gather::take_cells;

const EXTRA: [&str; 2] = ["only_left", "only_right"];
const COLUMNS: [&str; 4] = ["column", "finding", "left", "right"];
/// This is added to the sort keys of rows that only the right table has. No table has so many rows,
/// so they sort after all of the left table's.
const RIGHT_ROWS: u64 = 1 << 43;

/// Receives batches of listed differences.
pub type Sink<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

pub struct Differences {
    pub schema: SchemaRef,
    pub batches: Box<dyn Iterator<Item = Result<RecordBatch>>>,
}

/// The column, condition and finding that a set of differing cells have in common.
pub struct CellFinding {
    pub column: usize,
    pub condition: Condition,
    pub finding: Finding,
}

fn repeated(text: Option<&str>, rows: usize) -> ArrayRef {
    Arc::new(LargeBinaryArray::from_iter(std::iter::repeat_n(text, rows)))
}

impl Differ {
    /// Makes a row of the listing for each of the selected `rows` of one column. `keys` has only
    /// those rows.
    pub(super) fn listed_cells(
        &self,
        what: CellFinding,
        keys: &Batch,
        rows: &BooleanBuffer,
        cells: &[Cells; 2],
    ) -> Result<Batch> {
        let mut values = [LargeBinaryBuilder::new(), LargeBinaryBuilder::new()];
        for row in rows.set_indices() {
            values.iter_mut().zip(shown(cells, row)?).for_each(|(all, one)| all.append_option(one));
        }
        let [left, right] = values.map(|mut values| Arc::new(values.finish()) as ArrayRef);
        let [column, finding] = [self.shared[what.column].name.as_str(), what.finding.name()]
            .map(|text| repeated(Some(text), keys.rows));
        let code = (what.column - self.keys) * Condition::ALL.len() + what.condition as usize;
        self.listed(keys, [column, finding, left, right], code, 0)
    }

    /// Makes a row of the listing for each row that only one table has.
    pub(super) fn listed_rows(&self, side: usize, keys: &Batch) -> Result<Batch> {
        let columns = [None, Some(EXTRA[side]), None, None].map(|text| repeated(text, keys.rows));
        self.listed(keys, columns, Condition::Always as usize, side as u64 * RIGHT_ROWS)
    }

    /// Takes the key columns and the row numbers of some rows.
    pub(super) fn keys_of(&self, batch: &Batch, rows: &UInt32Array) -> Result<Batch> {
        let wanted = batch.columns[..self.keys].iter().chain(batch.columns.last());
        let columns = wanted.map(|cells| take_cells(cells, rows)).collect::<Result<_>>()?;
        Ok(Batch { columns, rows: rows.len(), lines: None })
    }

    fn listed(&self, keys: &Batch, rest: [ArrayRef; 4], code: usize, start: u64) -> Result<Batch> {
        let numbers = keys.last_numbers();
        let mut columns: Vec<ArrayRef> = Vec::new();
        for (cells, key) in keys.columns.iter().zip(&self.shared[..self.keys]) {
            columns.push(match &key.integer_type {
                Some(to) => engine().cast(&plain(&cells.values)?, to)?,
                None => {
                    let texts = (0..keys.rows).map(|row| cells.shown(row));
                    Arc::new(texts.collect::<Result<LargeBinaryArray>>()?)
                }
            });
        }
        if self.keys == 0 {
            let rows = numbers.iter().map(|row| (self.first_row + row).cast_signed());
            columns.push(Arc::new(Int64Array::from_iter_values(rows)));
        }
        columns.extend(rest);
        let batch = Batch {
            columns: columns.into_iter().map(Into::into).collect(),
            rows: keys.rows,
            lines: None,
        };
        let sort_keys = UInt64Array::from_iter_values(numbers.iter().map(|row| start + row));
        Ok(batch
            .with_column(UInt64Array::from_value(code as u64, keys.rows))
            .with_column(sort_keys))
    }

    /// Sorts the listed rows into the final table. `seen` has each column's contents, which decide
    /// whether a row's condition holds. If it does not, the row is dropped.
    pub(super) fn differences(
        &self,
        listed: Sorter<1>,
        seen: Vec<ColumnContents>,
        report: &Diff,
    ) -> Result<Differences> {
        let field = |name: &str, to: DataType| Field { name: name.to_owned(), data_type: Some(to) };
        let mut fields = Vec::from(COLUMNS.map(|name| field(name, DataType::LargeUtf8)));
        let key_type = |to: &Option<DataType>| to.clone().unwrap_or(DataType::LargeUtf8);
        fields.extend(
            self.shared[..self.keys].iter().map(|it| field(&it.name, key_type(&it.integer_type))),
        );
        fields.extend((self.keys == 0).then(|| field("row", DataType::Int64)));
        // A key column that is named like one of `COLUMNS` is renamed, since it comes later here.
        let mut fields = Field::with_unique_names(&fields);
        fields.rotate_left(COLUMNS.len());
        let fields = fields
            .into_iter()
            .map(|it| arrow_schema::Field::new(it.name, key_type(&it.data_type), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));

        let typed = {
            let schema = schema.clone();
            move |columns: &mut dyn Iterator<Item = ArrayRef>| -> Result<RecordBatch> {
                let cast = schema
                    .fields()
                    .iter()
                    .zip(columns)
                    .map(|(field, column)| arrow_cast::cast(&column, field.data_type()));
                Ok(RecordBatch::try_new(schema.clone(), cast.collect::<Result<_, _>>()?)?)
            }
        };
        let mut extra_columns = Vec::new();
        for (side, finding) in [&report.left, &report.right].into_iter().zip(EXTRA) {
            for name in &side.extra_columns {
                let keys = (COLUMNS.len()..schema.fields().len())
                    .map(|_| new_null_array(&DataType::Null, 1));
                let rest =
                    [Some(name.as_str()), Some(finding), None, None].map(|text| repeated(text, 1));
                extra_columns.push(typed(&mut keys.chain(rest)));
            }
        }
        let standing = listed.into_sorted()?.map(move |batch| {
            let batch = batch?;
            let codes = batch.columns[batch.columns.len() - 2].values.as_primitive::<UInt64Type>();
            let stands = BooleanArray::from_unary(codes, |code| {
                let (column, condition) =
                    (code as usize / Condition::ALL.len(), code as usize % Condition::ALL.len());
                seen.get(column).is_none_or(|seen| seen.holds(Condition::ALL[condition]))
            });
            let all = typed(&mut batch.columns.iter().map(|cells| cells.values.clone()))?;
            Ok(filter_record_batch(&all, &stands)?)
        });
        Ok(Differences { schema, batches: Box::new(extra_columns.into_iter().chain(standing)) })
    }
}
