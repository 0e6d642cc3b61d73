//! Same sign, same exponent. The rows left undecided here go to the bignum slow path.
//!
//! For integers of up to 64 bits that is all of them. Wider ones first compare leading words: the
//! float has no bits beyond its own, and the rest of the integer is worth less than one unit of
//! the word, so words that differ order the magnitudes.

use super::*;

pub const BRANCH: Branch = Branch {
    name: "equal_exponent",
    when: "None of the others: the digits have to be compared.",
    define,
    applies_to_one,
};

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let is_wide = Mask::always(integer.max_bits > 64);
    // Both words have their top bit set, so signed order is unsigned order.
    let nearer_to_zero = float.leading_word.signed_lt(integer.leading_word).named("nearer_to_zero");
    let less = nearer_to_zero ^ integer.negative;
    Verdict {
        applies: Mask::always(true),
        undecided: !is_wide | float.leading_word.eq(integer.leading_word),
        order: Order::unequal(is_wide & less, is_wide & !less),
        is_covered: false,
    }
}

fn applies_to_one() -> TokenStream {
    quote! { true }
}
