//! Puts numbers of any types into one type that holds them all.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType::{self, *};
use exactcmp::internal::{plain_type, require_room, type_name};
use exactcmp::{Number, Options, Threading};
use exactcmp_batch::parallel;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::column::Column;
use crate::ops::types::Type;
use crate::ops::values::renumbered;
use crate::runtime::errors::to_python;
use crate::runtime::pool;

/// The widest decimal that every Arrow library has.
const MAX_DIGITS: u8 = 38;
const PLAIN: [DataType; 11] =
    [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
const PIECE_ROWS: usize = 1 << 18;

/// Concatenates columns in one type that holds every value. `wide` is the caller's type for
/// integers beyond 64 bits.
#[pyfunction]
pub fn concat(py: Python, columns: Vec<PyRef<Column>>, wide: &Type) -> PyResult<Column> {
    let chunks: Vec<_> = columns.iter().flat_map(|column| column.chunks.clone()).collect();
    let rows = chunks.iter().map(|chunk| chunk.len()).sum();
    pool::install(py, rows, || in_one_type(&chunks, &wide.0))
}

/// Cuts the chunks into slices to share out among threads.
pub fn pieces(chunks: &[ArrayRef]) -> Vec<ArrayRef> {
    let slices = chunks.iter().flat_map(|chunk| {
        let starts = (0..chunk.len()).step_by(PIECE_ROWS);
        starts.map(|start| chunk.slice(start, PIECE_ROWS.min(chunk.len() - start)))
    });
    slices.collect()
}

/// Casts the chunks to the first of their [`candidates`] that holds every value.
pub fn in_one_type(chunks: &[ArrayRef], wide: &DataType) -> PyResult<Column> {
    let mut types = Vec::new();
    for data_type in chunks.iter().map(|chunk| plain_type(chunk.data_type())) {
        if !data_type.is_null() && !types.contains(data_type) {
            types.push(data_type.clone());
        }
    }
    in_first_of(&pieces(chunks), candidates(&types, wide))
}

/// Casts the pieces to the first of `candidates` that holds every value. A 38-digit decimal among
/// them gets as many more decimal places as the values need.
pub fn in_first_of(pieces: &[ArrayRef], candidates: Vec<DataType>) -> PyResult<Column> {
    let rows: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut causes = Vec::new();
    for mut to in candidates {
        if pieces.iter().any(|piece| *piece.data_type() != to) {
            require_room(rows * (to.primitive_width().unwrap_or(64) + 1)).map_err(to_python)?;
        }
        let (row, cell) = loop {
            let (row, cell) = match converted(pieces, &to)? {
                Ok(chunks) => return Ok(Column::chunked(chunks, &to)),
                Err(misfit) => misfit,
            };
            let Decimal128(MAX_DIGITS, scale) = to else { break (row, cell) };
            let mut finer = (scale + 1..=MAX_DIGITS as i8).map(|at| Decimal128(MAX_DIGITS, at));
            match finer.find(|finer| exactcmp::cast(&cell, finer).is_ok()) {
                Some(finer) => to = finer,
                None => break (row, cell),
            }
        };
        let value = Number::from_row(&cell, 0).map_err(to_python)?;
        let mut value = value.map(|value| value.to_string()).unwrap_or_default();
        if value.len() > 60 {
            value.replace_range(40..value.len() - 10, "...");
        }
        causes.push(format!("{} cannot hold {value} (row {row})", type_name(&to)));
    }
    Err(PyValueError::new_err(format!("no one type holds every value: {}", causes.join("; "))))
}

/// The first row that a type cannot hold, and its cell.
type Misfit = (usize, ArrayRef);

fn converted(pieces: &[ArrayRef], to: &DataType) -> PyResult<Result<Vec<ArrayRef>, Misfit>> {
    let options = Options::new().with_threading(Threading::Single);
    let results =
        parallel::map(None, pieces.iter().collect(), |piece| options.cast_or_null(piece, to));
    let (mut chunks, mut start) = (Vec::new(), 0);
    for (piece, result) in pieces.iter().zip(results) {
        let chunk = result.map_err(|error| to_python(renumbered(error, start)))?;
        if chunk.null_count() > piece.logical_null_count() {
            let nulls = piece.logical_nulls();
            let is_lost = |&row: &usize| {
                chunk.is_null(row) && nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
            };
            if let Some(row) = (0..piece.len()).find(is_lost) {
                return Ok(Err((start + row, piece.slice(row, 1))));
            }
        }
        start += piece.len();
        chunks.push(chunk);
    }
    Ok(Ok(chunks))
}

/// Lists the types to try for a result, from narrow to wide, starting at the widest input. At each
/// width integers come before floats, so that IDs stay integers whatever their size.
fn candidates(types: &[DataType], wide: &DataType) -> Vec<DataType> {
    // A column of objects may have any values.
    let is_mixed = |each: &DataType| matches!(each, Union(..));
    match types {
        [] => return vec![Int64],
        [only] if !is_mixed(only) => return vec![only.clone()],
        _ => {}
    }
    let width = |each: &DataType| each.primitive_width().unwrap_or(8);
    let widest = types.iter().map(width).max().unwrap_or(8).min(8);
    let has_floats = types.iter().any(|each| each.is_floating() || is_mixed(each));
    let has_others = !types.iter().all(DataType::is_floating);
    let mut plain = PLAIN.to_vec();
    plain.retain(|each| {
        width(each) >= widest && if each.is_floating() { has_floats } else { has_others }
    });
    plain.sort_by_key(|each| (width(each), each.is_floating(), !types.contains(each)));

    let scale = |each: &DataType| match *each {
        Decimal32(_, at) | Decimal64(_, at) | Decimal128(_, at) | Decimal256(_, at) => at,
        _ => 0,
    };
    let places = types.iter().map(scale).max().unwrap_or(0).clamp(0, MAX_DIGITS as i8);
    let mut own = types.to_vec();
    own.retain(|each| !PLAIN.contains(each) && !is_mixed(each));
    own.sort_by_key(|each| (each.primitive_width().unwrap_or(usize::MAX), -i16::from(scale(each))));
    let (decimal, wide) = (vec![Decimal128(MAX_DIGITS, places)], vec![wide.clone()]);
    let ranked = match (own.is_empty(), types.iter().any(DataType::is_decimal)) {
        (true, _) => [plain, wide, decimal, own],
        (_, true) => [own, decimal, plain, wide],
        (_, false) => [own, wide, decimal, plain],
    };
    let mut candidates = Vec::new();
    for each in ranked.concat() {
        if !candidates.contains(&each) {
            candidates.push(each);
        }
    }
    candidates
}
