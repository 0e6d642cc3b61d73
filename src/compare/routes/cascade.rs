//! Floats against integers of any width: the SIMD pass, then the slow path for what it leaves.

use super::Comparison;
use super::slow_path;
use crate::compare::kernel::{Cascade, Relations, Tile};
use crate::exec::bitmaps::{Bitmaps, first_bits};
use crate::exec::context::Grain;
use crate::exec::tiles::{Block, Limbs, TILE_WORDS, Tiles, tiles};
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
    settle_then_finish::<T, N>(comparison, settle, |floats, integers, pending, first| match N {
        1 => slow_path::order_words(token, floats, pending, |bit| T::magnitude(integers[bit][0])),
        _ => Order::of_rows(pending, |bit| {
            Some(slow_path::order_wide(floats[bit], &comparison.right.number(first + bit)))
        }),
    })
}

/// Has `settle` decide what it can of each tile, and `finish` the rows that it leaves pending.
/// That gets a block, its pending rows, and the number of its first row.
pub(super) fn settle_then_finish<T: Limbs<N>, const N: usize>(
    comparison: Comparison,
    settle: impl Fn(Relation, Tile<N>, &mut [Settled]) + Sync,
    finish: impl Fn(&Block<f64>, &Block<[u64; N]>, u64, usize) -> Order + Sync,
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
                let order = finish(floats, integers, pending & first_bits(rows.end - first), first);
                for (predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                    let word = &mut out[words.start + block];
                    *word = *word & !pending | predicate.select(order) & pending;
                }
            }
        }
    })
}
