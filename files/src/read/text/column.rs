//! Reads a column of a chunk at once. One quick pass takes the cells that are plainly integers,
//! floats or words, and a `TextColumn` takes the doubtful ones.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, LargeBinaryArray, NullArray, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use exactcmp::Isa;
use exactcmp::internal::{SAFE_DIGITS, vectorized};
use exactcmp_batch::copies::copied_cells;
use exactcmp_batch::spelling::is_code;
use exactcmp_batch::{Cells, Text};
use memchr::memchr_iter;

use super::plain_numbers::{GROUP, PlainNumber, PlainNumbers};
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
        if gets_one_type && first.any(|cell| notation::number_like(cell).is_none()) {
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
            let integers = self.quick_pass::<_, false>(longest, PlainNumber::integer);
            let needs_text = needless == Needless::Nothing && reading != Reading::Numbers;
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
        if !gets_one_type {
            let floats = self.quick_pass::<_, true>(
                longest,
                #[inline(always)]
                |number| number.is_float.then_some(number)?.float(),
            );
            return self.completed::<Float64Type>(
                floats,
                reading != Reading::Numbers || longest > SAFE_DIGITS,
            );
        }
        let are_as_printed = &Cell::new(true);
        let floats = self.quick_pass::<_, true>(
            longest,
            #[inline(always)]
            |number| {
                let float = number.float()?;
                are_as_printed.set(are_as_printed.get() & number.is_as_printed(float));
                Some(float)
            },
        );
        self.completed::<Float64Type>(floats, !are_as_printed.get())
    }

    /// Gives each row's value, and the rows that have none: those that are empty or doubtful.
    #[inline(always)]
    fn quick_pass<T: Copy + Default, const FLOATS: bool>(
        &self,
        longest: usize,
        value_of: impl Fn(PlainNumber) -> Option<T> + Copy,
    ) -> (Vec<T>, Vec<usize>) {
        match longest {
            ..=8 => self.in_groups::<T, 1, FLOATS>(value_of),
            _ => self.in_groups::<T, 3, FLOATS>(value_of),
        }
    }

    fn in_groups<T: Copy + Default, const WORDS: usize, const FLOATS: bool>(
        &self,
        value_of: impl Fn(PlainNumber) -> Option<T> + Copy,
    ) -> (Vec<T>, Vec<usize>) {
        let Self { text, spans, .. } = *self;
        let (mut values, mut others) = (Vec::with_capacity(spans.len()), Vec::new());
        vectorized(
            Isa::Avx512,
            #[inline(always)]
            move || {
                let (mut numbers, mut found) =
                    (PlainNumbers::<WORDS, FLOATS>::new(), [T::default(); GROUP]);
                for group in spans.chunks(GROUP) {
                    numbers.read(text, group);
                    let mut are_other = [false; GROUP];
                    for at in 0..group.len().min(GROUP) {
                        let value = match numbers.get(at) {
                            Some(number) => value_of(number),
                            None => None,
                        };
                        (found[at], are_other[at]) = (value.unwrap_or_default(), value.is_none());
                    }
                    others.extend(
                        memchr_iter(1, &are_other.map(u8::from)[..group.len()])
                            .map(|at| values.len() + at),
                    );
                    values.extend_from_slice(&found[..group.len()]);
                }
                (values, others)
            },
        )
    }

    /// Reads the doubtful cells that a quick pass left. Gives `None` if they hold another type.
    fn completed<T: ArrowPrimitiveType>(
        &self,
        (mut values, mut others): (Vec<T::Native>, Vec<usize>),
        needs_text: bool,
    ) -> Result<Option<Read>> {
        let rows = values.len();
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
                values[row] = numbers.value(at);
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
