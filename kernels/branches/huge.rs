//! The integer has more than 1,024 bits: it is further from zero than any finite float.

use super::*;

pub fn define(_: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict { applies: integer.has_more_bits_than(1024), order: Order::unequal(integer.positive) }
}
