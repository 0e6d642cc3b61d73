//! Audits, diffs and explanations, each as JSON and as text for people.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::Result;
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp_tables::audit::{Audit, Gauge};
use exactcmp_tables::diff::{Diff, Differ};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;

use crate::column::Column;
use crate::errors::{from_report, to_python, without_panics};
use crate::pending::PendingColumn;
use crate::pool;
use crate::table::Table;

/// Rows are numbered as Python indexes them.
const FIRST_ROW: u64 = 0;
const BATCHES_AT_ONCE: usize = 64;

fn rendered<R: Serialize + Display>(
    make: impl FnOnce() -> Result<R>,
) -> PyResult<(String, String)> {
    without_panics(|| {
        let both = |report: R| Ok((serde_json::to_string(&report)?, report.to_string()));
        make().and_then(both).map_err(from_report)
    })
}

#[pyfunction]
pub fn audit(py: Python, table: &Table) -> PyResult<(String, String)> {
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
pub fn diff(
    py: Python,
    left: &Table,
    right: &Table,
    on: Vec<String>,
) -> PyResult<(String, String)> {
    py.detach(|| {
        rendered(|| {
            let (differ, [on_left, on_right]) =
                Differ::new([&left.fields, &right.fields], &on, FIRST_ROW)?;
            differ.run(&mut left.batches(on_left), &mut right.batches(on_right))
        })
    })
}

#[pyfunction]
pub fn explain(a: &Column, b: &Column, nan: &str) -> PyResult<(String, String)> {
    let number = |scalar: &Column| {
        let number = Number::from_row(&scalar.chunks[0], 0).map_err(to_python)?;
        number.ok_or_else(|| PyValueError::new_err("a null is not a number"))
    };
    let (a, b, nan) = (number(a)?, number(b)?, nan.parse().map_err(to_python)?);
    rendered(|| exactcmp_tables::explain::explain(&a, &b, nan))
}

/// Draws the conclusions of an audit whose counts were added up elsewhere.
#[pyfunction]
pub fn concluded_audit(json: &str) -> PyResult<(String, String)> {
    rendered(|| Ok(serde_json::from_str::<Audit>(json)?.concluded()))
}

#[pyfunction]
pub fn concluded_diff(json: &str) -> PyResult<(String, String)> {
    rendered(|| Ok(serde_json::from_str::<Diff>(json)?.concluded()))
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
