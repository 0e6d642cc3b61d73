//! Decimals `u / 10^s` with `u` in [-2^63, 2^63) and `s` from 0 to 22, such as nanoseconds in seconds.
//!
//! `10^s` is then a float, and `u` is its nearest float `n` plus a whole `rest` of at most 2^9. We
//! want the order of `f * 10^s - n` and `rest`. A fused multiply-add rounds that difference only
//! once, which cannot carry it across `rest`, so only a tie is in doubt.
//!
//! If `rest` is zero, a tie is real: the difference is a multiple of the smallest subnormal, so it
//! cannot round to zero. Otherwise `u` is beyond 2^53, so the difference is a multiple of a power
//! of two that is at least `5^-s / 2`. With `s` up to 17, a small one is then a float, and was not
//! rounded. An overflow gives that side's infinity.

use super::super::families::Family;
use super::super::vocabulary::{Float, Order, float};
use super::Partial;
use super::two_halves::{fits, high_half, low_half};

pub fn define(value: Float, family: &Family) -> Partial {
    let (high, low) = (high_half(family.spelling), low_half());
    let nearest = (high + low).named("nearest");
    // The first difference is a whole number below 2^53, so neither step rounds.
    let rest = ((high - nearest) + low).named("rest");
    let power_of_ten = Float::input("power_of_ten");
    let residual = value.mul_sub(power_of_ten, nearest).named("residual");
    let is_sure = power_of_ten.le(float(1e17)) | rest.eq(float(0.0)) | !residual.eq(rest);
    Partial { covers: fits(family, 0, 63) & is_sure, order: Order::of(residual, rest) }
}
