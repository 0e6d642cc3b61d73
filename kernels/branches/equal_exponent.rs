//! Same sign, same exponent. The rows left undecided here go to the bignum slow path.
//!
//! For integers of up to 64 bits that is all of them. Wider ones first compare leading words: the
//! float has no bits beyond its own, and the rest of the integer is worth less than one unit of
//! the word, so words that differ order the magnitudes.

use super::*;

pub fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let differ = Mask::always(integer.max_bits > 64) & !float.leading_word.eq(integer.leading_word);
    // Both words have their top bit set, so signed order is unsigned order.
    let nearer_to_zero = float.leading_word.signed_lt(integer.leading_word).named("nearer_to_zero");
    let less = (nearer_to_zero ^ integer.negative).named("less");
    Verdict {
        applies: Mask::always(true),
        order: Order { less: differ & less, equal: Mask::always(false), greater: differ & !less },
    }
}
