//! Reads the big-integer layout that `wide` defines.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int64Type};
use arrow_array::{Array, BinaryArray, BinaryViewArray, LargeBinaryArray, StructArray};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{ArrowError, DataType};
use num_bigint::{BigInt, BigUint, Sign};

use crate::number::Head;
use crate::wide::{BigBuilder, refuse_null_fields};
use crate::{Number, Result};

#[derive(Clone)]
enum Digits {
    Small(BinaryArray),
    Large(LargeBinaryArray),
    View(BinaryViewArray),
}

#[derive(Clone)]
pub struct BigColumn {
    signs: ScalarBuffer<i8>,
    digits: Digits,
    exponents: Option<ScalarBuffer<i64>>,
    /// The stored rows to read, so that picking rows never copies digits.
    picked: Option<Vec<usize>>,
}

impl BigColumn {
    /// Checks and reads an array whose type has the layout.
    pub(crate) fn new(array: &StructArray) -> Result<Self> {
        refuse_null_fields(array, "big-integer")?;
        let column = Self::unchecked(array);
        for (row, &sign) in column.signs.iter().enumerate() {
            if sign.unsigned_abs() == 1 || array.is_null(row) {
                continue;
            }
            let fault = match sign {
                0 if column.magnitude(row).is_empty() => continue,
                0 => "sign 0 but digits that are not zero".to_string(),
                _ => format!("sign {sign}, which is not -1, 0 or 1"),
            };
            let message = format!("malformed big-integer column: row {row} has {fault}");
            return Err(ArrowError::InvalidArgumentError(message));
        }
        Ok(column)
    }

    pub(crate) fn of(value: &BigInt) -> Self {
        let mut builder = BigBuilder::default();
        builder.push(value, 0);
        Self::unchecked(&builder.finish())
    }

    fn unchecked(array: &StructArray) -> Self {
        let digits = array.column(1);
        let exponents = array.columns().get(2);
        Self {
            signs: array.column(0).as_primitive::<Int8Type>().values().clone(),
            digits: match digits.data_type() {
                DataType::Binary => Digits::Small(digits.as_binary().clone()),
                DataType::LargeBinary => Digits::Large(digits.as_binary().clone()),
                _ => Digits::View(digits.as_binary_view().clone()),
            },
            exponents: exponents.map(|field| field.as_primitive::<Int64Type>().values().clone()),
            picked: None,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.picked.as_ref().map_or(self.signs.len(), Vec::len)
    }

    pub(crate) fn has_exponents(&self) -> bool {
        self.exponents.is_some()
    }

    pub(crate) fn pick(&self, indices: &[usize]) -> Self {
        Self {
            signs: self.signs.clone(),
            digits: self.digits.clone(),
            exponents: self.exponents.clone(),
            picked: Some(indices.iter().map(|&index| self.stored_row(index)).collect()),
        }
    }

    pub(crate) fn number(&self, index: usize) -> Number {
        let row = self.stored_row(index);
        let sign = if self.signs[row] < 0 { Sign::Minus } else { Sign::Plus };
        let magnitude = BigUint::from_bytes_le(self.magnitude(row));
        Number::decimal(BigInt::from_biguint(sign, magnitude), self.exponent(row))
    }

    #[inline(always)]
    pub(crate) fn head(&self, index: usize) -> Head {
        let row = self.stored_row(index);
        let digits = self.magnitude(row);
        // The top 16 digits hold the leading word whatever its alignment; nine are enough.
        let top = match digits.split_last_chunk::<8>() {
            Some((rest, top)) => {
                let next = rest.last().copied().unwrap_or(0);
                u128::from(u64::from_le_bytes(*top)) << 64 | u128::from(next) << 56
            }
            None => digits.iter().fold(0, |top, &digit| top >> 8 | u128::from(digit) << 120),
        };
        let head = Head::new(self.signs[row] < 0, top, 8 * digits.len() as i64 - 128);
        Head { exponent: self.exponent(row), ..head }
    }

    #[inline(always)]
    fn stored_row(&self, index: usize) -> usize {
        self.picked.as_ref().map_or(index, |picked| picked[index])
    }

    #[inline(always)]
    fn exponent(&self, row: usize) -> i64 {
        self.exponents.as_ref().map_or(0, |exponents| exponents[row])
    }

    /// A stored row's digits, without leading zeros.
    #[inline(always)]
    fn magnitude(&self, row: usize) -> &[u8] {
        let mut digits = match &self.digits {
            Digits::Small(array) => array.value(row),
            Digits::Large(array) => array.value(row),
            Digits::View(array) => array.value(row),
        };
        while let [rest @ .., 0] = digits {
            digits = rest;
        }
        digits
    }
}
