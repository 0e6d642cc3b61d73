//! Every Float16 against every 8-bit integer, and against the 16-bit integers next to it.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float16Array, Int8Array, Int16Array, Scalar, UInt8Array, UInt16Array};
use exactcmp::Branch;
use half::f16;

use crate::support::check::Rotation;
use crate::support::oracle::{Rational, Relation, Verdict, Width};

/// A Float16 read from its bits. Finite ones are whole multiples of 2^-24.
#[derive(Clone, Copy)]
enum Decoded {
    Nan,
    Infinite(i64),
    Units(i64),
}

fn decode(bits: u16) -> Decoded {
    let sign = if bits >> 15 == 1 { -1 } else { 1 };
    match ((bits >> 10) & 31, i64::from(bits & 1023)) {
        (31, 0) => Decoded::Infinite(sign),
        (31, _) => Decoded::Nan,
        (0, fraction) => Decoded::Units(sign * fraction),
        (exponent, fraction) => Decoded::Units(sign * ((1024 + fraction) << (exponent - 1))),
    }
}

/// Leaves `rounded` false, which is right for integers that a Float16 holds.
fn verdict(bits: u16, integer: i64) -> Verdict {
    let (relation, branch) = match decode(bits) {
        Decoded::Nan => (Relation::Nan(std::cmp::Ordering::Greater), Branch::NonFinite),
        Decoded::Infinite(sign) => (Relation::Ordered(sign.cmp(&0)), Branch::NonFinite),
        Decoded::Units(units) => (
            Relation::Ordered(units.cmp(&(integer << 24))),
            if units.signum() == integer.signum() { Branch::Fits48 } else { Branch::Sign },
        ),
    };
    Verdict { relation, rounded: false, branch: Some(branch) }
}

fn every_float16() -> Float16Array {
    Float16Array::from_iter_values((0..=u16::MAX).map(f16::from_bits))
}

fn check_against_every_float16(integers: impl Iterator<Item = (i64, ArrayRef)>) {
    let floats = every_float16();
    let mut rotation = Rotation::default();
    for (integer, column) in integers {
        let verdicts: Vec<_> = (0..=u16::MAX).map(|bits| verdict(bits, integer)).collect();
        rotation.check_verdicts(&floats, &column, &verdicts);
        if integer % 16 == 0 {
            rotation.check_verdicts(&floats, &Scalar::new(column.slice(0, 1)), &verdicts);
        }
    }
}

#[test]
fn against_every_int8() {
    let column = |value| Arc::new(Int8Array::from(vec![value; 1 << 16])) as ArrayRef;
    check_against_every_float16((i8::MIN..=i8::MAX).map(|value| (value.into(), column(value))));
}

#[test]
fn against_every_uint8() {
    let column = |value| Arc::new(UInt8Array::from(vec![value; 1 << 16])) as ArrayRef;
    check_against_every_float16((0..=u8::MAX).map(|value| (value.into(), column(value))));
}

#[test]
fn against_neighbouring_16_bit_integers() {
    let floats = every_float16();
    let mut rotation = Rotation::default();
    let nearest: Vec<f64> = (0..1 << 16).map(|n| Rational::whole(n).nearest(Width::F16)).collect();
    for (min, max) in [(i16::MIN.into(), i16::MAX.into()), (0, u16::MAX.into())] {
        for offset in -2..=3 {
            let neighbour = |bits| match decode(bits) {
                Decoded::Units(units) => ((units >> 24) + offset).clamp(min, max),
                _ => (i64::from(bits) * offset).clamp(min, max),
            };
            let integers: Vec<i64> = (0..=u16::MAX).map(neighbour).collect();
            let row = |(bits, &integer): (u16, &i64)| {
                let float = f16::from_bits(bits).to_f64();
                let nearest = nearest[integer.unsigned_abs() as usize].copysign(integer as f64);
                let rounded = float.is_finite() && float == nearest && float != integer as f64;
                Verdict { rounded, ..verdict(bits, integer) }
            };
            let verdicts: Vec<_> = (0..=u16::MAX).zip(&integers).map(row).collect();
            let column: ArrayRef = if min < 0 {
                Arc::new(Int16Array::from_iter_values(integers.iter().map(|&n| n as i16)))
            } else {
                Arc::new(UInt16Array::from_iter_values(integers.iter().map(|&n| n as u16)))
            };
            rotation.check_verdicts(&floats, &column, &verdicts);
        }
    }
}
