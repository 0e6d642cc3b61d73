//! The float is NaN or infinite: it compares with every integer as it does with zero.

use super::*;

pub fn define(float: &FloatFacts, _: &IntegerFacts) -> Verdict {
    Verdict {
        applies: !float.finite,
        order: Order { less: float.negative, equal: Mask::always(false), greater: float.positive },
    }
}
