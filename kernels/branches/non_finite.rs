//! The float is NaN or infinite: it compares with every integer as it does with zero.

use super::*;

pub fn define(float: &FloatFacts, _: &IntegerFacts) -> Verdict {
    Verdict::decides(!float.finite, Order::unequal(float.negative, float.positive))
}
