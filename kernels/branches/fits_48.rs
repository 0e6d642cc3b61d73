//! The integer has at most 48 bits: it is a float exactly, so compare two floats.

use super::*;

pub fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict::decides(
        !integer.has_more_bits_than(48),
        Order::of(float.value, integer.small_as_float()),
    )
}
