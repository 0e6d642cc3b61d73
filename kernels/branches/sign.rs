//! The signs (-1, 0, +1) differ, and decide.

use super::*;

pub const BRANCH: Branch =
    Branch { name: "sign", when: "The signs (-1, 0, +1) differ.", define, applies_to_one };

fn define(float: &FloatFacts, integer: &IntegerFacts) -> Verdict {
    let differ = (float.negative ^ integer.negative) | (float.positive ^ integer.positive);
    // Of two different signs, one is not zero.
    let less = float.negative | integer.positive;
    Verdict::decides(differ, Order::unequal(less, !less)).covered_unless_huge(integer)
}

fn applies_to_one() -> TokenStream {
    quote! { float.sign != other.sign }
}
