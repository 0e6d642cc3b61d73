//! Runs audits and explanations, and returns each as JSON, text and HTML.

use std::sync::Arc;

use anyhow::Result;
use arrow_schema::DataType;
use exactcmp_cli::PageReturner;
use exactcmp_files::Wanted;
use exactcmp_tables::audit::{Audit, Collision, FloatTally};
use exactcmp_tables::inputs;
use pyo3::prelude::*;

use super::exchange::{FIRST_ROW, Input, Matching, Rendered, memory_for, merged, rendered, warn};
use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

/// Audits a frame or a file. If `concludes` is false, the result is a partial report for
/// `merge_audits`.
#[pyfunction]
pub fn audit(py: Python, input: Input, matching: Matching, concludes: bool) -> PyResult<Rendered> {
    let (pool, memory) = (pool::current(py), memory_for(&[&input]));
    let _returner = PageReturner::start(memory);
    py.detach(|| {
        rendered(|| {
            let table = input.side("the table", Wanted::EVERY_NUMBER)?;
            let audit = inputs::audit(table, &matching.options()?, FIRST_ROW, memory, pool)?;
            if concludes { conclude(audit) } else { Ok(audit) }
        })
    })
}

fn conclude(audit: Audit) -> Result<Audit> {
    let audit = audit.concluded();
    warn(&audit.notes)?;
    Ok(audit)
}

#[pyfunction]
pub fn explain(a: &Column, b: &Column, nan: &str) -> PyResult<Rendered> {
    let (a, b, nan) = (a.number()?, b.number()?, nan.parse().map_err(to_python)?);
    rendered(|| exactcmp_tables::explain::explain(&a, &b, nan))
}

/// One column's counts of distinct values, as a cluster makes them. The tuple has the column's index
/// among the audited ones, the three counts of a `FloatTally` for float64 and for float32, and an
/// example of two values with the float64 that they share.
type DistinctCounts = (usize, [[u64; 3]; 2], Option<([String; 2], String)>);

/// Adds the partial reports in `parts` to `empty`, an audit of no rows that names the columns. All
/// are JSON. If `distinct` is `None`, the sum is another partial report.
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
        conclude(total)
    })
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
