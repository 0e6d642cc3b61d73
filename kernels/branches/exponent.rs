//! The `frexp` exponent differs from the bit length. A magnitude with either equal to `n` lies in
//! [2^(n-1), 2^n), so the smaller of the two belongs to the value nearer to zero.

use super::*;

pub const BRANCH: Branch = Branch {
    name: "exponent",
    when: "The float's `frexp` exponent differs from the integer's bit length.",
    define,
    applies_to_one,
};

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let nearer_to_zero = float.exponent.signed_lt(integer.bit_length).named("nearer_to_zero");
    let less = nearer_to_zero ^ integer.negative;
    Verdict::decides(!float.exponent.eq(integer.bit_length), Order::unequal(less, !less))
}

fn applies_to_one() -> TokenStream {
    quote! { float.frexp_exponent != other.frexp_exponent }
}
