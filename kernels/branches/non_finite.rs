//! The float is NaN or infinite: it compares with every integer as it does with zero.

use super::*;

pub const BRANCH: Branch =
    Branch { name: "non_finite", when: "The float is NaN or infinite.", define, applies_to_one };

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    Verdict::decides(!float.finite, Order::unequal(float.negative, float.positive))
        .covered_unless_huge(integer)
}

fn applies_to_one() -> TokenStream {
    quote! { !float.finite }
}
