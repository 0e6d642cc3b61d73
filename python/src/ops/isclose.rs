//! Tests whether the two values in each row are within a tolerance of each other.

use std::sync::Arc;

use arrow_array::NullArray;
use arrow_schema::DataType;
use pyo3::prelude::*;

use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::ops::times::unit_for;
use crate::runtime::errors::to_python;

#[pyfunction]
pub fn isclose(
    left: &Column,
    right: &Column,
    rel_tol: &Column,
    abs_tol: &Column,
    unit: Option<&str>,
) -> PyResult<PendingColumn> {
    let (relative, absolute) = (rel_tol.number()?, abs_tol.number()?);
    let unit = unit_for(&[left.data_type(), right.data_type(), &DataType::Float64], unit)?;
    let nothing = NullArray::new(0);
    exactcmp::isclose(&nothing, &nothing, &relative, &absolute).map_err(to_python)?;
    PendingColumn::new(vec![left.clone(), right.clone()], DataType::Boolean, move |piece| {
        let (left, right) = (&piece.parts[0], &piece.parts[1]);
        Ok(Arc::new(piece.options().with_unit(unit).isclose(left, right, &relative, &absolute)?))
    })
}
