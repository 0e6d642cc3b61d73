//! Reads NumPy arrays of any strides, broadcast against each other, a tile at a time.
//!
//! A *tile* is a range of the result's rows that goes to a kernel in one call. A *run* is the rows
//! along the result's innermost axis.

use std::iter::repeat_n;
use std::mem::replace;
use std::ops::Range;
use std::slice;

use exactcmp::internal::PlainColumn;
use exactcmp::slice::Element;
use half::f16;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// The most rows in a tile that must be copied. So few stay in the first-level cache.
const TILE_ROWS: usize = 2048;
/// A run that is shorter than this is not worth a call of its own, and is copied into one tile with
/// its neighbours.
const SHORTEST_RUN: usize = 512;

/// An axis of the result, and the bytes that each side moves for a step along it.
#[derive(Clone, Copy)]
struct Axis {
    length: usize,
    strides: [isize; 2],
}

type Read = for<'a> unsafe fn(&'a BroadcastPair, usize, Range<usize>) -> PlainColumn<'a>;

/// One operand, whose memory lives for `'a`.
#[derive(Clone, Copy)]
pub struct StridedArray<'a> {
    data: *const u8,
    shape: &'a [usize],
    strides: &'a [isize],
    read: Read,
    pub is_fortran: bool,
}

impl<'a> StridedArray<'a> {
    /// Returns `None` unless the array is aligned and in native byte order, and the core has its
    /// type. With `as_ticks`, times are read as integers.
    pub fn of_array(array: &'a Bound<PyUntypedArray>, as_ticks: bool) -> Option<Self> {
        let dtype = array.dtype();
        let read: Read = match (dtype.kind(), dtype.itemsize()) {
            (b'f', 2) => BroadcastPair::read::<f16>,
            (b'f', 4) => BroadcastPair::read::<f32>,
            (b'f', 8) => BroadcastPair::read::<f64>,
            (b'i', 1) => BroadcastPair::read::<i8>,
            (b'i', 2) => BroadcastPair::read::<i16>,
            (b'i', 4) => BroadcastPair::read::<i32>,
            (b'i', 8) => BroadcastPair::read::<i64>,
            (b'u', 1) => BroadcastPair::read::<u8>,
            (b'u', 2) => BroadcastPair::read::<u16>,
            (b'u', 4) => BroadcastPair::read::<u32>,
            (b'u', 8) => BroadcastPair::read::<u64>,
            (b'M' | b'm', 8) if as_ticks => BroadcastPair::read::<i64>,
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
        Self { data, shape: &[], strides: &[], read: BroadcastPair::read::<T>, is_fortran: true }
    }

    /// Returns the array's length and stride along an axis. Axes are counted from the last, as in
    /// broadcasting.
    fn along(&self, axis: usize) -> (usize, isize) {
        match self.shape.len().checked_sub(axis + 1) {
            Some(index) if self.shape[index] != 1 => (self.shape[index], self.strides[index]),
            _ => (1, 0),
        }
    }
}

/// Two operands, broadcast to the result's shape.
pub struct BroadcastPair<'a> {
    sides: [StridedArray<'a>; 2],
    /// The innermost axis, whose rows are neighbours in the result.
    run: Axis,
    /// The other axes, from the inside out.
    outer: Vec<Axis>,
    pub rows: usize,
}

// SAFETY: the pointers are only read through.
unsafe impl Sync for BroadcastPair<'_> {}

impl<'a> BroadcastPair<'a> {
    /// Returns `None` if the shapes do not broadcast, or if the result would have no rows or too
    /// many.
    pub fn new(sides: [StridedArray<'a>; 2], is_fortran: bool) -> Option<Self> {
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

    /// Adds an outer axis. If it continues in memory where the axis inside it ends, the two are
    /// merged.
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

    /// Reads one tile from the start of `rows`. Returns each operand's values, and the tile's
    /// number of rows. At most one operand comes as a repeated scalar.
    #[inline]
    pub fn tile(&self, rows: Range<usize>) -> ([PlainColumn<'_>; 2], usize) {
        let Axis { length, strides } = self.run;
        let is_borrowed = strides.iter().all(|stride| matches!(stride, 0..=8)) && strides != [0; 2];
        // A side that repeats is a scalar, which takes longer to prepare.
        let shortest = if strides.contains(&0) { 8 * SHORTEST_RUN } else { SHORTEST_RUN };
        let count = match length >= shortest || self.outer.is_empty() {
            true => (length - self.within_run(rows.start)).min(if is_borrowed {
                length
            } else {
                TILE_ROWS
            }),
            false => TILE_ROWS,
        };
        let rows = rows.start..rows.end.min(rows.start + count);
        assert!(rows.end <= self.rows);
        // SAFETY: the rows are the result's, and each side's `read` is for its own type.
        let read = |side: usize| unsafe { (self.sides[side].read)(self, side, rows.clone()) };
        ([read(0), read(1)], rows.len())
    }

    fn within_run(&self, row: usize) -> usize {
        if row < self.run.length { row } else { row % self.run.length }
    }

    /// Returns the address at which a run starts in one operand, and how many runs from that one on
    /// are evenly spaced.
    fn locate(&self, side: usize, run: usize) -> (*const u8, usize) {
        let (mut rest, mut offset) = (run, 0);
        for (index, axis) in self.outer.iter().enumerate() {
            let is_last = index + 1 == self.outer.len();
            let (above, place) =
                if is_last { (0, rest) } else { (rest / axis.length, rest % axis.length) };
            (rest, offset) = (above, offset + place as isize * axis.strides[side]);
        }
        let evenly = self.outer.first().map_or(1, |axis| axis.length - run % axis.length);
        (self.sides[side].data.wrapping_offset(offset), evenly)
    }

    /// Whether each of a side's rows is one step after the one before, from run to run too.
    fn is_flat(&self, side: usize) -> bool {
        let mut next = self.run.strides[side].wrapping_mul(self.run.length as isize);
        self.outer.iter().all(|axis| {
            replace(&mut next, axis.strides[side].wrapping_mul(axis.length as isize))
                == axis.strides[side]
        })
    }

    /// # Safety
    /// The side must hold `T`, and the rows must be within the result's.
    unsafe fn read<'b, T: Element>(
        pair: &'b BroadcastPair,
        side: usize,
        rows: Range<usize>,
    ) -> PlainColumn<'b> {
        let (length, stride) = (pair.run.length, pair.run.strides[side]);
        let is_contiguous = stride == size_of::<T>() as isize;
        let data = pair.sides[side].data;
        // SAFETY, throughout: NumPy has an element at each index within an array's shape.
        let borrow =
            |first: *const u8, count| unsafe { slice::from_raw_parts(first.cast::<T>(), count) };
        if pair.sides[side].shape.is_empty() {
            return PlainColumn::new(borrow(data, 1)).repeated();
        }
        if is_contiguous && pair.is_flat(side) {
            return PlainColumn::new(borrow(
                data.wrapping_offset(rows.start as isize * stride),
                rows.len(),
            ));
        }
        let (mut run, mut within) = (rows.start / length, rows.start % length);
        let (mut start, mut evenly) = pair.locate(side, run);
        if within + rows.len() <= length {
            let first = start.wrapping_offset(within as isize * stride);
            if is_contiguous {
                return PlainColumn::new(borrow(first, rows.len()));
            } else if stride == 0 && pair.run.strides[1 - side] != 0 {
                return PlainColumn::new(borrow(first, 1)).repeated();
            }
        }
        let mut values = Vec::with_capacity(rows.len());
        loop {
            let (first, count) = (
                start.wrapping_offset(within as isize * stride),
                (length - within).min(rows.len() - values.len()),
            );
            match stride {
                0 => values.extend(repeat_n(borrow(first, 1)[0], count)),
                _ if is_contiguous && count > 8 => values.extend_from_slice(borrow(first, count)),
                _ => values.extend(
                    (0..count as isize)
                        .map(|step| borrow(first.wrapping_offset(step * stride), 1)[0]),
                ),
            }
            if values.len() == rows.len() {
                return PlainColumn::new(values);
            }
            (run, within) = (run + 1, 0);
            (start, evenly) = match evenly {
                1 => pair.locate(side, run),
                _ => (start.wrapping_offset(pair.outer[0].strides[side]), evenly - 1),
            };
        }
    }
}
