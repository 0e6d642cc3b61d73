//! Floats against integers of any width: the SIMD pass, then the slow path for what it leaves.

use std::cmp::Ordering;

use super::Job;
use crate::bitmaps::{Bitmaps, first_bits, ones};
use crate::context::Grain;
use crate::kernel::{Cascade, Sweep, Tile};
use crate::predicate::Order;
use crate::slow_path;
use crate::tiles::{Limbs, TILE_WORDS, Tiles, tiles};

/// Less, equal, greater and pending, for 64 rows.
pub(super) type Settled = [u64; 4];

/// `fused` is a cheaper kernel for small values. A tile takes it until a block has a large one.
pub(super) fn run<T: Limbs<N>, const N: usize>(
    job: Job,
    cascade: &Cascade<N>,
    fused: Option<Sweep<N, 4>>,
) -> Bitmaps {
    let token = job.context.token;
    let settle = |tile: Tile<N>, words: &mut [Settled]| {
        let mut done = 0;
        if let Some(fused) = fused {
            while done < words.len() {
                fused(token, tile.skip(done), &mut words[done..=done]);
                let [.., pending] = words[done];
                if pending != 0 {
                    break;
                }
                done += 1;
            }
        }
        (cascade.settle)(token, tile.skip(done), &mut words[done..]);
    };
    settle_then_finish::<T, N>(job, settle, |float, row| {
        Some(slow_path::order(float, job.right, row))
    })
}

/// Has `settle` decide what it can of each tile, and `finish` each row that it leaves pending.
pub(super) fn settle_then_finish<T: Limbs<N>, const N: usize>(
    job: Job,
    settle: impl Fn(Tile<N>, &mut [Settled]) + Sync,
    finish: impl Fn(f64, usize) -> Option<Ordering> + Sync,
) -> Bitmaps {
    let token = job.context.token;
    job.fill(Grain::Fine, &|rows, out| {
        let (mut floats, mut integers) =
            (Tiles::new(token, job.left), Tiles::<T>::new(token, job.right));
        let mut settled = [Settled::default(); TILE_WORDS];
        for (rows, words) in tiles(rows) {
            let tile = Tile::new(floats.get(rows.clone()), integers.get(rows.clone()));
            settle(tile, &mut settled[..words.len()]);
            for (block, word) in words.enumerate() {
                let [less, equal, greater, pending] = settled[block];
                let (mut order, first) = (Order { less, equal, greater }, rows.start + 64 * block);
                for bit in ones(pending & first_bits(rows.end - first)) {
                    order.set(bit, finish(tile.floats[block][bit], first + bit));
                }
                job.write(out, word, order);
            }
        }
    })
}
