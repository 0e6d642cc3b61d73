//! Rewrites numbers as spreadsheets and locales spell them into Python's notation, which the core
//! reads. No value is computed here.

use std::borrow::Cow;

use exactcmp::Number;
use exactcmp_batch::spelling::is_null_word;

/// Thousands separators that no locale uses as a decimal mark.
const SPACES_AND_APOSTROPHES: [char; 6] = [' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '\u{2019}'];
const MINUS_SIGN: char = '\u{2212}';

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Strips a cell's padding and quotes, including the `="123"` and `'123` that keep a spreadsheet
/// from rounding a number.
pub fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim();
    let inside = |opening, closing| cell.strip_prefix(opening)?.strip_suffix(closing);
    [("=\"", "\""), ("\"", "\""), ("'", "'"), ("'", "")]
        .into_iter()
        .find_map(|(opening, closing)| inside(opening, closing))
        .map_or(cell, str::trim)
}

/// Returns the [`unwrapped`] cell if it may be a number or a null, and `None` if it is surely a
/// word.
pub fn number_like(cell: &[u8]) -> Option<&str> {
    let text = unwrapped(str::from_utf8(cell).ok()?);
    (is_null_word(text.as_bytes()) || may_be_number(text)).then_some(text)
}

/// A quick test that every number passes, and that most words, dates and codes fail.
fn may_be_number(text: &str) -> bool {
    let unsigned = text.trim_start_matches(['+', '-', MINUS_SIGN]);
    let is_part =
        |c| matches!(c, '0'..='9' | '.' | ',' | '_') || SPACES_AND_APOSTROPHES.contains(&c);
    let (mantissa, _) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, ""));
    (!mantissa.is_empty() && mantissa.chars().all(is_part))
        || ["nan", "inf", "infinity"].iter().any(|word| word.eq_ignore_ascii_case(unsigned))
}

/// Whether the core refuses the text for its length alone.
pub fn has_too_many_digits(text: &str) -> bool {
    let mut digits = 0;
    let shortened = text.chars().filter(|c| {
        digits = if c.is_ascii_digit() { digits + 1 } else { 0 };
        digits <= 4
    });
    shortened.collect::<String>().parse::<Number>().is_ok() && text.parse::<Number>().is_err()
}

/// Drops thousands separators and makes the decimal mark a point. Gives `None` if the separators
/// are not where thousands are. With no mark given, commas are left for the core to refuse.
pub fn to_plain(text: &str, mark: Option<DecimalMark>) -> Option<Cow<'_, str>> {
    let is_plain = |byte| matches!(byte, b'0'..=b'9' | b'-' | b'.');
    if mark != Some(DecimalMark::Comma) && text.bytes().all(is_plain) {
        return Some(text.into());
    }
    let (decimal, thousands) = match mark {
        None => ('.', None),
        Some(DecimalMark::Point) => ('.', Some(',')),
        Some(DecimalMark::Comma) => (',', Some('.')),
    };
    let text = text.replace(MINUS_SIGN, "-");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let sign = &text[..text.len() - unsigned.len()];
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return Some(text.into());
    }
    let (whole, rest) =
        unsigned.split_at(unsigned.find([decimal, 'e', 'E']).unwrap_or(unsigned.len()));

    let is_separator = |c: &char| Some(*c) == thousands || SPACES_AND_APOSTROPHES.contains(c);
    let whole = match whole.chars().find(is_separator) {
        Some(separator) if is_grouped(whole, separator) => whole.replace(separator, ""),
        Some(_) => return None,
        None => whole.to_owned(),
    };
    Some(format!("{sign}{whole}{}", rest.replacen(decimal, ".", 1)).into())
}

/// Whether these are digits in threes (1,234,567) or, as in India, in twos before a three (12,34,567).
fn is_grouped(whole: &str, separator: char) -> bool {
    let Some((first, others)) = whole.split_once(separator) else {
        return false;
    };
    let mut groups = others.rsplit(separator);
    let last = groups.next().unwrap_or_default();
    let in_groups_of =
        |size| (1..=size).contains(&first.len()) && groups.clone().all(|group| group.len() == size);
    whole.chars().all(|c| c.is_ascii_digit() || c == separator)
        && !first.starts_with('0')
        && last.len() == 3
        && (in_groups_of(3) || in_groups_of(2))
}

/// Advises which `--decimal-mark` would let a refused cell be read as a number, if one would.
pub fn advice(text: &str, mark: Option<DecimalMark>) -> Option<&'static str> {
    let reads = |mark| to_plain(text, mark).is_some_and(|plain| plain.parse::<Number>().is_ok());
    if reads(mark) {
        return None;
    }
    match (reads(Some(DecimalMark::Point)), reads(Some(DecimalMark::Comma))) {
        (true, true) => Some(
            "pass --decimal-mark comma if this is a decimal comma, \
             or --decimal-mark point if it separates thousands",
        ),
        (true, false) => Some("for numbers written like 1,234.5, pass --decimal-mark point"),
        (false, true) => Some("for numbers written like 1.234,5, pass --decimal-mark comma"),
        (false, false) => None,
    }
}

/// What a readable cell shows about the meaning of a point in its file.
pub enum PointUse {
    Absent,
    /// The point cannot be separating thousands, as in `1.5` or `0.125`.
    Decimal,
    /// The point could be either a decimal point or a thousands separator, as in `1.234`.
    Ambiguous,
}

impl PointUse {
    pub fn of(cell: &[u8]) -> Self {
        if !cell.contains(&b'.') {
            return Self::Absent;
        }
        let cell = String::from_utf8_lossy(cell);
        let digits = unwrapped(&cell).trim_start_matches(['+', '-', MINUS_SIGN]);
        if is_grouped(digits, '.') { Self::Ambiguous } else { Self::Decimal }
    }
}
