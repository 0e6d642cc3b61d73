//! The `frexp` exponent differs from the bit length. A magnitude with either equal to `n` lies in
//! [2^(n-1), 2^n). So a float outside the integer's range compares with it as with the range's end,
//! and that holds for another sign, an infinity and NaN too.

use super::*;

pub const BRANCH: Branch = Branch {
    name: "exponent",
    when: "The float's `frexp` exponent differs from the integer's bit length.",
    define,
    applies_to_one,
};

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let end = integer.power_of_two();
    let is_in_range = ((float.value.bits() ^ end.bits()) >> word(52)).is_zero().named("in_range");
    Verdict::decides(!is_in_range, Order::unequal(float.value.lt(end), end.lt(float.value)))
}

fn applies_to_one() -> TokenStream {
    quote! { float.frexp_exponent != other.frexp_exponent }
}
