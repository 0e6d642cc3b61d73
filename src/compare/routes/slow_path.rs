//! The last branch of the cascade, in bignum arithmetic.

use std::cmp::Ordering;

use num_bigint::BigUint;

use crate::exec::simd::{Simd, vectorize};
use crate::exec::tiles::Block;
use crate::number::{Number, Value};
use crate::options::Token;
use crate::options::predicate::Order;

#[cfg(test)]
thread_local! {
    /// The rows that came here, so that tests can tell that no others do.
    pub(super) static SEEN: std::cell::RefCell<Vec<(f64, BigUint)>> = Default::default();
}

/// How the `rows` of a block compare. Each float has the sign and the exponent of its integer, whose
/// magnitude is one word.
#[inline(always)]
pub(crate) fn order_words(
    token: Token,
    floats: &Block<f64>,
    rows: u64,
    magnitude: impl Fn(usize) -> u64 + Copy,
) -> Order {
    vectorize!(token, |simd| {
        let (mut smaller, mut larger, mut negative) = ([0; 64], [0; 64], [0; 64]);
        if rows == u64::MAX {
            // With no branch on a row, the compiler takes several bignums at a time.
            for row in 0..64 {
                [smaller[row], larger[row], negative[row]] = facts(floats[row], magnitude(row));
            }
        } else {
            let mut rest = rows;
            while rest != 0 {
                let row = rest.trailing_zeros() as usize;
                [smaller[row], larger[row], negative[row]] = facts(floats[row], magnitude(row));
                rest &= rest - 1;
            }
        }
        let (smaller, larger) = (simd.pack_bytes(smaller), simd.pack_bytes(larger));
        let turned = (smaller | larger) & simd.pack_bytes(negative);
        Order {
            less: smaller ^ turned,
            equal: rows & !(smaller | larger),
            greater: larger ^ turned,
        }
    })
}

/// Whether the float is nearer to zero, is further from it, and is negative, each as a byte of ones
/// or zeros.
#[inline(always)]
fn facts(float: f64, magnitude: u64) -> [u8; 3] {
    // The exponent is the integer's bit length, and not 0. Saying so lets the compiler see that each
    // bignum is one digit, and needs no heap.
    let exponent = frexp_exponent(float).wrapping_sub(1) % 64 + 1;
    let [is_smaller, is_larger] = order_magnitudes(float, exponent, &magnitude.max(1).into());
    let byte = |fact: bool| u8::from(fact).wrapping_neg();
    [byte(is_smaller), byte(is_larger), byte(float < 0.0)]
}

/// How one such float compares with an integer of any size.
#[inline(never)]
pub(crate) fn order_wide(float: f64, integer: &Number) -> Ordering {
    let Value::Exact { unscaled, .. } = &integer.0 else {
        unreachable!("the cascade's right side is an integer")
    };
    let [is_smaller, is_larger] =
        order_magnitudes(float, frexp_exponent(float), unscaled.magnitude());
    if float < 0.0 { is_smaller.cmp(&is_larger) } else { is_larger.cmp(&is_smaller) }
}

/// Whether the float's magnitude is smaller, and whether it is larger.
#[inline(always)]
fn order_magnitudes(float: f64, exponent: u64, magnitude: &BigUint) -> [bool; 2] {
    #[cfg(test)]
    SEEN.with_borrow_mut(|seen| seen.push((float, magnitude.clone())));

    let (whole, has_fraction) = modf(float, exponent);
    // The fraction is below one, so it matters only when the whole parts tie.
    let wholes = whole.cmp(magnitude);
    [wholes.is_lt(), wholes.is_gt() | (wholes.is_eq() & has_fraction)]
}

/// For a finite float whose magnitude is at least one.
#[inline(always)]
fn frexp_exponent(float: f64) -> u64 {
    (float.abs().to_bits() >> 52) - 1022
}

/// The whole part of the float's magnitude, and whether there is more.
#[inline(always)]
fn modf(float: f64, exponent: u64) -> (BigUint, bool) {
    let significand = float.to_bits() << 11 | 1 << 63;
    match exponent {
        ..=64 => ((significand >> (64 - exponent)).into(), significand << (exponent - 1) << 1 != 0),
        _ => (BigUint::from(significand) << (exponent - 64), false),
    }
}
