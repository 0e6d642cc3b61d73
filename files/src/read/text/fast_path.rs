//! A fast path for the commonest CSV columns: all integers, all floats, or text.

use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int64Type};
use arrow_array::{ArrayRef, LargeBinaryArray, NullArray, PrimitiveArray, StructArray};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use exactcmp_batch::spelling::is_printed_float;
use exactcmp_batch::{Cells, Text};

use super::{Ambiguities, TextStyle, notation};

/// Reads one column of a chunk at once, or returns `None` if it needs the general path.
///
/// Integers written as digits alone come back as int64, and floats as a struct of each float64 and
/// its text. Neither has `Cells::text`. A column that contains a word comes back as strings.
pub fn read_column_fast<'a>(
    style: TextStyle,
    rows: usize,
    cell: impl Fn(usize) -> &'a [u8] + Copy,
) -> Option<(Cells, Ambiguities)> {
    if let Some(integers) = numbers::<Int64Type>(rows, cell, plain_integer) {
        return Some((integers.into(), Ambiguities::default()));
    }
    if style.points_are_ambiguous || style.decimal_mark.is_some() {
        return None;
    }
    if let Some(floats) = numbers::<Float64Type>(rows, cell, plain_float) {
        let parts = vec![("number", floats), ("written", Arc::new(written(rows, cell)))];
        let both: ArrayRef = Arc::new(StructArray::try_from(parts).ok()?);
        return Some((both.into(), Ambiguities::default()));
    }
    // One word makes the column text, so no cell needs parsing.
    (0..rows).find(|&row| notation::number_like(cell(row)).is_none())?;
    let text = Some(Text::of_strings(written(rows, cell)));
    let ambiguities = Ambiguities { has_words: true, ..Ambiguities::default() };
    Some((Cells { values: Arc::new(NullArray::new(rows)), text }, ambiguities))
}

fn numbers<'a, T: ArrowPrimitiveType>(
    rows: usize,
    cell: impl Fn(usize) -> &'a [u8],
    parse: impl Fn(&[u8]) -> Option<T::Native>,
) -> Option<ArrayRef> {
    let (mut values, mut has_gaps) = (Vec::with_capacity(rows), false);
    for row in 0..rows {
        values.push(match cell(row) {
            // A leading zero is allowed only in `0` and `0.5`, since `007` is a code.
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
    // A large cell without a point may be an integer that the float would round.
    let is_faithful = float.abs() < 1e15 || cell.contains(&b'.');
    (is_faithful && is_printed_float(cell, float)).then_some(float)
}

fn written<'a>(rows: usize, cell: impl Fn(usize) -> &'a [u8]) -> LargeBinaryArray {
    let offsets = OffsetBuffer::<i64>::from_lengths((0..rows).map(|row| cell(row).len()));
    let mut bytes = Vec::with_capacity(offsets[rows] as usize);
    (0..rows).for_each(|row| bytes.extend_from_slice(cell(row)));
    LargeBinaryArray::new(offsets, bytes.into(), None)
}
