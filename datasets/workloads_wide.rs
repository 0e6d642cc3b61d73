//! Seeded benchmark workloads of decimals and big integers, each against a Float64 column.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, Decimal256Array, Float64Array};
use arrow_buffer::i256;
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::ToPrimitive;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// Floats, and a column whose values are `unscaled / 10^scale`.
pub struct WideColumns {
    pub floats: Float64Array,
    pub column: ArrayRef,
    pub unscaled: Vec<BigInt>,
    pub scale: u32,
}

/// Values of either sign (prices are positive) against their rounded floats.
#[derive(Clone, Copy)]
pub enum WideWorkload {
    Decimal64Bits,
    Prices,
    Decimal100Bits,
    Decimal200Bits,
    BigIntegers,
}

impl WideWorkload {
    pub fn name(self) -> &'static str {
        match self {
            Self::Decimal64Bits => "decimal-64-bit",
            Self::Prices => "prices",
            Self::Decimal100Bits => "decimal-100-bit",
            Self::Decimal200Bits => "decimal-200-bit",
            Self::BigIntegers => "bigint",
        }
    }

    pub fn generate(self, rows: usize) -> WideColumns {
        let rng = &mut SmallRng::seed_from_u64(self as u64);
        let unscaled: Vec<BigInt> = (0..rows).map(|_| self.unscaled_value(rng)).collect();
        let (scale, column) = match self {
            Self::Decimal64Bits | Self::Decimal100Bits => (0, decimal128(&unscaled, 38, 0)),
            Self::Prices => (2, decimal128(&unscaled, 18, 2)),
            Self::Decimal200Bits => (0, decimal256(&unscaled)),
            Self::BigIntegers => (0, exactcmp::wide::bigint(unscaled.iter().map(Some))),
        };
        // A price in cents is an exact float, so only the division rounds.
        let divisor = f64::from(10_u32.pow(scale));
        let floats = unscaled.iter().map(|value| nearest_float(value) / divisor);
        WideColumns { floats: Float64Array::from_iter_values(floats), column, unscaled, scale }
    }

    fn unscaled_value(self, rng: &mut SmallRng) -> BigInt {
        let bits = match self {
            Self::Decimal64Bits => return rng.random::<i64>().into(),
            Self::Prices => return rng.random_range(1..10_000_000).into(),
            Self::Decimal100Bits => 100,
            Self::Decimal200Bits => 200,
            Self::BigIntegers => rng.random_range(65..=1000),
        };
        random_integer(rng, bits)
    }
}

/// Big integers of exactly `bits` bits (over 64) against floats of either sign below 2^63, so that
/// the sign or the size settles every row.
pub fn settled_big_integers(rows: usize, bits: u64) -> WideColumns {
    let rng = &mut SmallRng::seed_from_u64(bits);
    let unscaled: Vec<BigInt> = (0..rows).map(|_| random_integer(rng, bits)).collect();
    WideColumns {
        floats: Float64Array::from_iter_values((0..rows).map(|_| rng.random::<i64>() as f64)),
        column: exactcmp::wide::bigint(unscaled.iter().map(Some)),
        unscaled,
        scale: 0,
    }
}

fn random_integer(rng: &mut SmallRng, bits: u64) -> BigInt {
    let digits = (0..bits.div_ceil(32)).map(|_| rng.random()).collect();
    let mut magnitude = BigUint::new(digits) >> (bits.next_multiple_of(32) - bits);
    magnitude.set_bit(bits - 1, true);
    let sign = if rng.random() { Sign::Plus } else { Sign::Minus };
    BigInt::from_biguint(sign, magnitude)
}

fn nearest_float(value: &BigInt) -> f64 {
    value.to_f64().expect("every integer rounds to a float")
}

fn decimal128(unscaled: &[BigInt], precision: u8, scale: i8) -> ArrayRef {
    let narrow = |value: &BigInt| value.to_i128().expect("at most 100 bits");
    let array = Decimal128Array::from_iter_values(unscaled.iter().map(narrow))
        .with_precision_and_scale(precision, scale);
    Arc::new(array.expect("a valid decimal type"))
}

fn decimal256(unscaled: &[BigInt]) -> ArrayRef {
    let narrow = |value: &BigInt| {
        let mut bytes = value.to_signed_bytes_le();
        bytes.resize(32, if value.sign() == Sign::Minus { 0xff } else { 0 });
        i256::from_le_bytes(bytes.try_into().expect("32 bytes"))
    };
    let array = Decimal256Array::from_iter_values(unscaled.iter().map(narrow))
        .with_precision_and_scale(76, 0);
    Arc::new(array.expect("a valid decimal type"))
}
