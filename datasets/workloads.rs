//! Seeded benchmark workloads of the primitive types.
//!
//! No float is `-0.0` or a negative NaN. Arrow orders floats by their bits, and without those two
//! its `float < integer` and `float == integer` ask the same question as everyone else's.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, Float64Array, Int64Array, PrimitiveArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use half::f16;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// A Float64 column and an Int64 column to compare it with.
#[derive(Clone, Copy)]
pub enum Workload {
    /// Integers within a million of zero, against floats at most one away.
    Small,
    /// IDs of 61 bits against their rounded floats: every row has equal exponents.
    Ids,
    /// Each row takes one of the five branches that an Int64 can reach, at random.
    Mixed,
    /// The mix, with 10% of each column null.
    Nulls,
    /// The mix without its equal-exponent rows.
    Settled,
}

impl Workload {
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small",
            Self::Ids => "ids",
            Self::Mixed => "mixed",
            Self::Nulls => "nulls",
            Self::Settled => "settled",
        }
    }

    pub fn generate(self, rows: usize) -> (Float64Array, Int64Array) {
        let rng = &mut SmallRng::seed_from_u64(self as u64);
        let row = match self {
            Self::Small => small_row,
            Self::Ids => id_row,
            Self::Mixed | Self::Nulls => mixed_row,
            Self::Settled => settled_row,
        };
        let (floats, integers): (Vec<f64>, Vec<i64>) = (0..rows).map(|_| row(rng)).unzip();
        let mut nulls = || {
            matches!(self, Self::Nulls)
                .then(|| NullBuffer::from_iter((0..rows).map(|_| rng.random_ratio(9, 10))))
        };
        (Float64Array::new(floats.into(), nulls()), Int64Array::new(integers.into(), nulls()))
    }
}

fn small_row(rng: &mut SmallRng) -> (f64, i64) {
    let integer = rng.random_range(-1_000_000..=1_000_000);
    let halves = f64::from(rng.random_range(-2..=2));
    (integer as f64 + halves / 2.0, integer)
}

fn id_row(rng: &mut SmallRng) -> (f64, i64) {
    let id = rng.random_range(1_200_000_000_000_000_000..2_000_000_000_000_000_000);
    (id as f64, id)
}

fn mixed_row(rng: &mut SmallRng) -> (f64, i64) {
    if rng.random_ratio(4, 5) {
        return settled_row(rng);
    }
    let integer = large_integer(rng);
    (integer as f64, integer)
}

fn settled_row(rng: &mut SmallRng) -> (f64, i64) {
    let integer = large_integer(rng);
    let pick: usize = rng.random_range(0..3);
    match rng.random_range(0..4) {
        0 => ([f64::NAN, f64::INFINITY, f64::NEG_INFINITY][pick], integer),
        1 => (-(integer as f64), integer),
        2 => small_row(rng),
        _ => (integer as f64 * [0.25, 4.0, 1024.0][pick], integer),
    }
}

/// An integer of either sign and 49 to 63 bits.
fn large_integer(rng: &mut SmallRng) -> i64 {
    let magnitude = rng.random_range(1 << 62..i64::MAX) >> rng.random_range(0..15);
    if rng.random() { magnitude } else { -magnitude }
}

/// Two lists of numbers of either sign and 0 to 64 bits, the same in half of their rows. A quarter
/// of the numbers have a fraction, which only the float types keep.
pub fn shared_numbers(rows: usize) -> (Vec<Halves>, Vec<Halves>) {
    let rng = &mut SmallRng::seed_from_u64(11);
    let number = |rng: &mut SmallRng| {
        let whole = i128::from(rng.random::<u64>()) >> rng.random_range(0..=64);
        let halves = 2 * whole + i128::from(rng.random_ratio(1, 4));
        Halves(if rng.random() { halves } else { -halves })
    };
    (0..rows)
        .map(|_| {
            let left = number(rng);
            (left, if rng.random() { left } else { number(rng) })
        })
        .unzip()
}

/// A number, counted in halves.
#[derive(Clone, Copy)]
pub struct Halves(pub i128);

/// The numbers in one primitive type: floats round them, and integers keep the low bits.
pub fn column_of(numbers: &[Halves], data_type: &DataType) -> ArrayRef {
    fn collect<T: ArrowPrimitiveType>(
        numbers: &[Halves],
        convert: impl Fn(i128) -> T::Native,
    ) -> ArrayRef {
        let values = numbers.iter().map(|number| convert(number.0));
        Arc::new(PrimitiveArray::<T>::from_iter_values(values))
    }
    match data_type {
        DataType::Float16 => collect::<Float16Type>(numbers, |n| f16::from_f64(n as f64 / 2.0)),
        DataType::Float32 => collect::<Float32Type>(numbers, |n| n as f32 / 2.0),
        DataType::Float64 => collect::<Float64Type>(numbers, |n| n as f64 / 2.0),
        DataType::Int8 => collect::<Int8Type>(numbers, |n| (n / 2) as i8),
        DataType::Int16 => collect::<Int16Type>(numbers, |n| (n / 2) as i16),
        DataType::Int32 => collect::<Int32Type>(numbers, |n| (n / 2) as i32),
        DataType::Int64 => collect::<Int64Type>(numbers, |n| (n / 2) as i64),
        DataType::UInt8 => collect::<UInt8Type>(numbers, |n| (n / 2) as u8),
        DataType::UInt16 => collect::<UInt16Type>(numbers, |n| (n / 2) as u16),
        DataType::UInt32 => collect::<UInt32Type>(numbers, |n| (n / 2) as u32),
        DataType::UInt64 => collect::<UInt64Type>(numbers, |n| (n / 2) as u64),
        other => panic!("{other} is not a primitive numeric type"),
    }
}
