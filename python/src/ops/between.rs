//! Tests whether each row lies between two bounds.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};
use exactcmp::Operator::{Gt, GtEq, Lt, LtEq};
use exactcmp::{Options, Threading};
use exactcmp_batch::parallel;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::column::pending::PendingColumn;
use crate::column::{Column, Part};
use crate::ops::times::unit_for;
use crate::runtime::errors::to_python;

/// The rows that are tested at a time. So few are still in the cache when they are compared with
/// the second bound, and memory is read only once.
const TILE_ROWS: usize = 1 << 15;

#[pyfunction]
pub fn between(
    column: &Column,
    low: &Column,
    high: &Column,
    closed: &str,
    nan: &str,
    unit: Option<&str>,
) -> PyResult<PendingColumn> {
    let (above, below) = match closed {
        "both" => (GtEq, LtEq),
        "left" => (GtEq, Lt),
        "right" => (Gt, LtEq),
        "neither" | "none" => (Gt, Lt),
        _ => {
            let cause = format!("closed must be 'both', 'left', 'right' or 'none', not '{closed}'");
            return Err(PyValueError::new_err(cause));
        }
    };
    let unit = unit_for(&[column, low, high].map(Column::data_type), unit)?;
    let options = Options::new().with_nan(nan.parse().map_err(to_python)?).with_unit(unit);
    let inputs = vec![column.clone(), low.clone(), high.clone()];
    PendingColumn::new(inputs, DataType::Boolean, move |piece| {
        let test = |parts: &[Part], threading| -> Result<ArrayRef, ArrowError> {
            let options = options.with_threading(threading);
            let [lower, upper] =
                [(above, &parts[1]), (below, &parts[2])].map(|(operator, bound)| {
                    let answers = options.apply(operator, &parts[0], bound)?;
                    let rows = parts.iter().find(|part| !part.is_scalar);
                    Ok::<_, ArrowError>(broadcast(answers, rows.map_or(1, |part| part.array.len())))
                });
            Ok(Arc::new(kleene_and(&lower?, &upper?)))
        };
        // An encoded column is not cut into tiles, since each tile would go through all of its
        // stored values.
        let is_plain = |part: &Part| part.is_scalar || part.array.data_type().is_primitive();
        if piece.rows <= TILE_ROWS || !piece.parts.iter().all(is_plain) {
            return test(&piece.parts, piece.threading);
        }
        let tile = |index: usize| {
            let start = index * TILE_ROWS;
            let parts = piece.parts.iter().map(|Part { array, is_scalar }| Part {
                array: match is_scalar {
                    true => array.clone(),
                    false => array.slice(start, TILE_ROWS.min(piece.rows - start)),
                },
                is_scalar: *is_scalar,
            });
            test(&parts.collect::<Vec<_>>(), Threading::Single)
        };
        let indices = 0..piece.rows.div_ceil(TILE_ROWS);
        let tiles: Vec<_> = match piece.threading {
            Threading::Single => indices.map(tile).collect::<Result<_, _>>()?,
            _ => parallel::map(None, indices.collect(), tile)
                .into_iter()
                .collect::<Result<_, _>>()?,
        };
        arrow_select::concat::concat(&tiles.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    })
}

/// Repeats the single answer that two scalars give, so that there is one for each of `rows`.
fn broadcast(answers: BooleanArray, rows: usize) -> BooleanArray {
    match answers.len() == rows {
        true => answers,
        false => std::iter::repeat_n(answers.iter().next().flatten(), rows).collect(),
    }
}

/// SQL's AND: false if either side is false, even where the other is null.
fn kleene_and(left: &BooleanArray, right: &BooleanArray) -> BooleanArray {
    let nulls = NullBuffer::union(left.nulls(), right.nulls()).map(|known| {
        let [left, right] = [left, right].map(|side| match side.nulls() {
            Some(valid) => valid.inner() & &!side.values(),
            None => !side.values(),
        });
        NullBuffer::new(known.inner() | &(&left | &right))
    });
    BooleanArray::new(left.values() & right.values(), nulls.filter(|nulls| nulls.null_count() > 0))
}
