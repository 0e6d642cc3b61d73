//! Stores the cells of an untyped column as they were written. A cell that is neither a number nor
//! a null is called a *word* throughout these crates.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, LargeBinaryArray, StructArray, UInt8Array};
use arrow_buffer::bit_util::get_bit;
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_select::concat::concat;
use arrow_select::take::take;
use exactcmp::internal::plain_bytes;

use crate::copies::interleave_bytes;

/// What the file's own syntax says about a cell's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The file says nothing about the type, as in CSV.
    Bare,
    /// The file marks the cell as a string, as JSON and workbooks do.
    String,
    /// A JSON value that is not a string.
    Json,
}

/// What an untyped column holds besides its numbers.
#[derive(Clone)]
pub struct Text {
    /// Each cell as it was written, or null if it never was text.
    pub written: LargeBinaryArray,
    /// The cells that are neither numbers nor null.
    pub is_word: BooleanBuffer,
    forms: UInt8Array,
    /// If true, every form is `Form::Bare`.
    is_bare: bool,
}

/// Up to this many rows with no text are slices of one column, and take no memory.
const SHARED_ROWS: usize = 1 << 16;

impl Text {
    /// The text of numbers and nulls whose spelling is not kept.
    pub fn unwritten(rows: usize) -> Self {
        fn new(rows: usize) -> Text {
            let forms = UInt8Array::from_value(Form::Bare as u8, rows);
            Text {
                written: LargeBinaryArray::new_null(rows),
                is_word: BooleanBuffer::new_unset(rows),
                forms,
                is_bare: true,
            }
        }
        static SHARED: LazyLock<Text> = LazyLock::new(|| new(SHARED_ROWS));
        if rows <= SHARED_ROWS { SHARED.slice(0, rows) } else { new(rows) }
    }

    pub fn is_unwritten(&self) -> bool {
        self.written.null_count() == self.written.len()
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        if self.is_unwritten() && self.written.len() <= SHARED_ROWS {
            0
        } else {
            plain_bytes(&self.written)
        }
    }

    /// Marks each cell of `written` that is not null as a string and a word. The rows where it is
    /// null are the column's numbers and nulls.
    pub fn of_strings(written: LargeBinaryArray) -> Self {
        let is_word = crate::layouts::validity(&written);
        Self {
            forms: UInt8Array::from_value(Form::String as u8, written.len()),
            written,
            is_word,
            is_bare: false,
        }
    }

    /// The cells of a file that says nothing about their types.
    pub fn of_bare(written: LargeBinaryArray, is_word: BooleanBuffer) -> Self {
        Self { forms: Self::unwritten(written.len()).forms, written, is_word, is_bare: true }
    }

    /// Whether the file marks some cell as a string.
    pub fn has_strings(&self) -> bool {
        !self.is_bare && self.forms.values().contains(&(Form::String as u8))
    }

    #[inline]
    pub fn is(&self, row: usize, form: Form) -> bool {
        self.forms.value(row) == form as u8
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&[u8]> {
        self.written.is_valid(row).then(|| self.written.value(row))
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        Self {
            written: self.written.slice(offset, rows),
            is_word: self.is_word.slice(offset, rows),
            forms: self.forms.slice(offset, rows),
            is_bare: self.is_bare,
        }
    }

    pub fn take(&self, rows: &dyn Array) -> Result<Self> {
        if self.is_unwritten() {
            return Ok(Self::unwritten(rows.len()));
        }
        let is_word = take(&BooleanArray::from(self.is_word.clone()), rows, None)?;
        Ok(Self {
            written: take(&self.written, rows, None)?.as_binary().clone(),
            is_word: is_word.as_boolean().values().clone(),
            forms: take(&self.forms, rows, None)?.as_primitive().clone(),
            is_bare: self.is_bare,
        })
    }

    /// Takes rows from several parts. Each place is the index of a part, and a row of it.
    pub fn interleave(parts: &[&Self], places: &[(usize, usize)]) -> Result<Self> {
        if parts.iter().all(|part| part.is_unwritten()) {
            return Ok(Self::unwritten(places.len()));
        }
        let written = interleave_bytes(&Vec::from_iter(parts.iter().map(|it| &it.written)), places);
        let words =
            Vec::from_iter(parts.iter().map(|it| (it.is_word.values(), it.is_word.offset())));
        let is_word = BooleanBuffer::collect_bool(places.len(), |at| {
            let (bits, offset) = words[places[at].0];
            get_bit(bits, offset + places[at].1)
        });
        let mut text = Self::of_bare(written, is_word);
        if !parts.iter().all(|part| part.is_bare) {
            let forms = places.iter().map(|&(part, row)| parts[part].forms.value(row));
            (text.forms, text.is_bare) = (UInt8Array::from_iter_values(forms), false);
        }
        Ok(text)
    }

    pub fn to_struct(&self) -> StructArray {
        let parts: Vec<(_, ArrayRef)> = vec![
            ("written", Arc::new(self.written.clone())),
            ("is_word", Arc::new(BooleanArray::from(self.is_word.clone()))),
            ("forms", Arc::new(self.forms.clone())),
        ];
        parts.try_into().expect("each part has every row")
    }

    pub fn from_struct(parts: &StructArray) -> Self {
        Self {
            written: parts.column(0).as_binary().clone(),
            is_word: parts.column(1).as_boolean().values().clone(),
            forms: parts.column(2).as_primitive().clone(),
            is_bare: false,
        }
    }

    /// Joins `parts` end to end. `parts` must not be empty.
    pub fn concat(parts: &[Self]) -> Result<Self> {
        if parts.iter().all(Self::is_unwritten) {
            return Ok(Self::unwritten(parts.iter().map(|part| part.written.len()).sum()));
        }
        let joined =
            |of: fn(&Self) -> &dyn Array| concat(&parts.iter().map(of).collect::<Vec<_>>());
        let mut is_word = BooleanBufferBuilder::new(0);
        parts.iter().for_each(|part| is_word.append_buffer(&part.is_word));
        Ok(Self {
            written: joined(|part| &part.written)?.as_binary().clone(),
            is_word: is_word.finish(),
            forms: joined(|part| &part.forms)?.as_primitive().clone(),
            is_bare: parts.iter().all(|part| part.is_bare),
        })
    }
}

pub struct TextBuilder {
    written: LargeBinaryBuilder,
    is_word: BooleanBufferBuilder,
    forms: Vec<u8>,
}

impl Default for TextBuilder {
    fn default() -> Self {
        let written = LargeBinaryBuilder::with_capacity(0, 0);
        Self { written, is_word: BooleanBufferBuilder::new(0), forms: Vec::new() }
    }
}

impl TextBuilder {
    #[inline]
    pub fn push(&mut self, cell: &[u8], form: Form, is_word: bool) {
        self.written.append_value(cell);
        self.is_word.append(is_word);
        self.forms.push(form as u8);
    }

    /// Adds a cell that has no text: a null, or a number that was not read from text.
    #[inline]
    pub fn push_unwritten(&mut self) {
        self.written.append_null();
        self.is_word.append(false);
        self.forms.push(Form::Json as u8);
    }

    /// Adds cells without text until the builder has `rows` cells.
    #[inline]
    pub fn pad(&mut self, rows: usize) {
        let missing = rows - self.forms.len();
        self.written.append_nulls(missing);
        self.is_word.append_n(missing, false);
        self.forms.resize(rows, Form::Json as u8);
    }

    pub fn finish(mut self) -> Text {
        let forms = self.forms.into();
        let text = Text {
            written: self.written.finish(),
            is_word: self.is_word.finish(),
            forms,
            is_bare: false,
        };
        if text.is_unwritten() { Text::unwritten(text.written.len()) } else { text }
    }
}
