//! Tells a coarse clock's readings from IDs.
//!
//! Nanoseconds since 1970 from a clock that ticks every 10 µs have just the 15 digits that a
//! spreadsheet leaves, and only one magnitude. What sets them apart is where they lie: within a short
//! span of recent time, and spread evenly over the bits that an ID would divide into fields.

use std::collections::BTreeMap;

const YEAR: u128 = 31_556_952;
/// The year that each common clock counts from, and its counts in a second: Unix's, Windows' and
/// .NET's.
const CLOCKS: [(u128, u128); 4] =
    [(1970, 1_000_000), (1970, 1_000_000_000), (1601, 10_000_000), (1, 10_000_000)];
/// Unix time in seconds and in milliseconds, in the same form as `CLOCKS`.
const SHORT_CLOCKS: [(u128, u128); 2] = [(1970, 1), (1970, 1000)];
const YEARS: std::ops::Range<u128> = 2012..2040;
/// The longest span, in seconds, that a column of clock readings may cover. Snowflake IDs look like
/// recent times too, but one year of them looks like four years.
const LONGEST_SPAN: u128 = YEAR + YEAR / 10;

pub fn may_be_clock_readings(values: &[u128]) -> bool {
    are_recent(values, &CLOCKS) && !(16..=24).any(|bits| has_field_below(values, bits))
}

/// Whether the values read as recent times in seconds or milliseconds.
pub fn are_short_timestamps(values: &[u128]) -> bool {
    are_recent(values, &SHORT_CLOCKS)
}

fn are_recent(values: &[u128], clocks: &[(u128, u128)]) -> bool {
    let Some((&first, &last)) = values.iter().min().zip(values.iter().max()) else { return false };
    clocks.iter().any(|&(epoch, per_second)| {
        YEARS.contains(&(epoch + first / per_second / YEAR))
            && (last - first) / per_second <= LONGEST_SPAN
    })
}

/// Whether the lowest bits keep to half of their range, as a machine's number does in a snowflake
/// ID. The chance that `n` readings would is `n / 2^(n - 1)`.
fn has_field_below(values: &[u128], bits: u32) -> bool {
    let range = 1 << bits;
    // A burst of readings counts once.
    let by_rest: BTreeMap<_, _> = values.iter().map(|it| (it >> bits, it % range)).collect();
    let mut low: Vec<_> = by_rest.into_values().collect();
    low.sort_unstable();
    low.push(low[0] + range);
    low.len() > 24 && low.windows(2).any(|pair| pair[1] - pair[0] > range / 2)
}
