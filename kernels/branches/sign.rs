//! The signs (-1, 0, +1) differ, and decide.

use super::*;

pub fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let differ = (float.negative ^ integer.negative) | (float.positive ^ integer.positive);
    // Of two different signs, one is not zero.
    let less = float.negative | integer.positive;
    Verdict::decides(differ, Order::unequal(less, !less))
}
