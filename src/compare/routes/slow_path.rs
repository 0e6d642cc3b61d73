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
        let mut orderings = [0; 64];
        if rows == u64::MAX {
            // With no branch on a row, the compiler takes several bignums at a time.
            for row in 0..64 {
                orderings[row] = order_word(floats[row], magnitude(row)) as i8;
            }
        } else {
            let mut rest = rows;
            while rest != 0 {
                let row = rest.trailing_zeros() as usize;
                orderings[row] = order_word(floats[row], magnitude(row)) as i8;
                rest &= rest - 1;
            }
        }
        let (mut less, mut greater) = ([0; 64], [0; 64]);
        for row in 0..64 {
            less[row] = u8::from(orderings[row] < 0).wrapping_neg();
            greater[row] = u8::from(orderings[row] > 0).wrapping_neg();
        }
        let (less, greater) = (simd.pack_bytes(less), simd.pack_bytes(greater));
        Order { less, equal: rows & !(less | greater), greater }
    })
}

#[inline(always)]
fn order_word(float: f64, magnitude: u64) -> Ordering {
    // The exponent is the integer's bit length, and not 0. Saying so lets the compiler see that each
    // bignum is one digit, and needs no heap.
    order(float, frexp_exponent(float).wrapping_sub(1) % 64 + 1, &magnitude.max(1).into())
}

/// How one such float compares with an integer of any size.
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
