//! The integer has more than 1,024 bits: it is further from zero than any finite float.

use super::*;

pub const BRANCH: Branch =
    Branch { name: "huge", when: "The integer has more than 1,024 bits.", define, applies_to_one };

pub const BITS: u64 = 1024;

fn define(_: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict::decides(
        integer.has_more_bits_than(BITS),
        Order::unequal(integer.positive, integer.negative),
    )
}

fn applies_to_one() -> TokenStream {
    let bits = Literal::u64_unsuffixed(BITS);
    quote! { other.is_integer && other.frexp_exponent > #bits }
}
