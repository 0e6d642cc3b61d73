//! Floats against 64-bit integers, for callers that want a byte for each row.

use std::mem::MaybeUninit;

use super::fused::is_cached;
use crate::column::Column;
use crate::compare::kernel::{Family, FamilyWork, Tile, with_family};
use crate::exec::context::Context;
use crate::exec::tiles::{Limbs, Tiles, tiles_of};
use crate::options::predicate::Predicate;
use crate::options::{Strategy, Token};

/// Sets every byte to 0 or 1, on this thread, if a kernel writes bytes for the pair. Says if one does.
pub(crate) fn test_into_bytes(
    context: Context,
    predicate: Predicate,
    left: &Column,
    right: &Column,
    out: &mut [MaybeUninit<u8>],
) -> bool {
    let (predicate, floats, integers) = match left.precision() {
        Some(_) => (predicate, left, right),
        None => (predicate.swapped(), right, left),
    };
    let token = context.token;
    context.strategy == Strategy::Auto
        && !(floats.repeats || integers.repeats)
        && floats.precision().is_some()
        && integers.is_integer()
        && with_family(integers.kind(), Bytes { token, predicate, floats, integers, out })
}

struct Bytes<'a> {
    token: Token,
    predicate: Predicate,
    floats: &'a Column<'a>,
    integers: &'a Column<'a>,
    out: &'a mut [MaybeUninit<u8>],
}

impl FamilyWork for Bytes<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<T: Limbs<N>, const N: usize>(self, family: &Family<N>) -> bool {
        let Some(kernels) = &family.fused_bytes else { return false };
        let (token, predicate, len) = (self.token, self.predicate.as_ieee(), self.out.len());
        let kernel = kernels.get(predicate.relation);
        let (mut floats, mut integers) =
            (Tiles::new(token, self.floats), Tiles::<T>::new(token, self.integers));
        let (blocks, rest) = self.out.as_chunks_mut();
        let whole = 64 * blocks.len();
        for (rows, words) in tiles_of(0..whole, floats.borrows() && integers.borrows()) {
            let tile = Tile::new(floats.get(rows.clone()), integers.get(rows));
            let tile = Tile { cached: is_cached(len), ..tile };
            kernel(token, tile, predicate.negated, &mut blocks[words]);
        }
        if !rest.is_empty() {
            // A whole block that overlaps the one before needs no staging.
            let (rows, mut last) = (len.saturating_sub(64)..len, [[MaybeUninit::uninit(); 64]]);
            let tile = Tile::new(floats.get(rows.clone()), integers.get(rows.clone()));
            kernel(token, Tile { cached: true, ..tile }, predicate.negated, &mut last);
            rest.copy_from_slice(&last[0][whole - rows.start..rows.len()]);
        }
        true
    }
}
