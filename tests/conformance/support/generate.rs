//! Seeded inputs. Uniformly random pairs almost never tie, so these are aimed at near-ties.

use half::f16;
use num_bigint::{BigInt, Sign};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::column::Column;
use super::kind::Kind;
use super::oracle::{Rational, Value, Width, two_to};

pub struct Generator(SmallRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    /// A magnitude of exactly `bits` bits.
    pub fn magnitude(&mut self, bits: u32) -> BigInt {
        if bits == 0 {
            return 0.into();
        }
        let bytes: Vec<u8> = (0..bits.div_ceil(8)).map(|_| self.0.random()).collect();
        let top = BigInt::from(1) << (bits - 1);
        let random = (BigInt::from_bytes_le(Sign::Plus, &bytes) % &top) + &top;
        // As many leading bits as a float holds, or one more, which may be a rounding tie.
        let dropped = bits.saturating_sub(self.pick(&[11, 12, 24, 25, 53, 53, 54]));
        match self.below(8) {
            0 => top,
            1 => top * 2 - 1,
            2..5 => random >> dropped << dropped,
            _ => random,
        }
    }

    pub fn integer(&mut self, max_bits: u32) -> BigInt {
        let bits = match self.below(4) {
            0 => max_bits,
            1 => self.pick(&[0, 1, 11, 12, 24, 25, 32, 48, 49, 53, 54, 63, 64, 65, 128, 1024]),
            _ => self.0.random_range(0..=max_bits),
        };
        self.magnitude(bits.min(max_bits)) * self.pick(&[-1, 1])
    }

    fn float(&mut self, width: Width) -> f64 {
        let signalling_nan = f64::from_bits(0x7ff0_0000_0000_0001);
        let exponent = self.0.random_range(width.min_exponent()..width.max_exponent());
        let magnitude = match self.below(8) {
            0 => self.pick(&[f64::NAN, signalling_nan, f64::INFINITY, 0.0]),
            1 => self.pick(&[two_to(width.min_exponent()), step(f64::INFINITY, width, -1)]),
            2 => Rational::whole(self.magnitude(53)).times_two_to(exponent - 52).nearest(width),
            _ => Rational::whole(self.integer(68)).times_two_to(-2).nearest(width),
        };
        magnitude.copysign(self.pick(&[-1.0, 1.0]))
    }

    pub fn value(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Float(width) => Value::Float(self.float(width), width),
            Kind::Int(bits) | Kind::Decimal(bits, _) => {
                clamped(kind, self.integer(bits - 1) - self.pick(&[0, 0, 1]))
            }
            Kind::UInt(bits) => Value::int(self.integer(bits).magnitude().clone()),
            Kind::BigInt => {
                let max_bits = self.pick(&[64, 200, 1030]);
                Value::int(self.integer(max_bits))
            }
            Kind::BigDecimal => Value::Scaled(self.integer(140), self.0.random_range(-45..20)),
        }
    }

    /// The value of this type that is nearest to `anchor`, or a neighbour of it.
    pub fn near(&mut self, kind: Kind, anchor: &Value) -> Value {
        let steps = self.pick(&[0, 0, 0, 0, -1, 1]);
        let Some(exact) = anchor.exact() else {
            return match kind {
                Kind::Float(width) if steps == 0 => Value::Float(anchor.promoted(), width),
                _ => self.value(kind),
            };
        };
        let unscaled = |exponent: i64| exact.times_ten_to(-exponent).round_ties_even() + steps;
        match kind {
            Kind::Float(width) => Value::Float(step(exact.nearest(width), width, steps), width),
            Kind::BigDecimal => {
                let exponent = self.pick(&[-60, -23, -2, -1, 0, 1, 5]);
                Value::Scaled(unscaled(exponent), exponent)
            }
            _ => clamped(kind, unscaled(kind.exponent())),
        }
    }

    pub fn all_near(&mut self, kind: Kind, anchors: &[Value]) -> Vec<Value> {
        anchors.iter().map(|anchor| self.near(kind, anchor)).collect()
    }

    /// Rows that mostly tie or nearly tie, among a few unrelated ones.
    pub fn near_ties(&mut self, left: Kind, right: Kind, rows: usize) -> (Vec<Value>, Vec<Value>) {
        let row = |_| {
            if self.below(6) == 0 {
                return (self.value(left), self.value(right));
            }
            let source = self.pick(&[left, right]);
            let anchor = self.value(source);
            (self.near(left, &anchor), self.near(right, &anchor))
        };
        (0..rows).map(row).unzip()
    }

    pub fn columns(&mut self, left: Kind, right: Kind, rows: usize) -> (Column, Column) {
        let (a, b) = self.near_ties(left, right, rows);
        (Column::of(left, &a), Column::of(right, &b))
    }

    pub fn nullable(&mut self, kind: Kind, values: &[Value]) -> Column {
        Column::with_nulls(kind, values, |_| self.below(5) != 0)
    }

    pub fn nullable_columns(&mut self, left: Kind, right: Kind, rows: usize) -> (Column, Column) {
        let (a, b) = self.near_ties(left, right, rows);
        (self.nullable(left, &a), self.nullable(right, &b))
    }

    /// A column with the values of its type on both sides of `anchor`, and a few others.
    pub fn surrounding(&mut self, kind: Kind, anchor: &Value) -> Column {
        let value = |row| if row < 12 { self.near(kind, anchor) } else { self.value(kind) };
        Column::of(kind, &(0..16).map(value).collect::<Vec<_>>())
    }
}

fn clamped(kind: Kind, unscaled: BigInt) -> Value {
    let unscaled = match kind.range() {
        Some((min, max)) => unscaled.clamp(min, max),
        None => unscaled,
    };
    Value::Scaled(unscaled, kind.exponent())
}

/// The float `steps` further from zero, stopping at zero. One past infinity is a NaN.
pub fn step(value: f64, width: Width, steps: i8) -> f64 {
    let magnitude = value.abs();
    let stepped = match width {
        Width::F16 => {
            let bits = f16::from_f64(magnitude).to_bits();
            f16::from_bits(bits.saturating_add_signed(steps.into())).to_f64()
        }
        Width::F32 => {
            f32::from_bits((magnitude as f32).to_bits().saturating_add_signed(steps.into())).into()
        }
        Width::F64 => f64::from_bits(magnitude.to_bits().saturating_add_signed(steps.into())),
    };
    stepped.copysign(value)
}
