//! Audits, diffs and explanations, each as JSON and in its forms for people.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp_files::reports::{self, Side};
use exactcmp_tables::audit::{Audit, Collision, FloatTally, Gauge};
use exactcmp_tables::diff::{Diff, Differ};
use exactcmp_tables::page::ToPage;
use exactcmp_tables::terminal::escape;
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::column::Column;
use crate::errors::{for_python, from_report, to_python, without_panics};
use crate::pending::PendingColumn;
use crate::table::Table;
use crate::{files, interrupt, pool};

/// Rows are numbered as Python indexes them.
const FIRST_ROW: u64 = 0;
const BATCHES_AT_ONCE: usize = 64;

/// A report as JSON, as text and as HTML.
pub type Rendered = (String, String, String);

pub fn rendered<R: Serialize + ToPage>(make: impl FnOnce() -> Result<R>) -> PyResult<Rendered> {
    let render = |report: R| {
        let page = report.to_page();
        Ok((serde_json::to_string(&report)?, page.to_string(), page.html().to_string()))
    };
    without_panics(|| make().and_then(render).map_err(from_report))
}

#[derive(FromPyObject)]
pub enum Input {
    Frame(Py<Table>),
    File(PathBuf),
}

impl Input {
    fn side<'a>(&'a self, name: &'a str, keys: &[&str]) -> Result<Side<'a>> {
        Ok(match self {
            Self::File(path) => Side::File(files::open(path, keys, &files::options())?),
            Self::Frame(table) => Side::Frame {
                name,
                fields: table.get().fields.clone(),
                batches: Box::new(|needed| Box::new(table.get().batches(needed))),
            },
        })
    }
}

/// What the command notes on standard error is a warning here.
fn warn(notes: &[String]) -> PyResult<()> {
    Python::attach(|py| {
        let warnings = py.import("warnings")?;
        let category = py.get_type::<PyUserWarning>();
        notes.iter().try_for_each(|note| {
            warnings.call_method1("warn", (for_python(escape(note)), &category, 2)).map(drop)
        })
    })
}

#[pyfunction]
pub fn audit(py: Python, input: Input) -> PyResult<Rendered> {
    interrupt::is_main_thread(py);
    let path = match input {
        Input::Frame(table) => return audit_frame(py, table.get()),
        Input::File(path) => path,
    };
    py.detach(|| {
        rendered(|| {
            let audit = reports::audit(files::open(&path, &[], &files::options())?, FIRST_ROW)?;
            warn(&audit.notes)?;
            Ok(audit)
        })
    })
}

fn audit_frame(py: Python, table: &Table) -> PyResult<Rendered> {
    let (pool, (gauge, needed)) = (pool::current(py), Gauge::new(&table.fields));
    py.detach(|| {
        let mut batches = table.batches(needed);
        let rounds = std::iter::from_fn(|| {
            let round: Vec<_> = batches.by_ref().take(BATCHES_AT_ONCE).collect();
            let measure = |batch: Result<_>| gauge.measure(&batch?);
            (!round.is_empty()).then(|| match pool {
                Some(pool) => pool::share(pool, round, measure),
                None => round.into_iter().map(measure).collect(),
            })
        });
        rendered(|| gauge.total(rounds.flatten(), FIRST_ROW))
    })
}

#[pyfunction]
pub fn diff(py: Python, left: Input, right: Input, on: Vec<String>) -> PyResult<Rendered> {
    let run = || {
        // Frames' names are taken as they are, and files' in any spelling.
        if let (Input::Frame(left), Input::Frame(right)) = (&left, &right) {
            let (left, right) = (left.get(), right.get());
            let (differ, [on_left, on_right]) =
                Differ::new([&left.fields, &right.fields], &on, FIRST_ROW)?;
            return differ.run(&mut left.batches(on_left), &mut right.batches(on_right));
        }
        let keys: Vec<_> = on.iter().map(String::as_str).collect();
        let sides = [left.side("the left table", &keys)?, right.side("the right table", &keys)?];
        let diff = reports::diff(sides, &keys, FIRST_ROW)?;
        warn(&diff.notes)?;
        Ok(diff)
    };
    interrupt::is_main_thread(py);
    py.detach(|| rendered(run))
}

#[pyfunction]
pub fn explain(a: &Column, b: &Column, nan: &str) -> PyResult<Rendered> {
    let number = |scalar: &Column| {
        let number = Number::from_row(&scalar.chunks[0], 0).map_err(to_python)?;
        number.ok_or_else(|| PyValueError::new_err("a null is not a number"))
    };
    let (a, b, nan) = (number(a)?, number(b)?, nan.parse().map_err(to_python)?);
    rendered(|| exactcmp_tables::explain::explain(&a, &b, nan))
}

/// A column's place among the audited ones; for float64 and float32, the three counts of a
/// `FloatTally`; and two values with the float64 that they share.
type DistinctCounts = (usize, [[u64; 3]; 2], Option<([String; 2], String)>);

/// Adds `parts` to `empty`, an audit of no rows that names the columns. All are JSON.
#[pyfunction]
pub fn merge_audits(
    empty: &str,
    parts: &Bound<PyAny>,
    distinct: Vec<DistinctCounts>,
) -> PyResult<Rendered> {
    rendered(|| {
        let mut total = merged(empty, parts, Audit::merge)?;
        for (column, tallies, collision) in distinct {
            let tallies = tallies.map(|[distinct_values, distinct_floats, colliding]| FloatTally {
                distinct_values,
                distinct_floats,
                colliding,
            });
            let collision = collision.map(|(values, float64)| Collision { values, float64 });
            total.set_distinct(column, tallies, collision)?;
        }
        Ok(total.concluded())
    })
}

/// Adds `parts` to `empty`, a diff of no rows. All are JSON.
#[pyfunction]
pub fn merge_diffs(empty: &str, parts: &Bound<PyAny>) -> PyResult<Rendered> {
    rendered(|| Ok(merged(empty, parts, Diff::merge)?.concluded()))
}

fn merged<R: DeserializeOwned>(
    empty: &str,
    parts: &Bound<PyAny>,
    merge: fn(&mut R, R) -> Result<()>,
) -> Result<R> {
    let mut total = serde_json::from_str(empty)?;
    for part in parts.try_iter()? {
        merge(&mut total, serde_json::from_str(part?.extract()?)?)?;
    }
    Ok(total)
}

/// Each value's nearest float32 or float64.
#[pyfunction]
pub fn nearest_floats(column: &Column, is_single: bool) -> PyResult<PendingColumn> {
    let output = if is_single { DataType::Float32 } else { DataType::Float64 };
    PendingColumn::new(vec![column.clone()], output, move |piece| {
        let values = &piece.parts[0].array;
        Ok(match is_single {
            true => Arc::new(exactcmp::internal::promote_to_float32(values)?),
            false => Arc::new(exactcmp::promote(values)?),
        })
    })
}
