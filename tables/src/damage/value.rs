//! Gives numbers in the forms that the tests for damage need: their significant decimal digits, and
//! their nearest floats.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Decimal128Array, NullArray};
use arrow_schema::DataType;
use exactcmp::{ColumnBuilder, Number, Operator};
use exactcmp_batch::layouts::{is_bytes, validity};
use exactcmp_batch::spelling::{is_code, is_printed_float};
use exactcmp_batch::{Cells, Form, Text, engine, formatting};

/// 2^53, above which a float64 no longer holds every integer.
pub const DOUBLE_LIMIT: u128 = 1 << f64::MANTISSA_DIGITS;
/// 2^24, above which a float32 no longer holds every integer.
pub const SINGLE_LIMIT: u128 = 1 << f32::MANTISSA_DIGITS;

/// A magnitude: `digits * 10^exponent`, where `digits` does not end in zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digits {
    pub digits: u128,
    pub exponent: i32,
}

impl Digits {
    #[inline]
    pub fn new(mut digits: u128, mut exponent: i32) -> Self {
        while digits > u64::MAX.into() && digits.is_multiple_of(10) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        // Division in 64 bits is far quicker.
        if let Ok(mut short @ 1..) = u64::try_from(digits) {
            while short.is_multiple_of(10) {
                (short, exponent) = (short / 10, exponent + 1);
            }
            digits = short.into();
        }
        Self { digits, exponent }
    }

    /// The fewest digits that give this finite float back.
    pub fn shortest(float: impl zmij::Float) -> Self {
        let mut buffer = zmij::Buffer::new();
        let (mut digits, mut places, mut exponent) = (0_u64, None, 0);
        let text = buffer.format_finite(float);
        for (at, byte) in text.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => {
                    digits = 10 * digits + u64::from(byte - b'0');
                    places = places.map(|places| places + 1);
                }
                b'.' => places = Some(0),
                b'e' => {
                    exponent = text[at + 1..].parse().unwrap_or(0);
                    break;
                }
                _ => {}
            }
        }
        Self::new(digits.into(), exponent - places.unwrap_or(0))
    }

    /// [`Self::shortest`], with no printing for a float that a 64-bit integer was rounded to.
    #[inline]
    pub fn shortest_of_double(float: f64) -> Self {
        let whole = float.abs() as u64;
        // Below a power of two the floats are closer, and 2^64 does not fit.
        if whole < DOUBLE_LIMIT as u64 || whole == u64::MAX || whole.is_power_of_two() {
            return Self::shortest(float);
        }
        // Whatever is within half a gap reads back as the float, and so does an end if the float is
        // even. That holds a multiple of `unit`, and at most one of ten units.
        let gap = 1 << (u64::BITS - whole.leading_zeros() - f64::MANTISSA_DIGITS);
        let (exponent, reach) = (length(gap.into()) - 1, gap / 2 - u64::from(whole & gap != 0));
        let unit = POWERS_OF_TEN[exponent as usize] as u64;
        let (units, tens) = (whole / unit, (whole + reach) / (10 * unit));
        if tens * 10 * unit >= whole - reach {
            return Self::new(tens.into(), exponent as i32 + 1);
        }
        let rounds_up = 2 * (whole - units * unit) + units % 2 > unit;
        Self { digits: (units + u64::from(rounds_up)).into(), exponent: exponent as i32 }
    }

    /// The number of significant digits.
    #[inline]
    pub fn count(self) -> u32 {
        length(self.digits)
    }

    /// The number of digits before the point.
    pub fn length(self) -> i32 {
        self.count() as i32 + self.exponent
    }

    /// Returns the magnitude as a count of `10^exponent`, if that count is whole and fits in a
    /// `u128`.
    pub fn in_units_of(self, exponent: i32) -> Option<u128> {
        self.digits
            .checked_mul(*POWERS_OF_TEN.get(usize::try_from(self.exponent - exponent).ok()?)?)
    }
}

const POWERS_OF_TEN: [u128; 39] = {
    let (mut powers, mut at) = ([1; 39], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

/// The number of decimal digits in a magnitude.
#[inline]
pub fn length(magnitude: u128) -> u32 {
    // 1233 / 4096 is just under the logarithm of 2.
    let least = ((u128::BITS - magnitude.leading_zeros()) * 1233) >> 12;
    least + u32::from(magnitude >= POWERS_OF_TEN[least as usize])
}

/// Whether a float with this many bits of significand holds the magnitude.
pub fn fits(magnitude: u128, bits: u32) -> bool {
    magnitude.leading_zeros() + magnitude.trailing_zeros() + bits >= u128::BITS
}

/// The distance between neighbouring floats at this magnitude, in a type with `bits` bits of
/// significand. It is never less than 1.
pub fn gap(magnitude: u128, bits: u32) -> u128 {
    1 << (u128::BITS - magnitude.leading_zeros()).saturating_sub(bits)
}

/// Returns [`Value::kept`] for a whole number.
pub fn kept(magnitude: u128) -> Digits {
    Value::of_whole(magnitude.cast_signed()).kept()
}

/// A finite number.
#[derive(Clone, Copy)]
pub struct Value {
    /// The number's own digits. For a float with a fraction, they are its shortest digits.
    pub own: Digits,
    pub nearest: f64,
    /// Whether `nearest` is the number itself.
    pub is_float: bool,
}

impl Value {
    #[inline]
    pub fn of_whole(whole: i128) -> Self {
        Self {
            own: Digits::new(whole.unsigned_abs(), 0),
            nearest: i64::try_from(whole).map_or_else(|_| whole as f64, |short| short as f64),
            is_float: fits(whole.unsigned_abs(), f64::MANTISSA_DIGITS),
        }
    }

    /// Returns the significant digits that damage may have left. For a large float, those are its
    /// shortest digits and not its exact ones: the 15 digits of `1.23764870457714E+18` can still be
    /// seen after it has been read as a float, and even after that has been made an integer.
    #[inline]
    pub fn kept(self) -> Digits {
        match self.is_float && self.nearest.abs() >= DOUBLE_LIMIT as f64 {
            true => Digits::shortest_of_double(self.nearest),
            false => self.own,
        }
    }

    /// Converts each row of a numeric column. A null, a NaN or an infinity gives `None`.
    pub fn of_rows(numbers: &ArrayRef) -> Result<Vec<Option<Self>>> {
        if let Some(integers) = numbers.as_primitive_opt::<Int64Type>() {
            return Ok(integers.iter().map(|it| it.map(|it| Self::of_whole(it.into()))).collect());
        }
        let scale = match *numbers.data_type() {
            DataType::Decimal32(_, at)
            | DataType::Decimal64(_, at)
            | DataType::Decimal128(_, at) => at.clamp(0, 38),
            _ => 0,
        };
        let (unscaled, floats) = (scaled(numbers, scale)?, exactcmp::promote(numbers)?);
        let are_floats = engine().apply(Operator::Eq, numbers, &floats)?;
        let value = |(row, nearest): (usize, Option<f64>)| -> Result<_> {
            let Some(nearest) = nearest.filter(|float| float.is_finite()) else { return Ok(None) };
            let is_float = are_floats.value(row);
            let own = match unscaled.is_valid(row) {
                true => Some(Digits::new(unscaled.value(row).unsigned_abs(), (-scale).into())),
                false if is_float => Some(Digits::shortest(nearest)),
                false => Number::from_row(numbers, row)?.as_ref().and_then(leading_digits),
            };
            Ok(own.map(|own| Self { own, nearest, is_float }))
        };
        floats.iter().enumerate().map(value).collect()
    }
}

/// Returns the first 36 digits of an integer or a decimal, which is twice what any damage keeps.
fn leading_digits(number: &Number) -> Option<Digits> {
    let (unscaled, exponent) = number.as_decimal().filter(|(digits, _)| digits.bits() < 4096)?;
    let text = unscaled.magnitude().to_string();
    let (leading, rest) = text.split_at(text.len().min(36));
    let exponent = i16::try_from(exponent.checked_add(rest.len() as i64)?).ok()?;
    Some(Digits::new(leading.parse().ok()?, exponent.into()))
}

fn scaled(numbers: &ArrayRef, scale: i8) -> Result<Decimal128Array> {
    if let Some(integers) = numbers.as_primitive_opt::<Int64Type>() {
        return Ok(integers.unary(i128::from));
    }
    if let Some(floats) = numbers.as_primitive_opt::<Float64Type>() {
        return Ok(floats.unary_opt(|float| match float.abs() < i64::MAX as f64 {
            true => (float as i64 as f64 == float).then(|| (float as i64).into()),
            false => (float.abs() < 1e38).then_some(float as i128),
        }));
    }
    let decimals = engine().cast_or_null(numbers, &DataType::Decimal128(38, scale))?;
    Ok(decimals.as_primitive::<Decimal128Type>().clone())
}

/// Returns the whole numbers of up to 38 digits, with a null in place of any other number.
pub fn wholes(numbers: &ArrayRef) -> Result<Decimal128Array> {
    scaled(numbers, 0)
}

/// Returns a column's numbers. A string counts if it spells a number, and any other cell becomes a
/// null.
pub fn numbers_in(cells: &Cells) -> Result<ArrayRef> {
    if exactcmp::is_numeric(cells.values.data_type()) && !cells.has_words() {
        return Ok(cells.values.clone());
    }
    let strings = match &cells.text {
        Some(text) if cells.has_numbers() && !has_numbers_as_strings(text) => {
            return Ok(cells.values.clone());
        }
        Some(text) => text.written.clone(),
        None if is_bytes(cells.values.data_type()) => formatting::as_text(&cells.values)?,
        None => return Ok(Arc::new(NullArray::new(cells.values.len()))),
    };
    let mut numbers = ColumnBuilder::with_capacity(strings.len());
    let own = cells.text.as_ref().map(|_| validity(&cells.values));
    for (row, cell) in strings.iter().enumerate() {
        let number = match own.as_ref().is_some_and(|own| own.value(row)) {
            true => Number::from_row(&cells.values, row)?,
            false => cell.and_then(spelt_number),
        };
        match number {
            Some(number) => numbers.push(number),
            None => numbers.push_null(),
        }
    }
    Ok(numbers.finish())
}

/// Whether some string spells a number, as in a Python list that has only its long IDs as strings.
fn has_numbers_as_strings(text: &Text) -> bool {
    let mut strings = text.is_word.set_indices().filter(|&row| text.is(row, Form::String));
    strings.any(|row| text.get(row).and_then(spelt_number).is_some())
}

pub fn spelt_number(cell: &[u8]) -> Option<Number> {
    let cell = cell.trim_ascii();
    let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-');
    if cell.is_empty() || !cell.iter().all(is_numeric) || is_code(cell) {
        return None;
    }
    let text = str::from_utf8(cell).ok()?;
    let number: Number = text.parse::<i64>().map(Into::into).or_else(|_| text.parse()).ok()?;
    match number.as_float() {
        Some(float) if !is_printed_float(cell, float) => Number::parse_decimal(text).ok(),
        _ => Some(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortest_digits_of_a_whole_float_are_the_printers() {
        let scattered =
            (1..40_000_u64).map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (it % 13));
        let edges =
            (52..=64).map(|bits| 2_f64.powi(bits)).chain((15..20).map(|it| 10_f64.powi(it)));
        let around =
            edges.flat_map(|it| (0..99).map(move |step| f64::from_bits(it.to_bits() + step - 49)));
        for float in scattered.map(|it| it as f64).chain(around) {
            assert!(Digits::shortest_of_double(-float) == Digits::shortest(float), "{float}");
        }
    }

    #[test]
    fn a_length_is_that_of_the_printed_number() {
        let edges = (0..128).map(|bits| 1 << bits).chain(POWERS_OF_TEN);
        for magnitude in edges.flat_map(|it| [it - 1, it]).chain([u128::MAX]) {
            assert_eq!(
                length(magnitude) as usize,
                magnitude.to_string().trim_start_matches('0').len()
            );
        }
    }
}
