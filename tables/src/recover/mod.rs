//! Gives damaged IDs their originals back, where there is no doubt of them.

mod doubt;
mod matching;
mod report;

use std::sync::{Arc, Mutex, PoisonError};

use ahash::RandomState;
use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt8Type;
use arrow_array::{Array, ArrayRef, Decimal128Array, UInt32Array, UInt64Array};
use arrow_schema::DataType;
use arrow_select::nullif::nullif;
use exactcmp::internal::plain_type;
use exactcmp_batch::layouts::{is_bytes, leaves};
use exactcmp_batch::parallel::in_order;
use exactcmp_batch::terminal::{listed, quoted};
use exactcmp_batch::{Batch, Cells, Field, engine};

pub use self::doubt::{Doubts, Tally};
use self::matching::{Found, candidates, keyed, mark_of};
pub use self::report::Recovery;
use crate::damage::{Traces, Windows, numbers_in, wholes};
use crate::diff::{Habits, KeyList, Pairing};
use crate::sort::gather::picked_batch;
use crate::sort::{Sorter, piece_bytes};

const SIDES: [&str; 2] = ["damaged", "intact"];

/// A recovery that has not started.
pub struct Recoverer {
    on: String,
    /// The damaged and the intact IDs' types.
    types: [Option<DataType>; 2],
    also: Vec<Pairing>,
    first_row: u64,
    /// Where the rows are only some of a table's, as in Spark, the windows and doubts of the whole.
    pub windows: Option<Windows>,
    pub doubts: Option<Doubts>,
}

pub struct Recovered {
    pub report: Recovery,
    pub tally: Tally,
    /// The two new columns: the IDs, and the counts of candidates.
    pub fields: [arrow_schema::Field; 2],
    /// Their rows, in the damaged table's order.
    pub batches: Box<dyn Iterator<Item = Result<Vec<ArrayRef>>>>,
}

impl Recoverer {
    /// Also gives, for each table, the indices of the fields that its batches must have.
    pub fn new(
        tables: [&[Field]; 2],
        on: &str,
        also: &[String],
        first_row: u64,
    ) -> Result<(Self, [Vec<usize>; 2])> {
        let tables = tables.map(Field::with_unique_names);
        let mut needed = [Vec::new(), Vec::new()];
        for ((fields, needed), side) in tables.iter().zip(&mut needed).zip(SIDES) {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            for name in [on].into_iter().chain(also.iter().map(String::as_str)) {
                needed.push(names.iter().position(|other| *other == name).with_context(|| {
                    let (name, names) = (quoted(name), listed(&names));
                    format!("the {side} table has no column {name}; its columns are {names}")
                })?);
            }
            let key = &fields[needed[0]];
            ensure!(
                key.may_hold_numbers() || key.data_type.as_ref().is_some_and(is_bytes),
                "{} is {} in the {side} table, and IDs are numbers or their digits",
                quoted(on),
                key.type_name()
            );
        }
        ensure!(
            !also.iter().any(|name| name == on),
            "{} is the ID, and cannot be equal too",
            quoted(on)
        );
        for name in new_names(on) {
            let is_free = tables[0].iter().all(|field| field.name != name);
            ensure!(is_free, "the damaged table has a column {} already; rename it", quoted(&name));
        }
        let pair = |at: usize| [0, 1].map(|side| &tables[side][needed[side][at]]);
        let also = (1..=also.len()).map(|at| Pairing::of_keys(pair(at), SIDES));
        let (also, types) = (also.collect::<Result<_>>()?, pair(0).map(|it| it.data_type.clone()));
        Ok((
            Self { on: on.to_owned(), types, also, first_row, windows: None, doubts: None },
            needed,
        ))
    }

    pub fn with_habits(mut self, habits: Habits) -> Self {
        self.also.iter_mut().for_each(|pairing| pairing.habits = habits);
        self
    }

    /// Rows go to temporary files as needed, to stay within about `memory` bytes.
    pub fn run(
        self,
        damaged: &mut dyn Iterator<Item = Result<Batch>>,
        intact: &mut dyn Iterator<Item = Result<Batch>>,
        memory: usize,
    ) -> Result<Recovered> {
        // The last row may change every window, so the rows wait for it.
        let (piece, share) = (piece_bytes(memory), memory / 5);
        let (mut waiting, mut traces) = (Sorter::<1>::new(share, piece), Traces::default());
        let read = |batch: Batch| {
            let ids = wholes(&numbers_in(&batch.columns[0])?)?;
            Ok((Traces::of_damaged_ids(&ids), self.narrowed(ids, &batch)?))
        };
        in_order(Batch::numbered(damaged), read, |(more, batch)| {
            traces.merge(more);
            waiting.push(0, batch)
        })?;
        let is_single = self.types[0].as_ref().map(plain_type) == Some(&DataType::Float32);
        let windows = self.windows.clone().unwrap_or_else(|| Windows::new(&traces, is_single));

        let (mut both, hasher) = (Sorter::<2>::new(2 * share, piece), RandomState::new());
        let parts = waiting.groups()?.flat_map(|group| match group {
            Ok([parts]) => parts.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        });
        both.extend(0, parts, |batch| {
            let (ids, also) = keyed(&batch);
            let mark = |(row, id): (usize, Option<i128>)| match id {
                Some(id) => mark_of(&hasher, also.value(row), windows.cell_of(id)),
                // These match nothing, and need not meet.
                None => mark_of(&hasher, b"", batch.last_numbers()[row]),
            };
            let marks = UInt64Array::from_iter_values(ids.iter().enumerate().map(mark));
            Ok(batch.with_column(marks))
        })?;
        let (intact_traces, mut intact_rows) = (Mutex::new(Traces::default()), 0);
        let intact = &mut intact.inspect(|it| intact_rows += it.as_ref().map_or(0, |it| it.rows));
        both.extend(1, Batch::numbered(intact), |batch| {
            let ids = self.intact_ids(&batch)?;
            let more = Traces::of_wholes(&ids);
            intact_traces.lock().unwrap_or_else(PoisonError::into_inner).merge(more);
            let batch = self.narrowed(ids, &batch)?;
            let ((ids, also), (mut rows, mut marks)) = (keyed(&batch), (Vec::new(), Vec::new()));
            for (row, id) in ids.iter().enumerate() {
                let Some([low, high]) = id.map(|id| windows.cells_near(id)) else { continue };
                for cell in low..=high {
                    rows.push(row as u32);
                    marks.push(mark_of(&hasher, also.value(row), cell));
                }
            }
            Ok(picked_batch(&batch, &UInt32Array::from(rows))?
                .with_column(UInt64Array::from(marks)))
        })?;

        let mut results = Sorter::<1>::new(share, piece);
        let (mut tally, mut range) = (Tally::default(), [0, 0]);
        in_order(
            both.groups()?,
            |group| candidates(group, &windows),
            |found: Found| {
                tally.merge(&found.tally);
                range = [range[0].min(found.range[0]), range[1].max(found.range[1])];
                results.push(0, found.batch)
            },
        )?;

        let doubts = self.doubts.unwrap_or_else(|| tally.doubts(intact_rows as u64));
        let mut report = Recovery::new(windows.damage, &tally, doubts);
        let verdict = intact_traces.into_inner().unwrap_or_else(PoisonError::into_inner).verdict();
        if let Some((damage, _)) = verdict.filter(|_| self.windows.is_none()) {
            let (on, damage) = (quoted(&self.on), damage.explained());
            report.notes.push(format!("the intact table's {on} looks damaged too: {damage}"));
        }
        report.notes.extend(tally.note(doubts).filter(|_| self.windows.is_none()));
        report.is_narrowed = !self.also.is_empty();

        let (to, [name, counts]) = (self.result_type(range), new_names(&self.on));
        let fields = [(name, to.clone()), (counts, DataType::Int64)];
        let finish = move |batch: Result<Batch>| {
            let columns = batch?.columns;
            let groups = columns[2].values.as_primitive::<UInt8Type>().iter();
            let is_in_doubt = groups.map(|group| group.map(|group| doubts.includes(group)));
            let ids = nullif(&columns[0].values, &is_in_doubt.collect())?;
            let ids = match to.is_string() {
                true => arrow_cast::cast(&ids, &to)?,
                false => engine().cast(&ids, &to)?,
            };
            Ok(vec![ids, columns[1].values.clone()])
        };
        Ok(Recovered {
            report,
            tally,
            fields: fields.map(|(name, to)| arrow_schema::Field::new(name, to, true)),
            batches: Box::new(results.into_order()?.map(finish)),
        })
    }

    /// The IDs, what must be equal as one key, and the row numbers.
    fn narrowed(&self, ids: Decimal128Array, batch: &Batch) -> Result<Batch> {
        let ids: ArrayRef = Arc::new(ids.with_precision_and_scale(38, 0)?);
        let also = KeyList::of(self.also.iter().zip(&batch.columns[1..]), batch.rows)?;
        let also: ArrayRef = Arc::new(also.into_array());
        let numbers = batch.columns[batch.columns.len() - 1].clone();
        Ok(Batch { columns: vec![ids.into(), also.into(), numbers], rows: batch.rows, lines: None })
    }

    fn intact_ids(&self, batch: &Batch) -> Result<Decimal128Array> {
        let cells: &Cells = &batch.columns[0].with_null_words_as_nulls();
        let numbers = numbers_in(cells)?;
        let refusal = |row: usize, cause: &str| -> Result<_> {
            let (value, on) = (quoted(&cells.shown(row)?.unwrap_or_default()), quoted(&self.on));
            let row = self.first_row + batch.last_numbers()[row];
            let place = if self.windows.is_some() { "a row".into() } else { format!("row {row}") };
            bail!("the intact table's {on} is {value} in {place}, {cause}")
        };
        let mut present = cells.present();
        for leaf in leaves(&numbers)?.iter().filter(|leaf| leaf.values.data_type().is_floating()) {
            let is_single = *leaf.values.data_type() != DataType::Float64;
            let limit = 2_f64.powi(if is_single { 24 } else { 53 });
            let floats = exactcmp::promote(&leaf.values)?;
            let is_large = |float: Option<f64>| float.is_some_and(|float| float.abs() >= limit);
            if let Some(index) = floats.iter().position(is_large) {
                return refusal(leaf.row(index), "a float that may have been rounded itself");
            }
            // pandas has NaN for a gap.
            let floats = exactcmp::promote(&numbers)?;
            present = &present & &floats.iter().map(|it| !it.is_some_and(f64::is_nan)).collect();
        }
        let ids = wholes(&numbers)?;
        match present.set_indices().find(|&row| ids.is_null(row)) {
            Some(row) => refusal(row, "which is not a whole number of up to 38 digits"),
            None => Ok(ids),
        }
    }

    /// The intact column's own type, or else the first that holds the IDs.
    fn result_type(&self, [least, most]: [i128; 2]) -> DataType {
        match self.types[1].as_ref().map(plain_type) {
            Some(own) if own.is_integer() || own.is_decimal() => own.clone(),
            Some(own) if is_bytes(own) => DataType::Utf8,
            _ if least >= i64::MIN.into() && most <= i64::MAX.into() => DataType::Int64,
            _ if least >= 0 && most <= u64::MAX.into() => DataType::UInt64,
            _ => DataType::Decimal128(38, 0),
        }
    }
}

fn new_names(on: &str) -> [String; 2] {
    [format!("{on}_recovered"), "candidates".to_owned()]
}
