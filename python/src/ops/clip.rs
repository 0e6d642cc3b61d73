//! Keeps each row within two bounds.

use arrow_array::UInt8Array;
use arrow_select::take::take;
use exactcmp::internal::plain_type;
use pyo3::prelude::*;

use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::ops::times::unit_for;
use crate::ops::values::renumbered;
use crate::runtime::errors::to_python;

/// A null is no bound.
#[pyfunction]
pub fn clip(
    column: &Column,
    low: &Column,
    high: &Column,
    unit: Option<&str>,
) -> PyResult<PendingColumn> {
    let unit = unit_for(&[column, low, high].map(Column::data_type), unit)?;
    let output = plain_type(column.data_type()).clone();
    let column = match [low, high].into_iter().find(|bound| column.is_scalar && !bound.is_scalar) {
        Some(bound) => {
            let firsts = UInt8Array::from_value(0, bound.rows());
            Column::new(take(&column.chunks[0], &firsts, None).map_err(to_python)?)
        }
        None => column.clone(),
    };
    PendingColumn::new(vec![column, low.clone(), high.clone()], output, move |piece| {
        let (options, parts) = (piece.options().with_unit(unit), &piece.parts);
        let clipped = options.clip(&parts[0].array, Some(&parts[1]), Some(&parts[2]));
        clipped.map_err(|error| renumbered(error, piece.start))
    })
}
