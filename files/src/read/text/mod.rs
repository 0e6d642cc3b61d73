//! Text, read cell by cell.

mod doubts;
mod notation;
mod surplus;
mod types;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use arrow_array::builder::LargeBinaryBuilder;
use arrow_buffer::BooleanBufferBuilder;
use exactcmp::{ColumnBuilder, Number};
use exactcmp_tables::terminal::quoted;
use exactcmp_tables::{Cells, Text};

pub use self::doubts::Doubts;
pub use self::notation::DecimalMark;
use self::notation::PointUse;
pub use self::surplus::has_surplus_digits;
pub use self::types::{TextType, TypeOverride};

/// In any case. `nan` is not among them: it is a float.
const NULL_WORDS: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];
/// A cell this short is far below the limit on digits.
const SHORT_CELL: usize = 64;

pub fn is_null_word(text: &[u8]) -> bool {
    NULL_WORDS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

/// How to take a column's text. Only `Verbatim` makes a difference to other columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Any other text is an error.
    Numbers,
    /// Numbers and words, with each cell's text.
    Mixed,
    /// Each cell's text, and which cells are null.
    Words,
    /// As it is stored: a CSV cell without its quotes, a JSON value with them.
    Verbatim,
}

/// How to read one column.
#[derive(Clone, Copy)]
pub struct Style {
    pub reading: Reading,
    pub text_type: Option<TextType>,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether a point may be separating thousands.
    pub doubts_points: bool,
}

/// Names a cell, for a message.
type Place<'a> = &'a dyn Fn() -> String;

/// Collects the cells of one column.
pub struct TextColumn {
    style: Style,
    numbers: ColumnBuilder,
    written: LargeBinaryBuilder,
    is_word: BooleanBufferBuilder,
    doubts: Doubts,
}

impl TextColumn {
    pub fn new(style: Style) -> Self {
        Self {
            style,
            numbers: ColumnBuilder::new(),
            written: LargeBinaryBuilder::with_capacity(0, 0),
            is_word: BooleanBufferBuilder::new(0),
            doubts: Doubts::default(),
        }
    }

    /// Adds a cell that has no text at all.
    pub fn push_null(&mut self) {
        self.numbers.push_null();
        self.written.append_null();
        self.is_word.append(false);
    }

    #[inline]
    pub fn push(&mut self, cell: &[u8], place: Place) -> Result<()> {
        let is_word = match self.style.reading {
            Reading::Numbers => return self.push_number(cell, place).with_context(place),
            Reading::Mixed => self.push_number_or_word(cell, place).with_context(place)?,
            Reading::Words | Reading::Verbatim => {
                self.numbers.push_null();
                match self.style.text_type {
                    Some(TextType::Text) => !cell.is_empty(),
                    _ => !is_null_word(cell.trim_ascii()),
                }
            }
        };
        self.written.append_value(cell);
        self.is_word.append(is_word);
        Ok(())
    }

    /// Adds a cell that no `--decimal-mark` applies to.
    pub fn push_in_plain_notation(&mut self, cell: &[u8], place: Place) -> Result<()> {
        let mark = self.style.decimal_mark.take();
        let pushed = self.push(cell, place);
        self.style.decimal_mark = mark;
        pushed
    }

    pub fn finish(mut self) -> (Cells, Doubts) {
        let written = self.written.finish();
        let cells = match self.style.reading {
            Reading::Numbers => self.numbers.finish().into(),
            Reading::Verbatim => Cells { values: Arc::new(written), text: None },
            Reading::Mixed | Reading::Words => Cells {
                values: self.numbers.finish(),
                text: Some(Text { written, is_word: self.is_word.finish() }),
            },
        };
        (cells, self.doubts)
    }

    #[inline]
    fn push_number(&mut self, cell: &[u8], place: Place) -> Result<()> {
        if !self.push_usual(cell, place) {
            self.push_unusual(cell, place)?;
        }
        self.note_points(cell, place);
        Ok(())
    }

    /// Gives whether the cell is a word.
    fn push_number_or_word(&mut self, cell: &[u8], place: Place) -> Result<bool> {
        let text = || str::from_utf8(cell).ok().map(notation::unwrapped);
        if self.push_usual(cell, place) {
            self.note_points(cell, place);
            return Ok(false);
        }
        match text().filter(|text| is_null_word(text.as_bytes()) || notation::may_be_number(text)) {
            None => self.doubts.has_words = true,
            Some(text) => match self.push_number(cell, place) {
                Ok(()) => return Ok(false),
                Err(refusal) if notation::has_too_many_digits(text) => return Err(refusal),
                Err(refusal) if notation::advice(text, self.style.decimal_mark).is_some() => {
                    self.doubts
                        .separated_number
                        .get_or_insert_with(|| format!("{}: {refusal}", place()));
                }
                Err(_) => self.doubts.has_words = true,
            },
        }
        self.numbers.push_null();
        Ok(true)
    }

    /// Nearly every cell is a short number in Python's notation. Gives whether this one is.
    #[inline]
    fn push_usual(&mut self, cell: &[u8], place: Place) -> bool {
        if self.style.text_type.is_some() || cell.len() > SHORT_CELL {
            return false;
        }
        if let Ok(integer) = atoi_simd::parse::<i64>(cell) {
            self.numbers.push(integer);
            return true;
        }
        let is_float = self.style.decimal_mark != Some(DecimalMark::Comma)
            && cell.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        let Some(Ok(float)) = is_float.then(|| fast_float2::parse::<f64, _>(cell)) else {
            return false;
        };
        self.numbers.push(float);
        self.note_surplus_digits(cell, float, place);
        true
    }

    fn push_unusual(&mut self, cell: &[u8], place: Place) -> Result<()> {
        let Ok(cell) = str::from_utf8(cell) else {
            bail!("{} is not a number, nor UTF-8 text", quoted(&String::from_utf8_lossy(cell)));
        };
        let (text, Style { text_type, decimal_mark, .. }) = (notation::unwrapped(cell), self.style);
        if is_null_word(text.as_bytes()) {
            self.numbers.push_null();
            return Ok(());
        }
        let plain = notation::to_plain(text, decimal_mark);
        let cause = match plain.as_ref().map(|plain| TextType::read(text_type, plain)) {
            Some(Ok(number)) => {
                if let Some(float) = number.as_float() {
                    self.note_surplus_digits(cell.as_bytes(), float, place);
                }
                self.numbers.push(number);
                return Ok(());
            }
            Some(Err(cause)) => cause,
            None => anyhow!("it is not a number, or its thousands are wrongly grouped"),
        };
        match notation::advice(text, decimal_mark) {
            Some(advice) => bail!("cannot read {}: {advice}", quoted(cell)),
            // The cause quotes the text that was parsed, which is enough unless that was rewritten.
            None if plain.as_deref() == Some(cell.trim()) => Err(cause),
            None => bail!("cannot read {}: {cause}", quoted(cell)),
        }
    }

    #[inline]
    fn note_surplus_digits(&mut self, cell: &[u8], float: f64, place: Place) {
        let is_wanted = self.style.reading == Reading::Mixed && self.doubts.lost_digits.is_none();
        if is_wanted && has_surplus_digits(cell, float) {
            let (cell, float) = (quoted(&String::from_utf8_lossy(cell)), Number::from(float));
            self.doubts.lost_digits = Some(format!("{}: {cell} is read as {float}", place()));
        }
    }

    #[inline]
    fn note_points(&mut self, cell: &[u8], place: Place) {
        if !self.style.doubts_points || self.doubts.has_decimal_point {
            return;
        }
        match PointUse::of(cell) {
            PointUse::Absent => {}
            PointUse::Decimal => self.doubts.has_decimal_point = true,
            PointUse::Ambiguous => {
                let described =
                    || format!("{}: {}", place(), quoted(&String::from_utf8_lossy(cell)));
                self.doubts.ambiguous_point.get_or_insert_with(described);
            }
        }
    }
}
