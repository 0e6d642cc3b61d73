//! Integers and decimals of fixed width against each other, in 128 or 256 bits.

use std::cmp::Ordering;

use arrow_buffer::i256;

use super::Comparison;
use crate::column::Kind;
use crate::exec::bitmaps::Bitmaps;
use crate::exec::context::Grain;
use crate::exec::tiles::{Lane, Tiles, tiles};
use crate::options::predicate::Order;

pub(super) fn run(comparison: Comparison) -> Bitmaps {
    if comparison.left.scale > comparison.right.scale {
        return comparison.swapped(run);
    }
    // Multiplying the left side by 10^places gives both the same scale.
    let places = u32::from(comparison.left.scale.abs_diff(comparison.right.scale));
    match (comparison.left.kind(), comparison.right.kind()) {
        (Kind::U128, Kind::U128) => order_rows::<u128>(comparison, |left, right| left.cmp(&right)),
        (Kind::I256 | Kind::U128, _) | (_, Kind::I256 | Kind::U128) => {
            rescale(comparison, places, i256::from_i128(10).checked_pow(places), i256::checked_mul)
        }
        _ => rescale(comparison, places, 10_i128.checked_pow(places), i128::checked_mul),
    }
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
