//! Reads big integers as the fixed-size rows that kernels take.

use arrow_array::{GenericBinaryArray, OffsetSizeTrait};

use super::simd::{Simd, vectorize};
use crate::column::BigColumn;
use crate::column::big::{Digits, head};
use crate::number::Head;
use crate::options::Token;

/// The rows of the generated `big` family: the bit length carrying the sign, and the leading word.
pub(crate) type HeadRow = [u64; 2];

/// Fills `out` from index `start` on.
pub(crate) fn read_heads(token: Token, column: &BigColumn, start: usize, out: &mut [HeadRow]) {
    match column.stored() {
        Some((signs, Digits::Small(digits))) => stream_heads(token, signs, digits, start, out),
        Some((signs, Digits::Large(digits))) => stream_heads(token, signs, digits, start, out),
        _ => (start..).zip(out).for_each(|(index, out)| *out = head_row(column.head(index))),
    }
}

fn stream_heads<Offset: OffsetSizeTrait>(
    token: Token,
    signs: &[i8],
    digits: &GenericBinaryArray<Offset>,
    start: usize,
    out: &mut [HeadRow],
) {
    // Long rows put each top digit on a cache line of its own, at a stride the CPU cannot guess.
    const ROWS_AHEAD: usize = 16;
    let (offsets, bytes) = (&digits.value_offsets()[start..], digits.value_data());
    let signs = &signs[start..];
    vectorize!(token, |simd| {
        for (index, ((out, &sign), ends)) in
            out.iter_mut().zip(signs).zip(offsets.windows(2)).enumerate()
        {
            if let Some(end) = offsets.get(index + ROWS_AHEAD) {
                let end = bytes.as_ptr().wrapping_add(end.as_usize());
                simd.prefetch(end.wrapping_sub(1));
                simd.prefetch(end.wrapping_sub(9));
            }
            let digits = &bytes[ends[0].as_usize()..ends[1].as_usize()];
            *out = head_row(head(sign, digits));
        }
    })
}

#[inline(always)]
fn head_row(head: Head) -> HeadRow {
    [(head.bit_length * i64::from(head.sign)).cast_unsigned(), head.leading]
}
