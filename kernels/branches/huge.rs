//! The integer has more than 1,024 bits: it is further from zero than any finite float.

use super::*;

pub fn define(_: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict::decides(
        integer.has_more_bits_than(1024),
        Order::unequal(integer.positive, integer.negative),
    )
}
