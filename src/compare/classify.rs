//! Which branch of the cascade decides each row.

use super::kernel::{Family, FamilyWork, Tile, branch_of, with_family};
use crate::column::Column;
use crate::exec::bitmaps::{Bitmaps, Words};
use crate::exec::context::{Context, Grain};
use crate::exec::tiles::{Limbs, TILE_WORDS, Tiles, tiles};
use crate::number::Size;
use crate::options::Branch;

/// Three bitmaps that spell, in binary, one more than each row's place in [`Branch::ALL`]. Zero
/// means that no branch applies, because both sides are floats or neither is.
pub(crate) fn classify(context: Context, left: &Column, right: &Column, len: usize) -> Bitmaps {
    let (floats, others) = match (left.precision(), right.precision()) {
        (Some(_), None) => (left, right),
        (None, Some(_)) => (right, left),
        _ => return context.single_threaded().fill(3, len, Grain::Coarse, &|_, _| ()),
    };
    let rows = Classification { context, floats, others, len };
    if others.is_integer() { with_family(others.kind(), rows) } else { rows.by_row() }
}

struct Classification<'a> {
    context: Context,
    floats: &'a Column<'a>,
    others: &'a Column<'a>,
    len: usize,
}

impl FamilyWork for Classification<'_> {
    type Output = Bitmaps;

    fn run<T: Limbs<N>, const N: usize>(self, family: &Family<N>) -> Bitmaps {
        let token = self.context.token;
        self.context.fill(3, self.len, Grain::Coarse, &|rows, out| {
            let mut floats = Tiles::new(token, self.floats);
            let mut integers = Tiles::<T>::new(token, self.others);
            let mut branches = [[0; Branch::ALL.len()]; TILE_WORDS];
            for (rows, words) in tiles(rows) {
                let tile = Tile::new(floats.get(rows.clone()), integers.get(rows));
                (family.cascade.classify)(token, tile, &mut branches);
                for (word, masks) in words.zip(branches) {
                    for (branch, rows) in Branch::ALL.into_iter().zip(masks) {
                        mark(out, word, branch, rows);
                    }
                }
            }
        })
    }
}

impl Classification<'_> {
    fn by_row(&self) -> Bitmaps {
        let scalar = self.others.repeats.then(|| Size::of(&self.others.number(0)));
        self.context.fill(3, self.len, Grain::Fine, &|rows, out| {
            for (index, row) in rows.enumerate() {
                let size = scalar.unwrap_or_else(|| Size::of(&self.others.number(row)));
                let branch = branch_of(Size::of_float(self.floats.head(row)), size);
                mark(out, index / 64, branch, 1 << (index % 64));
            }
        })
    }
}

#[inline]
fn mark(out: &mut Words, word: usize, branch: Branch, rows: u64) {
    for (digit, words) in out.iter_mut().enumerate() {
        if (branch as usize + 1) >> digit & 1 == 1 {
            words[word] |= rows;
        }
    }
}
