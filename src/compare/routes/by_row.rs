//! Big integers against integers and decimals, and decimals of any size against anything.

use super::Comparison;
use crate::exec::bitmaps::{Bitmaps, first_bits};
use crate::exec::context::Grain;
use crate::options::predicate::Order;

/// Only the left side may be a float.
pub(super) fn run(comparison: Comparison) -> Bitmaps {
    let Comparison { left, right, .. } = comparison;
    let order_row = |row| match (left.head(row), right.head(row)) {
        (Some(left_head), Some(right_head)) => left_head
            .order(right_head)
            .or_else(|| Some(left.number(row).order_digits(&right.number(row)))),
        _ => left.number(row).partial_cmp(&0.into()),
    };
    comparison.fill(Grain::Fine, &|rows, out| {
        for (word, first) in rows.clone().step_by(64).enumerate() {
            let order = Order::of_rows(first_bits(rows.end - first), |bit| order_row(first + bit));
            comparison.write(out, word, order);
        }
    })
}
