//! Reads NumPy arrays of any strides, broadcast against each other, a tile at a time.

use std::ops::Range;
use std::slice;

use exactcmp::internal::PlainColumn;
use exactcmp::slice::Element;
use half::f16;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// Gathered rows stay in the first-level cache.
const TILE_ROWS: usize = 2048;
/// A shorter run is not worth a call of its own, and is gathered with its neighbours.
const SHORTEST_RUN: usize = 256;

/// An axis of the result, and the bytes that each side moves for a step along it.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    strides: [isize; 2],
}

type Read = for<'a> unsafe fn(&'a Pair, usize, Range<usize>) -> PlainColumn<'a>;

/// One operand, whose memory lives for `'a`.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    data: *const u8,
    shape: &'a [usize],
    strides: &'a [isize],
    read: Read,
    pub is_fortran: bool,
}

impl<'a> Side<'a> {
    /// `None` unless it is aligned and in native byte order, and its type is one of the core's.
    pub fn of_array(array: &'a Bound<PyUntypedArray>) -> Option<Self> {
        let dtype = array.dtype();
        let read: Read = match (dtype.kind(), dtype.itemsize()) {
            (b'f', 2) => Pair::read::<f16>,
            (b'f', 4) => Pair::read::<f32>,
            (b'f', 8) => Pair::read::<f64>,
            (b'i', 1) => Pair::read::<i8>,
            (b'i', 2) => Pair::read::<i16>,
            (b'i', 4) => Pair::read::<i32>,
            (b'i', 8) => Pair::read::<i64>,
            (b'u', 1) => Pair::read::<u8>,
            (b'u', 2) => Pair::read::<u16>,
            (b'u', 4) => Pair::read::<u32>,
            (b'u', 8) => Pair::read::<u64>,
            _ => return None,
        };
        // SAFETY: `array` is a live ndarray, and the GIL is held.
        let data = unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }.cast_const();
        let (shape, strides) = (array.shape(), array.strides());
        let steps = strides.iter().fold(data.addr(), |bits, stride| bits | stride.unsigned_abs());
        let is_plain =
            steps & (dtype.itemsize() - 1) == 0 && dtype.is_native_byteorder() != Some(false);
        let is_fortran = array.is_fortran_contiguous();
        is_plain.then_some(Self { data: data.cast(), shape, strides, read, is_fortran })
    }

    pub fn of_scalar<T: Element>(value: &'a T) -> Self {
        let data = (&raw const *value).cast();
        Self { data, shape: &[], strides: &[], read: Pair::read::<T>, is_fortran: true }
    }

    /// Its length and stride along an axis, counted from the last.
    fn along(&self, axis: usize) -> (usize, isize) {
        match self.shape.len().checked_sub(axis + 1) {
            Some(index) if self.shape[index] != 1 => (self.shape[index], self.strides[index]),
            _ => (1, 0),
        }
    }
}

/// Two operands, row for row.
pub struct Pair<'a> {
    sides: [Side<'a>; 2],
    /// The axis whose rows are neighbours in the result.
    run: Axis,
    /// The others, from the inside out.
    outer: Vec<Axis>,
    pub rows: usize,
}

// SAFETY: the pointers are only read through.
unsafe impl Sync for Pair<'_> {}

impl<'a> Pair<'a> {
    /// `None` if the shapes do not broadcast, or have no rows or too many.
    pub fn new(sides: [Side<'a>; 2], is_fortran: bool) -> Option<Self> {
        let run = Axis { length: 1, strides: [0; 2] };
        let mut pair = Self { sides, run, outer: Vec::new(), rows: 1 };
        let axes = pair.dimensions();
        for step in 0..axes {
            let [left, right] =
                sides.map(|side| side.along(if is_fortran { axes - 1 - step } else { step }));
            let length = left.0.max(right.0);
            if [left.0, right.0].iter().any(|&own| own != 1 && own != length) {
                return None;
            }
            pair.rows = pair.rows.checked_mul(length).filter(|&rows| rows > 0)?;
            pair.push(Axis { length, strides: [left.1, right.1] });
        }
        Some(pair)
    }

    /// An axis that goes on where the one inside it ends becomes part of that one.
    fn push(&mut self, axis: Axis) {
        let inner = self.outer.last_mut().unwrap_or(&mut self.run);
        if inner.length == 1 {
            *inner = axis;
        } else if axis.length == 1
            || inner.strides.map(|stride| stride.wrapping_mul(inner.length as isize))
                == axis.strides
        {
            inner.length *= axis.length;
        } else {
            self.outer.push(axis);
        }
    }

    pub fn dimensions(&self) -> usize {
        self.sides[0].shape.len().max(self.sides[1].shape.len())
    }

    pub fn shape(&self) -> Vec<usize> {
        let length = |axis| self.sides[0].along(axis).0.max(self.sides[1].along(axis).0);
        (0..self.dimensions()).rev().map(length).collect()
    }

    /// The first rows of `rows` on each side, and how many they are. At most one side repeats.
    #[inline]
    pub fn tile(&self, rows: Range<usize>) -> ([PlainColumn<'_>; 2], usize) {
        let Axis { length, strides } = self.run;
        let is_borrowed = strides.iter().all(|stride| matches!(stride, 0..=8));
        let mut count = if is_borrowed && strides != [0; 2] { rows.len() } else { TILE_ROWS };
        count = match length {
            SHORTEST_RUN.. => count.min(length - rows.start % length),
            _ => TILE_ROWS,
        };
        let rows = rows.start..rows.end.min(rows.start + count);
        assert!(rows.end <= self.rows);
        // SAFETY: the rows are the result's, and each side's `read` is for its own type.
        let read = |side: usize| unsafe { (self.sides[side].read)(self, side, rows.clone()) };
        ([read(0), read(1)], rows.len())
    }

    /// Where a row is stored on one side, and the rows from there to the end of its run.
    fn locate(&self, side: usize, row: usize) -> (*const u8, usize) {
        let (mut rest, within) = (row / self.run.length, row % self.run.length);
        let mut offset = within as isize * self.run.strides[side];
        for axis in &self.outer {
            offset += (rest % axis.length) as isize * axis.strides[side];
            rest /= axis.length;
        }
        (self.sides[side].data.wrapping_offset(offset), self.run.length - within)
    }

    /// # Safety
    /// The side must hold `T`, and the rows must be within the result's.
    unsafe fn read<'b, T: Element>(
        pair: &'b Pair,
        side: usize,
        rows: Range<usize>,
    ) -> PlainColumn<'b> {
        let (stride, (first, in_run)) = (pair.run.strides[side], pair.locate(side, rows.start));
        let is_one_run = rows.len() <= in_run;
        // SAFETY, throughout: NumPy has an element at each index within an array's shape.
        if is_one_run && stride == size_of::<T>() as isize {
            return PlainColumn::new(unsafe {
                slice::from_raw_parts(first.cast::<T>(), rows.len())
            });
        }
        if pair.sides[side].shape.is_empty()
            || (is_one_run && stride == 0 && pair.run.strides[1 - side] != 0)
        {
            return PlainColumn::new(slice::from_ref(unsafe { &*first.cast::<T>() })).repeated();
        }
        let mut values = Vec::with_capacity(rows.len());
        while values.len() < rows.len() {
            let (first, in_run) = pair.locate(side, rows.start + values.len());
            let steps = 0..in_run.min(rows.len() - values.len()) as isize;
            values.extend(
                steps.map(|step| unsafe { first.offset(step * stride).cast::<T>().read() }),
            );
        }
        PlainColumn::new(values)
    }
}
