//! Whether DataFusion's own coercion could change a value.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::type_coercion::binary::comparison_coercion;
use datafusion::logical_expr::{Expr, ExprSchemable};
use exactcmp::internal::plain_type;

use crate::constants::{constant, exactly_as};

/// One side of a comparison.
pub struct Operand {
    pub data_type: DataType,
    pub constant: Option<ScalarValue>,
}

impl Operand {
    pub const NULL: Self = Self { data_type: DataType::Null, constant: None };

    pub fn of(expr: &Expr, schema: &DFSchema) -> Result<Self> {
        Ok(Self { constant: constant(expr), ..Self::of_type(&expr.get_type(schema)?) })
    }

    pub fn of_type(data_type: &DataType) -> Self {
        Self { data_type: plain_type(data_type).clone(), constant: None }
    }

    pub fn is_number(&self) -> bool {
        self.data_type.is_numeric() || self.data_type.is_null()
    }

    fn survives(&self, common: &DataType) -> bool {
        // The engine's casts between floats and decimals are inexact even where a value fits.
        let casts_exactly =
            |from: &DataType| from.is_integer() || from.is_floating() == common.is_floating();
        holds_all(common, &self.data_type)
            || self.constant.as_ref().is_some_and(|value| {
                value.is_null()
                    || (casts_exactly(&self.data_type) && exactly_as(value, common).is_some())
            })
    }
}

/// Whether these are numbers, and bringing them all to one type could change one.
pub fn is_lossy<'a>(operands: impl IntoIterator<Item = &'a Operand> + Clone) -> bool {
    let operands = || operands.clone().into_iter();
    if !operands().all(Operand::is_number) {
        return false;
    }
    let mut types = operands().map(|operand| &operand.data_type);
    let common = types.try_fold(DataType::Null, |common, next| comparison_coercion(&common, next));
    common.is_none_or(|common| !operands().all(|operand| operand.survives(&common)))
}

pub fn holds_all(to: &DataType, from: &DataType) -> bool {
    match (Span::of(to), Span::of(from)) {
        _ if from == to || from.is_null() => true,
        (Some(Span::Float { bits }), Some(Span::Float { bits: needed })) => needed <= bits,
        (Some(Span::Float { bits }), Some(Span::Integer { bits: needed, .. })) => needed <= bits,
        (
            Some(Span::Integer { bits, is_signed }),
            Some(Span::Integer { bits: needed, is_signed: needs_sign }),
        ) => needed <= bits && (is_signed || !needs_sign),
        (
            Some(Span::Decimal { whole, scale }),
            Some(Span::Decimal { whole: needed, scale: needed_scale }),
        ) => needed <= whole && needed_scale <= scale,
        (Some(Span::Decimal { whole, scale }), Some(Span::Integer { bits, .. })) => {
            scale >= 0 && ((1_u128 << bits).ilog10() as i16) < whole
        }
        _ => false,
    }
}

/// What a type can hold. Bits are those of the magnitude, or of the significand.
enum Span {
    Integer { bits: u32, is_signed: bool },
    Float { bits: u32 },
    Decimal { whole: i16, scale: i16 },
}

impl Span {
    fn of(data_type: &DataType) -> Option<Self> {
        use DataType::{Decimal32, Decimal64, Decimal128, Decimal256, Float16, Float32, Float64};
        Some(match *data_type {
            Float16 => Self::Float { bits: 11 },
            Float32 => Self::Float { bits: f32::MANTISSA_DIGITS },
            Float64 => Self::Float { bits: f64::MANTISSA_DIGITS },
            Decimal32(p, s) | Decimal64(p, s) | Decimal128(p, s) | Decimal256(p, s) => {
                Self::Decimal { whole: i16::from(p) - i16::from(s), scale: s.into() }
            }
            _ if data_type.is_integer() => {
                let is_signed = data_type.is_signed_integer();
                Self::Integer {
                    bits: 8 * data_type.primitive_width()? as u32 - u32::from(is_signed),
                    is_signed,
                }
            }
            _ => return None,
        })
    }
}
