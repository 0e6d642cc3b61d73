//! Which branch of the cascade decides each row.

use arrow_buffer::i256;

use crate::Number;
use crate::bitmaps::{Bitmaps, Words};
use crate::column::{Column, Kind};
use crate::context::{Context, Grain};
use crate::kernel::{Cascade, Tile, big, int64, int128, int256, narrow, uint64, uint128};
use crate::names::named_enum;
use crate::number::Head;
use crate::tiles::{HeadRow, Limbs, TILE_WORDS, Tiles, tiles};

named_enum! {
    /// A step of CPython's comparison of a float with an integer. The first that applies decides.
    ///
    /// ```
    /// use exactcmp::{Branch, pair};
    ///
    /// assert_eq!(pair::classify(1.5, 7), Some(Branch::Fits48));
    /// assert_eq!(Branch::Fits48.name(), "fits_48");
    /// ```
    pub enum Branch ("branch") {
        /// The float is NaN or infinite.
        NonFinite = "non_finite",
        /// The signs (-1, 0, +1) differ.
        Sign = "sign",
        /// The integer has more than 1,024 bits.
        Huge = "huge",
        /// The integer's magnitude has at most 48 bits.
        Fits48 = "fits_48",
        /// The float's `frexp` exponent differs from the integer's bit length.
        Exponent = "exponent",
        /// None of the others: the digits have to be compared.
        EqualExponent = "equal_exponent",
    }
}

/// Three bitmaps that spell, in binary, one more than each row's place in [`Branch::ALL`]. Zero
/// means that no branch applies, because both sides are floats or neither is.
pub(crate) fn classify(context: Context, left: &Column, right: &Column, len: usize) -> Bitmaps {
    let (floats, others) = match (left.precision(), right.precision()) {
        (Some(_), None) => (left, right),
        (None, Some(_)) => (right, left),
        _ => return context.single_threaded().fill(3, len, Grain::Coarse, &|_, _| ()),
    };
    let pass = Pass { context, floats, others, len };
    match others.kind() {
        _ if !others.is_integer() => pass.by_row(),
        Kind::I64 => pass.run::<i64, _>(&int64::CASCADE),
        Kind::U64 => pass.run::<u64, _>(&uint64::CASCADE),
        Kind::I128 => pass.run::<i128, _>(&int128::CASCADE),
        Kind::U128 => pass.run::<u128, _>(&uint128::CASCADE),
        Kind::I256 => pass.run::<i256, _>(&int256::CASCADE),
        Kind::Big => pass.run::<HeadRow, _>(&big::CASCADE),
        _ => pass.run::<i64, _>(&narrow::CASCADE),
    }
}

struct Pass<'a> {
    context: Context,
    floats: &'a Column<'a>,
    others: &'a Column<'a>,
    len: usize,
}

impl Pass<'_> {
    fn run<T: Limbs<N>, const N: usize>(&self, cascade: &Cascade<N>) -> Bitmaps {
        let token = self.context.token;
        self.context.fill(3, self.len, Grain::Coarse, &|rows, out| {
            let mut floats = Tiles::new(token, self.floats);
            let mut integers = Tiles::<T>::new(token, self.others);
            let mut branches = [[0; Branch::ALL.len()]; TILE_WORDS];
            for (rows, words) in tiles(rows) {
                let tile = Tile::new(floats.get(rows.clone()), integers.get(rows));
                (cascade.classify)(token, tile, &mut branches);
                for (word, masks) in words.zip(branches) {
                    for (branch, rows) in Branch::ALL.into_iter().zip(masks) {
                        mark(out, word, branch, rows);
                    }
                }
            }
        })
    }

    fn by_row(&self) -> Bitmaps {
        let scalar = self.others.repeats.then(|| Size::of(&self.others.number(0)));
        self.context.fill(3, self.len, Grain::Fine, &|rows, out| {
            for (index, row) in rows.enumerate() {
                let size = scalar.unwrap_or_else(|| Size::of(&self.others.number(row)));
                mark(out, index / 64, size.branch(self.floats.head(row)), 1 << (index % 64));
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

/// What the cascade asks of an integer, extended to decimals: a whole one counts as that integer,
/// and a fraction has no bit length, so it is neither huge nor a fit for 48 bits.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    sign: i8,
    frexp_exponent: i64,
    whole: bool,
}

impl Size {
    pub(crate) fn of(number: &Number) -> Self {
        let (sign, frexp_exponent) = match number.truncated() {
            Some(bits) => (1 - 2 * i8::from(bits.negative), bits.exponent),
            None => (0, 0),
        };
        Self { sign, frexp_exponent, whole: number.is_whole() }
    }

    pub(crate) fn branch(self, float: Option<Head>) -> Branch {
        match float {
            None => Branch::NonFinite,
            Some(float) if float.sign != self.sign => Branch::Sign,
            _ if self.whole && self.frexp_exponent > 1024 => Branch::Huge,
            _ if self.whole && self.frexp_exponent <= 48 => Branch::Fits48,
            Some(float) if float.bit_length != self.frexp_exponent => Branch::Exponent,
            _ => Branch::EqualExponent,
        }
    }
}
