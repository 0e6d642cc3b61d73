//! A quick way through the usual CSV column: all integers, all floats, or one with a word in it.

use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int64Type};
use arrow_array::{ArrayRef, LargeBinaryArray, NullArray, PrimitiveArray, StructArray};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use exactcmp_batch::spelling::is_printed_float;
use exactcmp_batch::{Cells, Text};

use super::{Doubts, Style, notation};

/// A column's cells, if they are of one plain kind. Numbers come without `text`: integers that
/// are just their digits as int64, and floats as a struct of float64 and its text.
pub fn read_plainly<'a>(
    style: Style,
    rows: usize,
    cell: impl Fn(usize) -> &'a [u8] + Copy,
) -> Option<(Cells, Doubts)> {
    if let Some(integers) = numbers::<Int64Type>(rows, cell, plain_integer) {
        return Some((integers.into(), Doubts::default()));
    }
    if style.doubts_points || style.decimal_mark.is_some() {
        return None;
    }
    if let Some(floats) = numbers::<Float64Type>(rows, cell, plain_float) {
        let parts = vec![("number", floats), ("written", Arc::new(written(rows, cell)))];
        let both: ArrayRef = Arc::new(StructArray::try_from(parts).ok()?);
        return Some((both.into(), Doubts::default()));
    }
    // One word makes the column text, so no cell needs parsing.
    (0..rows).find(|&row| notation::number_like(cell(row)).is_none())?;
    let text = Some(Text::of_strings(written(rows, cell)));
    let doubts = Doubts { has_words: true, ..Doubts::default() };
    Some((Cells { values: Arc::new(NullArray::new(rows)), text }, doubts))
}

fn numbers<'a, T: ArrowPrimitiveType>(
    rows: usize,
    cell: impl Fn(usize) -> &'a [u8],
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> Option<ArrayRef> {
    let (mut values, mut has_gaps) = (Vec::with_capacity(rows), false);
    for row in 0..rows {
        values.push(match cell(row) {
            // A zero leads only a fraction.
            cell @ ([b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] | [b'0']) => parse(cell)?,
            cell @ ([b'0', b'.', ..] | [b'-', b'0', b'.', ..]) => parse(cell)?,
            [] => {
                has_gaps = true;
                Default::default()
            }
            _ => return None,
        });
    }
    let filled = has_gaps.then(|| BooleanBuffer::collect_bool(rows, |row| !cell(row).is_empty()));
    Some(Arc::new(PrimitiveArray::<T>::new(values.into(), filled.map(Into::into))))
}

#[inline]
fn plain_integer(cell: &[u8]) -> Option<i64> {
    atoi_simd::parse(cell).ok()
}

#[inline]
fn plain_float(cell: &[u8]) -> Option<f64> {
    let float = fast_float2::parse::<f64, _>(cell).ok()?;
    // Without a point it may be an integer, which must stay the same number.
    let is_faithful = float.abs() < 1e15 || cell.contains(&b'.');
    (is_faithful && is_printed_float(cell, float)).then_some(float)
}

fn written<'a>(rows: usize, cell: impl Fn(usize) -> &'a [u8]) -> LargeBinaryArray {
    let offsets = OffsetBuffer::<i64>::from_lengths((0..rows).map(|row| cell(row).len()));
    let mut bytes = Vec::with_capacity(offsets[rows] as usize);
    (0..rows).for_each(|row| bytes.extend_from_slice(cell(row)));
    LargeBinaryArray::new(offsets, bytes.into(), None)
}
