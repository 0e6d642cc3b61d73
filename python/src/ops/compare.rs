//! The row-by-row comparisons.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{ArrowError, DataType};
use exactcmp::internal::{mirrored, operator_word};
use exactcmp::{Operator, Options};
use pyo3::prelude::*;

use crate::column::Column;
use crate::column::pending::{PendingColumn, Piece};
use crate::ops::times::unit_for;
use crate::runtime::errors::to_python;

/// For each operator: its name as a word, its symbol, and the symbol to use if the operands are
/// swapped.
pub const OPERATORS: [(&str, &str, &str); Operator::ALL.len()] = {
    let (mut names, mut index) = ([("", "", ""); Operator::ALL.len()], 0);
    while index < names.len() {
        let operator = Operator::ALL[index];
        names[index] = (operator_word(operator), operator.name(), mirrored(operator).name());
        index += 1;
    }
    names
};

#[derive(Clone, Copy)]
enum Operation {
    Apply(Operator),
    Compare,
    Classify,
    EqRounded,
}

/// Compares two columns row by row. `operation` is an operator's symbol, `compare`, `classify` or
/// `eq_rounded`.
#[pyfunction]
#[pyo3(signature = (operation, left, right, nan, strategy, unit=None))]
pub fn compare(
    operation: &str,
    left: &Column,
    right: &Column,
    nan: &str,
    strategy: &str,
    unit: Option<&str>,
) -> PyResult<PendingColumn> {
    let options = Options::new()
        .with_nan(nan.parse().map_err(to_python)?)
        .with_strategy(strategy.parse().map_err(to_python)?)
        .with_unit(unit_for(&[left.data_type(), right.data_type()], unit)?);
    let (operation, output) = match operation {
        "compare" => (Operation::Compare, DataType::Int8),
        "classify" => (
            Operation::Classify,
            DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into()),
        ),
        "eq_rounded" => (Operation::EqRounded, DataType::Boolean),
        symbol => (Operation::Apply(symbol.parse().map_err(to_python)?), DataType::Boolean),
    };
    PendingColumn::new(vec![left.clone(), right.clone()], output, move |piece| {
        operation.run(options, piece).map_err(|error| match error {
            ArrowError::InvalidArgumentError(cause) if piece.start > 0 => {
                ArrowError::InvalidArgumentError(format!(
                    "{cause} (counting from row {})",
                    piece.start
                ))
            }
            error => error,
        })
    })
}

impl Operation {
    fn run(self, options: Options, piece: &Piece) -> Result<ArrayRef, ArrowError> {
        let (options, left, right) =
            (options.with_threading(piece.threading), &piece.parts[0], &piece.parts[1]);
        Ok(match self {
            Self::Apply(operator) => Arc::new(options.apply(operator, left, right)?),
            Self::Compare => Arc::new(options.compare(left, right)?),
            Self::Classify => Arc::new(options.classify(left, right)?),
            Self::EqRounded => Arc::new(options.eq_rounded(left, right)?),
        })
    }
}
