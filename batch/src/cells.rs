//! The form in which reports receive a table: a list of fields, then batches of rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, LargeBinaryArray, NullArray, UInt64Array};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, UnionFields, UnionMode};
use arrow_select::nullif::nullif;
use exactcmp::internal::{numbers_of, plain_type, type_name};
use exactcmp::{Number, Operator};

use crate::layouts::{is_bytes, mapped, plain, validity};
use crate::spelling::{has_point, is_null_word, number_written};
use crate::text::{Form, Text};
use crate::{engine, formatting};

/// A column's name and type.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// `None` for an untyped column, in which each cell has its own type, as in a text file.
    pub data_type: Option<DataType>,
}

impl Field {
    /// The type of a column of Python objects. Its cells have `Text`, like an untyped column's, but
    /// a word there is never read as another type.
    pub fn objects_type() -> DataType {
        DataType::Union(UnionFields::empty(), UnionMode::Dense)
    }

    /// Renames columns whose names repeat, because reports identify columns by name. The second
    /// column named `x` becomes `x (2)`.
    pub fn with_unique_names(fields: &[Self]) -> Vec<Self> {
        let original: HashSet<_> = fields.iter().map(|field| &field.name).collect();
        let mut repeats = HashMap::new();
        let renamed = fields.iter().map(|field| {
            let count: &mut u64 = repeats.entry(&field.name).or_default();
            loop {
                *count += 1;
                let name = format!("{} ({count})", field.name);
                if *count == 1 {
                    return field.clone();
                } else if !original.contains(&name) {
                    return Self { name, ..field.clone() };
                }
            }
        });
        renamed.collect()
    }

    pub fn may_hold_numbers(&self) -> bool {
        self.data_type.as_ref().is_none_or(exactcmp::is_numeric)
    }

    pub fn type_name(&self) -> String {
        self.data_type.as_ref().map_or_else(|| "untyped".to_owned(), type_name)
    }
}

/// Some rows of one column.
#[derive(Clone)]
pub struct Cells {
    /// The column's values. An untyped column holds only its numbers here, with a null for each
    /// word, and their Arrow type may change from batch to batch.
    pub values: ArrayRef,
    /// An untyped column's cells as they were written.
    pub text: Option<Text>,
}

impl From<ArrayRef> for Cells {
    fn from(values: ArrayRef) -> Self {
        Self { values, text: None }
    }
}

impl Cells {
    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        let text = self.text.as_ref().map(|text| text.slice(offset, rows));
        Self { values: self.values.slice(offset, rows), text }
    }

    /// The cells that are not null.
    pub fn present(&self) -> BooleanBuffer {
        let valid = validity(&self.values);
        self.text.as_ref().map_or_else(|| valid.clone(), |text| &valid | &text.is_word)
    }

    /// Makes an untyped column of `rows` empty cells.
    pub fn blank(rows: usize) -> Self {
        Self { values: Arc::new(NullArray::new(rows)), text: Some(Text::unwritten(rows)) }
    }

    /// Whether the column is untyped and has neither numbers nor text. The check takes constant
    /// time, so work on a sparse table can skip its empty columns cheaply.
    pub fn is_blank(&self) -> bool {
        self.values.data_type().is_null() && self.text.as_ref().is_some_and(Text::is_unwritten)
    }

    pub fn has_numbers(&self) -> bool {
        self.values.logical_null_count() < self.values.len()
    }

    pub fn has_words(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.is_word.count_set_bits() > 0)
    }

    /// Turns words such as `NA` and `null` into nulls, except where the file marks them as strings.
    pub fn with_null_words_as_nulls(&self) -> Self {
        let mut cells = self.clone();
        if let Some(text) = cells.text.as_mut().filter(|_| self.has_words()) {
            text.is_word = BooleanBuffer::collect_bool(text.is_word.len(), |row| {
                let is_null = || is_null_word(text.written.value(row).trim_ascii());
                text.is_word.value(row) && !(text.is(row, Form::Bare) && is_null())
            });
        }
        cells
    }

    pub fn with_empty_strings_as_nulls(&self) -> Result<Self> {
        let are_filled = |cells: &LargeBinaryArray| {
            BooleanBuffer::collect_bool(cells.len(), |row| cells.value_length(row) > 0)
        };
        let mut cells = self.clone();
        if let Some(text) = &mut cells.text {
            text.is_word = &text.is_word & &are_filled(&text.written);
        } else if is_bytes(self.values.data_type()) {
            let are_empty = !&are_filled(&formatting::as_text(&self.values)?);
            cells.values = nullif(&plain(&self.values)?, &are_empty.into())?;
        }
        Ok(cells)
    }

    /// Returns the subset of `rows` in which the cells of two text columns spell the same number.
    pub fn spell_one_number(sides: [&Self; 2], rows: &BooleanBuffer) -> Result<BooleanBuffer> {
        if rows.count_set_bits() == 0 {
            return Ok(rows.clone());
        }
        let equal = engine().apply(
            Operator::Eq,
            &sides[0].numbers_written(rows)?,
            &sides[1].numbers_written(rows)?,
        )?;
        Ok(equal.values() & &validity(&equal))
    }

    /// Returns the exact number that each cell in `rows` spells, and a null for every other row. A
    /// float whose text was not kept is known to have been written in its shortest digits.
    fn numbers_written(&self, rows: &BooleanBuffer) -> Result<ArrayRef> {
        mapped(&self.values, |row, number| {
            rows.value(row).then(|| match self.text.as_ref().and_then(|text| text.get(row)) {
                Some(cell) => number_written(cell, number),
                None => number_written(number.to_string().as_bytes(), number),
            })
        })
    }

    /// Returns the values of two columns, adjusted so that cells which spell the same number
    /// compare equal. In text, `19.99` is read as a float and `19.990000000000000000` as a decimal.
    /// Where two such cells are in the same row, both are replaced by the exact number written.
    pub fn comparable_values(sides: [&Self; 2]) -> Result<[ArrayRef; 2]> {
        let values = sides.map(|cells| cells.values.clone());
        let has_long_cells = |text: &Text| !text.is_unwritten();
        let [Some(left), Some(right)] = sides.map(|cells| cells.text.as_ref().map(has_long_cells))
        else {
            return Ok(values);
        };
        // A cell is read as a decimal only if it is long, and the text of long cells is always
        // kept. So a column without kept text, or with only floats, has no decimals.
        let may_have_decimals =
            |side: usize| [left, right][side] && !values[side].data_type().is_floating();
        if !may_have_decimals(0) && !may_have_decimals(1) {
            return Ok(values);
        }
        let are_near = engine().eq_rounded(&values[0], &values[1])?;
        let differ = engine().apply(Operator::NotEq, &values[0], &values[1])?;
        let rounded = are_near.values() & differ.values();
        if rounded.count_set_bits() == 0 {
            return Ok(values);
        }
        let [left, right] = sides.map(|cells| -> Result<BooleanBuffer> {
            let written = |row| cells.text.as_ref().and_then(|text| text.get(row));
            let has_a_point = |(row, number): (usize, Option<Number>)| {
                number.is_some_and(|it| {
                    it.as_float().is_some() || written(row).is_some_and(has_point)
                })
            };
            Ok(numbers_of(&cells.values)?.enumerate().map(has_a_point).collect())
        });
        let doubtful = &(&left? & &right?) & &rounded;
        let same = Self::spell_one_number(sides, &doubtful)?;
        if same.count_set_bits() == 0 {
            return Ok(values);
        }
        let settled = |cells: &Self| {
            let written: Vec<_> = numbers_of(&cells.numbers_written(&same)?)?.collect();
            mapped(&cells.values, |row, number| written[row].clone().or(Some(number)))
        };
        Ok([settled(sides[0])?, settled(sides[1])?])
    }

    /// Formats one cell for a report. Returns `None` for a null.
    pub fn shown(&self, row: usize) -> Result<Option<String>> {
        let is_text = |text: &&Text| text.is_word.value(row) || text.is(row, Form::String);
        if let Some(cell) = self.text.as_ref().filter(is_text).and_then(|text| text.get(row)) {
            return Ok(Some(legible(cell)));
        }
        if exactcmp::is_numeric(self.values.data_type()) {
            return Ok(Number::from_row(&self.values, row)?.as_ref().map(formatting::number));
        }
        let cell = formatting::as_text(&self.values.slice(row, 1))?;
        // A diff takes 16 bytes for a UUID, and so does whoever looks the row up.
        if *self.values.data_type() == DataType::FixedSizeBinary(16) && cell.is_valid(0) {
            let digits = format!("{:032x}", u128::from_be_bytes(cell.value(0).try_into()?));
            return Ok(Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|it| &digits[it]).join("-")));
        }
        Ok(cell.is_valid(0).then(|| legible(cell.value(0))))
    }
}

/// Some rows of a table.
#[derive(Clone, Default)]
pub struct Batch {
    pub columns: Vec<Cells>,
    pub rows: usize,
    /// In a text file, the line on which each row starts.
    pub lines: Option<Vec<u64>>,
}

impl Batch {
    pub fn slice(&self, start: usize, rows: usize) -> Self {
        let columns = self.columns.iter().map(|cells| cells.slice(start, rows)).collect();
        Self { columns, rows, lines: None }
    }

    pub fn with_column(mut self, numbers: UInt64Array) -> Self {
        self.columns.push(Cells { values: Arc::new(numbers), text: None });
        self
    }

    /// The values of the last column, which must have been added by [`Self::with_column`].
    pub fn last_numbers(&self) -> &[u64] {
        self.columns[self.columns.len() - 1].values.as_primitive::<UInt64Type>().values()
    }

    /// Adds a column that numbers the rows from `first`.
    pub fn numbered(
        first: u64,
        batches: impl Iterator<Item = Result<Self>>,
    ) -> impl Iterator<Item = Result<Self>> {
        let mut end = first;
        batches.map(move |batch| {
            let (batch, start) = (batch?, end);
            end += batch.rows as u64;
            Ok(Self { lines: None, ..batch }.with_column(UInt64Array::from_iter_values(start..end)))
        })
    }

    pub fn line(&self, row: usize) -> Option<u64> {
        self.lines.as_ref().map(|lines| lines[row])
    }
}

/// Whether a stored type holds decimal fractions. A text cell with a point is compared with such a
/// type as the exact number written. Against an integer type the cell is read as a float instead,
/// so that an ID which went through a float is reported as rounded.
pub fn is_decimal(stored: &DataType) -> bool {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256, Struct, Union};
    match plain_type(stored) {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => {
            *scale != 0
        }
        // Of the wide layouts, only the one with an exponent has a fraction.
        Struct(fields) => fields.iter().any(|field| field.name().ends_with("exponent")),
        Union(fields, _) => {
            let types = || fields.iter().map(|(_, field)| field.data_type());
            types().any(is_decimal) && !types().any(DataType::is_floating)
        }
        _ => false,
    }
}

/// Converts bytes to a string for display. Bytes that are not UTF-8 are escaped rather than
/// replaced, so that different values look different.
pub fn legible(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), str::to_owned)
}
