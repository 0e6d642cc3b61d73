//! Tests pairs of rows with a plain Rust closure, and gives a bit for each.

use super::simd::{Simd, vectorize};
use super::tiles::{Block, prefetch_beyond};
use crate::options::Token;

/// The compiler vectorises the comparisons; only gathering their bits needs our help.
#[inline(never)]
pub(crate) fn sweep<A: Copy, B: Copy>(
    token: Token,
    left: &[Block<A>],
    right: &[Block<B>],
    out: &mut [u64],
    holds: impl Fn(A, B) -> bool,
) {
    vectorize!(token, |simd| {
        for ((left, right), word) in left.iter().zip(right).zip(out) {
            prefetch_beyond(simd, left);
            prefetch_beyond(simd, right);
            let mut bytes = [0; 64];
            for index in 0..64 {
                bytes[index] = u8::from(holds(left[index], right[index])).wrapping_neg();
            }
            *word = simd.pack_bytes(bytes);
        }
    })
}
