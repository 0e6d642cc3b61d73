//! The column types under test, and how values get into them.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::{DataType, Field};
use exactcmp::wide;
use half::f16;
use num_bigint::{BigInt, Sign};
use num_traits::Signed;

use super::oracle::{Value, Width};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Float(Width),
    /// Of this many bits.
    Int(u32),
    UInt(u32),
    /// Bits and scale.
    Decimal(u32, i8),
    BigInt,
    /// A big integer with a decimal exponent in each row.
    BigDecimal,
}

pub const F16: Kind = Kind::Float(Width::F16);
pub const F32: Kind = Kind::Float(Width::F32);
pub const F64: Kind = Kind::Float(Width::F64);
pub const I64: Kind = Kind::Int(64);
pub const U64: Kind = Kind::UInt(64);

pub const FLOATS: [Kind; 3] = [F16, F32, F64];

pub const NARROW: [Kind; 11] = [
    F16,
    F32,
    F64,
    Kind::Int(8),
    Kind::Int(16),
    Kind::Int(32),
    I64,
    Kind::UInt(8),
    Kind::UInt(16),
    Kind::UInt(32),
    U64,
];

pub const WIDE: [Kind; 11] = [
    Kind::Int(128),
    Kind::UInt(128),
    Kind::Decimal(32, 2),
    Kind::Decimal(64, -3),
    Kind::Decimal(128, 0),
    Kind::Decimal(128, 2),
    Kind::Decimal(128, 22),
    Kind::Decimal(256, 0),
    Kind::Decimal(256, 23),
    Kind::BigInt,
    Kind::BigDecimal,
];

/// Each pair once; the checker tries both orders.
pub fn pairs_within(kinds: &[Kind]) -> Vec<(Kind, Kind)> {
    (0..kinds.len())
        .flat_map(|first| pairs_across(&kinds[first..=first], &kinds[first..]))
        .collect()
}

pub fn pairs_across(left: &[Kind], right: &[Kind]) -> Vec<(Kind, Kind)> {
    left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b))).collect()
}

impl Kind {
    /// The least and greatest stored integer, if there are limits.
    pub fn range(self) -> Option<(BigInt, BigInt)> {
        let two_to = |power: u32| BigInt::from(1) << power;
        match self {
            Self::Int(bits) | Self::Decimal(bits, _) => {
                Some((-two_to(bits - 1), two_to(bits - 1) - 1))
            }
            Self::UInt(bits) => Some((0.into(), two_to(bits) - 1)),
            _ => None,
        }
    }

    pub fn exponent(self) -> i64 {
        match self {
            Self::Decimal(_, scale) => -i64::from(scale),
            _ => 0,
        }
    }

    /// The value as this type stores it, if it can. Floats and others do not cross over.
    pub fn hold(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Float(own), Value::Float(_, width)) if own == *width => Some(value.clone()),
            (Self::Float(_), _) | (_, Value::Float(..)) => None,
            (Self::BigDecimal, _) => Some(value.clone()),
            _ => {
                let unscaled = value.exact()?.times_ten_to(-self.exponent()).to_integer()?;
                let fits = self.range().is_none_or(|(min, max)| (min..=max).contains(&unscaled));
                fits.then(|| Value::Scaled(unscaled, self.exponent()))
            }
        }
    }

    /// Every value is stored, also those that `nulls` hides.
    pub fn array(self, values: &[Value], nulls: Option<NullBuffer>) -> ArrayRef {
        let rows = Rows { values, nulls };
        match self {
            Self::Float(Width::F16) => rows.of::<Float16Type>(|v| f16::from_f64(float(v))),
            Self::Float(Width::F32) => rows.of::<Float32Type>(|v| float(v) as f32),
            Self::Float(Width::F64) => rows.of::<Float64Type>(float),
            Self::Int(8) => rows.of::<Int8Type>(native),
            Self::Int(16) => rows.of::<Int16Type>(native),
            Self::Int(32) => rows.of::<Int32Type>(native),
            Self::Int(64) => rows.of::<Int64Type>(native),
            Self::UInt(8) => rows.of::<UInt8Type>(native),
            Self::UInt(16) => rows.of::<UInt16Type>(native),
            Self::UInt(32) => rows.of::<UInt32Type>(native),
            Self::UInt(64) => rows.of::<UInt64Type>(native),
            Self::Decimal(32, scale) => rows.decimal::<Decimal32Type>(scale, native),
            Self::Decimal(64, scale) => rows.decimal::<Decimal64Type>(scale, native),
            Self::Decimal(128, scale) => rows.decimal::<Decimal128Type>(scale, native),
            Self::Decimal(256, scale) => rows.decimal::<Decimal256Type>(scale, native_256),
            Self::Int(128) => rows.hide(wide::int128(values.iter().map(|v| Some(native(v))))),
            Self::UInt(128) => rows.hide(wide::uint128(values.iter().map(|v| Some(native(v))))),
            Self::BigInt => rows.hide(wide::bigint(values.iter().map(|v| Some(unscaled(v))))),
            Self::BigDecimal => rows.hide(big_decimals(values)),
            _ => panic!("no such type: {self:?}"),
        }
    }
}

struct Rows<'a> {
    values: &'a [Value],
    nulls: Option<NullBuffer>,
}

impl Rows<'_> {
    fn of<T: ArrowPrimitiveType>(self, convert: fn(&Value) -> T::Native) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(self.values.iter().map(convert).collect(), self.nulls))
    }

    fn decimal<T: DecimalType>(self, scale: i8, convert: fn(&Value) -> T::Native) -> ArrayRef {
        let array = PrimitiveArray::<T>::new(self.values.iter().map(convert).collect(), self.nulls);
        Arc::new(array.with_data_type(T::TYPE_CONSTRUCTOR(T::MAX_PRECISION, scale)))
    }

    fn hide(self, array: ArrayRef) -> ArrayRef {
        let (fields, children, _) = cast::as_struct_array(&array).clone().into_parts();
        Arc::new(StructArray::new(fields, children, self.nulls))
    }
}

pub fn float(value: &Value) -> f64 {
    match value {
        Value::Float(value, _) => *value,
        Value::Scaled(..) => panic!("{value:?} is not a float"),
    }
}

fn parts(value: &Value) -> (&BigInt, i64) {
    match value {
        Value::Scaled(unscaled, exponent) => (unscaled, *exponent),
        Value::Float(..) => panic!("{value:?} is a float"),
    }
}

fn unscaled(value: &Value) -> &BigInt {
    parts(value).0
}

pub fn native<T: for<'a> TryFrom<&'a BigInt>>(value: &Value) -> T {
    T::try_from(unscaled(value)).unwrap_or_else(|_| panic!("{value:?} does not fit"))
}

pub fn native_256(value: &Value) -> i256 {
    let mut bytes = unscaled(value).to_signed_bytes_le();
    bytes.resize(32, if unscaled(value).is_negative() { 0xff } else { 0 });
    i256::from_le_bytes(bytes.try_into().unwrap())
}

fn big_decimals(values: &[Value]) -> ArrayRef {
    let signs = values.iter().map(|value| match unscaled(value).sign() {
        Sign::Minus => -1,
        Sign::NoSign => 0,
        Sign::Plus => 1,
    });
    let digits = values.iter().map(|value| unscaled(value).magnitude().to_bytes_le());
    let exponents = values.iter().map(|value| parts(value).1);
    structure(vec![
        ("bigint_v1_sign", Arc::new(Int8Array::from_iter_values(signs))),
        ("bigint_v1_digits", Arc::new(LargeBinaryArray::from_iter_values(digits))),
        ("bigint_v1_exponent", Arc::new(Int64Array::from_iter_values(exponents))),
    ])
}

pub fn field(name: &str, data_type: &DataType) -> Arc<Field> {
    Arc::new(Field::new(name, data_type.clone(), true))
}

pub fn structure(children: Vec<(&str, ArrayRef)>) -> ArrayRef {
    let named = children.into_iter().map(|(name, child)| (field(name, child.data_type()), child));
    Arc::new(StructArray::from(named.collect::<Vec<_>>()))
}
