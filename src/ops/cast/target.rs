//! A type to convert into, and the building of its arrays.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BinaryViewArray, FixedSizeBinaryArray,
    PrimitiveArray, StructArray,
};
use arrow_buffer::{Buffer, NullBuffer, i256};
use arrow_schema::{ArrowError, DataType};
use half::f16;

use super::convert::{Narrow, to_floats, to_integers, unscaled};
use crate::Result;
use crate::column::operand::Operand;
use crate::column::wide::{self, BigBuilder};
use crate::column::{Kind, Native, refusal};
use crate::exec::context::{Context, Grain};
use crate::exec::map::{by_row, map};
use crate::number::Number;

#[derive(Clone)]
pub(crate) struct Target {
    data_type: DataType,
    pub kind: Kind,
    pub scale: i8,
    /// What a decimal's unscaled magnitude must stay below.
    pub limit: Option<i256>,
    /// Whether a big-integer type has a power of ten in each row.
    pub has_exponents: bool,
}

impl Target {
    /// Fails with the cause.
    pub(crate) fn of(data_type: &DataType) -> std::result::Result<Self, String> {
        let plain = |kind| Self {
            data_type: data_type.clone(),
            kind,
            scale: 0,
            limit: None,
            has_exponents: false,
        };
        let decimal = |kind, digits: u8, most: u8, scale: i8| match digits {
            _ if i16::from(scale) > digits.into() => {
                Err(format!("the scale of {data_type} must not exceed its precision"))
            }
            1.. if digits <= most => {
                let limit = i256::from_i128(10).checked_pow(digits.into());
                Ok(Self { scale, limit, ..plain(kind) })
            }
            _ => Err(format!("the precision of {data_type} must be from 1 to {most}")),
        };
        if let Some(cause) = refusal(data_type) {
            return Err(cause);
        }
        Ok(match *data_type {
            DataType::Float16 => plain(Kind::F16),
            DataType::Float32 => plain(Kind::F32),
            DataType::Float64 => plain(Kind::F64),
            DataType::Int8 => plain(Kind::I8),
            DataType::Int16 => plain(Kind::I16),
            DataType::Int32 => plain(Kind::I32),
            DataType::Int64 => plain(Kind::I64),
            DataType::UInt8 => plain(Kind::U8),
            DataType::UInt16 => plain(Kind::U16),
            DataType::UInt32 => plain(Kind::U32),
            DataType::UInt64 => plain(Kind::U64),
            DataType::Decimal32(digits, scale) => decimal(Kind::I32, digits, 9, scale)?,
            DataType::Decimal64(digits, scale) => decimal(Kind::I64, digits, 18, scale)?,
            DataType::Decimal128(digits, scale) => decimal(Kind::I128, digits, 38, scale)?,
            DataType::Decimal256(digits, scale) => decimal(Kind::I256, digits, 76, scale)?,
            DataType::Struct(ref fields) => match wide::Layout::of(fields) {
                Some(wide::Layout::Int128) => plain(Kind::I128),
                Some(wide::Layout::UInt128) => plain(Kind::U128),
                _ => Self { has_exponents: fields.len() > 2, ..plain(Kind::Big) },
            },
            _ => return Err(format!("{data_type} is not one plain type of number")),
        })
    }

    /// The operand's rows in this type, and null where it cannot hold them.
    pub(crate) fn write(&self, context: Context, operand: &Operand) -> Result<ArrayRef> {
        let conversion = Conversion { target: self, context, operand };
        self.with_own_fields(match self.data_type {
            DataType::Float16 => conversion.floats::<Float16Type>(f16::from_f64),
            DataType::Float32 => conversion.floats::<Float32Type>(|double| double as f32),
            DataType::Float64 => self.array::<Float64Type>(super::to_doubles(context, operand)),
            DataType::Int8 => conversion.integers::<Int8Type>(),
            DataType::Int16 => conversion.integers::<Int16Type>(),
            DataType::Int32 => conversion.integers::<Int32Type>(),
            DataType::Int64 => self.array::<Int64Type>(super::to_words(context, operand, true)),
            DataType::UInt8 => conversion.integers::<UInt8Type>(),
            DataType::UInt16 => conversion.integers::<UInt16Type>(),
            DataType::UInt32 => conversion.integers::<UInt32Type>(),
            DataType::UInt64 => conversion.integers::<UInt64Type>(),
            DataType::Decimal32(..) => {
                self.array::<Decimal32Type>(conversion.exact(Narrow::checked))
            }
            DataType::Decimal64(..) => {
                self.array::<Decimal64Type>(conversion.exact(Narrow::checked))
            }
            DataType::Decimal128(..) => {
                self.array::<Decimal128Type>(conversion.exact(i256::to_i128))
            }
            DataType::Decimal256(..) => self.array::<Decimal256Type>(conversion.exact(Some)),
            _ if self.kind == Kind::I128 => {
                wide::int128_from_bytes(conversion.bytes(i256::to_i128))?
            }
            _ if self.kind == Kind::U128 => wide::uint128_from_bytes(conversion.bytes(|value| {
                let (low, high) = value.to_parts();
                (high == 0).then_some(low.cast_signed())
            }))?,
            _ => conversion.big()?,
        })
    }

    /// A wide integer's type may store its digits, or declare its fields, otherwise than we build.
    fn with_own_fields(&self, array: ArrayRef) -> Result<ArrayRef> {
        let DataType::Struct(fields) = &self.data_type else { return Ok(array) };
        let (_, mut children, nulls) = array.as_struct().clone().into_parts();
        if let Some(digits) = children.get_mut(1) {
            let built = digits.as_binary::<i64>();
            match fields[1].data_type() {
                DataType::BinaryView => *digits = Arc::new(BinaryViewArray::from(built)),
                DataType::Binary if i32::try_from(built.value_data().len()).is_err() => {
                    return Err(ArrowError::OffsetOverflowError(built.value_data().len()));
                }
                DataType::Binary => *digits = Arc::new(BinaryArray::from_iter(built)),
                _ => {}
            }
        }
        Ok(Arc::new(StructArray::try_new(fields.clone(), children, nulls)?))
    }

    fn array<T: ArrowPrimitiveType>(
        &self,
        (values, nulls): (Vec<T::Native>, Option<NullBuffer>),
    ) -> ArrayRef {
        let array = PrimitiveArray::<T>::new(values.into(), nulls);
        Arc::new(array.with_data_type(self.data_type.clone()))
    }
}

struct Conversion<'a> {
    target: &'a Target,
    context: Context,
    operand: &'a Operand<'a>,
}

impl Conversion<'_> {
    fn floats<T: ArrowPrimitiveType<Native: Native>>(
        &self,
        narrow: impl Fn(f64) -> T::Native + Copy + Sync,
    ) -> ArrayRef {
        self.target.array::<T>(to_floats(self.context, self.operand, narrow))
    }

    fn integers<T: ArrowPrimitiveType<Native: Narrow>>(&self) -> ArrayRef {
        self.target.array::<T>(to_integers(self.context, self.operand))
    }

    fn exact<T: Native>(&self, narrow: fn(i256) -> Option<T>) -> (Vec<T>, Option<NullBuffer>) {
        let Target { scale, limit, .. } = *self.target;
        let fits = |value: &i256| limit.is_none_or(|limit| -limit < *value && *value < limit);
        map(self.context, self.operand, Grain::Fine, &|column, out| {
            by_row(out, |row| narrow(unscaled(column, row, scale).filter(fits)?))
        })
    }

    fn bytes(&self, narrow: fn(i256) -> Option<i128>) -> FixedSizeBinaryArray {
        let (values, nulls) = self.exact(narrow);
        FixedSizeBinaryArray::new(16, Buffer::from_vec(values), nulls)
    }

    fn big(&self) -> Result<ArrayRef> {
        let mut builder = BigBuilder::default();
        for row in 0..self.operand.len() {
            match self.operand.number(row).filter(|number| number.head().is_some()) {
                Some(number) if self.target.has_exponents => {
                    let (unscaled, exponent) = number.to_decimal();
                    builder.push(&unscaled, exponent);
                }
                Some(number) if number.is_whole() => {
                    let (whole, _) =
                        number.expanded_floor().ok_or_else(|| too_long(row, &number))?;
                    builder.push(&whole, 0);
                }
                _ => builder.push_null(),
            }
        }
        Ok(Arc::new(builder.finish_with_exponents(self.target.has_exponents)))
    }
}

fn too_long(row: usize, number: &Number) -> ArrowError {
    ArrowError::CastError(format!("row {row} is {}", number.too_long_to_expand()))
}
