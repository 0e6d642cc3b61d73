//! Tells values that were rounded to a format's precision from values that merely fit it.
//!
//! Sizes in pages fit a float32, and whole millions have few digits. But such a column has one unit
//! at every magnitude, whereas a format's spacing grows with the value. So rounding shows in two
//! ways: the format's last place is in use at every magnitude, and smaller values have finer steps
//! than larger ones.

use std::collections::BTreeMap;

use num_integer::Integer;

use super::sample::{Sample, surprise};

/// The evidence needed, in bits, that the values do not fit the format by luck: arbitrary integers
/// must have a chance of at most 2^-24 of all fitting it.
const FIT: u32 = 24;
/// The evidence, in bits, that each of the other tests needs: a chance of at most 2^-10.
const PROOF: f64 = 10.0;

/// A number format that keeps `places` significant digits in `base`, and so rounds the values from
/// `least` up.
#[derive(Clone, Copy)]
pub struct Precision {
    pub base: u128,
    pub places: u32,
    pub least: u128,
}

impl Precision {
    fn spacing(self, value: u128) -> u128 {
        if value < self.least { 1 } else { self.base.pow(value.ilog(self.base) + 1 - self.places) }
    }

    pub fn uses_last_place(self, value: u128) -> bool {
        !(value / self.spacing(value)).is_multiple_of(self.base)
    }

    /// Groups the values that the format would round by the format's spacing at each value.
    fn magnitudes(self, values: &[u128]) -> BTreeMap<u128, Vec<u128>> {
        let mut magnitudes = BTreeMap::<_, Vec<_>>::new();
        for &value in values.iter().filter(|&&value| value >= self.least) {
            magnitudes.entry(self.spacing(value)).or_default().push(value);
        }
        magnitudes
    }

    /// Whether values that all fit the format use all of its precision, as rounded values would.
    pub fn is_used_up_by(self, values: &[u128]) -> bool {
        let magnitudes = self.magnitudes(values);
        let large: Vec<_> = magnitudes.values().flatten().copied().collect();
        let fit: u32 = large.iter().map(|&value| self.spacing(value).ilog2()).sum();
        let Some(&widest) = magnitudes.keys().last().filter(|_| large.len() >= 4 && fit >= FIT)
        else {
            return false;
        };
        // Days in seconds are whole steps apart. A few values often share a small factor.
        let step = common_step(&large);
        if step / step.gcd(&widest) > if large.len() < 8 { 15 } else { 1 } {
            return false;
        }
        // Rounding would seldom leave the smaller values in the unit of the largest.
        let finer: u32 = large.iter().map(|&value| (widest / self.spacing(value)).ilog2()).sum();
        if finer >= 5 && step.is_multiple_of(widest) {
            return false;
        }
        // Real IDs are not quite random, so only a large shortfall counts.
        let is_short = |seen: usize, expected: f64| {
            (seen as f64) < expected * if self.base == 2 { 0.5 } else { 0.75 }
        };
        let (mut all_seen, mut all_expected) = (0, 0.0);
        for (&spacing, values) in &magnitudes {
            let seen = values.iter().filter(|&&value| self.uses_last_place(value)).count();
            // A float rounds a tie to even, and one integer in `spacing` is a tie.
            let share = if self.base == 2 { 0.5 - 0.5 / spacing as f64 } else { 0.9 };
            let expected = share * values.len() as f64;
            if is_short(seen, expected) && surprise(seen, expected, values.len()) >= PROOF {
                return false;
            }
            (all_seen, all_expected) = (all_seen + seen, all_expected + expected);
        }
        // A bit that is always set is a marker, as in an S2 cell's ID.
        !is_short(all_seen, all_expected) && (self.base > 2 || all_seen < large.len())
    }

    /// Whether the values of some magnitude have a wider spacing than those just below it.
    ///
    /// With one unit, the values that are off that spacing would be spread over both sets. This is
    /// the chance that all are among the smaller ones, as in Fisher's exact test.
    pub fn spacing_grows_in(self, values: &[u128]) -> bool {
        self.magnitudes(values).into_iter().any(|(spacing, larger)| {
            let start = spacing * self.base.pow(self.places - 1);
            let smaller =
                values.iter().copied().filter(|value| (start / 100..start).contains(value));
            let off = smaller.clone().filter(|&value| !value.is_multiple_of(spacing)).count();
            let (smaller, larger) = (smaller.count(), larger.len() as f64);
            let bits = (0..off).map(|drawn| (1.0 + larger / (smaller - drawn) as f64).log2());
            // One or two may be placeholders.
            off > 2 && bits.sum::<f64>() >= PROOF
        })
    }

    /// Whether the sample shows a float's rounding of ties to even. Each even float then has more
    /// rows than the odd float after it, by one row in `spacing`. This shows even within one
    /// magnitude, if the spacing is small or the IDs are consecutive.
    pub fn has_ties_to_even(self, sample: &Sample) -> bool {
        let (mut leads, mut ties, mut most_rows) = (BTreeMap::<u128, i64>::new(), 0.0, 0);
        for (value, rows) in sample.counts().filter(|&(value, _)| value >= self.least) {
            let (spacing, rows) = (self.spacing(value), rows.cast_signed());
            let lead = if self.uses_last_place(value) { -rows } else { rows };
            *leads.entry(value & !spacing).or_default() += lead;
            (ties, most_rows) = (ties + rows as f64 / spacing as f64, most_rows.max(rows));
        }
        let wins = leads.values().filter(|&&lead| lead > 0).count();
        let trials = leads.values().filter(|&&lead| lead != 0).count();
        2 * wins > trials
            && surprise(wins, trials as f64 / 2.0, trials) >= PROOF
            && (leads.values().sum::<i64>() - most_rows) as f64 <= 2.0 * ties
    }
}

/// The greatest common divisor of the differences between the values.
pub fn common_step(values: &[u128]) -> u128 {
    values.iter().fold(0, |step, value| step.gcd(&value.abs_diff(values[0])))
}

#[cfg(test)]
mod tests;
