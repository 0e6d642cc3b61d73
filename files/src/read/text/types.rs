//! The types that `--type` reads text as.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use anyhow::{Result, anyhow, bail, ensure};
use arrow_schema::ArrowError;
use exactcmp::Number;
use exactcmp_batch::spelling::read_cell;
use exactcmp_batch::terminal::{quoted, reason};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextType {
    Integer,
    Int64,
    Uint64,
    Float32,
    Float64,
    Decimal,
    Text,
}

const NAMES: [(TextType, &str); 7] = [
    (TextType::Integer, "integer"),
    (TextType::Int64, "int64"),
    (TextType::Uint64, "uint64"),
    (TextType::Float32, "float32"),
    (TextType::Float64, "float64"),
    (TextType::Decimal, "decimal"),
    (TextType::Text, "text"),
];

impl FromStr for TextType {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = NAMES.iter().find(|(_, own)| own.eq_ignore_ascii_case(name)).map(|it| it.0);
        found.ok_or("the types are integer, int64, uint64, float32, float64, decimal and text")
    }
}

impl Display for TextType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        NAMES.iter().filter(|it| it.0 == *self).try_for_each(|it| f.write_str(it.1))
    }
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
        let text_type = type_name.trim().parse()?;
        Ok(Self { column: column.to_owned(), text_type })
    }
}

impl TextType {
    /// Reads a number in Python's notation. With no type, it is read as any cell is.
    pub fn read(text_type: Option<Self>, text: &str) -> Result<Number> {
        match text_type {
            None => read_cell(text).map_err(refusal),
            Some(Self::Integer) => integer(text),
            Some(Self::Int64) => integer_within(text, i64::MIN.into(), i64::MAX.into()),
            Some(Self::Uint64) => integer_within(text, 0u64.into(), u64::MAX.into()),
            Some(Self::Float32) => float::<f32>(text),
            Some(Self::Float64) => float::<f64>(text),
            Some(Self::Decimal) => Number::parse_decimal(text).map_err(refusal),
            Some(Self::Text) => {
                bail!("the type text cannot be read as a number; choose a numeric type")
            }
        }
    }
}

fn refusal(error: ArrowError) -> anyhow::Error {
    anyhow!(reason(error))
}

fn integer(text: &str) -> Result<Number> {
    let number = text.parse().map_err(refusal)?;
    ensure!(
        !text.contains(|c: char| c == '.' || c.is_alphabetic()),
        "{} is not written as an integer; use the type decimal, which reads any number exactly",
        quoted(text)
    );
    Ok(number)
}

fn integer_within(text: &str, min: Number, max: Number) -> Result<Number> {
    let number = integer(text)?;
    ensure!(
        min <= number && number <= max,
        "{} is outside {min} to {max}; use the type integer, which has no bounds",
        quoted(text)
    );
    Ok(number)
}

/// Parses a float of type `F`. The core checks the syntax, but the value is parsed straight from
/// the text, because going through a float64 would round a float32 twice.
fn float<F: FromStr<Err = std::num::ParseFloatError> + Into<Number>>(text: &str) -> Result<Number> {
    text.parse::<Number>().map_err(refusal)?;
    Ok(text.trim().replace('_', "").parse::<F>()?.into())
}
