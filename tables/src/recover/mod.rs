//! Recovers the original values of damaged IDs, by looking them up in a table of intact IDs.
//!
//! A damaged ID's *window* is the range of IDs that could have become it, and its *candidates* are
//! the intact IDs in that window. The ID is recovered if it has exactly one candidate, unless that
//! candidate is too likely to be wrong. `Recoverer::run` takes these steps:
//!
//! - It reads the whole damaged table, from which `damage::Windows` works out the windows.
//! - It sorts both tables by a hash of each ID's *bucket*, a range far wider than a window, and of
//!   the columns that must be equal. That brings each damaged ID together with its candidates.
//! - `matching` counts the candidates of each damaged row.
//! - `doubt` decides from all those counts which single candidates cannot be trusted.
//! - The results are sorted back into the damaged table's order, and `report` sums them up.

mod doubt;
mod matching;
mod report;

use std::sync::{Arc, Mutex, PoisonError};

use ahash::RandomState;
use anyhow::{Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt8Type;
use arrow_array::{Array, ArrayRef, Decimal128Array, UInt32Array, UInt64Array};
use arrow_schema::DataType;
use arrow_select::nullif::nullif;
use exactcmp::internal::plain_type;
use exactcmp_batch::layouts::{is_bytes, leaves};
use exactcmp_batch::parallel::in_order;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Cells, Field, engine};

pub use self::doubt::{Doubts, RecoveryTally};
use self::matching::{Matches, candidates, ids_and_keys, sort_key_of};
pub use self::report::Recovery;
use crate::damage::{Traces, Windows, numbers_in, wholes};
use crate::diff::{Comparator, FormatQuirks, KeyList};
use crate::sort::gather::take_batch;
use crate::sort::{Sorter, piece_bytes};

const SIDES: [&str; 2] = ["damaged", "intact"];

/// A recovery that has not started.
pub struct Recoverer {
    on: String,
    /// The damaged and the intact IDs' types.
    types: [Option<DataType>; 2],
    /// A comparator for each of the other columns that must be equal.
    also: Vec<Comparator>,
    first_row: u64,
    /// The windows of the whole table. Set them if these rows are only a part of it, as in Spark.
    pub windows: Option<Windows>,
    /// The doubts of the whole table, set in the same case as `windows`.
    pub doubts: Option<Doubts>,
}

pub struct Recovered {
    pub report: Recovery,
    pub tally: RecoveryTally,
    /// The fields of the two new columns: the recovered IDs, and the counts of candidates.
    pub fields: [arrow_schema::Field; 2],
    /// The rows of the two new columns, in the damaged table's order.
    pub batches: Box<dyn Iterator<Item = Result<Vec<ArrayRef>>>>,
}

impl Recoverer {
    /// Checks the column names, and prepares a recovery. Also returns, for each table, the indices
    /// of the columns that its batches must have, in that order.
    pub fn new(
        tables: [&[Field]; 2],
        on: &str,
        also: &[String],
        first_row: u64,
    ) -> Result<(Self, [Vec<usize>; 2])> {
        let tables = tables.map(Field::with_unique_names);
        let mut needed = [Vec::new(), Vec::new()];
        for ((fields, needed), side) in tables.iter().zip(&mut needed).zip(SIDES) {
            for name in [on].into_iter().chain(also.iter().map(String::as_str)) {
                needed.extend(fields.iter().position(|field| field.name == name));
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
            "{} is the ID column, so it cannot also be a column that must be equal; remove it \
             from --also (in Python, also)",
            quoted(on)
        );
        for name in new_names(on) {
            let is_free = tables[0].iter().all(|field| field.name != name);
            ensure!(is_free, "the damaged table has a column {} already; rename it", quoted(&name));
        }
        let pair = |at: usize| [0, 1].map(|side| &tables[side][needed[side][at]]);
        let also = (1..=also.len()).map(|at| Comparator::of_keys(pair(at), SIDES));
        let (also, types) = (also.collect::<Result<_>>()?, pair(0).map(|it| it.data_type.clone()));
        Ok((
            Self { on: on.to_owned(), types, also, first_row, windows: None, doubts: None },
            needed,
        ))
    }

    pub fn with_quirks(mut self, quirks: FormatQuirks) -> Self {
        self.also.iter_mut().for_each(|comparator| comparator.quirks = quirks);
        self
    }

    /// Runs the recovery. Rows go to temporary files as needed, to stay within about `memory`
    /// bytes.
    pub fn run(
        self,
        damaged: &mut dyn Iterator<Item = Result<Batch>>,
        intact: &mut dyn Iterator<Item = Result<Batch>>,
        memory: usize,
    ) -> Result<Recovered> {
        // The windows depend on the whole damaged column, so its rows are stored until all are
        // read.
        let (piece, share) = (piece_bytes(memory), memory / 5);
        let (mut waiting, mut traces) = (Sorter::<1>::new(share, piece), Traces::default());
        let read = |batch: Batch| {
            let ids = wholes(&numbers_in(&batch.columns[0])?)?;
            Ok((Traces::of_damaged_ids(&ids), self.key_batch(ids, &batch)?))
        };
        in_order(Batch::numbered(0, damaged), read, |(more, batch)| {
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
            let (ids, also) = ids_and_keys(&batch);
            let sort_key = |(row, id): (usize, Option<i128>)| match id {
                Some(id) => sort_key_of(&hasher, also.value(row), windows.bucket_of(id)),
                // A row with no ID matches nothing. Hashing its row number spreads such rows over
                // the groups.
                None => sort_key_of(&hasher, b"", batch.last_numbers()[row]),
            };
            let sort_keys = UInt64Array::from_iter_values(ids.iter().enumerate().map(sort_key));
            Ok(batch.with_column(sort_keys))
        })?;
        let (intact_traces, mut intact_rows) = (Mutex::new(Traces::default()), 0);
        let intact = &mut intact.inspect(|it| intact_rows += it.as_ref().map_or(0, |it| it.rows));
        both.extend(1, Batch::numbered(0, intact), |batch| {
            let ids = self.intact_ids(&batch)?;
            let more = Traces::of_wholes(&ids);
            intact_traces.lock().unwrap_or_else(PoisonError::into_inner).merge(more);
            let batch = self.key_batch(ids, &batch)?;
            let ((ids, also), (mut rows, mut sort_keys)) =
                (ids_and_keys(&batch), (Vec::new(), Vec::new()));
            for (row, id) in ids.iter().enumerate() {
                let Some([low, high]) = id.map(|id| windows.buckets_near(id)) else { continue };
                for bucket in low..=high {
                    rows.push(row as u32);
                    sort_keys.push(sort_key_of(&hasher, also.value(row), bucket));
                }
            }
            Ok(take_batch(&batch, &UInt32Array::from(rows))?
                .with_column(UInt64Array::from(sort_keys)))
        })?;

        let mut results = Sorter::<1>::new(share, piece);
        let (mut tally, mut range) = (RecoveryTally::default(), [0, 0]);
        in_order(
            both.groups()?,
            |group| candidates(group, &windows),
            |found: Matches| {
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
        report.has_also_columns = !self.also.is_empty();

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
            batches: Box::new(results.into_sorted()?.map(finish)),
        })
    }

    /// Reduces a batch to three columns: the IDs, the columns that must be equal encoded as one
    /// key, and the row numbers.
    fn key_batch(&self, ids: Decimal128Array, batch: &Batch) -> Result<Batch> {
        let ids: ArrayRef = Arc::new(ids.with_precision_and_scale(38, 0)?);
        let also = KeyList::of(self.also.iter().zip(&batch.columns[1..]), batch.rows)?;
        let also: ArrayRef = Arc::new(also.into_array());
        let numbers = batch.columns[batch.columns.len() - 1].clone();
        Ok(Batch { columns: vec![ids.into(), also.into(), numbers], rows: batch.rows, lines: None })
    }

    /// Reads a batch's intact IDs. Fails on a value that is not a whole number, and on a float so
    /// large that it may have been rounded itself.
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
            // pandas writes a missing value as NaN, so a NaN is skipped like a null.
            let floats = exactcmp::promote(&numbers)?;
            present = &present & &floats.iter().map(|it| !it.is_some_and(f64::is_nan)).collect();
        }
        let ids = wholes(&numbers)?;
        match present.set_indices().find(|&row| ids.is_null(row)) {
            Some(row) => refusal(row, "which is not a whole number of up to 38 digits"),
            None => Ok(ids),
        }
    }

    /// Chooses the type of the recovered IDs. It follows the intact column if that holds integers,
    /// decimals or strings. Otherwise it is the first of int64, uint64 and decimal that holds the
    /// range.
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
