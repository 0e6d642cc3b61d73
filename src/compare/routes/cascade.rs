//! Floats against integers of any width: the SIMD pass, then the slow path for what it leaves.

use std::cmp::Ordering;

use super::Comparison;
use super::slow_path;
use crate::compare::kernel::{Cascade, Relations, Tile};
use crate::exec::bitmaps::{Bitmaps, first_bits};
use crate::exec::context::Grain;
use crate::exec::tiles::{Limbs, TILE_WORDS, Tiles, tiles};
use crate::options::predicate::{Order, Relation};

/// For 64 rows: where a relation holds, and the pending rows, for which that means nothing.
pub(super) type Settled = [u64; 2];

/// `fused` is cheaper, for small values. A tile takes it until a block has a large one.
pub(super) fn run<T: Limbs<N>, const N: usize>(
    comparison: Comparison,
    cascade: &Cascade<N>,
    fused: Option<&Relations<N, 2>>,
) -> Bitmaps {
    let token = comparison.context.token;
    let settle = |relation, tile: Tile<N>, words: &mut [Settled]| {
        let mut done = 0;
        if let Some(fused) = fused.map(|fused| fused.get(relation)) {
            // Trying one block first spares a column of large values a wasted pass.
            for end in [1, words.len()] {
                fused(token, tile.skip(done), &mut words[done..end]);
                done += words[done..end].iter().take_while(|[_, pending]| *pending == 0).count();
                if done < end {
                    break;
                }
            }
        }
        cascade.settle.get(relation)(token, tile.skip(done), &mut words[done..]);
    };
    settle_then_finish::<T, N>(
        comparison,
        settle,
        #[inline(always)]
        |float, limbs, row| {
            Some(match T::one_word_magnitude(limbs) {
                Some(magnitude) => slow_path::order_word(float, magnitude),
                None => slow_path::order_wide(float, &comparison.right.number(row)),
            })
        },
    )
}

/// Has `settle` decide what it can of each tile, and `finish` each row that it leaves pending.
pub(super) fn settle_then_finish<T: Limbs<N>, const N: usize>(
    comparison: Comparison,
    settle: impl Fn(Relation, Tile<N>, &mut [Settled]) + Sync,
    finish: impl Fn(f64, [u64; N], usize) -> Option<Ordering> + Sync,
) -> Bitmaps {
    let token = comparison.context.token;
    comparison.fill(Grain::Fine, &|rows, out| {
        let mut floats = Tiles::new(token, comparison.left);
        let mut integers = Tiles::<T>::new(token, comparison.right);
        let mut settled = [Settled::default(); TILE_WORDS];
        for (rows, words) in tiles(rows) {
            let tile = Tile::new(floats.get(rows.clone()), integers.get(rows.clone()));
            let settled = &mut settled[..words.len()];
            for (predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                let (predicate, out) = (predicate.as_ieee(), &mut out[words.clone()]);
                settle(predicate.relation, tile, settled);
                out.iter_mut().zip(&*settled).for_each(|(word, [holds, _])| *word = *holds);
                predicate.finish(out);
            }
            // The same rows are pending whatever the relation.
            for (block, &[_, pending]) in
                settled.iter().enumerate().filter(|(_, word)| word[1] != 0)
            {
                let (floats, integers) = (&tile.floats[block], &tile.integers[block]);
                let first = rows.start + 64 * block;
                let order = Order::of_rows(pending & first_bits(rows.end - first), |bit| {
                    finish(floats[bit], integers[bit], first + bit)
                });
                for (predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                    let word = &mut out[words.start + block];
                    *word = *word & !pending | predicate.select(order) & pending;
                }
            }
        }
    })
}
