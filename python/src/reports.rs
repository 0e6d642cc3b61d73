//! Audits and explanations, each as JSON and in its forms for people.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use arrow_schema::DataType;
use exactcmp_files::Wanted;
use exactcmp_files::reports::{self, Side};
use exactcmp_tables::audit::{Audit, Collision, FloatTally, Gauge};
use exactcmp_tables::page::ToPage;
use exactcmp_tables::terminal::escape;
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::column::Column;
use crate::errors::{for_python, from_report, to_python, without_panics};
use crate::pending::PendingColumn;
use crate::table::Table;
use crate::{files, interrupt, pool};

/// Rows are numbered as Python indexes them.
pub const FIRST_ROW: u64 = 0;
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
    pub fn side<'a>(&'a self, name: &'a str, keys: &[&str]) -> Result<Side<'a>> {
        Ok(match self {
            Self::File(path) => {
                Side::File(files::open(path, Wanted::columns(keys, true), &files::options())?)
            }
            Self::Frame(table) => Side::Frame {
                name,
                fields: table.get().fields.clone(),
                batches: Box::new(|needed| Box::new(table.get().batches(needed))),
            },
        })
    }
}

/// Files get the command's budget. Frames are in memory already, so theirs are never written out.
pub fn memory_for(inputs: &[&Input]) -> usize {
    if inputs.iter().any(|input| matches!(input, Input::File(_))) {
        1_000_000_000
    } else {
        usize::MAX
    }
}

/// What the command notes on standard error is a warning here.
pub fn warn(notes: &[String]) -> PyResult<()> {
    Python::attach(|py| {
        let warnings = py.import("warnings")?;
        let category = py.get_type::<PyUserWarning>();
        notes.iter().try_for_each(|note| {
            warnings.call_method1("warn", (for_python(escape(note)), &category, 2)).map(drop)
        })
    })
}

/// Unless it `concludes`, a frame's report is a part for `merge_audits`.
#[pyfunction]
pub fn audit(py: Python, input: Input, concludes: bool) -> PyResult<Rendered> {
    interrupt::is_main_thread(py);
    let memory = memory_for(&[&input]);
    let path = match input {
        Input::Frame(table) => return audit_frame(py, table.get(), memory, concludes),
        Input::File(path) => path,
    };
    py.detach(|| {
        rendered(|| {
            let audit = reports::audit(
                files::open(&path, Wanted::EVERY_NUMBER, &files::options())?,
                FIRST_ROW,
                memory,
            )?;
            warn(&audit.notes)?;
            Ok(audit)
        })
    })
}

fn audit_frame(py: Python, table: &Table, memory: usize, concludes: bool) -> PyResult<Rendered> {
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
        rendered(|| {
            let audit = gauge.total(rounds.flatten(), FIRST_ROW, memory)?;
            Ok(if concludes { audit.concluded() } else { audit })
        })
    })
}

#[pyfunction]
pub fn explain(a: &Column, b: &Column, nan: &str) -> PyResult<Rendered> {
    let (a, b, nan) = (a.number()?, b.number()?, nan.parse().map_err(to_python)?);
    rendered(|| exactcmp_tables::explain::explain(&a, &b, nan))
}

/// A column's place among the audited ones; for float64 and float32, the three counts of a
/// `FloatTally`; and two values with the float64 that they share.
type DistinctCounts = (usize, [[u64; 3]; 2], Option<([String; 2], String)>);

/// Adds `parts` to `empty`, an audit of no rows that names the columns. All are JSON. Without
/// `distinct`, the sum is only another part.
#[pyfunction]
pub fn merge_audits(
    empty: &str,
    parts: &Bound<PyAny>,
    distinct: Option<Vec<DistinctCounts>>,
) -> PyResult<Rendered> {
    rendered(|| {
        let mut total = merged(empty, parts, Audit::merge)?;
        let Some(distinct) = distinct else { return Ok(total) };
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

pub fn merged<R: DeserializeOwned>(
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
