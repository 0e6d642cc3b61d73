//! CPython's cascade for a float against an integer: a row is decided by the first branch that
//! applies, so each definition may assume that none before it did.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::operands::{FloatFacts, IntegerFacts};
use super::vocabulary::{Mask, Order, word};

mod equal_exponent;
mod exponent;
mod fits_48;
mod huge;
mod non_finite;
mod sign;

pub struct Verdict {
    pub applies: Mask,
    /// The rows left to the slow path, whose `order` is ignored.
    pub undecided: Mask,
    pub order: Order,
    /// Whether the branches after it give its rows the same answers, so that it only classifies.
    pub is_covered: bool,
}

impl Verdict {
    fn decides(applies: Mask, order: Order) -> Self {
        Self { applies, undecided: Mask::always(false), order, is_covered: false }
    }

    /// `fits_48` and `exponent` compare two floats, which is right for every float. `huge` does not.
    fn covered_unless_huge(self, integer: &IntegerFacts) -> Self {
        Self { is_covered: integer.max_bits <= huge::BITS, ..self }
    }
}

pub struct Branch {
    pub name: &'static str,
    /// For the documentation of the core's `Branch`.
    pub when: &'static str,
    pub define: fn(&FloatFacts, &IntegerFacts) -> Verdict,
    /// Whether it applies to one pair, `float` and `other`, each a `Size` of the core's. The other
    /// side may be a decimal, which no kernel classifies.
    pub applies_to_one: fn() -> TokenStream,
}

pub const CASCADE: [Branch; 6] = [
    non_finite::BRANCH,
    sign::BRANCH,
    huge::BRANCH,
    fits_48::BRANCH,
    exponent::BRANCH,
    equal_exponent::BRANCH,
];
