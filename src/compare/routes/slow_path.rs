//! The last branch of the cascade, in bignum arithmetic.

use std::cmp::Ordering;
use std::hint::black_box;

use num_bigint::BigUint;

use crate::number::{Number, Value};

#[cfg(test)]
thread_local! {
    /// The rows that came here, so that tests can tell that no others do.
    pub(super) static SEEN: std::cell::RefCell<Vec<(f64, BigUint)>> = Default::default();
}

/// How a float compares with an integer of one word, which has its sign and its exponent.
#[inline(always)]
pub(crate) fn order_word(float: f64, magnitude: u64) -> Ordering {
    // The exponent is the integer's bit length. Saying so lets the compiler see that neither
    // bignum needs the heap.
    let ordering = order(float, frexp_exponent(float).min(64), &magnitude.into());
    // Left in sight, it may become a jump, which near-ties mispredict half of the time.
    black_box(ordering)
}

/// The same for an integer of any size.
#[inline(never)]
pub(crate) fn order_wide(float: f64, integer: &Number) -> Ordering {
    let Value::Exact { unscaled, .. } = &integer.0 else {
        unreachable!("the cascade's right side is an integer")
    };
    order(float, frexp_exponent(float), unscaled.magnitude())
}

#[inline(always)]
fn order(float: f64, exponent: u32, magnitude: &BigUint) -> Ordering {
    #[cfg(test)]
    SEEN.with_borrow_mut(|seen| seen.push((float, magnitude.clone())));

    let (whole, has_fraction) = modf(float, exponent);
    // The fraction is below one, so it matters only when the whole parts tie.
    let magnitudes = whole.cmp(magnitude).then(has_fraction.cmp(&false));
    if float < 0.0 { magnitudes.reverse() } else { magnitudes }
}

/// For a finite float whose magnitude is at least one.
#[inline(always)]
fn frexp_exponent(float: f64) -> u32 {
    (float.abs().to_bits() >> 52) as u32 - 1022
}

/// The whole part of the float's magnitude, and whether there is more.
#[inline(always)]
fn modf(float: f64, exponent: u32) -> (BigUint, bool) {
    let significand = float.to_bits() << 11 | 1 << 63;
    match exponent {
        ..=64 => {
            ((significand >> (64 - exponent)).into(), significand.unbounded_shl(exponent) != 0)
        }
        _ => (BigUint::from(significand) << (exponent - 64), false),
    }
}
