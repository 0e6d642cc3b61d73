//! The marks that damage leaves on a column of whole numbers, seen with no original at hand.

use std::collections::BTreeSet;

use anyhow::Result;
use arrow_array::{Array, ArrayRef, Decimal128Array};
use num_integer::Integer;
use serde::{Deserialize, Serialize};

use super::value::{DOUBLE_LIMIT, Digits, Value, fits, length, spelt_number, wholes};
use super::{Damage, FEWEST_DIGITS, MOST_DIGITS, SPREADSHEET_DIGITS, numbers_in};
use crate::layouts::validity;
use crate::spelling::is_null_word;
use crate::{Cells, texts};

const SAMPLE: usize = 128;
/// A verdict needs what would come about by chance once in 2^24.
const SURPRISE: u32 = 24;
/// A spreadsheet shows shorter numbers in full.
pub(super) const SHORTEST_CUT_TO_SIX: u32 = 12;

/// It is the same whatever the order of the rows, and however they were split.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Traces {
    /// A fraction, a huge number or a word: the column is not one of IDs.
    has_other: bool,
    pub(super) misses_float64: bool,
    pub(super) misses_float32: bool,
    /// Some value is not its float64's shortest digits.
    pub(super) misses_shortest: bool,
    /// The most significant digits that a value has kept.
    pub(super) most_digits: u32,
    pub(super) largest: u128,
    /// Of the values too long for a spreadsheet to show in full, whether some have only six digits,
    /// and whether some have more.
    pub(super) has_cut_to_six: bool,
    pub(super) has_long_beyond_six: bool,
    /// Distinct magnitudes, chosen by a hash, with the long ones first. Repeats prove nothing.
    sample: BTreeSet<(u64, u128)>,
}

impl Traces {
    pub fn of_numbers(numbers: &ArrayRef) -> Result<Self> {
        let other = Self { has_other: true, ..Self::default() };
        // Most columns of prices and measurements show it in their first rows.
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
        Ok(if has_other(numbers, &wholes)? { other } else { Self::of_wholes(&wholes) })
    }

    /// For a typed column of strings.
    pub fn of_strings(cells: &Cells) -> Result<Self> {
        let is_word =
            |cell: &[u8]| !is_null_word(cell.trim_ascii()) && spelt_number(cell).is_none();
        for rows in [cells.values.len().min(16), cells.values.len()] {
            let strings = texts::as_text(&cells.values.slice(0, rows))?;
            if strings
                .iter()
                .flatten()
                .any(|cell| is_word(cell) && !cell.eq_ignore_ascii_case(b"nan"))
            {
                return Ok(Self { has_other: true, ..Self::default() });
            }
        }
        Self::of_numbers(&numbers_in(cells)?)
    }

    pub fn of_wholes(wholes: &Decimal128Array) -> Self {
        let mut traces = Self::default();
        let magnitudes = || wholes.iter().flatten().map(i128::unsigned_abs);
        let mut longer_from = 0;
        for magnitude in magnitudes() {
            let is_float = fits(magnitude, f64::MANTISSA_DIGITS);
            traces.largest = traces.largest.max(magnitude);
            traces.misses_float64 |= !is_float;
            traces.misses_float32 |= !fits(magnitude, f32::MANTISSA_DIGITS);
            let value = || Value::of_whole(magnitude.cast_signed());
            if magnitude >= longer_from && !(is_float && traces.most_digits >= MOST_DIGITS) {
                traces.most_digits = traces.most_digits.max(value().kept().count());
                longer_from = 10_u128.pow(traces.most_digits);
            }
            if magnitude >= 10_u128.pow(SHORTEST_CUT_TO_SIX - 1) {
                let is_news = !(traces.has_cut_to_six && traces.has_long_beyond_six);
                // Each decimal zero is a binary one too, in the number and in its float.
                let zeros = if magnitude >= 10_u128.pow(SPREADSHEET_DIGITS) { 10 } else { 6 };
                let is_cut = is_news
                    && magnitude.trailing_zeros() >= zeros
                    && value().kept().count() <= FEWEST_DIGITS;
                traces.has_cut_to_six |= is_cut;
                traces.has_long_beyond_six |= !is_cut;
            }
            if magnitude > DOUBLE_LIMIT && !traces.misses_shortest {
                traces.misses_shortest = value().own != Digits::shortest(value().nearest);
            }
        }
        if traces.most_digits <= MOST_DIGITS {
            let mut last_rank = u64::MAX;
            for magnitude in magnitudes().filter(|&magnitude| magnitude >= 1_000_000) {
                if rank(magnitude) <= last_rank {
                    last_rank = traces.sample_in((rank(magnitude), magnitude));
                }
            }
        }
        traces
    }

    /// Gives the last rank that may still get in.
    fn sample_in(&mut self, entry: (u64, u128)) -> u64 {
        self.sample.insert(entry);
        if self.sample.len() > SAMPLE {
            self.sample.pop_last();
        }
        self.sample.last().filter(|_| self.sample.len() == SAMPLE).map_or(u64::MAX, |last| last.0)
    }

    pub fn merge(&mut self, other: Self) {
        self.has_other |= other.has_other;
        self.misses_float64 |= other.misses_float64;
        self.misses_float32 |= other.misses_float32;
        self.misses_shortest |= other.misses_shortest;
        self.most_digits = self.most_digits.max(other.most_digits);
        self.has_cut_to_six |= other.has_cut_to_six;
        self.has_long_beyond_six |= other.has_long_beyond_six;
        self.largest = self.largest.max(other.largest);
        other.sample.into_iter().for_each(|entry| _ = self.sample_in(entry));
    }

    pub(super) fn sampled_from(&self, least: u128) -> Vec<u128> {
        self.sample.iter().map(|entry| entry.1).filter(|&value| value >= least).collect()
    }

    /// The damage, and its evidence in words.
    pub fn verdict(&self) -> Option<(Damage, String)> {
        if self.has_other || self.most_digits > MOST_DIGITS {
            return None;
        }
        let single = || self.through_float(Damage::Float32, f32::MANTISSA_DIGITS);
        let double = || self.through_float(Damage::Float64, f64::MANTISSA_DIGITS);
        let is_long = self.most_digits > SPREADSHEET_DIGITS;
        (self.cut_to_digits())
            .or_else(|| single().filter(|_| !self.misses_float32))
            .or_else(|| double().filter(|_| !self.misses_float64 && is_long))
            .or_else(|| self.printed_shortest().filter(|_| is_long))
    }

    /// Only a spreadsheet's two lengths count, since a coarse clock keeps any other.
    fn cut_to_digits(&self) -> Option<(Damage, String)> {
        let kept = if self.has_long_beyond_six { self.most_digits } else { FEWEST_DIGITS };
        let (shortest, telling_digits) = match kept {
            FEWEST_DIGITS => (SHORTEST_CUT_TO_SIX, 3),
            // Any later zeros may be a float's doing.
            SPREADSHEET_DIGITS => (kept + 1, 2),
            _ => return None,
        };
        let long = self.sampled_from(10_u128.pow(shortest - 1));
        let digits: Vec<_> =
            long.iter().map(|&it| Value::of_whole(it.cast_signed()).kept()).collect();
        let full = digits.iter().filter(|digits| digits.count() == kept).count();
        let surprise: u32 =
            long.iter().map(|&it| 3 * (length(it) - kept).min(telling_digits)).sum();
        let leading: Vec<_> =
            digits.iter().filter_map(|it| it.in_units_of(it.length() - kept as i32)).collect();
        let is_cut = surprise >= SURPRISE
            && 3 * full >= 2 * long.len()
            && !is_grid(&leading)
            && !self.has_fixed_unit(10, kept, 4);
        is_cut.then(|| {
            let evidence = format!(
                "no value of {shortest} digits or longer has more than {kept} significant ones, and \
                 {full} of a sample of {} have just that many",
                long.len()
            );
            (Damage::Digits(kept), evidence)
        })
    }

    /// IDs that merely end in zero bits fit a float too. But then the last bit that the float keeps
    /// is among those, and is seldom set.
    fn through_float(&self, damage: Damage, bits: u32) -> Option<(Damage, String)> {
        let large = self.sampled_from(1 << bits);
        let odd = large.iter().filter(|&&it| !fits(it, bits - 1)).count();
        let surprise: u32 = large.iter().map(|it| it.ilog2() + 1 - bits).sum();
        let is_about_half = (large.len()..=3 * large.len()).contains(&(4 * odd));
        let is_regular = is_grid(&large) || self.has_fixed_unit(2, bits, 12);
        (large.len() >= 4 && surprise >= SURPRISE && is_about_half && !is_regular).then(|| {
            let evidence = format!(
                "every value fits a {damage}, and the last bit that one keeps is set in {odd} of a \
                 sample of {} from 2^{bits} up",
                large.len()
            );
            (damage, evidence)
        })
    }

    /// Whether at least so many shorter values all end in as many zeros as the longest must, as
    /// amounts in whole millions do. Damage leaves a shorter value fewer.
    fn has_fixed_unit(&self, base: u128, kept: u32, fewest: usize) -> bool {
        let last_place = self.largest.max(1).ilog(base);
        let unit = base.pow((last_place + 1).saturating_sub(kept));
        let mut shorter = self.sampled_from(1);
        shorter.retain(|value| value.ilog(base) < last_place);
        shorter.len() >= fewest && shorter.iter().all(|&value| value.is_multiple_of(unit))
    }

    fn printed_shortest(&self) -> Option<(Damage, String)> {
        let large = self.sampled_from(DOUBLE_LIMIT).len();
        let is_printed = self.misses_float64 && !self.misses_shortest && large >= 8;
        (is_printed && (self.most_digits == MOST_DIGITS || self.may_need_most_digits() == 0)).then(|| {
            let evidence = format!(
                "every value from 2^53 up, of which a sample has {large}, is the shortest digits of \
                 a float64 padded with zeros"
            );
            (Damage::ShortestDigits, evidence)
        })
    }

    /// The sampled values where 16 digits are too few for most floats. Nanoseconds from a clock of
    /// microseconds are all shortest digits, but never have the 17th.
    pub(super) fn may_need_most_digits(&self) -> usize {
        let gap = |value: u128| 1 << (value.ilog2() + 1 - f64::MANTISSA_DIGITS);
        let unit = |value: u128| 10_u128.pow(length(value) + 1 - MOST_DIGITS);
        self.sampled_from(DOUBLE_LIMIT).into_iter().filter(|&it| 3 * gap(it) < 2 * unit(it)).count()
    }
}

/// Whether the values are steps of a unit other than a power of two apart, as days in seconds are.
fn is_grid(values: &[u128]) -> bool {
    let step = values.iter().fold(0, |step: u128, value| step.gcd(&value.abs_diff(values[0])));
    let odd_part = step >> step.trailing_zeros().min(127);
    // A few values often share a small factor.
    odd_part > if values.len() < 8 { 15 } else { 1 } && values.len() > 3
}

fn rank(magnitude: u128) -> u64 {
    let mixed = (magnitude as u64 ^ (magnitude >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    hash >> 1 | u64::from(magnitude < 10_u128.pow(SPREADSHEET_DIGITS)) << 63
}
