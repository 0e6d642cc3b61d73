//! Reads a column of a chunk at once. One quick pass takes the cells that are plainly integers,
//! floats or words, and a `TextColumn` takes the doubtful ones.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, LargeBinaryArray, NullArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, MutableBuffer, NullBuffer};
use exactcmp::internal::SAFE_DIGITS;
use exactcmp_batch::copies::copied_cells;
use exactcmp_batch::spelling::is_code;
use exactcmp_batch::{Cells, Text};

use super::plain_numbers::{PlainNumbers, Taken};
use super::{Ambiguities, DecimalMark, Reading, TextColumn, TextStyle, is_surely_word, notation};

/// A column is taken for one of words if there is one among so many of its first cells.
const FIRST_CELLS: usize = 16;

/// What a caller can do without, so that a CSV file is read faster and into less memory.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Needless {
    #[default]
    Nothing,
    /// The text of a batch's integers, if each is written as it prints.
    IntegerText,
    /// The same for floats, and each cell's own type, since the column gets one in the end. Short
    /// integers among floats may come as floats, and a batch that has a word may come with no numbers.
    MixedTypes,
    /// The text of `Numbers`, if every cell of the batch is plainly an int64 or a float64.
    PlainNumberText,
}

pub struct ColumnText<'a> {
    pub text: &'a [u8],
    /// Where each cell starts and ends in `text`.
    pub spans: &'a [[u32; 2]],
    pub style: TextStyle,
    /// Describes where a row's cell is.
    pub place: &'a dyn Fn(usize) -> String,
}

type Read = (Cells, Ambiguities);

impl ColumnText<'_> {
    /// Gives the cells that a `TextColumn` would, but for what is needless.
    pub fn read(&self, needless: Needless) -> Result<Read> {
        match self.read_quickly(needless)? {
            Some(read) => Ok(read),
            None => self.read_rows(0..self.spans.len()),
        }
    }

    fn read_quickly(&self, needless: Needless) -> Result<Option<Read>> {
        let TextStyle { reading, text_type, decimal_mark, points_are_ambiguous, .. } = self.style;
        let gets_one_type = needless == Needless::MixedTypes;
        if reading == Reading::Words {
            return Ok(Some((self.as_words(self.filled()), Ambiguities::default())));
        }
        if reading == Reading::Verbatim || text_type.is_some() {
            return Ok(None);
        }
        let mut first = self.cells().take(FIRST_CELLS);
        // Where points are ambiguous, a `1.5` among words settles them, so every cell is read.
        let skips_numbers = gets_one_type && !points_are_ambiguous;
        if skips_numbers && first.any(|cell| notation::number_like(cell).is_none()) {
            let ambiguities = Ambiguities { has_words: true, ..Ambiguities::default() };
            return Ok(Some((self.as_words(self.filled()), ambiguities)));
        }
        if reading != Reading::Numbers && self.cells().take(FIRST_CELLS).any(is_surely_word) {
            return self.read_words();
        }
        let longest = self.spans.iter().map(|[start, end]| end - start).max().unwrap_or(0) as usize;
        // A float among integers, or the reverse, is left to `completed`, which gives up on it.
        let is_mark = |byte: &u8| matches!(byte, b'.' | b'e' | b'E');
        let is_like_float = |cell: &[u8]| matches!(cell, [b'-' | b'0'..=b'9', rest @ ..] if rest.iter().any(is_mark));
        if !self.cells().filter(|cell| !cell.is_empty()).take(FIRST_CELLS).any(is_like_float) {
            let integers = PlainNumbers::read(self.text, self.spans, longest, Taken::Integers);
            let needs_text = matches!(needless, Needless::Nothing | Needless::PlainNumberText)
                && reading != Reading::Numbers;
            match self.completed::<Int64Type>(integers, needs_text)? {
                None if gets_one_type => {}
                read => return Ok(read),
            }
        }
        if points_are_ambiguous
            || decimal_mark == Some(DecimalMark::Comma)
            || !self.cells().any(is_like_float)
        {
            return Ok(None);
        }
        let taken = if gets_one_type { Taken::FloatsAndIntegers } else { Taken::Floats };
        let floats = PlainNumbers::read(self.text, self.spans, longest, taken);
        let needs_text = match reading {
            Reading::Numbers => longest > SAFE_DIGITS && needless != Needless::PlainNumberText,
            _ => !(gets_one_type && floats.are_as_printed),
        };
        self.completed::<Float64Type>(floats, needs_text)
    }

    /// Reads the doubtful cells that the quick pass left. Gives `None` if they hold another type.
    fn completed<T: ArrowPrimitiveType>(
        &self,
        PlainNumbers { values, mut others, .. }: PlainNumbers,
        needs_text: bool,
    ) -> Result<Option<Read>> {
        let (rows, mut values) = (values.len(), MutableBuffer::from(values));
        if others.len() == rows {
            return Ok(None);
        }
        let (mut valid, mut is_word) = (all(rows, true), all(rows, false));
        others.iter().for_each(|&row| valid.set_bit(row, false));
        others.retain(|&row| !self.cell(row).is_empty());
        let (doubtful, ambiguities) = self.read_rows(others.iter().copied())?;
        let numbers = doubtful.values.as_primitive_opt::<T>();
        if numbers.is_none() && doubtful.has_numbers() {
            return Ok(None);
        }
        for (at, &row) in others.iter().enumerate() {
            is_word.set_bit(row, doubtful.text.as_ref().is_some_and(|it| it.is_word.value(at)));
            if let Some(numbers) = numbers.filter(|it| it.is_valid(at)) {
                values.typed_data_mut()[row] = numbers.value(at);
                valid.set_bit(row, true);
            }
        }
        let nulls = Some(NullBuffer::new(valid.finish())).filter(|it| it.null_count() > 0);
        let values: ArrayRef = Arc::new(PrimitiveArray::<T>::new(values.into(), nulls));
        let text = match needs_text || !others.is_empty() {
            true => Text::of_bare(self.written(), is_word.finish()),
            false => Text::unwritten(rows),
        };
        Ok(Some((Cells { values, text: Some(text) }, ambiguities)))
    }

    /// Gives `None` if the column holds a number too.
    fn read_words(&self) -> Result<Option<Read>> {
        let is_doubtful =
            |&row: &usize| !self.cell(row).is_empty() && !is_surely_word(self.cell(row));
        let others = Vec::from_iter((0..self.spans.len()).filter(is_doubtful));
        let (doubtful, mut ambiguities) = self.read_rows(others.iter().copied())?;
        let Some(text) = doubtful.text.as_ref().filter(|_| !doubtful.has_numbers()) else {
            return Ok(None);
        };
        let mut is_word = BooleanBufferBuilder::new(self.spans.len());
        is_word.append_buffer(&self.filled());
        others.iter().zip(&text.is_word).for_each(|(&row, value)| is_word.set_bit(row, value));
        // Read exactly, a code says nothing about the column's other cells.
        let counts =
            |cell: &[u8]| self.style.reading != Reading::Exact || !is_code(cell.trim_ascii());
        ambiguities.has_words |= self.cells().any(|cell| is_surely_word(cell) && counts(cell));
        Ok(Some((self.as_words(is_word.finish()), ambiguities)))
    }

    fn read_rows(&self, rows: impl Iterator<Item = usize>) -> Result<Read> {
        let mut column = TextColumn::new(self.style);
        for row in rows {
            column.push(self.cell(row), &|| (self.place)(row))?;
        }
        Ok(column.finish())
    }

    #[inline]
    fn cell(&self, row: usize) -> &[u8] {
        let [start, end] = self.spans[row];
        &self.text[start as usize..end as usize]
    }

    fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.spans.len()).map(|row| self.cell(row))
    }

    fn filled(&self) -> BooleanBuffer {
        BooleanBuffer::collect_bool(self.spans.len(), |row| self.spans[row][0] < self.spans[row][1])
    }

    fn as_words(&self, is_word: BooleanBuffer) -> Cells {
        let values = Arc::new(NullArray::new(self.spans.len()));
        Cells { values, text: Some(Text::of_bare(self.written(), is_word)) }
    }

    fn written(&self) -> LargeBinaryArray {
        let cell =
            |&[start, end]: &[u32; 2]| (&self.text[start as usize..], (end - start) as usize);
        let bytes = self.spans.iter().map(|[start, end]| (end - start) as usize).sum();
        copied_cells(self.spans.iter().map(cell), bytes, None)
    }
}

fn all(rows: usize, value: bool) -> BooleanBufferBuilder {
    let mut bits = BooleanBufferBuilder::new(rows);
    bits.append_n(rows, value);
    bits
}

#[cfg(test)]
mod tests;
