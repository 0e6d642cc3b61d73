//! Floats against 64-bit integers, in one branch-free kernel per relation.

use super::Comparison;
use crate::compare::kernel::{Relations, Tile};
use crate::exec::bitmaps::Bitmaps;
use crate::exec::context::Grain;
use crate::exec::tiles::{Limbs, Tiles, tiles_of};

/// Whether the columns are so short that prefetching only costs time. AMD's processors read their
/// second-level cache fast enough without it, and Intel's only their first.
pub(super) fn is_cached(rows: usize) -> bool {
    // Only AMD's have SSE4a.
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("sse4a") {
        return rows <= 1 << 11;
    }
    rows <= 1 << 15
}

pub(super) fn run<T: Limbs<N>, const N: usize>(
    comparison: Comparison,
    kernels: &Relations<N, 1>,
) -> Bitmaps {
    let (token, cached) = (comparison.context.token, is_cached(comparison.len));
    comparison.fill(Grain::Coarse, &|rows, out| {
        let (mut floats, mut integers) =
            (Tiles::new(token, comparison.left), Tiles::<T>::new(token, comparison.right));
        // A second predicate should find its tile still in the cache.
        let unbroken = floats.borrows() && integers.borrows() && comparison.predicates.len() == 1;
        for (rows, words) in tiles_of(rows, unbroken) {
            let tile = Tile { cached, ..Tile::new(floats.get(rows.clone()), integers.get(rows)) };
            for (predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                let (predicate, out) = (predicate.as_ieee(), &mut out[words.clone()]);
                kernels.get(predicate.relation)(token, tile, out.as_chunks_mut().0);
                predicate.finish(out);
            }
        }
    })
}
