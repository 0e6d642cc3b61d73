//! Reads dates and timestamps that are written as in ISO 8601.

use std::sync::LazyLock;

use arrow_array::timezone::Tz;
use arrow_cast::parse::string_to_datetime;
use arrow_schema::TimeUnit;
use exactcmp::Number;
use exactcmp::internal::nanoseconds_in;

const DATE_LENGTH: usize = "2000-01-01".len();

/// Parses a date or a timestamp into nanoseconds since 1970. A cell with a time zone is converted
/// to UTC, and one without is taken as it is.
pub fn read_moment(cell: &str) -> Option<i128> {
    static UTC: LazyLock<Tz> = LazyLock::new(|| "+00:00".parse().expect("a valid offset"));
    let time = string_to_datetime(&*UTC, within_nanoseconds(cell)?).ok()?;
    Some(i128::from(time.timestamp()) * 1_000_000_000 + i128::from(time.timestamp_subsec_nanos()))
}

/// Like [`read_moment`], as an exact count of `unit`.
pub fn count_moment(cell: &str, unit: TimeUnit) -> Option<Number> {
    Some(Number::decimal(read_moment(cell)?.into(), -i64::from(nanoseconds_in(unit).ilog10())))
}

/// Whether anything follows a timestamp's time of day: `Z`, an offset or a zone's name.
pub fn has_zone(cell: &str) -> bool {
    let time = cell.get(DATE_LENGTH + 1..).unwrap_or_default();
    time.contains(|c: char| !c.is_ascii_digit() && !":. ".contains(c))
}

/// Returns the cell unless it is more precise than a nanosecond. Arrow's parsers would silently
/// drop the digits after the ninth.
pub fn within_nanoseconds(cell: &str) -> Option<&str> {
    let (_, fraction) = cell.split_once('.').unwrap_or_default();
    let mut finer = fraction.bytes().take_while(u8::is_ascii_digit).skip(9);
    finer.all(|digit| digit == b'0').then_some(cell)
}
