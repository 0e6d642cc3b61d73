//! Reads numbers as Python does.

use std::borrow::Cow;
use std::str::FromStr;

use arrow_schema::ArrowError;
use num_bigint::BigInt;

use super::Number;

/// Reading digits takes quadratic time, so there has to be a limit.
const MAX_DIGITS: usize = 10_000;

impl FromStr for Number {
    type Err = ArrowError;

    /// Digits alone are an integer; a point, an exponent, `inf` or `nan` make the nearest `f64`.
    fn from_str(text: &str) -> Result<Self, ArrowError> {
        let bare = bare(text).map_err(ArrowError::ParseError)?;
        match integer(&bare) {
            Some(integer) => Ok(integer.into()),
            None => match bare.parse::<f64>() {
                Ok(float) => Ok(float.into()),
                Err(_) => Err(ArrowError::ParseError(is_not("a number", text))),
            },
        }
    }
}

impl Number {
    /// Reads text as Python's `Decimal` does: exactly, with a point or an exponent too.
    ///
    /// ```
    /// use exactcmp::Number;
    ///
    /// assert_eq!(Number::parse_decimal("1.50e1")?, Number::from(15));
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    ///
    /// # Errors
    /// If the text is not a number, has over 10,000 digits or an exponent beyond 64 bits.
    pub fn parse_decimal(text: &str) -> Result<Self, ArrowError> {
        // Unlike `int` and `float`, `Decimal` takes underscores anywhere.
        let joined = text.trim().replace('_', "");
        if joined.trim() != joined {
            return Err(ArrowError::ParseError(is_not("a number", text)));
        }
        let bare = bare(&joined).map_err(ArrowError::ParseError)?;
        // Decimals and floats are spelled alike, so the standard parser checks the grammar.
        let Ok(float) = bare.parse::<f64>() else {
            return Err(ArrowError::ParseError(is_not("a number", text)));
        };
        let (digits, exponent) = bare.split_once(['e', 'E']).unwrap_or((&bare, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let Some(unscaled) = integer(&[whole, fraction].concat()) else { return Ok(float.into()) };
        match exponent.parse::<i64>().ok().and_then(|e| e.checked_sub(fraction.len() as i64)) {
            Some(exponent) => Ok(Self::decimal(unscaled, exponent)),
            None => Err(ArrowError::ParseError(is_not("a decimal with a 64-bit exponent", text))),
        }
    }

    pub(crate) fn parse_integer(text: &str) -> Result<BigInt, String> {
        integer(&bare(text)?).ok_or_else(|| is_not("an integer", text))
    }
}

/// The text without the spaces around it and the underscores between its digits.
fn bare(text: &str) -> Result<Cow<'_, str>, String> {
    let trimmed = text.trim();
    let bytes = trimmed.as_bytes();
    let mut digits = bytes.iter().filter(|byte| byte.is_ascii_digit());
    if bytes.len() > MAX_DIGITS && digits.nth(MAX_DIGITS).is_some() {
        return Err(format!("{} has more than the limit of 10,000 digits", excerpt(text)));
    }
    if !bytes.contains(&b'_') {
        return Ok(Cow::Borrowed(trimmed));
    }
    let is_digit = |index: usize| bytes.get(index).is_some_and(u8::is_ascii_digit);
    if trimmed.match_indices('_').all(|(at, _)| is_digit(at.wrapping_sub(1)) && is_digit(at + 1)) {
        Ok(Cow::Owned(trimmed.replace('_', "")))
    } else {
        Err(is_not("a number", text))
    }
}

fn integer(bare: &str) -> Option<BigInt> {
    let digits = bare.strip_prefix(['+', '-']).unwrap_or(bare);
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    bare.parse::<i128>().map(BigInt::from).or_else(|_| bare.parse()).ok()
}

fn is_not(what: &str, text: &str) -> String {
    format!("{} is not {what}", excerpt(text))
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
