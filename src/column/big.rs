//! Reads the big-integer layout that `wide` defines.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int8Type, Int64Type};
use arrow_array::{
    Array, BinaryArray, BinaryViewArray, GenericBinaryArray, LargeBinaryArray, OffsetSizeTrait,
    StructArray,
};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{ArrowError, DataType};
use num_bigint::{BigInt, BigUint, Sign};

use crate::number::Head;
use crate::simd::{Simd, Token, vectorize};
use crate::tiles::HeadRow;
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
        // Unlike the loop below, this vectorises.
        if column.signs.iter().fold(true, |all, sign| all & (sign.unsigned_abs() == 1)) {
            return Ok(column);
        }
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
        let sign = [Sign::Minus, Sign::NoSign, Sign::Plus][(self.signs[row].signum() + 1) as usize];
        let magnitude = BigUint::from_bytes_le(self.magnitude(row));
        Number::decimal(BigInt::from_biguint(sign, magnitude), self.exponent(row))
    }

    #[inline(always)]
    pub(crate) fn head(&self, index: usize) -> Head {
        let row = self.stored_row(index);
        Head { exponent: self.exponent(row), ..head(self.signs[row], self.magnitude(row)) }
    }

    /// Fills `out` with the heads from index `start` on.
    pub(crate) fn heads(&self, token: Token, start: usize, out: &mut [HeadRow]) {
        let signs = self.signs.get(start..).unwrap_or_default();
        match (&self.digits, &self.picked) {
            (Digits::Small(digits), None) => stream_heads(token, signs, digits, start, out),
            (Digits::Large(digits), None) => stream_heads(token, signs, digits, start, out),
            _ => (start..).zip(out).for_each(|(index, out)| *out = head_row(self.head(index))),
        }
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
        without_leading_zeros(match &self.digits {
            Digits::Small(array) => array.value(row),
            Digits::Large(array) => array.value(row),
            Digits::View(array) => array.value(row),
        })
    }
}

fn stream_heads<Offset: OffsetSizeTrait>(
    token: Token,
    signs: &[i8],
    digits: &GenericBinaryArray<Offset>,
    start: usize,
    out: &mut [HeadRow],
) {
    // Long rows put each top digit on a cache line of its own, at a stride the CPU cannot guess.
    const ROWS_AHEAD: usize = 16;
    let (offsets, bytes) = (&digits.value_offsets()[start..], digits.value_data());
    vectorize!(token, |simd| {
        for (index, ((out, &sign), ends)) in
            out.iter_mut().zip(signs).zip(offsets.windows(2)).enumerate()
        {
            if let Some(end) = offsets.get(index + ROWS_AHEAD) {
                let end = bytes.as_ptr().wrapping_add(end.as_usize());
                simd.prefetch(end.wrapping_sub(1));
                simd.prefetch(end.wrapping_sub(9));
            }
            let digits = &bytes[ends[0].as_usize()..ends[1].as_usize()];
            *out = head_row(head(sign, without_leading_zeros(digits)));
        }
    })
}

#[inline(always)]
fn without_leading_zeros(mut digits: &[u8]) -> &[u8] {
    while let [rest @ .., 0] = digits {
        digits = rest;
    }
    digits
}

/// The last of `digits` is not zero, so the last nine hold the leading word.
#[inline(always)]
fn head(sign: i8, digits: &[u8]) -> Head {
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

#[inline(always)]
fn head_row(head: Head) -> HeadRow {
    [(head.bit_length * i64::from(head.sign)).cast_unsigned(), head.leading]
}
