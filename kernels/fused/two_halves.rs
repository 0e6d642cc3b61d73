//! Integers of up to 83 bits on any instruction set, with no conversion.
//!
//! Split `i` at bit 32 and move 2^52 from the upper part to the lower: `high` and `low` are exact
//! floats. If `f` is whole, so is `f - high`. `low` and the integers next to it are floats, so
//! rounding cannot carry that difference onto `low` or across it: it is to `low` as `f` is to `i`.
//!
//! Any other `f` is first made whole, in the direction that keeps the answer: it is below `i`
//! exactly when its floor is. It can equal `i` only if it is the rounded `high + low`, which is whole.

use super::super::families::{Family, Spelling};
use super::super::vocabulary::{Float, Mask, Order, Word, float, word};
use super::Partial;

const MOVED: u128 = 1 << 52;

/// For a family of one limb: every row.
pub fn define(value: Float, family: &Family) -> Order {
    order(value, high_half(family.spelling))
}

/// For a wider family: the rows in [-2^83, 2^83).
pub fn define_wide(value: Float, family: &Family) -> Partial {
    // Floats in [2^84, 2^85) are 2^32 apart, so adding to the middle one's bits counts in 2^32s.
    let middle = 3_u128 << 83;
    let upper = (Word::limb(0) >> word(32)) | (Word::limb(1) << word(32));
    let high = (upper + float(middle as f64).bits()).as_float() - float((middle + MOVED) as f64);
    Partial { covers: fits(family, 1, 19), order: order(value, high.named("high")) }
}

fn order(value: Float, high: Float) -> Order {
    let low = low_half();
    let (down, up) = ((value.floor() - high).named("down"), (value.ceil() - high).named("up"));
    let equal = value.eq(high + low) & (value - high).eq(low);
    Order([equal, down.lt(low), up.le(low), low.lt(up), low.le(down)])
}

/// The first limb's upper 32 bits, in place, less 2^52.
pub fn high_half(spelling: Spelling) -> Float {
    // Flipping the sign bit adds 2^63 and makes the half unsigned; the subtraction takes it back.
    let offset = (1 << 84) + if spelling == Spelling::Signed { 1_u128 << 63 } else { 0 };
    let bits = (Word::limb(0) >> word(32)) ^ float(offset as f64).bits();
    (bits.as_float() - float((offset + MOVED) as f64)).named("high")
}

/// The first limb's lower 32 bits, plus 2^52.
pub fn low_half() -> Float {
    Word::limb(0).with_high_half(float(MOVED as f64).bits()).as_float().named("low")
}

/// Whether the value lies in [-2^n, 2^n), where `n` is bit number `bit` of limb number `limb`.
pub fn fits(family: &Family, limb: usize, bit: u64) -> Mask {
    let top = Word::limb(limb);
    let (excess, fill) = match family.spelling {
        Spelling::Signed if bit == 63 => (word(0), word(0) - (top >> word(63))),
        Spelling::Signed => ((top + word(1 << bit)) >> word(bit + 1), word(0) - (top >> word(63))),
        _ => (top >> word(bit), word(0)),
    };
    let above = (limb + 1..family.limbs).map(|index| Word::limb(index) ^ fill);
    above.fold(excess, |any, next| any | next).is_zero().named("fits")
}
