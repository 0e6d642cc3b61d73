//! Whether two values are within a tolerance of each other, in exact arithmetic.

use std::f64::consts::LOG2_10;

use num_bigint::{BigInt, Sign};

use super::{Number, Value, float_parts};

/// `digits * 2^twos * 5^fives`. The powers are multiplied out only between terms of like size, so
/// `1e999999999` costs no more than `1`.
#[derive(Clone)]
struct Term {
    digits: BigInt,
    twos: i128,
    fives: i128,
}

impl Term {
    /// `None` unless the number is finite.
    fn of(number: &Number) -> Option<Self> {
        Some(match &number.0 {
            Value::Float(value, _) if !value.is_finite() => return None,
            Value::Float(value, _) => {
                let (significand, twos) = float_parts(*value);
                let sign = if *value < 0.0 { Sign::Minus } else { Sign::Plus };
                let digits = BigInt::from_biguint(sign, significand.into());
                Self { digits, twos: twos.into(), fives: 0 }
            }
            &Value::Exact { ref unscaled, exponent } => {
                Self { digits: unscaled.clone(), twos: exponent.into(), fives: exponent.into() }
            }
        })
    }

    fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    fn times_magnitude(&self, other: &Self) -> Self {
        let digits = &self.digits * BigInt::from(other.digits.magnitude().clone());
        Self { digits, twos: self.twos + other.twos, fives: self.fives + other.fives }
    }

    /// By how many bits its magnitude is the larger, give or take one.
    fn lead_over(&self, other: &Self) -> f64 {
        let bits = i128::from(self.digits.bits()) - i128::from(other.digits.bits());
        (bits + self.twos - other.twos) as f64 + (self.fives - other.fives) as f64 * (LOG2_10 - 1.0)
    }

    fn plus(self, other: Self) -> Self {
        let (twos, fives) = (self.twos.min(other.twos), self.fives.min(other.fives));
        let scaled = |term: Self| {
            (term.digits << (term.twos - twos)) * BigInt::from(5).pow((term.fives - fives) as u32)
        };
        Self { digits: scaled(self) + scaled(other), twos, fives }
    }
}

/// For up to three terms.
fn sum_is_positive(mut terms: Vec<Term>) -> bool {
    let take_largest = |terms: &mut Vec<Term>| {
        let is_ahead = |a: usize, b: usize| terms[a].lead_over(&terms[b]) > 0.0;
        let largest = (0..terms.len()).reduce(|a, b| if is_ahead(a, b) { a } else { b })?;
        Some(terms.swap_remove(largest))
    };
    loop {
        terms.retain(|term| term.digits.sign() != Sign::NoSign);
        let Some(first) = take_largest(&mut terms) else { return false };
        match take_largest(&mut terms) {
            Some(second) if first.lead_over(&second) < 3.0 => terms.push(first.plus(second)),
            // It outweighs both the others.
            _ => return first.digits.sign() == Sign::Plus,
        }
    }
}

/// `|a - b| <= max(relative * max(|a|, |b|), absolute)`, for finite values and tolerances that are
/// not negative. False if either value is not finite.
pub(crate) fn are_close(a: &Number, b: &Number, relative: &Number, absolute: &Number) -> bool {
    let (high, low) = if a < b { (b, a) } else { (a, b) };
    let (Some(high), Some(low)) = (Term::of(high), Term::of(low)) else { return false };
    let (Some(relative), Some(absolute)) = (Term::of(relative), Term::of(absolute)) else {
        return true;
    };
    let is_within =
        |limit: Term| !sum_is_positive(vec![high.clone(), low.clone().negated(), limit.negated()]);
    is_within(absolute)
        || [&high, &low].iter().any(|side| is_within(relative.times_magnitude(side)))
}
