//! Big integers against integers and decimals, and decimals of any size against anything.

use super::Job;
use crate::bitmaps::{Bitmaps, first_bits};
use crate::context::Grain;
use crate::predicate::Order;

/// Only the left side may be a float.
pub(super) fn run(job: Job) -> Bitmaps {
    let Job { left, right, .. } = job;
    let order_row = |row| match (left.head(row), right.head(row)) {
        (Some(left_head), Some(right_head)) => left_head
            .order(right_head)
            .or_else(|| Some(left.number(row).order_digits(&right.number(row)))),
        _ => left.number(row).partial_cmp(&0.into()),
    };
    job.fill(Grain::Fine, &|rows, out| {
        for (word, first) in rows.clone().step_by(64).enumerate() {
            let order = Order::of_rows(first_bits(rows.end - first), |bit| order_row(first + bit));
            job.write(out, word, order);
        }
    })
}
