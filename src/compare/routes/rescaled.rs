//! Integers and decimals of fixed width against each other, at one scale.

use std::cmp::Ordering;

use arrow_buffer::i256;

use super::Comparison;
use super::plain::{self, finish_total};
use crate::column::Kind;
use crate::exec::bitmaps::Bitmaps;
use crate::exec::context::Grain;
use crate::exec::sweep::sweep;
use crate::exec::tiles::{Lane, Tiles, tiles};
use crate::options::predicate::{Order, Relation};

pub(super) fn run(comparison: Comparison) -> Bitmaps {
    if comparison.left.scale > comparison.right.scale {
        return comparison.swapped(run);
    }
    // Multiplying the left side by 10^places gives both the same scale.
    let places = u32::from(comparison.left.scale.abs_diff(comparison.right.scale));
    match (comparison.left.kind(), comparison.right.kind()) {
        (Kind::I128, Kind::I128) if places == 0 => plain::run_as::<i128, i128>(comparison),
        (Kind::U128, Kind::U128) => order_rows::<u128>(comparison, |left, right| left.cmp(&right)),
        (Kind::I256 | Kind::U128, _) | (_, Kind::I256 | Kind::U128) => {
            rescale(comparison, places, i256::from_i128(10).checked_pow(places), i256::checked_mul)
        }
        _ => rescale(comparison, places, 10_i128.checked_pow(places), i128::checked_mul),
    }
}

/// Both sides have 64 bits, as times in two units do.
pub(super) fn run_words(comparison: Comparison) -> Bitmaps {
    let Comparison { left, right, context, .. } = comparison;
    if left.scale > right.scale {
        return comparison.swapped(run_words);
    }
    let Some(factor) = 10_i64.checked_pow(left.scale.abs_diff(right.scale).into()) else {
        return run(comparison);
    };
    // A left value beyond these has a product that overflows, and so is beyond every right one.
    let (least, most, token) = (i64::MIN / factor, i64::MAX / factor, context.token);
    let is_less = |a: i64, b: i64| (a < least) | ((a <= most) & (a.wrapping_mul(factor) < b));
    let is_greater = |a: i64, b: i64| (a > most) | ((a >= least) & (a.wrapping_mul(factor) > b));
    let is_equal = |a: i64, b: i64| (a >= least) & (a <= most) & (a.wrapping_mul(factor) == b);
    comparison.fill(Grain::Coarse, &|rows, out| {
        let (mut left, mut right) = (Tiles::new(token, left), Tiles::new(token, right));
        for (rows, words) in tiles(rows) {
            let (left, right) = (left.get(rows.clone()), right.get(rows));
            for (&predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                let out = &mut out[words.clone()];
                match predicate.relation {
                    Relation::Eq => sweep(token, left, right, out, is_equal),
                    Relation::Lt | Relation::GtEq => sweep(token, left, right, out, is_less),
                    Relation::Gt | Relation::LtEq => sweep(token, left, right, out, is_greater),
                }
                finish_total(predicate, out);
            }
        }
    })
}

fn rescale<T: Lane + Ord + Sync>(
    comparison: Comparison,
    places: u32,
    factor: Option<T>,
    checked_mul: impl Fn(T, T) -> Option<T> + Sync,
) -> Bitmaps {
    if places == 0 {
        return order_rows::<T>(comparison, |left, right| left.cmp(&right));
    }
    order_rows::<T>(comparison, |left, right| {
        match factor.and_then(|factor| checked_mul(left, factor)) {
            Some(left) => left.cmp(&right),
            // A product that overflows is beyond every right side, unless it is of zero.
            None => left.cmp(&T::default()).then(T::default().cmp(&right)),
        }
    })
}

fn order_rows<T: Lane>(
    comparison: Comparison,
    compare: impl Fn(T, T) -> Ordering + Sync,
) -> Bitmaps {
    let token = comparison.context.token;
    comparison.fill(Grain::Fine, &|rows, out| {
        let (mut left, mut right) =
            (Tiles::<T>::new(token, comparison.left), Tiles::<T>::new(token, comparison.right));
        for (rows, words) in tiles(rows) {
            for ((left, right), word) in
                left.get(rows.clone()).iter().zip(right.get(rows)).zip(words)
            {
                let (mut less, mut greater) = (0, 0);
                for (&left, &right) in left.iter().zip(right).rev() {
                    let ordering = compare(left, right);
                    less = less << 1 | u64::from(ordering.is_lt());
                    greater = greater << 1 | u64::from(ordering.is_gt());
                }
                comparison.write(out, word, Order { less, equal: !(less | greater), greater });
            }
        }
    })
}
