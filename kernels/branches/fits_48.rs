//! The integer has at most 48 bits: it is a float exactly, so compare two floats.

use super::*;

pub const BRANCH: Branch = Branch {
    name: "fits_48",
    when: "The integer's magnitude has at most 48 bits.",
    define,
    applies_to_one,
};

const BITS: u64 = 48;

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict::decides(
        !integer.has_more_bits_than(BITS),
        Order::of(float.value, integer.small_as_float()),
    )
}

fn applies_to_one() -> TokenStream {
    let bits = Literal::u64_unsuffixed(BITS);
    quote! { other.is_integer && other.frexp_exponent <= #bits }
}
