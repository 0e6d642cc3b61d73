//! The right answers, from exact rational arithmetic that shares nothing with the crate.
//! `vectors.rs` holds this oracle itself to CPython's answers.

use std::cmp::Ordering;

use exactcmp::{Branch, NanRule, Operator};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    F16,
    F32,
    F64,
}

impl Width {
    pub fn precision(self) -> i64 {
        [11, 24, 53][self as usize]
    }

    /// Every finite value is below two to this power.
    pub fn max_exponent(self) -> i64 {
        [16, 128, 1024][self as usize]
    }

    /// The smallest subnormal is two to this power.
    pub fn min_exponent(self) -> i64 {
        [-24, -149, -1074][self as usize]
    }
}

/// A fraction with a positive denominator.
#[derive(Clone, Debug)]
pub struct Rational(BigInt, BigInt);

impl Rational {
    pub fn whole(value: impl Into<BigInt>) -> Self {
        Self(value.into(), 1.into())
    }

    /// `math.isclose`'s rule, with each side multiplied by every denominator.
    pub fn is_close(&self, other: &Self, relative: &Self, absolute: &Self) -> bool {
        let (a, b) = (&self.0 * &other.1, &other.0 * &self.1);
        let (distance, size) = ((&a - &b).abs(), a.abs().max(b.abs()));
        &distance * &relative.1 <= size * &relative.0
            || distance * &absolute.1 <= &absolute.0 * &self.1 * &other.1
    }

    pub fn times_two_to(&self, power: i64) -> Self {
        Self(&self.0 << power.max(0), &self.1 << (-power).max(0))
    }

    pub fn times_ten_to(&self, power: i64) -> Self {
        let ten_to = |power: i64| BigInt::from(10).pow(power.max(0).try_into().unwrap());
        Self(&self.0 * ten_to(power), &self.1 * ten_to(-power))
    }

    pub fn to_integer(&self) -> Option<BigInt> {
        let (quotient, remainder) = self.0.div_rem(&self.1);
        remainder.is_zero().then_some(quotient)
    }

    pub fn round_ties_even(&self) -> BigInt {
        let (floor, remainder) = self.0.div_mod_floor(&self.1);
        match (remainder << 1u8).cmp(&self.1) {
            Ordering::Less => floor,
            Ordering::Equal if floor.is_even() => floor,
            _ => floor + 1,
        }
    }

    pub fn floor(&self) -> BigInt {
        self.0.div_floor(&self.1)
    }

    pub fn ceiling(&self) -> BigInt {
        Integer::div_ceil(&self.0, &self.1)
    }

    pub fn distance(&self, other: &Self) -> Self {
        Self((&self.0 * &other.1 - &other.0 * &self.1).abs(), &self.1 * &other.1)
    }

    pub fn order(&self, other: &Self) -> Ordering {
        (&self.0 * &other.1).cmp(&(&other.0 * &self.1))
    }

    fn frexp_exponent(&self) -> i64 {
        let estimate = self.0.bits() as i64 - self.1.bits() as i64;
        let scaled = self.times_two_to(-estimate);
        estimate + i64::from(scaled.0.abs() >= scaled.1)
    }

    /// IEEE 754 rounding to nearest, ties to even.
    pub fn nearest(&self, width: Width) -> f64 {
        let last_place = (self.frexp_exponent() - width.precision()).max(width.min_exponent());
        let mantissa = self.times_two_to(-last_place).round_ties_even().abs();
        let magnitude = if mantissa.bits() as i64 + last_place > width.max_exponent() {
            f64::INFINITY
        } else {
            mantissa.to_f64().unwrap() * two_to(last_place)
        };
        if self.0.is_negative() { -magnitude } else { magnitude }
    }
}

pub fn two_to(power: i64) -> f64 {
    f64::from_bits(if power < -1022 { 1 << (power + 1074) } else { ((power + 1023) as u64) << 52 })
}

#[derive(Clone, Debug)]
pub enum Value {
    Float(f64, Width),
    /// An integer times a power of ten.
    Scaled(BigInt, i64),
}

impl Value {
    pub fn int(value: impl Into<BigInt>) -> Self {
        Self::Scaled(value.into(), 0)
    }

    pub fn f64(value: f64) -> Self {
        Self::Float(value, Width::F64)
    }

    /// `None` for NaN and the infinities.
    pub fn exact(&self) -> Option<Rational> {
        match self {
            Self::Scaled(unscaled, exponent) => {
                Some(Rational::whole(unscaled.clone()).times_ten_to(*exponent))
            }
            Self::Float(value, _) if value.is_finite() => {
                let (mantissa, exponent, sign) = num_traits::Float::integer_decode(*value);
                let signed = i64::from(sign) * mantissa as i64;
                Some(Rational::whole(signed).times_two_to(exponent.into()))
            }
            Self::Float(..) => None,
        }
    }

    pub fn promoted(&self) -> f64 {
        match self {
            Self::Float(value, _) => *value,
            Self::Scaled(..) => self.exact().unwrap().nearest(Width::F64),
        }
    }

    /// With NaN greatest.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self.exact(), other.exact()) {
            (Some(left), Some(right)) => left.order(&right),
            _ => (self.is_nan(), self.infinity()).cmp(&(other.is_nan(), other.infinity())),
        }
    }

    /// As Python's manual defines it, under "Hashing of numeric types".
    pub fn python_hash(&self) -> i64 {
        let Some(Rational(numerator, denominator)) = self.exact() else {
            return 314_159 * i64::from(self.infinity());
        };
        let prime = BigInt::from((1_u64 << 61) - 1);
        let hash = (numerator * denominator.modinv(&prime).unwrap() % prime).to_i64().unwrap();
        if hash == -1 { -2 } else { hash }
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Self::Float(value, _) if value.is_nan())
    }

    /// -1 or 1 for the infinities, 0 for any finite number.
    fn infinity(&self) -> i8 {
        match self {
            Self::Float(value, _) if value.is_infinite() => value.signum() as i8,
            _ => 0,
        }
    }
}

/// How a row's two sides relate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Ordered(Ordering),
    /// A side is NaN; holds the order that applies when NaN is greatest.
    Nan(Ordering),
    OneNull,
    BothNull,
}

/// Everything there is to say about one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    pub relation: Relation,
    pub rounded: bool,
    pub branch: Option<Branch>,
}

impl Verdict {
    pub fn of(left: Option<&Value>, right: Option<&Value>) -> Self {
        let null = |relation| Self { relation, rounded: false, branch: None };
        let (left, right) = match (left, right) {
            (Some(left), Some(right)) => (left, right),
            (None, None) => return null(Relation::BothNull),
            _ => return null(Relation::OneNull),
        };
        let relation = match (left.exact(), right.exact()) {
            (Some(left), Some(right)) => Relation::Ordered(left.order(&right)),
            _ if left.is_nan() || right.is_nan() => {
                Relation::Nan(left.is_nan().cmp(&right.is_nan()))
            }
            _ => Relation::Ordered(left.infinity().cmp(&right.infinity())),
        };
        Self {
            relation,
            rounded: relation != Relation::Ordered(Ordering::Equal)
                && (rounds_to(left, right) || rounds_to(right, left)),
            branch: branch(left, right).or_else(|| branch(right, left)),
        }
    }

    pub fn swapped(self) -> Self {
        let relation = match self.relation {
            Relation::Ordered(order) => Relation::Ordered(order.reverse()),
            Relation::Nan(order) => Relation::Nan(order.reverse()),
            null => null,
        };
        Self { relation, ..self }
    }

    pub fn compare(self, nan: NanRule) -> Option<Ordering> {
        match self.relation {
            Relation::Ordered(order) => Some(order),
            Relation::Nan(order) if matches!(nan, NanRule::Greatest) => Some(order),
            _ => None,
        }
    }

    pub fn apply(self, operator: Operator, nan: NanRule) -> Option<bool> {
        if let Relation::OneNull | Relation::BothNull = self.relation {
            let both_null = matches!(self.relation, Relation::BothNull);
            return match operator {
                Operator::Distinct => Some(!both_null),
                Operator::NotDistinct => Some(both_null),
                _ => None,
            };
        }
        let order = self.compare(nan);
        Some(match operator {
            Operator::Eq | Operator::NotDistinct => order.is_some_and(Ordering::is_eq),
            Operator::NotEq | Operator::Distinct => order.is_none_or(Ordering::is_ne),
            Operator::Lt => order.is_some_and(Ordering::is_lt),
            Operator::LtEq => order.is_some_and(Ordering::is_le),
            Operator::Gt => order.is_some_and(Ordering::is_gt),
            Operator::GtEq => order.is_some_and(Ordering::is_ge),
        })
    }

    pub fn eq_rounded(self, nan: NanRule) -> Option<bool> {
        self.apply(Operator::Eq, nan).map(|equal| equal || self.rounded)
    }
}

fn rounds_to(number: &Value, float: &Value) -> bool {
    match (float, number.exact()) {
        (Value::Float(value, width), Some(exact)) => {
            value.is_finite() && exact.nearest(*width) == *value
        }
        _ => false,
    }
}

fn branch(float: &Value, other: &Value) -> Option<Branch> {
    let (Value::Float(..), Value::Scaled(..)) = (float, other) else {
        return None;
    };
    let (Some(float), Some(other)) = (float.exact(), other.exact()) else {
        return Some(Branch::NonFinite);
    };
    let signs: [Sign; 2] = [float.0.sign(), other.0.sign()];
    Some(match other.to_integer().map(|whole| whole.bits()) {
        _ if signs[0] != signs[1] => Branch::Sign,
        Some(1025..) => Branch::Huge,
        Some(..=48) => Branch::Fits48,
        _ if float.frexp_exponent() != other.frexp_exponent() => Branch::Exponent,
        _ => Branch::EqualExponent,
    })
}
