//! Converts a sheet's cells to numbers, strings and booleans, which are then read like JSON values.

use std::borrow::Cow;

use anyhow::{Result, bail};
use calamine::{DataRef, ExcelDateTime};
use chrono::{NaiveDate, NaiveTime, TimeDelta};
use exactcmp_batch::spelling::read_cell;

use crate::read::text::{Reading, TextColumn, TextStyle};

const DAY_MICROS: f64 = 86_400e6;
/// The serial number (days since 1899-12-30) of the day after 9999-12-31.
const END_OF_DATES: f64 = 2_958_466.0;
/// The serial number of 1904-01-01, from which some workbooks count their dates.
const EPOCH_1904: i64 = 1462;
/// Spreadsheets count a 29 February 1900, which never was.
const FALSE_LEAP_DAY: i64 = 60;
const EXACT_LIMIT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// No 128-bit integer or decimal reaches this.
const WIDE_LIMIT: f64 = 1e39;

pub enum Value<'a> {
    /// A number as the file spells it, which may be with more digits than a float64 has.
    Number(String),
    /// A string, or the text of a date, a time, or an error such as `#DIV/0!`.
    String(Cow<'a, str>),
    Boolean(bool),
    /// A formula whose result the file does not hold.
    Uncalculated,
}

impl<'a> Value<'a> {
    /// Converts a cell from calamine, or returns `None` if it is empty. `written` is called to get
    /// a number's original text.
    pub fn of(
        data: DataRef<'a>,
        is_1904: bool,
        written: impl FnOnce() -> Result<String>,
    ) -> Result<Option<Self>> {
        Ok(Some(match data {
            DataRef::Empty => return Ok(None),
            DataRef::Float(_) | DataRef::Int(_) => Self::Number(written()?),
            DataRef::Bool(truth) => Self::Boolean(truth),
            DataRef::SharedString(text) => Self::String(text.into()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                Self::String(text.into())
            }
            DataRef::Error(error) => Self::String(error.to_string().into()),
            // A cell that is formatted as a date but is not a valid one is read as a number.
            DataRef::DateTime(time) => match iso_8601(time, is_1904) {
                Some(text) => Self::String(text.into()),
                None => Self::Number(written()?),
            },
        }))
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::String(text) if text.trim_ascii().is_empty())
    }

    /// The value as a spreadsheet shows it, but with every digit. `None` for an uncalculated
    /// formula.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Number(written) => match read_cell(written) {
                Ok(number) => {
                    number.as_float().map_or_else(|| number.to_string(), float_text).into()
                }
                Err(_) => written.into(),
            },
            Self::String(text) => text.as_ref().into(),
            Self::Boolean(truth) => truth.to_string().into(),
            Self::Uncalculated => return None,
        })
    }

    /// Adds the value to `column`, and returns about how many bytes it takes.
    pub fn push(
        &self,
        column: &mut TextColumn,
        style: TextStyle,
        place: &dyn Fn() -> String,
    ) -> Result<usize> {
        let wants_text = matches!(style.reading, Reading::Words | Reading::Verbatim);
        if let (Self::Number(written), None, false) = (self, style.text_type, wants_text) {
            column.push_in_plain_notation(written.as_bytes(), place)?;
            return Ok(written.len());
        }
        let Some(text) = self.text() else { bail!(uncalculated(&place())) };
        match self {
            Self::String(_) if style.reading == Reading::Verbatim => {
                column.push(&serde_json::to_vec(&text)?, place)?;
            }
            Self::String(_) => column.push_string(text.as_bytes(), place)?,
            _ => column.push_in_plain_notation(text.as_bytes(), place)?,
        }
        Ok(text.len())
    }
}

pub fn uncalculated(place: &str) -> String {
    format!(
        "{place} is a formula that has not been calculated; open the file in a spreadsheet program, \
         recalculate it and save it"
    )
}

fn is_small_integer(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < EXACT_LIMIT && number.to_bits() != (-0.0_f64).to_bits()
}

/// Formats a float. One from 2^53 up to `WIDE_LIMIT` is written in full, because its shortest
/// digits, read as a decimal, would be a different integer.
fn float_text(number: f64) -> String {
    match number {
        _ if is_small_integer(number) => format!("{number}"),
        _ if (EXACT_LIMIT..WIDE_LIMIT).contains(&number.abs()) => format!("{number:.1}"),
        f64::INFINITY => "Infinity".to_owned(),
        f64::NEG_INFINITY => "-Infinity".to_owned(),
        _ => zmij::Buffer::new().format(number).to_owned(),
    }
}

/// Formats a date, a time of day, a timestamp or a duration as Arrow prints them. Returns `None` if
/// the serial number is not a valid one.
fn iso_8601(time: ExcelDateTime, is_1904: bool) -> Option<String> {
    let days = Some(time.as_f64()).filter(|days| days.abs() < END_OF_DATES)?;
    let span = span(days);
    if time.is_duration() {
        return Some(span.to_string());
    }
    let skipped_days = match span.num_days() {
        _ if days < 0.0 => return None,
        0 => return Some((NaiveTime::MIN + span).to_string()),
        _ if is_1904 => EPOCH_1904,
        ..FALSE_LEAP_DAY => 1,
        FALSE_LEAP_DAY => return None,
        _ => 0,
    };
    let epoch = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_time(NaiveTime::MIN);
    let moment = epoch + TimeDelta::days(skipped_days) + span;
    Some(match moment.time() {
        NaiveTime::MIN => moment.date().to_string(),
        _ => format!("{moment:?}"),
    })
}

/// Converts a number of days to a duration. Writers keep only 15 significant digits, so the result
/// is rounded to whole milliseconds if those digits allow that, and otherwise to microseconds.
fn span(days: f64) -> TimeDelta {
    let micros = days.fract() * DAY_MICROS;
    let whole_millis = (micros / 1e3).round() * 1e3;
    let last_digit = 10_f64.powf(days.abs().log10().floor() - 14.0) * DAY_MICROS;
    let is_whole = (micros - whole_millis).abs() <= 0.6 * last_digit;
    let micros = if is_whole { whole_millis } else { micros.round() };
    TimeDelta::days(days as i64) + TimeDelta::microseconds(micros as i64)
}
