//! Results as bitmaps: one for an operator, two for `compare`, three for `classify`.

use std::mem::MaybeUninit;

use arrow_buffer::{BooleanBuffer, Buffer};

use super::simd::{Simd, vectorize};
use crate::options::{Isa, Token};

/// Up to three bitmaps over the same rows. The unused ones are empty, and bits past the last row
/// are arbitrary.
pub(crate) type Bitmaps = [Vec<u64>; 3];

/// The words of [`Bitmaps`] for one range of rows.
pub(crate) type Words<'a> = [&'a mut [u64]; 3];

#[inline]
pub(crate) fn bit(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

/// A word with its first `count` bits set, or all of them.
#[inline]
pub(crate) fn first_bits(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

pub(crate) fn into_buffer(mut words: Vec<u64>, len: usize) -> BooleanBuffer {
    if let Some(last) = words.get_mut(len / 64) {
        *last &= first_bits(len % 64);
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, len)
}

/// One byte for each row. `combine` gets eight rows of each bitmap, spread to a bit per byte.
pub(crate) fn into_bytes<const N: usize>(
    bitmaps: [&BooleanBuffer; N],
    combine: impl Fn([u64; N]) -> u64,
) -> Vec<i8> {
    let (len, bitmaps) = (bitmaps[0].len(), bitmaps.map(BooleanBuffer::sliced));
    let bitmaps = bitmaps.each_ref().map(Buffer::as_slice);
    let eights = (0..len.div_ceil(8)).map(|index| {
        bytemuck::cast::<u64, [i8; 8]>(combine(bitmaps.map(|bytes| spread(bytes[index]))))
    });
    let mut bytes = eights.collect::<Vec<_>>().into_flattened();
    bytes.truncate(len);
    bytes
}

#[inline]
fn spread(bits: u8) -> u64 {
    // Byte `n` keeps bit `n` of its copy, and adding 0x7f carries that bit to the byte's top.
    let kept = (u64::from(bits) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
    (kept + 0x7f7f_7f7f_7f7f_7f7f) >> 7 & 0x0101_0101_0101_0101
}

/// Sets every element of `out`, which must have one for each bit, to 0 or 1.
pub fn unpack_bits(bits: &BooleanBuffer, out: &mut [MaybeUninit<u8>]) {
    let token = Isa::current().ok().and_then(Token::new).unwrap_or(Token::Scalar);
    let bits = bits.sliced();
    let (blocks, rest) = out.as_chunks_mut::<32>();
    let (fours, ragged) = bits.split_at(4 * blocks.len());
    vectorize!(token, |simd| {
        for (block, &four) in blocks.iter_mut().zip(fours.as_chunks().0) {
            let bytes = simd.spread_bits(four);
            for index in 0..32 {
                block[index].write(bytes[index]);
            }
        }
    });
    for (index, out) in rest.iter_mut().enumerate() {
        out.write(ragged[index / 8] >> (index % 8) & 1);
    }
}
