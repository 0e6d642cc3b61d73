//! Parses text cells into numbers, words and nulls, one column at a time.

mod ambiguities;
mod column;
mod notation;
mod plain_numbers;
mod types;

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow_schema::TimeUnit;
use exactcmp::ColumnBuilder;
use exactcmp::internal::{SAFE_DIGITS, as_written};
use exactcmp_batch::moments::{count_moment, has_zone};
pub use exactcmp_batch::spelling::is_null_word;
use exactcmp_batch::spelling::{is_code, is_plain_number, is_printed_float};
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Cells, Form, TextBuilder};

pub use self::ambiguities::Ambiguities;
pub use self::column::{ColumnText, Needless};
use self::notation::PointUse;
pub use self::notation::{DecimalMark, to_plain};
pub use self::types::{TextType, TypeOverride};

/// The longest cell that the fast path parses. It is far below the limit on a number's digits, so
/// the fast path need not check that limit.
const SHORT_CELL: usize = 64;

/// How to read a column's text. A column with a stored type is unaffected, except that `Verbatim`
/// keeps Parquet partition values from being turned into text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// Every cell must be a number or a null. Without a `--type`, the text of long cells is kept
    /// too, since those may be floats printed with extra digits.
    Numbers,
    /// Cells may be numbers or words, and each cell's text is kept.
    Mixed,
    /// Like `Mixed`, but codes such as `007` and null words such as `NA` count as words.
    Exact,
    /// Nothing is parsed as a number: every cell that is not empty is a word.
    Words,
    /// Each cell is returned as it is stored: a CSV cell without its quotes, a JSON value with
    /// them.
    Verbatim,
}

/// How to read one column.
#[derive(Clone, Copy)]
pub struct TextStyle {
    pub reading: Reading,
    pub text_type: Option<TextType>,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether a point may separate thousands, so that a cell like `1.234` is ambiguous.
    pub points_are_ambiguous: bool,
    /// If it is given, a date or a timestamp among `Numbers` is read as its count of this unit.
    pub unit: Option<TimeUnit>,
    /// If the column is compared with one time, whether that has a zone.
    pub other_has_zone: Option<bool>,
}

/// Describes where a cell is, such as `line 3, column "id"`. It is called only to build a message.
type Place<'a> = &'a dyn Fn() -> String;

/// Whether the cell starts with a letter that no null word, `nan` or `inf` starts with.
#[inline]
fn is_surely_word(cell: &[u8]) -> bool {
    cell.first()
        .is_some_and(|first| first.is_ascii_alphabetic() && !matches!(first | 0x20, b'n' | b'i'))
}

/// Collects the cells of one column.
pub struct TextColumn {
    style: TextStyle,
    numbers: ColumnBuilder,
    text: TextBuilder,
    ambiguities: Ambiguities,
}

impl TextColumn {
    pub fn new(style: TextStyle) -> Self {
        Self {
            style,
            numbers: ColumnBuilder::new(),
            text: TextBuilder::default(),
            ambiguities: Ambiguities::default(),
        }
    }

    /// Adds a cell that has no text at all.
    pub fn push_null(&mut self) {
        self.text.pad(self.numbers.len() + 1);
        self.numbers.push_null();
    }

    /// Adds a cell of a file that does not tell strings from numbers.
    #[inline]
    pub fn push(&mut self, cell: &[u8], place: Place) -> Result<()> {
        self.push_as(Form::Bare, cell, place)
    }

    /// Adds a CSV cell that is written `""`. It is an empty string when the reading is `Exact` or
    /// `Words`, and otherwise is treated like any empty cell.
    pub fn push_quoted_empty(&mut self, place: Place) -> Result<()> {
        if !matches!(self.style.reading, Reading::Exact | Reading::Words) {
            return self.push(b"", place);
        }
        self.numbers.push_null();
        self.text.push(b"", Form::Bare, true);
        Ok(())
    }

    /// Adds a JSON number or boolean, which no `--decimal-mark` applies to.
    pub fn push_in_plain_notation(&mut self, cell: &[u8], place: Place) -> Result<()> {
        let mark = self.style.decimal_mark.take();
        let pushed = self.push_as(Form::Json, cell, place);
        self.style.decimal_mark = mark;
        pushed
    }

    /// Adds the contents of a cell that the file marks as a string.
    pub fn push_string(&mut self, cell: &[u8], place: Place) -> Result<()> {
        match self.style.reading {
            Reading::Exact if is_plain_number(cell) => self.push_as(Form::String, cell, place),
            Reading::Exact | Reading::Words => {
                self.numbers.push_null();
                self.text.push(cell, Form::String, true);
                Ok(())
            }
            _ => self.push(cell, place),
        }
    }

    /// Adds a JSON array or object.
    pub fn push_nested(&mut self, json: &[u8], place: Place) -> Result<()> {
        self.push_as(Form::Json, json, place)
    }

    #[inline]
    fn push_as(&mut self, form: Form, cell: &[u8], place: Place) -> Result<()> {
        let is_word = match self.style.reading {
            Reading::Numbers => {
                self.push_number(cell, place).with_context(place)?;
                if cell.len() <= SAFE_DIGITS
                    || cell[1..].iter().fold(true, |all, byte| all & byte.is_ascii_digit())
                {
                    return Ok(());
                }
                self.text.pad(self.numbers.len() - 1);
                false
            }
            Reading::Mixed => self.push_number_or_word(cell, place).with_context(place)?,
            Reading::Exact => self.push_exactly(cell, place).with_context(place)?,
            Reading::Words | Reading::Verbatim => {
                self.numbers.push_null();
                !cell.is_empty()
            }
        };
        self.text.push(cell, form, is_word);
        Ok(())
    }

    pub fn finish(mut self) -> (Cells, Ambiguities) {
        let is_typed = self.style.reading == Reading::Numbers && self.style.text_type.is_some();
        if !is_typed {
            self.text.pad(self.numbers.len());
        }
        let text = self.text.finish();
        let cells = match self.style.reading {
            _ if is_typed => self.numbers.finish().into(),
            Reading::Verbatim => Cells { values: Arc::new(text.written), text: None },
            _ => Cells { values: self.numbers.finish(), text: Some(text) },
        };
        (cells, self.ambiguities)
    }

    /// Returns whether the cell is a word.
    #[inline]
    fn push_exactly(&mut self, cell: &[u8], place: Place) -> Result<bool> {
        let trimmed = cell.trim_ascii();
        let is_wrapped_null = || {
            str::from_utf8(cell)
                .is_ok_and(|cell| is_null_word(notation::unwrapped(cell).as_bytes()))
        };
        let may_be_null = !matches!(trimmed.first(), Some(b'0'..=b'9' | b'-'));
        if is_code(trimmed) || (may_be_null && is_wrapped_null()) {
            self.numbers.push_null();
            return Ok(!cell.is_empty());
        }
        self.push_number_or_word(cell, place)
    }

    #[inline]
    fn push_number(&mut self, cell: &[u8], place: Place) -> Result<()> {
        if !self.push_fast(cell) {
            self.push_slow(cell)?;
        }
        self.note_points(cell, place);
        Ok(())
    }

    /// Returns whether the cell is a word.
    fn push_number_or_word(&mut self, cell: &[u8], place: Place) -> Result<bool> {
        if is_surely_word(cell) {
            self.ambiguities.has_words = true;
            self.numbers.push_null();
            return Ok(true);
        }
        if self.push_fast(cell) {
            self.note_points(cell, place);
            return Ok(false);
        }
        match notation::number_like(cell) {
            None => self.ambiguities.has_words = true,
            Some(text) => match self.push_number(cell, place) {
                Ok(()) => return Ok(false),
                Err(refusal) if notation::has_too_many_digits(text) => return Err(refusal),
                Err(refusal) if notation::advice(text, self.style.decimal_mark).is_some() => {
                    self.ambiguities
                        .separated_number
                        .get_or_insert_with(|| format!("{}: {refusal}", place()));
                }
                Err(_) => self.ambiguities.has_words = true,
            },
        }
        self.numbers.push_null();
        Ok(true)
    }

    /// The fast path: adds the cell if it is a short number in Python's notation, as nearly all
    /// are. Returns whether it did.
    #[inline]
    fn push_fast(&mut self, cell: &[u8]) -> bool {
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
        if is_printed_float(cell, float) {
            self.numbers.push(float);
            return true;
        }
        as_written(cell, float).map(|written| self.numbers.push(written)).is_some()
    }

    /// The slow path: adds a null word, or a number in any supported notation and type.
    fn push_slow(&mut self, cell: &[u8]) -> Result<()> {
        let Ok(cell) = str::from_utf8(cell) else {
            bail!("{} is not a number, nor UTF-8 text", quoted(&String::from_utf8_lossy(cell)));
        };
        let (text, TextStyle { text_type, decimal_mark, .. }) =
            (notation::unwrapped(cell), self.style);
        if is_null_word(text.as_bytes()) {
            self.numbers.push_null();
            return Ok(());
        }
        if self.style.reading == Reading::Numbers
            && text_type.is_none()
            && let Some(count) = count_moment(text, self.style.unit.unwrap_or(TimeUnit::Second))
        {
            let advice = "to compare it as a number, give --unit s, ms, us or ns";
            ensure!(
                self.style.unit.is_some(),
                "{} is a time, not a number; {advice}",
                quoted(cell)
            );
            for has_zone in [has_zone(text)].into_iter().chain(self.style.other_has_zone) {
                self.ambiguities.zones[usize::from(has_zone)] = true;
            }
            self.numbers.push(count);
            return Ok(());
        }
        let plain = notation::to_plain(text, decimal_mark);
        let cause = match plain.as_ref().map(|plain| TextType::read(text_type, plain)) {
            Some(Ok(number)) => {
                self.numbers.push(number);
                return Ok(());
            }
            Some(Err(cause)) => cause,
            None => anyhow!("it is not a number, or its thousands are wrongly grouped"),
        };
        match notation::advice(text, decimal_mark) {
            Some(advice) => bail!("cannot read {}: {advice}", quoted(cell)),
            // `cause` quotes the text that was parsed. That is enough, unless the cell was
            // rewritten first.
            None if plain.as_deref() == Some(cell.trim()) => Err(cause),
            None => bail!("cannot read {}: {cause}", quoted(cell)),
        }
    }

    /// Records what a numeric cell shows about the meaning of points in its file.
    #[inline]
    fn note_points(&mut self, cell: &[u8], place: Place) {
        if !self.style.points_are_ambiguous || self.ambiguities.has_decimal_point {
            return;
        }
        match PointUse::of(cell) {
            PointUse::Absent => {}
            PointUse::Decimal => self.ambiguities.has_decimal_point = true,
            PointUse::Ambiguous => {
                let described =
                    || format!("{}: {}", place(), quoted(&String::from_utf8_lossy(cell)));
                self.ambiguities.ambiguous_point.get_or_insert_with(described);
            }
        }
    }
}
