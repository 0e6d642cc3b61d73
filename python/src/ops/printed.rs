//! What SQL's rule for a decimal against a float needs: the float counts as what it prints as.

use std::sync::Arc;

use arrow_schema::DataType;
use exactcmp::internal::{self, prints_as};
use exactcmp::{NanRule, Number};
use pyo3::prelude::*;

use super::types::Type;
use crate::column::Column;
use crate::column::pending::PendingColumn;
use crate::runtime::errors::to_python;

/// NaN equals NaN, and is above every number.
#[pyfunction]
pub fn compare_printed(symbol: &str, left: &Column, right: &Column) -> PyResult<PendingColumn> {
    let operator = symbol.parse().map_err(to_python)?;
    PendingColumn::new(vec![left.clone(), right.clone()], DataType::Boolean, move |piece| {
        let options = piece.options().with_nan(NanRule::Greatest);
        let (left, right) = (&piece.parts[0].array, &piece.parts[1].array);
        Ok(Arc::new(internal::compare_printed(&options, operator, left, right)?))
    })
}

#[pyfunction]
pub fn floats_unless_lost(column: &Column, to: &Type) -> PyResult<PendingColumn> {
    let to = to.0.clone();
    PendingColumn::new(vec![column.clone()], to.clone(), move |piece| {
        internal::floats_unless_lost(&piece.options(), &piece.parts[0].array, &to)
    })
}

/// The digits that a float64, or with `is_single` a float32, prints as.
#[pyfunction]
pub fn printed(float: f64, is_single: bool) -> String {
    prints_as(&if is_single { Number::from(float as f32) } else { Number::from(float) }).to_string()
}
