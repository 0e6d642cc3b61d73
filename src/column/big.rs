//! Reads the big-integer layout that `wide` defines.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int64Type};
use arrow_array::{Array, BinaryArray, BinaryViewArray, LargeBinaryArray, StructArray};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{ArrowError, DataType};
use num_bigint::{BigInt, BigUint, Sign};

use super::wide::{BigBuilder, refuse_null_fields};
use crate::Result;
use crate::number::{Head, Number};

#[derive(Clone)]
pub(crate) enum Digits {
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
    /// Checks an array whose type has the layout.
    pub(crate) fn check(array: &StructArray) -> Result<()> {
        refuse_null_fields(array, "big-integer")?;
        let column = Self::unchecked(array);
        // Unlike the loop below, this vectorises.
        if column.signs.iter().fold(true, |all, sign| all & (sign.unsigned_abs() == 1)) {
            return Ok(());
        }
        for (row, &sign) in column.signs.iter().enumerate() {
            if array.is_null(row) || column.has_sound_sign(row) {
                continue;
            }
            let fault = match sign {
                0 => "sign 0 but digits that are not zero".to_string(),
                _ => format!("sign {sign}, which is not -1, 0 or 1"),
            };
            let message = format!("malformed big-integer column: row {row} has {fault}");
            return Err(ArrowError::InvalidArgumentError(message));
        }
        Ok(())
    }

    pub(crate) fn has_sound_sign(&self, row: usize) -> bool {
        match self.signs[row] {
            0 => without_leading_zeros(self.magnitude(row)).is_empty(),
            sign => sign.unsigned_abs() == 1,
        }
    }

    pub(crate) fn of(value: &BigInt) -> Self {
        let mut builder = BigBuilder::default();
        builder.push(value, 0);
        Self::unchecked(&builder.finish())
    }

    pub(crate) fn unchecked(array: &StructArray) -> Self {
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
        let sign = [Sign::Minus, Sign::NoSign, Sign::Plus][(self.signs[row].signum() + 1) as usize];
        let magnitude = BigUint::from_bytes_le(self.magnitude(row));
        Number::decimal(BigInt::from_biguint(sign, magnitude), self.exponent(row))
    }

    #[inline(always)]
    pub(crate) fn head(&self, index: usize) -> Head {
        let row = self.stored_row(index);
        Head { exponent: self.exponent(row), ..head(self.signs[row], self.magnitude(row)) }
    }

    /// The stored signs and digits, unless rows were picked from them.
    pub(crate) fn stored(&self) -> Option<(&[i8], &Digits)> {
        self.picked.is_none().then(|| (&self.signs[..], &self.digits))
    }

    #[inline(always)]
    fn stored_row(&self, index: usize) -> usize {
        self.picked.as_ref().map_or(index, |picked| picked[index])
    }

    #[inline(always)]
    fn exponent(&self, row: usize) -> i64 {
        self.exponents.as_ref().map_or(0, |exponents| exponents[row])
    }

    #[inline(always)]
    fn magnitude(&self, row: usize) -> &[u8] {
        match &self.digits {
            Digits::Small(array) => array.value(row),
            Digits::Large(array) => array.value(row),
            Digits::View(array) => array.value(row),
        }
    }
}

#[inline(always)]
fn without_leading_zeros(mut digits: &[u8]) -> &[u8] {
    while let [rest @ .., 0] = digits {
        digits = rest;
    }
    digits
}

#[inline(always)]
pub(crate) fn head(sign: i8, digits: &[u8]) -> Head {
    // Now the last digit is not zero, so the last nine hold the leading word.
    let digits = without_leading_zeros(digits);
    let (top, next) = match digits.split_last_chunk::<8>() {
        Some((rest, top)) => (u64::from_le_bytes(*top), rest.last().copied().unwrap_or(0)),
        None => (digits.iter().fold(0, |top, &digit| top >> 8 | u64::from(digit) << 56), 0),
    };
    let zeros = top.leading_zeros() % 8;
    Head {
        sign: if digits.is_empty() { 0 } else { sign.signum() },
        bit_length: 8 * digits.len() as i64 - i64::from(zeros),
        leading: top << zeros | u64::from(next) >> (8 - zeros),
        exponent: 0,
    }
}
