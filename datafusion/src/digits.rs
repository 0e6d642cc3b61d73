//! The number that was typed, from a literal or from arithmetic on literals.

use datafusion::arrow::datatypes::{
    DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, i256,
};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};

use crate::constants::{exactly_as, folded};

const TEN: i256 = i256::from_i128(10);

/// `unscaled / 10^scale`.
#[derive(Clone, Copy)]
pub struct Digits {
    unscaled: i256,
    scale: i32,
}

impl Digits {
    /// `None` for anything else, such as a cast, or a quotient that never ends.
    pub fn of(expr: &Expr) -> Option<Self> {
        match expr {
            Expr::Literal(value, _) => Self::of_literal(value),
            Expr::Alias(alias) => Self::of(&alias.expr),
            Expr::Negative(inner) => Self::of(inner)?.negated(),
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
                let (a, b) = (Self::of(left)?, Self::of(right)?);
                match op {
                    // Integers divide as integers.
                    _ if !has_point(expr) => Self::of_literal(&folded(expr)?),
                    Operator::Plus => a.aligned(b, i256::checked_add),
                    Operator::Minus => a.aligned(b, i256::checked_sub),
                    Operator::Modulo => a.aligned(b, i256::checked_rem),
                    Operator::Multiply => Some(Self {
                        unscaled: a.unscaled.checked_mul(b.unscaled)?,
                        scale: a.scale.checked_add(b.scale)?,
                    }),
                    Operator::Divide => a.divided(b),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn of_literal(value: &ScalarValue) -> Option<Self> {
        match *value {
            ScalarValue::Float64(Some(x)) => Self::of_float(x, &format!("{x:e}"), f64::DIGITS),
            ScalarValue::Float32(Some(x)) => {
                Self::of_float(x.into(), &format!("{x:e}"), f32::DIGITS)
            }
            ScalarValue::Decimal128(Some(unscaled), _, scale) => {
                Some(Self { unscaled: i256::from_i128(unscaled), scale: scale.into() })
            }
            ScalarValue::Decimal256(Some(unscaled), _, scale) => {
                Some(Self { unscaled, scale: scale.into() })
            }
            _ if value.data_type().is_integer() => Self::whole(&value.to_string()),
            _ => None,
        }
    }

    /// A float gives back any `faithful` digits that it was read from. A whole one that needs more,
    /// such as 2^63, is itself, and not its shortest digits padded with zeros.
    fn of_float(value: f64, shortest: &str, faithful: u32) -> Option<Self> {
        let (mantissa, exponent) = shortest.split_once('e')?;
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as u32);
        if places >= faithful && value.fract() == 0.0 {
            return Self::whole(&format!("{value:.0}"));
        }
        let scale = places as i32 - exponent.parse::<i32>().ok()?;
        Some(Self { scale, ..Self::whole(&mantissa.replace('.', ""))? })
    }

    fn whole(text: &str) -> Option<Self> {
        Some(Self { unscaled: i256::from_string(text)?, scale: 0 })
    }

    fn negated(self) -> Option<Self> {
        Some(Self { unscaled: self.unscaled.checked_neg()?, ..self })
    }

    fn at_scale(self, scale: i32) -> Option<i256> {
        let more = scale.checked_sub(self.scale)?.try_into().ok()?;
        self.unscaled.checked_mul(TEN.checked_pow(more)?)
    }

    fn aligned(self, other: Self, apply: fn(i256, i256) -> Option<i256>) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Some(Self { unscaled: apply(self.at_scale(scale)?, other.at_scale(scale)?)?, scale })
    }

    fn divided(self, by: Self) -> Option<Self> {
        let (mut unscaled, mut scale) = (self.unscaled, self.scale.checked_sub(by.scale)?);
        while unscaled.checked_rem(by.unscaled)? != i256::ZERO {
            (unscaled, scale) = (unscaled.checked_mul(TEN)?, scale.checked_add(1)?);
        }
        Some(Self { unscaled: unscaled.checked_div(by.unscaled)?, scale })
    }

    /// The digits that a decimal with this scale needs for it.
    fn precision(self, scale: i32) -> Option<u8> {
        let length = self.at_scale(scale)?.to_string().trim_start_matches('-').len();
        length.max(scale.try_into().ok()?).try_into().ok()
    }

    /// In the type of a decimal column if that holds it, so that the column is not cast.
    pub fn as_decimal(self, column: &DataType) -> Option<ScalarValue> {
        let scale = self.scale.max(0);
        let (unscaled, precision) = (self.at_scale(scale)?, self.precision(scale)?);
        let value = match precision {
            ..=DECIMAL128_MAX_PRECISION => {
                ScalarValue::Decimal128(unscaled.to_i128(), precision, scale as i8)
            }
            _ if precision <= DECIMAL256_MAX_PRECISION => {
                ScalarValue::Decimal256(Some(unscaled), precision, scale as i8)
            }
            _ => return None,
        };
        exactly_as(&value, column).or(Some(value))
    }

    /// `None` beyond the type's range, where an infinity or a zero would be a false match.
    pub fn nearest(self, float: &DataType) -> Option<ScalarValue> {
        let text = format!("{}e{}", self.unscaled, -i64::from(self.scale));
        let parsed = match float {
            DataType::Float32 => text.parse::<f32>().ok()?.into(),
            _ => text.parse::<f64>().ok()?,
        };
        let value = ScalarValue::from(parsed).cast_to(float).ok()?;
        let held = f64::try_from(value.cast_to(&DataType::Float64).ok()?).ok()?;
        (held.is_finite() && (held != 0.0 || self.unscaled == i256::ZERO)).then_some(value)
    }
}

/// Whether a literal in this arithmetic was written with a point or an exponent.
pub fn has_point(expr: &Expr) -> bool {
    match expr {
        Expr::Literal(ScalarValue::Decimal128(.., s) | ScalarValue::Decimal256(.., s), _) => {
            *s != 0
        }
        Expr::Literal(value, _) => value.data_type().is_floating(),
        Expr::Alias(alias) => has_point(&alias.expr),
        Expr::Negative(inner) => has_point(inner),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.is_numerical_operators() => {
            has_point(left) || has_point(right)
        }
        _ => false,
    }
}
