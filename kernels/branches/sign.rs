//! The signs (-1, 0, +1) differ, and decide.

use super::*;

pub fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict {
        applies: (float.negative ^ integer.negative) | (float.positive ^ integer.positive),
        // Of two different signs, one is not zero.
        order: Order::unequal(float.negative | integer.positive),
    }
}
