//! Single values into columns, and out of them.

use arrow_array::{Array, ArrayRef, Scalar};
use arrow_schema::ArrowError;
use half::f16;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::big::BigColumn;
use super::builder::ColumnBuilder;
use super::kind::{Kind, to_i256};
use super::operand::Operand;
use super::plain::{Column, Native};
use crate::Result;
use crate::number::{Number, Precision};

impl Number {
    /// The value in a row of a numeric column, or `None` for a null.
    ///
    /// ```
    /// let column = arrow_array::UInt64Array::from(vec![7, u64::MAX]);
    /// assert_eq!(exactcmp::Number::from_row(&column, 1)?, Some(u64::MAX.into()));
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    ///
    /// # Errors
    /// If the column is not numeric, or has no such row.
    pub fn from_row(column: &dyn Array, row: usize) -> Result<Option<Self>> {
        if row >= column.len() {
            let message = format!("no row {row} in a column of {} rows", column.len());
            return Err(ArrowError::InvalidArgumentError(message));
        }
        Ok(Operand::new(&column.slice(row, 1))?.number(0))
    }

    /// The value as a scalar operand.
    ///
    /// ```
    /// let column = arrow_array::Int64Array::from(vec![i64::MAX]);
    /// let vast = exactcmp::Number::parse_decimal("1e999999999")?;
    /// assert!(exactcmp::lt(&column, &vast.to_scalar())?.value(0));
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn to_scalar(&self) -> Scalar<ArrayRef> {
        let mut builder = ColumnBuilder::with_capacity(1);
        builder.push(self.clone());
        Scalar::new(builder.finish())
    }
}

/// Each row's value, or `None` for a null. Fails as [`Number::from_row`] does, and is far quicker.
pub fn numbers_of(column: &dyn Array) -> Result<impl Iterator<Item = Option<Number>>> {
    let operand = Operand::new(column)?;
    Ok((0..column.len()).map(move |row| operand.number(row)))
}

impl Kind {
    /// A scalar of this kind, if it is an integer kind that holds the value.
    pub(crate) fn integer_scalar(self, value: &BigInt) -> Option<Column<'static>> {
        match self {
            Self::I8 => value.to_i8().map(scalar),
            Self::I16 => value.to_i16().map(scalar),
            Self::I32 => value.to_i32().map(scalar),
            Self::I64 => value.to_i64().map(scalar),
            Self::I128 => value.to_i128().map(scalar),
            Self::U8 => value.to_u8().map(scalar),
            Self::U16 => value.to_u16().map(scalar),
            Self::U32 => value.to_u32().map(scalar),
            Self::U64 => value.to_u64().map(scalar),
            Self::U128 => value.to_u128().map(scalar),
            Self::I256 => to_i256(value).map(scalar),
            Self::Big => Some(Column::big(BigColumn::of(value)).repeated()),
            Self::F16 | Self::F32 | Self::F64 => None,
        }
    }
}

impl Precision {
    /// A scalar of this precision, which must hold the value.
    pub(crate) fn scalar(self, value: f64) -> Column<'static> {
        match self {
            Self::Half => scalar(f16::from_f64(value)),
            Self::Single => scalar(value as f32),
            Self::Double => scalar(value),
        }
    }
}

fn scalar<T: Native>(value: T) -> Column<'static> {
    Column::new(vec![value]).repeated()
}
