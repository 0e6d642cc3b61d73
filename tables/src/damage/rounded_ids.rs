//! Explains the commonest pair, an ID and its float64, in vectors. A whole column may be such pairs.
//!
//! The ID, the float and the float's shortest digits differ only in their last few places. So the
//! arithmetic is on their *tails*: small numbers that end in the same six digits as they do.

use exactcmp::Isa;
use exactcmp::internal::vectorized;

use super::value::DOUBLE_LIMIT;
use super::{Damage, Kinds, kinds};

const MILLION: u64 = 1_000_000;
/// The bits of a float64 that are below its exponent.
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;

/// What `causes::explaining` gives for each pair, both ways round, if one is the float64 of the other. It is
/// 0 for any other pair, and for the few of those that are near a round number.
pub fn explaining_rounded_ids(left: &[i64], right: &[i64]) -> Vec<Kinds> {
    let mut found = vec![0; left.len()];
    vectorized(
        Isa::Avx512,
        #[inline(always)]
        || {
            for (kinds, (&left, &right)) in found.iter_mut().zip(left.iter().zip(right)) {
                *kinds = explaining_one(left, right);
            }
        },
    );
    found
}

/// This has no branch on the pair. For one that it does not take, the arithmetic may wrap.
#[inline(always)]
fn explaining_one(left: i64, right: i64) -> Kinds {
    let nearest = (left as f64).abs();
    let bits = nearest.to_bits();
    let shift = (bits >> FRACTION_BITS).wrapping_sub(1023 + u64::from(FRACTION_BITS)) % 16;
    let float = (bits & FRACTION | 1 << FRACTION_BITS) << shift;
    let (one, other) = (left.unsigned_abs(), right.unsigned_abs());
    let is_float32 = bits & FRACTION >> (f32::MANTISSA_DIGITS - 1) == 0;
    let is_taken = (nearest > DOUBLE_LIMIT as f64)
        & (left as f64 == right as f64)
        & ((one == float) != (other == float))
        & !is_float32;

    // Adding 2^52 leaves the rounded quotient in the fraction.
    let millions =
        (nearest / MILLION as f64 + (1_u64 << FRACTION_BITS) as f64).to_bits() & FRACTION;
    let tail =
        |whole: u64| whole.wrapping_sub(millions.wrapping_sub(1).wrapping_mul(MILLION)) as u32;
    let (id, own) = (tail(one ^ other ^ float), tail(float));
    let shortest = shortest_tail(own, 1 << shift, bits as u32 % 2);
    // A power of ten among them would be the shortest, so the others have one length.
    let is_round =
        shortest.is_multiple_of(100_000) | id.is_multiple_of(100_000) | own.is_multiple_of(100_000);
    let length =
        16 + u32::from(nearest >= 1e16) + u32::from(nearest >= 1e17) + u32::from(nearest >= 1e18);

    // Each way round, the fewest digits and the most that a cut may have kept.
    let (of_id, of_float) = (length - end_zeros(id), length - end_zeros(own));
    let to_float =
        (length - end_zeros(shortest), (length - digits_apart(id, shortest)).min(of_id - 1));
    let to_id = (of_id, (length - digits_apart(id, own)).min(of_float - 1));
    let found = kinds(
        #[inline(always)]
        |damage| match damage {
            Damage::Float64 => true,
            Damage::Float32 => false,
            Damage::ShortestDigits => (shortest == own) | (shortest == id),
            Damage::Digits(kept) => {
                (to_float.0 <= kept) & (kept <= to_float.1) | (to_id.0 <= kept) & (kept <= to_id.1)
            }
        },
    );
    if is_taken & !is_round { found } else { 0 }
}

/// The tail of a float's shortest digits, as in `Digits::shortest_of_double`. The next float is `gap`
/// away, and `is_odd` is its last bit.
#[inline(always)]
fn shortest_tail(tail: u32, gap: u32, is_odd: u32) -> u32 {
    let (mut unit, mut past_two, mut past_ten) = (1, tail % 2, tail % 10);
    for power in [10, 100, 1000] {
        let wider = (power, tail % (2 * power), tail % (10 * power));
        (unit, past_two, past_ten) = if gap >= power { wider } else { (unit, past_two, past_ten) };
    }
    let (reach, has_odd_units) = ((gap / 2).wrapping_sub(is_odd), past_two >= unit);
    let past_one = if has_odd_units { past_two - unit } else { past_two };
    let (down, up) = match () {
        _ if past_ten <= reach => (past_ten, 0),
        _ if 10 * unit - past_ten <= reach => (past_ten, 10 * unit),
        _ if 2 * past_one + u32::from(has_odd_units) > unit => (past_one, unit),
        _ => (past_one, 0),
    };
    (tail - down).wrapping_add(up)
}

/// How many zeros a tail ends in, up to four.
#[inline(always)]
fn end_zeros(tail: u32) -> u32 {
    let has = |unit: u32| u32::from(tail.is_multiple_of(unit));
    has(10) + has(100) + has(1000) + has(10_000)
}

/// The number of digits in the distance between two tails, up to four.
#[inline(always)]
fn digits_apart(one: u32, other: u32) -> u32 {
    let reaches = |least: u32| u32::from(one.abs_diff(other) >= least);
    reaches(1) + reaches(10) + reaches(100) + reaches(1000)
}
