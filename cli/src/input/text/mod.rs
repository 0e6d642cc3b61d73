//! Numbers in text, read cell by cell.

mod notation;

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use arrow_array::ArrayRef;
use arrow_schema::ArrowError;
use clap::ValueEnum;
use exactcmp::{ColumnBuilder, Number};

pub use self::notation::{DecimalMark, PointUse};
use crate::terminal::{quoted, reason};

/// In any case. `nan` is not among them: it is a float.
const NULL_WORDS: [&str; 9] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "nil", "\\n"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TextType {
    Integer,
    Int64,
    Uint64,
    Float32,
    Float64,
    Decimal,
}

/// One `--type COLUMN=TYPE`.
#[derive(Clone)]
pub struct TypeOverride {
    pub column: String,
    pub text_type: TextType,
}

impl FromStr for TypeOverride {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        let (column, type_name) =
            argument.rsplit_once('=').ok_or("expected COLUMN=TYPE, such as price=decimal")?;
        let text_type = TextType::from_str(type_name.trim(), true)
            .map_err(|_| "the types are integer, int64, uint64, float32, float64 and decimal")?;
        Ok(Self { column: column.to_owned(), text_type })
    }
}

/// Collects the cells of one column into arrays.
pub struct TextColumn {
    builder: ColumnBuilder,
    text_type: Option<TextType>,
    decimal_mark: Option<DecimalMark>,
}

impl TextColumn {
    pub fn new(text_type: Option<TextType>, decimal_mark: Option<DecimalMark>) -> Self {
        Self { builder: ColumnBuilder::new(), text_type, decimal_mark }
    }

    pub fn push(&mut self, cell: &[u8]) -> Result<()> {
        let Ok(cell) = str::from_utf8(cell) else {
            bail!("{} is not a number, nor UTF-8 text", quoted(&String::from_utf8_lossy(cell)));
        };
        // Nearly every cell is already in Python's notation, and needs no more than this.
        let may_be_plain = self.decimal_mark != Some(DecimalMark::Comma)
            && cell.ends_with(|last: char| last.is_ascii_digit());
        if may_be_plain && self.push_plain(cell).is_ok() {
            return Ok(());
        }

        let text = notation::unwrapped(cell);
        if NULL_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            self.builder.push_null();
            return Ok(());
        }
        let plain = notation::to_plain(text, self.decimal_mark);
        let cause = match plain.as_ref().map(|plain| self.push_plain(plain)) {
            Some(Ok(())) => return Ok(()),
            Some(Err(cause)) => cause,
            None => anyhow!("it is not a number, or its thousands are wrongly grouped"),
        };
        match notation::advice(text, self.decimal_mark) {
            Some(advice) => bail!("cannot read {}: {advice}", quoted(cell)),
            // The cause quotes the text that was parsed, which is enough unless that was rewritten.
            None if plain.as_deref() == Some(cell.trim()) => Err(cause),
            None => bail!("cannot read {}: {cause}", quoted(cell)),
        }
    }

    /// Gives the cells pushed since the last call.
    pub fn finish(&mut self) -> Result<ArrayRef> {
        let cells = self.builder.finish();
        Ok(match self.text_type {
            Some(TextType::Float64) => Arc::new(exactcmp::promote(&cells)?),
            _ => cells,
        })
    }

    fn push_plain(&mut self, text: &str) -> Result<()> {
        let number = match self.text_type {
            None | Some(TextType::Float64) => return self.builder.push_text(text).map_err(refusal),
            Some(TextType::Integer) => integer(text)?,
            Some(TextType::Int64) => integer_within(text, i64::MIN.into(), i64::MAX.into())?,
            Some(TextType::Uint64) => integer_within(text, 0u64.into(), u64::MAX.into())?,
            Some(TextType::Float32) => float32(text)?,
            Some(TextType::Decimal) => Number::parse_decimal(text).map_err(refusal)?,
        };
        self.builder.push(number);
        Ok(())
    }
}

fn refusal(error: ArrowError) -> anyhow::Error {
    anyhow!(reason(error))
}

fn integer(text: &str) -> Result<Number> {
    let number = text.parse().map_err(refusal)?;
    ensure!(
        !text.contains(|c: char| c == '.' || c.is_alphabetic()),
        "{} is not digits alone; the type decimal reads any number exactly",
        quoted(text)
    );
    Ok(number)
}

fn integer_within(text: &str, min: Number, max: Number) -> Result<Number> {
    let number = integer(text)?;
    ensure!(
        min <= number && number <= max,
        "{} is outside {min} to {max}; the type integer has no bounds",
        quoted(text)
    );
    Ok(number)
}

/// The core rules on the syntax. The value comes straight from the text, because going through a
/// float64 would round twice.
fn float32(text: &str) -> Result<Number> {
    text.parse::<Number>().map_err(refusal)?;
    Ok(text.trim().replace('_', "").parse::<f32>()?.into())
}
