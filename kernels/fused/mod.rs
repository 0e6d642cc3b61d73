//! The branches fused into one: methods that decide every row in the same few instructions.

use super::vocabulary::{Mask, Order};

pub mod decimal;
pub mod directed_rounding;
pub mod two_halves;

/// A method that decides only the rows it covers.
pub struct Partial {
    pub covers: Mask,
    pub order: Order,
}
