//! Infers the Arrow type that holds every cell of a text column exactly, and converts the cells to
//! it.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, LargeStringArray};
use arrow_schema::DataType;
use exactcmp::internal::numbers_of;
use exactcmp_batch::engine;
use exactcmp_batch::layouts::mapped;
use exactcmp_batch::spelling::{is_code, number_written};

use super::string_views::as_views;
use super::text::csv_cells;
use crate::read::{Format, TextType, is_null_word};

const MAX_DIGITS: u8 = 38;
pub const INTEGER_TYPES: [DataType; 3] =
    [DataType::Int64, DataType::UInt64, DataType::Decimal128(MAX_DIGITS, 0)];

/// What the rows seen so far show about a column's type. [`Self::add`] merges the evidence of two
/// batches.
#[derive(Clone)]
pub struct TypeEvidence {
    /// For each of the column's candidate types, whether it holds every cell.
    fits: Vec<bool>,
    has_values: bool,
    has_floats: bool,
    /// The most digits after a decimal's point.
    scale: i64,
    /// The most digits before a decimal's point.
    whole_digits: i64,
    are_numbers: bool,
    are_booleans: bool,
    is_utf8: bool,
}

/// The numeric types that a column may get, in order of preference, given its `--type`.
fn candidates(text_type: Option<TextType>) -> Vec<DataType> {
    match text_type {
        None => INTEGER_TYPES.into_iter().chain([DataType::Float64]).collect(),
        Some(TextType::Integer | TextType::Int64) => INTEGER_TYPES.into(),
        Some(TextType::Uint64) => vec![DataType::UInt64],
        Some(TextType::Float32) => vec![DataType::Float32],
        Some(TextType::Float64) => vec![DataType::Float64],
        Some(TextType::Decimal | TextType::Text) => Vec::new(),
    }
}

fn is_signed_digits(cell: &[u8]) -> bool {
    cell.strip_prefix(b"+").is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
}

fn holds(candidate: &DataType, numbers: &ArrayRef) -> bool {
    // The widest candidate holds any 64-bit integer, and is slow to convert to.
    (candidate.is_decimal() && numbers.data_type().is_integer())
        || engine().cast(numbers, candidate).is_ok()
}

impl TypeEvidence {
    /// The evidence of no rows, which rules out no type.
    pub fn none(text_type: Option<TextType>) -> Self {
        let fits = vec![true; candidates(text_type).len()];
        Self {
            fits,
            has_values: false,
            has_floats: false,
            scale: 0,
            whole_digits: 0,
            are_numbers: true,
            are_booleans: true,
            is_utf8: true,
        }
    }

    /// The evidence of int64 or float64 cells that are written as they print, and are not all null.
    pub fn of_printed(numbers: &ArrayRef) -> Self {
        let has_floats = numbers.data_type().is_floating();
        let fits = |candidate: &DataType| {
            (candidate.is_floating() || !has_floats) && holds(candidate, numbers)
        };
        let fits = candidates(None).iter().map(fits).collect();
        Self { fits, has_values: true, has_floats, are_booleans: false, ..Self::none(None) }
    }

    pub fn of(
        numbers: &ArrayRef,
        written: &ArrayRef,
        text_type: Option<TextType>,
        format: Format,
    ) -> Result<Self> {
        let mut evidence = Self::none(text_type);
        evidence.is_utf8 = written.as_binary::<i64>().values().is_ascii()
            || LargeStringArray::try_from_binary(written.as_binary().clone()).is_ok();
        let present = numbers.len() - numbers.logical_null_count();
        let (mut values, mut are_numbers) = (0, present > 0);
        for cell in written.as_binary::<i64>().iter().flatten() {
            // The usual number, which is neither a null nor a code.
            if are_numbers
                && matches!(cell, [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] | [b'0', b'.', ..])
            {
                (values, evidence.are_booleans) = (values + 1, false);
                continue;
            }
            let cell = cell.trim_ascii();
            if !is_null_word(cell) {
                values += 1;
                // A JSON string is not turned into a number, and nor is a code such as `007` or
                // `+44`.
                are_numbers &=
                    !cell.starts_with(b"\"") && !is_code(cell) && !is_signed_digits(cell);
                evidence.are_booleans &=
                    format.has_json_cells() && matches!(cell, b"true" | b"false");
                if !are_numbers && !evidence.are_booleans {
                    break;
                }
            }
        }
        are_numbers = text_type.is_some() || values == 0 || (are_numbers && present == values);
        evidence.are_numbers = are_numbers;
        evidence.has_values = values > 0;
        evidence.has_floats = text_type.is_none()
            && matches!(numbers.data_type(), DataType::Float64 | DataType::Union(..));
        for (fits, candidate) in evidence.fits.iter_mut().zip(candidates(text_type)) {
            let is_apt = candidate.is_floating() || !evidence.has_floats;
            *fits = are_numbers && is_apt && holds(&candidate, numbers);
        }
        if text_type == Some(TextType::Decimal) {
            evidence.add_decimals(numbers)?;
        }
        Ok(evidence)
    }

    /// Widens the decimal type to hold these numbers too.
    pub fn add_decimals(&mut self, numbers: &ArrayRef) -> Result<()> {
        for number in numbers_of(numbers)?.flatten() {
            let shape = number
                .as_decimal()
                .map(|(digits, exponent)| (digits.magnitude().to_string().len() as i64, exponent));
            // NaN and the infinities fit no decimal type.
            let (digits, exponent) = shape.unwrap_or((i64::MAX, 0));
            self.scale = self.scale.max(exponent.saturating_neg());
            self.whole_digits = self.whole_digits.max(digits.saturating_add(exponent));
        }
        Ok(())
    }

    pub fn add(&mut self, later: &Self) {
        self.fits.iter_mut().zip(&later.fits).for_each(|(fits, later)| *fits &= later);
        self.has_values |= later.has_values;
        self.has_floats |= later.has_floats;
        self.scale = self.scale.max(later.scale);
        self.whole_digits = self.whole_digits.max(later.whole_digits);
        self.are_numbers &= later.are_numbers;
        self.are_booleans &= later.are_booleans;
        self.is_utf8 &= later.is_utf8;
    }

    /// Whether the cells are UTF-8 text that no later row can make numbers.
    pub fn rules_out_numbers(&self) -> bool {
        self.is_utf8 && !self.are_numbers
    }

    /// Whether the cells are all numbers, and yet neither an integer type nor float64 holds them.
    pub fn needs_decimals(&self, text_type: Option<TextType>) -> bool {
        self.has_values && self.are_numbers && self.data_type(text_type) == DataType::Utf8
    }

    pub fn data_type(&self, text_type: Option<TextType>) -> DataType {
        let digits = self.scale.saturating_add(self.whole_digits);
        let fitting = candidates(text_type).into_iter().zip(&self.fits).filter(|(_, fits)| **fits);
        // A column with a float in it gets a float type, even if its values are whole. A column of
        // integers never does.
        let is_apt = |candidate: &DataType| {
            text_type.is_some() || (self.has_values && candidate.is_floating() == self.has_floats)
        };
        match fitting.map(|(candidate, _)| candidate).find(is_apt) {
            Some(number) => number,
            None if text_type == Some(TextType::Decimal) && digits <= MAX_DIGITS.into() => {
                DataType::Decimal128(MAX_DIGITS, self.scale as i8)
            }
            None if text_type.is_none() && self.has_values && self.are_booleans => {
                DataType::Boolean
            }
            None if self.is_utf8 => DataType::Utf8,
            None => DataType::Binary,
        }
    }
}

/// Returns the exact number that each cell spells, for a column that float64 cannot hold.
pub fn numbers_written(numbers: &ArrayRef, written: &ArrayRef) -> Result<ArrayRef> {
    let cells = written.as_binary::<i64>();
    mapped(numbers, |row, number| Some(number_written(cells.value(row), number)))
}

/// Converts some rows of a column to `to`, the type that was inferred for it.
pub fn in_type(
    numbers: &ArrayRef,
    written: &ArrayRef,
    format: Format,
    to: &DataType,
) -> Result<ArrayRef> {
    Ok(match to {
        DataType::Boolean => {
            let cells = written.as_binary::<i64>().iter();
            Arc::new(cells.map(|cell| cell.map(|cell| cell == b"true")).collect::<BooleanArray>())
        }
        number if number.is_numeric() => engine().cast(numbers, number)?,
        DataType::Binary => arrow_cast::cast(&csv_cells(written, format)?, to)?,
        DataType::Utf8View => {
            as_views(&LargeStringArray::try_from_binary(csv_cells(written, format)?)?)?
        }
        text => arrow_cast::cast(
            &LargeStringArray::try_from_binary(csv_cells(written, format)?)?,
            text,
        )?,
    })
}
