//! Floats against 64-bit integers, in one branch-free kernel per relation.

use super::Job;
use crate::bitmaps::Bitmaps;
use crate::context::Grain;
use crate::kernel::{Relations, Tile};
use crate::tiles::{Limbs, Tiles, tiles_of};

/// Half a megabyte: within the second-level cache of current server CPUs.
const CACHED_ROWS: usize = 1 << 15;

pub(super) fn run<T: Limbs<1>>(job: Job, kernels: &Relations<1, 1>) -> Bitmaps {
    let (token, cached) = (job.context.token, job.len <= CACHED_ROWS);
    job.fill(Grain::Coarse, &|rows, out| {
        let (mut floats, mut integers) =
            (Tiles::new(token, job.left), Tiles::<T>::new(token, job.right));
        // A second predicate should find its tile still in the cache.
        let unbroken = floats.borrows() && integers.borrows() && job.predicates.len() == 1;
        for (rows, words) in tiles_of(rows, unbroken) {
            let tile = Tile { cached, ..Tile::new(floats.get(rows.clone()), integers.get(rows)) };
            for (predicate, out) in job.predicates.iter().zip(out.iter_mut()) {
                let (predicate, out) = (predicate.as_ieee(), &mut out[words.clone()]);
                kernels.get(predicate.relation)(token, tile, out.as_chunks_mut().0);
                predicate.finish(out);
            }
        }
    })
}
