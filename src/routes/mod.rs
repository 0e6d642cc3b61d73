//! Chooses how to compare two columns, from their types.

use std::ops::Range;

use arrow_buffer::i256;

use crate::Strategy;
use crate::bitmaps::{Bitmaps, Words};
use crate::bound::{Limit, limit};
use crate::column::{Column, Kind};
use crate::context::{Context, Grain};
use crate::kernel::{big, int64, int128, int256, narrow, uint64, uint128};
use crate::predicate::{Order, Predicate};
use crate::tiles::HeadRow;

mod by_row;
mod cascade;
mod decimal;
mod fused;
mod plain;
mod rescaled;

pub(crate) use decimal::exact_power_of_ten;

/// One bitmap for each of one or two predicates.
pub(crate) fn test(
    context: Context,
    predicates: &[Predicate],
    left: &Column,
    right: &Column,
    len: usize,
) -> Bitmaps {
    let job = Job { context, predicates, left, right, len };
    match (left.repeats, right.repeats) {
        (true, false) => job.swapped(|job| job.against_scalar()),
        (false, true) => job.against_scalar(),
        _ => job.run(),
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    context: Context,
    predicates: &'a [Predicate],
    left: &'a Column<'a>,
    right: &'a Column<'a>,
    len: usize,
}

impl Job<'_> {
    fn swapped(self, run: fn(Job) -> Bitmaps) -> Bitmaps {
        let last = self.predicates.len() - 1;
        let predicates = [0, last].map(|index| self.predicates[index].swapped());
        run(Job { predicates: &predicates[..=last], left: self.right, right: self.left, ..self })
    }

    fn against_scalar(self) -> Bitmaps {
        let (scalar, kind) = (self.right.number(0), self.left.kind());
        let has_limits = kind != Kind::Big || self.left.is_integer();
        let mut bitmaps = Bitmaps::default();
        for (bitmap, &predicate) in bitmaps.iter_mut().zip(self.predicates) {
            let job = Job { predicates: &[predicate], ..self };
            let limit = has_limits.then(|| limit(predicate, &scalar, kind, self.left.scale));
            [*bitmap, _, _] = match limit.flatten() {
                Some(Limit::Always(answer)) => {
                    [vec![u64::from(answer).wrapping_neg(); self.len.div_ceil(64)], vec![], vec![]]
                }
                Some(Limit::Scalar(right)) => Job { right: &right, ..job }.run(),
                None => job.run(),
            };
        }
        bitmaps
    }

    fn run(self) -> Bitmaps {
        let (left, right) = (self.left.kind(), self.right.kind());
        match (left.precision().is_some(), right.precision().is_some()) {
            (true, true) => plain::run(self),
            (false, true) => self.swapped(|job| job.run()),
            (true, false) if self.right.is_integer() => self.float_against_integer(),
            _ if left == Kind::Big || right == Kind::Big => by_row::run(self),
            (true, false) => decimal::run(self),
            _ if left.bits().max(right.bits()) <= 64 && self.left.scale == self.right.scale => {
                plain::run(self)
            }
            _ => rescaled::run(self),
        }
    }

    fn float_against_integer(self) -> Bitmaps {
        let fuse = self.context.strategy == Strategy::Auto;
        match self.right.kind() {
            Kind::I64 if fuse => fused::run::<i64>(self, &int64::FUSED),
            Kind::U64 if fuse => fused::run::<u64>(self, &uint64::FUSED),
            Kind::I64 => cascade::run::<i64, _>(self, &int64::CASCADE, None),
            Kind::U64 => cascade::run::<u64, _>(self, &uint64::CASCADE, None),
            Kind::I128 => {
                cascade::run::<i128, _>(self, &int128::CASCADE, fuse.then_some(&int128::TWO_HALVES))
            }
            Kind::U128 => cascade::run::<u128, _>(
                self,
                &uint128::CASCADE,
                fuse.then_some(&uint128::TWO_HALVES),
            ),
            Kind::I256 => {
                cascade::run::<i256, _>(self, &int256::CASCADE, fuse.then_some(&int256::TWO_HALVES))
            }
            Kind::Big => cascade::run::<HeadRow, _>(self, &big::CASCADE, None),
            _ if fuse => plain::run(self),
            _ => cascade::run::<i64, _>(self, &narrow::CASCADE, None),
        }
    }

    fn fill(self, grain: Grain, task: &(dyn Fn(Range<usize>, &mut Words) + Sync)) -> Bitmaps {
        self.context.fill(self.predicates.len(), self.len, grain, task)
    }

    /// Answers every predicate for the rows of one word.
    #[inline]
    fn write(self, out: &mut Words, word: usize, order: Order) {
        for (predicate, words) in self.predicates.iter().zip(out) {
            words[word] = predicate.select(order);
        }
    }
}
