//! A fast path that compares NumPy arrays in one call, without converting them to Arrow arrays. On
//! a few rows, that conversion takes longer than the comparison. `strided` reads arrays of any
//! strides, so none needs a contiguous copy.

mod strided;

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use exactcmp::internal::{apply_into_bytes, require_room, unpack_bits};
use exactcmp::{Operator, Options, Threading, slice};
use exactcmp_batch::parallel;
use numpy::ndarray::{ArrayD, ShapeBuilder};
use numpy::{PyArray, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyString};

use self::strided::{BroadcastPair, StridedArray};
use crate::runtime::errors::{catching_panics, to_python, without_panics};
use crate::runtime::pool;

/// A comparison of up to this many rows keeps the GIL, since it takes less time than getting the
/// GIL back from another thread.
const BRIEF_ROWS: usize = 1 << 14;
/// The most dimensions that the `numpy` crate supports.
const MAX_DIMENSIONS: usize = 32;
/// Times are searched for NaT so many at a time, while they are in the cache.
const TIME_ROWS: usize = 1 << 13;

enum Operand<'a, 'py> {
    Array(&'a Bound<'py, PyUntypedArray>),
    Float(f64),
    Integer(i64),
}

impl<'a, 'py> Operand<'a, 'py> {
    fn new(value: &'a Bound<'py, PyAny>) -> Option<Self> {
        if let Ok(float) = value.cast_exact::<PyFloat>() {
            Some(Self::Float(float.value()))
        } else if value.is_exact_instance_of::<PyInt>() {
            value.extract().ok().map(Self::Integer)
        } else {
            value.cast_exact().ok().map(Self::Array)
        }
    }

    fn side(&self, as_ticks: bool) -> Option<StridedArray<'_>> {
        match self {
            Self::Array(array) => StridedArray::of_array(array, as_ticks),
            Self::Float(float) => Some(StridedArray::of_scalar(float)),
            Self::Integer(integer) => Some(StridedArray::of_scalar(integer)),
        }
    }
}

/// Compares two NumPy arrays, or an array and a Python number. Any other call, including one with
/// invalid arguments, is passed on to `general`, the Python function that handles every case.
#[pyfunction]
#[pyo3(signature = (general, operation, left, right, nan, strategy, /))]
pub fn compare_numpy<'py>(
    general: &Bound<'py, PyAny>,
    operation: &Bound<'py, PyString>,
    left: &Bound<'py, PyAny>,
    right: &Bound<'py, PyAny>,
    nan: &Bound<'py, PyAny>,
    strategy: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    mask(operation.to_str()?, left, right, nan, strategy)
        .unwrap_or_else(|| general.call1((operation, left, right, nan, strategy)))
}

/// Returns the result as a NumPy array, or `None` if the fast path does not apply.
fn mask<'py>(
    operation: &str,
    left: &Bound<'py, PyAny>,
    right: &Bound<'py, PyAny>,
    nan: &Bound<PyAny>,
    strategy: &Bound<PyAny>,
) -> Option<PyResult<Bound<'py, PyAny>>> {
    let operator = match operation {
        "eq_rounded" => None,
        symbol => Some(symbol.parse().ok()?),
    };
    let options = Options::new()
        .with_nan(nan.cast::<PyString>().ok()?.to_str().ok()?.parse().ok()?)
        .with_strategy(strategy.cast::<PyString>().ok()?.to_str().ok()?.parse().ok()?)
        .with_threading(Threading::Single);
    let operands = [Operand::new(left)?, Operand::new(right)?];
    let are_times = are_times_of_one_unit(&operands);
    let sides = [operands[0].side(are_times)?, operands[1].side(are_times)?];
    // Columns of a matrix lie in Fortran order, and the result follows them.
    let is_fortran = sides.iter().all(|side| side.is_fortran);
    let pair = BroadcastPair::new(sides, is_fortran)?;
    let dimensions =
        Some(pair.dimensions()).filter(|count| (1..=MAX_DIMENSIONS).contains(count))?;
    let shape = (dimensions > 1).then(|| pair.shape());
    let py = left.py();
    let mask = compute_mask(py, &pair, operator, &options, are_times).transpose()?;
    Some(mask.map(|mask| match shape {
        None => PyArray::from_vec(py, mask).into_any(),
        Some(shape) => {
            let mask = ArrayD::from_shape_vec(shape.set_f(is_fortran), mask);
            PyArray::from_owned_array(py, mask.expect("a row for each index")).into_any()
        }
    }))
}

/// Such times compare as their ticks do, unless one is NaT.
fn are_times_of_one_unit(operands: &[Operand; 2]) -> bool {
    let [Operand::Array(left), Operand::Array(right)] = operands else { return false };
    let dtype = left.dtype();
    matches!(dtype.kind(), b'M' | b'm') && dtype.is_equiv_to(&right.dtype())
}

/// Applies `operator` to every row. If `operator` is `None`, it computes `eq_rounded` instead.
/// Returns `None` if the operands are times and one is NaT.
fn compute_mask(
    py: Python,
    pair: &BroadcastPair,
    operator: Option<Operator>,
    options: &Options,
    are_times: bool,
) -> PyResult<Option<Vec<bool>>> {
    let has_nat = AtomicBool::new(false);
    let longest = if are_times { TIME_ROWS } else { usize::MAX };
    let fill = |mut start: usize, mut out: &mut [MaybeUninit<u8>]| {
        while !out.is_empty() && !has_nat.load(Relaxed) {
            let ([left, right], rows) = pair.tile(start..start + out.len().min(longest));
            let out = out.split_off_mut(..rows).unwrap_or_default();
            match operator {
                Some(operator) => apply_into_bytes(operator, left, right, options, out),
                None => slice::eq_rounded(left, right, options).map(|bits| unpack_bits(&bits, out)),
            }
            .map_err(to_python)?;
            for ticks in are_times.then(|| pair.tile(start..start + rows).0).into_iter().flatten() {
                let is_nat = slice::apply(Operator::Eq, ticks, i64::MIN, options);
                if is_nat.map_err(to_python)?.count_set_bits() > 0 {
                    has_nat.store(true, Relaxed);
                }
            }
            start += rows;
        }
        Ok(())
    };
    require_room(pair.rows).map_err(to_python)?;
    let mut mask = Vec::<bool>::with_capacity(pair.rows);
    // SAFETY: that is the vector's spare room, and a byte that is not yet a `bool` may be anything.
    let out = unsafe { std::slice::from_raw_parts_mut(mask.as_mut_ptr().cast(), pair.rows) };
    if pair.rows <= BRIEF_ROWS {
        catching_panics(|| fill(0, out))?;
    } else {
        let pool = if pair.rows > pool::QUICK_SERIAL_ROWS { pool::current(py) } else { None };
        let length = pool::piece_rows(pair.rows);
        let pieces = out.chunks_mut(length).enumerate();
        let step = |(index, out)| without_panics(|| fill(index * length, out));
        let all = || parallel::map(pool, pieces.collect(), step).into_iter().collect();
        py.detach(|| without_panics::<()>(all))?;
    }
    if has_nat.into_inner() {
        return Ok(None);
    }
    // SAFETY: every row was set to 0 or 1.
    unsafe { mask.set_len(pair.rows) };
    Ok(Some(mask))
}
