//! Maps 64-bit values to 64-bit results at the speed of memory.
//!
//! [`map`](super::map::map) clears its output, fills it and checks it in turn, and memory is idle
//! for two of the three. Here blocks are so short that reading and writing overlap.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::context::{Context, Grain};
use super::simd::vectorize;
use super::tiles::prefetch_beyond;

const BLOCK: usize = 64;

/// Each value's result, unless `convert` says that one is not good. It must inline.
pub(crate) fn one_pass<T: Copy + Default + Sync, U: Copy + Default + Send>(
    context: Context,
    values: &[T],
    convert: impl Fn(T) -> (U, bool) + Copy + Sync,
) -> Option<Vec<U>> {
    let has_failed = &AtomicBool::new(false);
    let step = |block: &[T; BLOCK]| {
        vectorize!(context.token, |simd| {
            prefetch_beyond(simd, block);
            let (mut results, mut bad) = ([U::default(); BLOCK], 0_u64);
            for index in 0..BLOCK {
                let (result, is_good) = convert(block[index]);
                (results[index], bad) = (result, bad | u64::from(!is_good));
            }
            if bad != 0 {
                has_failed.store(true, Ordering::Relaxed);
            }
            results
        })
    };
    let (blocks, rest) = values.as_chunks::<BLOCK>();
    let mut results = Vec::with_capacity(blocks.len() + 1);
    if context.splits(values.len(), Grain::Coarse) {
        let task = Grain::Coarse as usize / BLOCK;
        blocks.par_iter().with_min_len(task).map(step).collect_into_vec(&mut results);
    } else {
        results.extend(blocks.iter().map(step));
    }
    let mut last = [T::default(); BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    results.push(step(&last));
    let mut results = results.into_flattened();
    results.truncate(values.len());
    (!has_failed.load(Ordering::Relaxed)).then_some(results)
}
