//! Collects the signs that damage leaves in a column of whole numbers, when no originals are at
//! hand.

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Decimal128Array, LargeBinaryArray};
use arrow_schema::DataType;
use exactcmp::internal::{nanoseconds_in, plain_type};
use exactcmp_batch::layouts::{leaves, plain, validity};
use exactcmp_batch::spelling::is_null_word;
use exactcmp_batch::{Cells, formatting};
use serde::{Deserialize, Serialize};

use super::mixture::RoundRows;
use super::sample::Sample;
use super::value::{DOUBLE_LIMIT, Digits, Value, fits, spelt_number, wholes};
use super::{
    MAX_FLOAT64_DIGITS, MIN_KEPT_DIGITS, SHORTEST_CUT_TO_SIX, SPREADSHEET_DIGITS, numbers_in,
};

/// A summary of a column, from which its damage can be judged. The summary is the same whatever the
/// order of the rows, and however they were split into batches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Traces {
    /// Whether some cell is a fraction, a huge number or a word. If so, the column does not hold
    /// IDs.
    pub(super) has_other: bool,
    pub(super) has_floats: bool,
    /// Whether some cell is in a spreadsheet's scientific notation, as `1.23765E+18` is.
    pub(super) has_notation: bool,
    /// Whether some value is not exactly a float64.
    pub(super) misses_float64: bool,
    /// Whether some value is not exactly a float32.
    pub(super) misses_float32: bool,
    /// Whether some value beyond 2^53 is not its float64's shortest digits.
    pub(super) misses_shortest: bool,
    /// The most significant digits that a value has kept.
    pub(super) most_digits: u32,
    pub(super) largest: u128,
    /// Whether some value that is too long for a spreadsheet to show in full has at most six
    /// significant digits.
    pub(super) has_cut_to_six: bool,
    /// Whether some value of that length has more than six significant digits.
    pub(super) has_long_beyond_six: bool,
    /// A sample of the distinct values. An audit skips any batch in which a value has more digits
    /// than any damage leaves.
    pub(super) sample: Sample,
    /// Counts of the rows with round values. Only a recovery fills them in.
    pub(super) round_rows: RoundRows,
    /// For a column of times, the nanoseconds in its tick. It then has only a sample, in nanoseconds.
    pub(super) tick: Option<u64>,
}

impl Traces {
    /// Collects the traces of a column of numbers, typed or read from text.
    pub fn of_numbers(cells: &Cells) -> Result<Self> {
        Self::of_written(&cells.values, cells.text.as_ref().map(|text| &text.written))
    }

    fn of_written(numbers: &ArrayRef, written: Option<&LargeBinaryArray>) -> Result<Self> {
        let other = Self { has_other: true, ..Self::default() };
        // Most columns of prices and measurements have a fraction in their first rows, so try those
        // first.
        let has_other = |numbers: &ArrayRef, wholes: &Decimal128Array| -> Result<bool> {
            let missing = &validity(numbers) & &!&validity(wholes);
            let floats = || exactcmp::promote(numbers);
            Ok(missing.count_set_bits() > 0 && {
                let floats = floats()?;
                missing.set_indices().any(|row| floats.value(row).is_finite())
            })
        };
        let first = numbers.slice(0, numbers.len().min(16));
        if has_other(&first, &wholes(&first)?)? {
            return Ok(other);
        }
        let wholes = wholes(numbers)?;
        if has_other(numbers, &wholes)? {
            return Ok(other);
        }
        let mut traces = Self::of_wholes(&wholes);
        traces.has_floats = leaves(numbers)?.iter().any(|leaf| {
            leaf.values.data_type().is_floating() && leaf.values.null_count() < leaf.values.len()
        });
        let is_long = |whole: i128| whole.unsigned_abs() >= 10_u128.pow(SHORTEST_CUT_TO_SIX - 1);
        traces.has_notation = written.is_some_and(|written| {
            let mut cells = written.iter().zip(&wholes).filter_map(|(cell, whole)| cell.zip(whole));
            traces.most_digits <= SPREADSHEET_DIGITS
                && cells.any(|(cell, whole)| {
                    is_long(whole) && cell.contains(&b'E') && cell.contains(&b'+')
                })
        });
        Ok(traces)
    }

    /// Collects the traces of a typed column of strings, which may spell numbers.
    pub fn of_strings(cells: &Cells) -> Result<Self> {
        let is_word =
            |cell: &[u8]| !is_null_word(cell.trim_ascii()) && spelt_number(cell).is_none();
        for rows in [cells.values.len().min(16), cells.values.len()] {
            let strings = formatting::as_text(&cells.values.slice(0, rows))?;
            if strings
                .iter()
                .flatten()
                .any(|cell| is_word(cell) && !cell.eq_ignore_ascii_case(b"nan"))
            {
                return Ok(Self { has_other: true, ..Self::default() });
            }
        }
        Self::of_written(&numbers_in(cells)?, Some(&formatting::as_text(&cells.values)?))
    }

    /// The nanoseconds in a tick, if this is a type of times that can show damage.
    pub fn tick_of(data_type: &DataType) -> Option<u64> {
        match plain_type(data_type) {
            DataType::Timestamp(unit, _) | DataType::Duration(unit) => Some(nanoseconds_in(*unit)),
            _ => None,
        }
    }

    /// Collects the traces of a column of times, whose tick is from [`Self::tick_of`].
    pub fn of_times(times: &ArrayRef, tick: u64) -> Result<Self> {
        let ticks = arrow_cast::cast(&plain(times)?, &DataType::Int64)?;
        let ticks = ticks.as_primitive::<Int64Type>().iter().flatten();
        let sample = Sample::of(ticks.map(|it| u128::from(it.unsigned_abs()) * u128::from(tick)));
        Ok(Self { sample, tick: Some(tick), ..Self::default() })
    }

    /// Collects the traces for a recovery, where each row may have its own damage, or none.
    pub fn of_damaged_ids(ids: &Decimal128Array) -> Self {
        let (sample, round_rows) = (Sample::of(magnitudes(ids)), RoundRows::of(magnitudes(ids)));
        Self { sample, round_rows, ..Self::without_sample(ids) }
    }

    pub fn of_wholes(wholes: &Decimal128Array) -> Self {
        let mut traces = Self::without_sample(wholes);
        if traces.most_digits <= MAX_FLOAT64_DIGITS {
            traces.sample = Sample::of(magnitudes(wholes));
        }
        traces
    }

    fn without_sample(wholes: &Decimal128Array) -> Self {
        let mut traces = Self::default();
        let mut longer_from = 0;
        for magnitude in magnitudes(wholes) {
            let is_float = fits(magnitude, f64::MANTISSA_DIGITS);
            traces.largest = traces.largest.max(magnitude);
            traces.misses_float64 |= !is_float;
            traces.misses_float32 |= !fits(magnitude, f32::MANTISSA_DIGITS);
            let value = || Value::of_whole(magnitude.cast_signed());
            if magnitude >= longer_from && !(is_float && traces.most_digits >= MAX_FLOAT64_DIGITS) {
                traces.most_digits = traces.most_digits.max(value().kept().count());
                longer_from = 10_u128.pow(traces.most_digits);
            }
            if magnitude >= 10_u128.pow(SHORTEST_CUT_TO_SIX - 1) {
                let is_news = !(traces.has_cut_to_six && traces.has_long_beyond_six);
                // Each decimal zero is a binary one too, in the number and in its float.
                let zeros = if magnitude >= 10_u128.pow(SPREADSHEET_DIGITS) { 10 } else { 6 };
                let is_cut = is_news
                    && magnitude.trailing_zeros() >= zeros
                    && value().kept().count() <= MIN_KEPT_DIGITS;
                traces.has_cut_to_six |= is_cut;
                traces.has_long_beyond_six |= !is_cut;
            }
            if magnitude > DOUBLE_LIMIT && !traces.misses_shortest {
                traces.misses_shortest = value().own != Digits::shortest(value().nearest);
            }
        }
        traces
    }

    pub fn merge(&mut self, other: Self) {
        self.tick = self.tick.into_iter().chain(other.tick).min();
        self.has_other |= other.has_other;
        self.has_floats |= other.has_floats;
        self.has_notation |= other.has_notation;
        self.misses_float64 |= other.misses_float64;
        self.misses_float32 |= other.misses_float32;
        self.misses_shortest |= other.misses_shortest;
        self.most_digits = self.most_digits.max(other.most_digits);
        self.has_cut_to_six |= other.has_cut_to_six;
        self.has_long_beyond_six |= other.has_long_beyond_six;
        self.largest = self.largest.max(other.largest);
        self.sample.merge(other.sample);
        self.round_rows.merge(&other.round_rows);
    }
}

fn magnitudes(wholes: &Decimal128Array) -> impl Iterator<Item = u128> {
    wholes.iter().flatten().map(i128::unsigned_abs)
}
