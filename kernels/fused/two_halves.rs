//! Integers of up to 83 bits on any instruction set, using only additions.
//!
//! Split `i` at bit 32 into two exact floats. `high` is zero or larger than `low`, so the rounding
//! error of their sum is exactly `low - (sum - high)` (Dekker), and `f - i = (f - sum) - error`.
//! If `f` is within a factor of two of `sum`, then `f - sum` is exact (Sterbenz). If it is not,
//! the difference dwarfs `error` however it rounds. So `f - sum` is to `error` as `f` is to `i`.

use super::super::families::{Family, Layout};
use super::super::operands::scaled_to_float;
use super::super::vocabulary::{Float, Mask, Order, Word, float, word};
use super::Partial;

/// For a family of one limb: every row.
pub fn define(value: Float, family: &Family) -> Order {
    let (difference, error) = reduce(value, high_half(family.layout));
    Order::of(difference, error)
}

/// For a wider family: the rows in [-2^83, 2^83).
pub fn define_wide(value: Float, family: &Family) -> Partial {
    let upper = (Word::limb(0) >> word(32)) | (Word::limb(1) << word(32));
    let (difference, error) = reduce(value, scaled_to_float(upper, 32).named("high"));
    Partial { covers: fits(family, 1, 19), order: Order::of(difference, error) }
}

fn reduce(value: Float, high: Float) -> (Float, Float) {
    let sum = (high + low_half()).named("sum");
    let error = (low_half() - (sum - high)).named("error");
    ((value - sum).named("difference"), error)
}

/// The first limb's upper 32 bits, in place, as a float.
pub fn high_half(layout: Layout) -> Float {
    // Flipping the sign bit adds 2^63 and makes the half unsigned; the subtraction takes it back.
    let bias = if layout == Layout::Signed { 1_u128 << 63 } else { 0 };
    let offset = float(((1 << 84) + bias) as f64);
    (((Word::limb(0) >> word(32)) ^ offset.bits()).as_float() - offset).named("high")
}

/// The first limb's lower 32 bits as a float.
pub fn low_half() -> Float {
    let offset = float((1_u64 << 52) as f64);
    (((Word::limb(0) & word(0xffff_ffff)) | offset.bits()).as_float() - offset).named("low")
}

/// Whether the value lies in [-2^n, 2^n), where `n` is bit number `bit` of limb number `limb`.
pub fn fits(family: &Family, limb: usize, bit: u64) -> Mask {
    let top = Word::limb(limb);
    let (excess, fill) = match family.layout {
        Layout::Signed => ((top + word(1 << bit)) >> word(bit + 1), word(0) - (top >> word(63))),
        _ => (top >> word(bit), word(0)),
    };
    let above = (limb + 1..family.limbs).map(|index| Word::limb(index) ^ fill);
    above.fold(excess, |any, next| any | next).is_zero().named("fits")
}
