//! The branches fused into one: methods that decide every row in the same few instructions.

use super::vocabulary::{Float, Mask, Order};

pub mod decimal;
pub mod directed_rounding;
pub mod two_halves;

/// The relations that get a kernel each, by their field names in the core's `Fused`.
pub const RELATIONS: [&str; 5] = ["eq", "lt", "lt_eq", "gt", "gt_eq"];

/// A method that decides only the rows it covers.
pub struct Partial {
    pub covers: Mask,
    pub order: Order,
}

/// Every relation of `RELATIONS` between two floats.
pub fn relations(left: Float, right: Float) -> [Mask; 5] {
    [left.eq(right), left.lt(right), left.le(right), right.lt(left), right.le(left)]
}
