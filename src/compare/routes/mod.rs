//! Chooses how to compare two columns, from their types.

use std::ops::Range;

use crate::column::{Column, Kind};
use crate::compare::kernel::{Family, FamilyWork, with_family};
use crate::compare::limit::{Limit, limit};
use crate::exec::bitmaps::{Bitmaps, Words};
use crate::exec::context::{Context, Grain};
use crate::exec::tiles::Limbs;
use crate::options::Strategy;
use crate::options::predicate::{Order, Predicate};

mod by_row;
mod bytes;
mod cascade;
mod decimal;
mod fused;
mod plain;
mod rescaled;
mod slow_path;
#[cfg(test)]
mod tests;

pub(crate) use bytes::test_into_bytes;
pub(crate) use decimal::exact_power_of_ten;

/// One bitmap for each of one or two predicates.
pub(crate) fn test(
    context: Context,
    predicates: &[Predicate],
    left: &Column,
    right: &Column,
    len: usize,
) -> Bitmaps {
    let comparison = Comparison { context, predicates, left, right, len };
    match (left.repeats, right.repeats) {
        (true, false) => comparison.swapped(|comparison| comparison.against_scalar()),
        (false, true) => comparison.against_scalar(),
        _ => comparison.route(),
    }
}

#[derive(Clone, Copy)]
struct Comparison<'a> {
    context: Context,
    predicates: &'a [Predicate],
    left: &'a Column<'a>,
    right: &'a Column<'a>,
    len: usize,
}

impl Comparison<'_> {
    fn swapped(self, run: fn(Comparison) -> Bitmaps) -> Bitmaps {
        let last = self.predicates.len() - 1;
        let predicates = [0, last].map(|index| self.predicates[index].swapped());
        run(Comparison {
            predicates: &predicates[..=last],
            left: self.right,
            right: self.left,
            ..self
        })
    }

    fn against_scalar(self) -> Bitmaps {
        let (scalar, kind) = (self.right.number(0), self.left.kind());
        let has_limits = kind != Kind::Big || self.left.is_integer();
        let mut bitmaps = Bitmaps::default();
        for (bitmap, &predicate) in bitmaps.iter_mut().zip(self.predicates) {
            let comparison = Comparison { predicates: &[predicate], ..self };
            let limit = has_limits.then(|| limit(predicate, &scalar, kind, self.left.scale));
            [*bitmap, _, _] = match limit.flatten() {
                Some(Limit::Always(answer)) => {
                    [vec![u64::from(answer).wrapping_neg(); self.len.div_ceil(64)], vec![], vec![]]
                }
                Some(Limit::Scalar(right)) => Comparison { right: &right, ..comparison }.route(),
                None => comparison.route(),
            };
        }
        bitmaps
    }

    fn route(self) -> Bitmaps {
        let (left, right) = (self.left.kind(), self.right.kind());
        match (left.precision().is_some(), right.precision().is_some()) {
            (true, true) => plain::run(self),
            (false, true) => self.swapped(|comparison| comparison.route()),
            (true, false) if self.right.is_integer() => match self.context.strategy {
                Strategy::Auto if right.bits() <= 32 => plain::run(self),
                _ => with_family(right, self),
            },
            _ if left == Kind::Big || right == Kind::Big => by_row::run(self),
            (true, false) => decimal::run(self),
            _ if left.bits().max(right.bits()) <= 64 && self.left.scale == self.right.scale => {
                plain::run(self)
            }
            _ if (left, right) == (Kind::I64, Kind::I64) => rescaled::run_words(self),
            _ => rescaled::run(self),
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

/// Floats against integers.
impl FamilyWork for Comparison<'_> {
    type Output = Bitmaps;

    #[inline(always)]
    fn run<T: Limbs<N>, const N: usize>(self, family: &Family<N>) -> Bitmaps {
        match (self.context.strategy, &family.fused) {
            (Strategy::Auto, Some(fused)) => fused::run::<T, N>(self, fused),
            (Strategy::Auto, None) => {
                cascade::run::<T, N>(self, &family.cascade, family.two_halves.as_ref())
            }
            (Strategy::Cascade, _) => cascade::run::<T, N>(self, &family.cascade, None),
        }
    }
}
