//! CPython's cascade for a float against an integer: a row is decided by the first branch that
//! applies, so each definition may assume that none before it did.

use super::operands::{FloatFacts, IntegerFacts};
use super::vocabulary::{Mask, Order};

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
}

impl Verdict {
    fn decides(applies: Mask, order: Order) -> Self {
        Self { applies, undecided: Mask::always(false), order }
    }
}

pub struct Branch {
    pub name: &'static str,
    pub define: fn(&FloatFacts, &IntegerFacts) -> Verdict,
}

#[rustfmt::skip]
pub const CASCADE: [Branch; 6] = [
    Branch { name: "non_finite",     define: non_finite::define },
    Branch { name: "sign",           define: sign::define },
    Branch { name: "huge",           define: huge::define },
    Branch { name: "fits_48",        define: fits_48::define },
    Branch { name: "exponent",       define: exponent::define },
    Branch { name: "equal_exponent", define: equal_exponent::define },
];
