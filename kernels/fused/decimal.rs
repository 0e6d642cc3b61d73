//! Decimals `u / 10^s` with `u` in [-2^53, 2^53) and `s` from 0 to 22.
//!
//! Both `u` and `10^s` are then floats, and `f * 10^s - u` has the sign we want. A fused
//! multiply-add rounds it only once, which keeps the sign: the exact value is a multiple of the
//! smallest subnormal, so it cannot round to zero, and an overflow gives that side's infinity.

use super::super::families::Family;
use super::super::vocabulary::{Float, Order, float};
use super::Partial;
use super::two_halves::{fits, high_half, low_half};

pub fn define(value: Float, family: &Family) -> Partial {
    let unscaled = (high_half(family.spelling) + low_half()).named("unscaled");
    let residual = value.mul_sub(Float::input("power_of_ten"), unscaled).named("residual");
    Partial { covers: fits(family, 0, 53), order: Order::of(residual, float(0.0)) }
}
