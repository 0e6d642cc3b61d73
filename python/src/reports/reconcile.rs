//! Diffs, the tables of their differences, and the recovery of damaged IDs.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{DataType, Field};
use exactcmp::Number;
use exactcmp::internal::prints_as;
use exactcmp_cli::PageReturner;
use exactcmp_files::Wanted;
use exactcmp_tables::damage::{Traces, Windows, numbers_in, wholes};
use exactcmp_tables::diff::{
    Columns as ColumnChoice, Diff, Differences, Gate, Settings, Tolerances,
};
use exactcmp_tables::inputs;
use exactcmp_tables::recover::{Recovered, RecoveryTally};
use pyo3::prelude::*;

use super::exchange::{FIRST_ROW, Input, Matching, Rendered, memory_for, merged, rendered, warn};
use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::runtime::errors::{detached, from_report, without_panics};
use crate::runtime::interrupt;

pub type Columns = Vec<(String, Column)>;
type ToleranceColumns = Vec<(Option<String>, Py<Column>)>;

/// The names of the columns that an option applies to, and whether it applies to all columns.
type NamesOrAll = (Vec<String>, bool);

/// The fields of `exactcmp._tables.gate.Rules`.
#[derive(FromPyObject)]
pub struct Rules {
    on: Vec<String>,
    ignore: Vec<String>,
    rel_tol: ToleranceColumns,
    abs_tol: ToleranceColumns,
    allow_rounded: NamesOrAll,
    as_printed: NamesOrAll,
    empty_is_null: bool,
}

impl Rules {
    fn settings(self, inputs: [&Input; 2], lists: bool) -> PyResult<Settings> {
        let numbers = |limits: ToleranceColumns| -> PyResult<Tolerances> {
            let read = |(name, limit): (_, Py<Column>)| Ok((name, as_typed(limit.get().number()?)));
            limits.into_iter().map(read).collect()
        };
        let [allow_rounded, as_printed] =
            [self.allow_rounded, self.as_printed].map(|(named, all)| ColumnChoice { named, all });
        let gate = Gate {
            ignore: self.ignore,
            rel_tol: numbers(self.rel_tol)?,
            abs_tol: numbers(self.abs_tol)?,
            allow_rounded,
            as_printed,
            empty_is_null: self.empty_is_null,
        };
        Ok(Settings { on: self.on, gate, first_row: FIRST_ROW, memory: memory_for(&inputs), lists })
    }
}

/// Returns the larger of a tolerance's exact value and the number that it prints as. The float
/// `0.03` is a little under three cents, and whoever typed it wants a difference of three cents to
/// pass.
fn as_typed(tolerance: Number) -> Number {
    let printed = prints_as(&tolerance);
    if printed > tolerance { printed } else { tolerance }
}

fn compared(
    [left, right]: [&Input; 2],
    matching: &Matching,
    settings: Settings,
) -> Result<(Diff, Differences)> {
    let _returner = PageReturner::start(settings.memory);
    let options = matching.options()?;
    let keys = options.names_of(&Vec::from_iter(settings.on.iter().map(String::as_str)));
    let wanted = Wanted::columns(&keys, true);
    let sides = [left.side("the left table", wanted)?, right.side("the right table", wanted)?];
    let (diff, differences) = inputs::diff(sides, &options, settings)?;
    if !(left.is_in_memory() && right.is_in_memory()) {
        warn(&diff.notes)?;
    }
    Ok((diff, differences))
}

/// Compares two tables. If `concludes` is false, the result is a partial report for `merge_diffs`.
#[pyfunction]
pub fn diff(
    py: Python,
    left: Input,
    right: Input,
    rules: Rules,
    matching: Matching,
    concludes: bool,
) -> PyResult<Rendered> {
    let settings = rules.settings([&left, &right], false)?;
    interrupt::is_main_thread(py);
    let run = || {
        let (diff, _) = compared([&left, &right], &matching, settings)?;
        Ok(if concludes { diff.concluded() } else { diff })
    };
    py.detach(|| rendered(run))
}

/// Adds the partial reports in `parts` to `empty`, a partial report of no rows. All are JSON. If
/// `concludes` is false, the sum is another partial report.
#[pyfunction]
pub fn merge_diffs(empty: &str, parts: &Bound<PyAny>, concludes: bool) -> PyResult<Rendered> {
    rendered(|| {
        let diff = merged(empty, parts, Diff::merge)?;
        Ok(if concludes { diff.concluded() } else { diff })
    })
}

#[pyfunction]
pub fn differences(
    py: Python,
    left: Input,
    right: Input,
    rules: Rules,
    matching: Matching,
) -> PyResult<Columns> {
    let settings = rules.settings([&left, &right], true)?;
    detached(py, || {
        let (_, Differences { schema, batches }) = compared([&left, &right], &matching, settings)?;
        let batches = batches.map(|batch| Ok(batch?.columns().to_vec()));
        gathered(schema.fields().iter().map(AsRef::as_ref), batches)
    })
}

/// Recovers damaged IDs. Returns the two new columns, and the `RecoveryTally` as JSON. `names` has
/// the ID column first, and then the columns that must be equal. If the tables are parts of larger
/// ones, pass `windows` from `damage_windows` and `doubts` from `recovery_doubts`.
#[pyfunction]
pub fn recover(
    py: Python,
    damaged: Input,
    intact: Input,
    names: Vec<String>,
    matching: Matching,
    windows: Option<&str>,
    doubts: Option<&str>,
) -> PyResult<(Columns, String)> {
    let memory = memory_for(&[&damaged, &intact]);
    let _returner = PageReturner::start(memory);
    detached(py, || {
        let (options, names) =
            (matching.options()?, Vec::from_iter(names.iter().map(String::as_str)));
        let headers = options.names_of(&names);
        let wanted = Wanted::columns(&headers, true);
        let mut sides =
            [damaged.side("the damaged table", wanted)?, intact.side("the intact table", wanted)?];
        let of_whole = (
            windows.map(serde_json::from_str).transpose()?,
            doubts.map(serde_json::from_str).transpose()?,
        );
        let Recovered { report, tally, fields, batches } =
            inputs::recover(&mut sides, &names, &options, FIRST_ROW, memory, of_whole)?;
        warn(&report.notes)?;
        Ok((gathered(fields.iter(), batches)?, serde_json::to_string(&tally)?))
    })
}

/// Merges the tallies of all parts of a table, and returns the `Doubts`. All are JSON. It warns if
/// any row is in doubt.
#[pyfunction]
pub fn recovery_doubts(parts: Vec<String>, intact_rows: u64) -> PyResult<String> {
    let doubts = || -> Result<_> {
        let mut tally = RecoveryTally::default();
        for part in parts {
            tally.merge(&serde_json::from_str(&part)?);
        }
        let doubts = tally.doubts(intact_rows);
        warn(tally.note(doubts).as_slice())?;
        Ok(serde_json::to_string(&doubts)?)
    };
    doubts().map_err(from_report)
}

/// Returns the `Traces` of one part of a damaged column, as JSON.
#[pyfunction]
pub fn damage_traces(columns: &Bound<PyAny>) -> PyResult<String> {
    let traces = || -> Result<_> {
        let mut traces = Traces::default();
        for ids in columns.try_iter()? {
            let ids = ids?.cast_into::<Column>().map_err(PyErr::from)?.get().whole()?;
            traces.merge(Traces::of_damaged_ids(&wholes(&numbers_in(&ids.into())?)?));
        }
        Ok(serde_json::to_string(&traces)?)
    };
    without_panics(|| traces().map_err(from_report))
}

/// Merges the traces of all parts of a damaged column, and returns its `Windows`. All are JSON.
#[pyfunction]
pub fn damage_windows(parts: Vec<String>, is_single: bool) -> PyResult<String> {
    let windows = || -> Result<_> {
        let mut traces = Traces::default();
        for part in parts {
            traces.merge(serde_json::from_str(&part)?);
        }
        Ok(serde_json::to_string(&Windows::new(&traces, is_single))?)
    };
    windows().map_err(from_report)
}

/// Returns the bucket numbers on which a cluster joins the two tables. If `which` is 0, the result is
/// each damaged ID's own bucket. If it is -1 or 1, the result is the first or the last bucket that
/// each intact ID must be sent to.
#[pyfunction]
pub fn damage_cells(ids: &Column, windows: &str, which: i8) -> PyResult<PendingColumn> {
    let windows: Windows =
        serde_json::from_str(windows).map_err(|error| from_report(error.into()))?;
    let bucket = |id| match which {
        0 => windows.bucket_of(id).cast_signed(),
        _ => windows.buckets_near(id)[usize::from(which > 0)].cast_signed(),
    };
    let cells =
        || -> Result<Int64Array> { Ok(wholes(&numbers_in(&ids.whole()?.into())?)?.unary(bucket)) };
    PendingColumn::ready(Column::new(Arc::new(without_panics(|| cells().map_err(from_report))?)))
}

pub fn gathered<'a>(
    fields: impl Iterator<Item = &'a Field>,
    batches: impl Iterator<Item = Result<Vec<ArrayRef>>>,
) -> Result<Columns> {
    let mut columns: Vec<(&String, &DataType, Vec<ArrayRef>)> =
        fields.map(|field| (field.name(), field.data_type(), Vec::new())).collect();
    for batch in batches {
        interrupt::checkpoint();
        columns.iter_mut().zip(batch?).for_each(|(column, chunk)| column.2.push(chunk));
    }
    Ok(columns
        .into_iter()
        .map(|(name, to, chunks)| (name.clone(), Column::chunked(chunks, to)))
        .collect())
}
