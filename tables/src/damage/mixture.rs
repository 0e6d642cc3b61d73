//! Finds the kinds of damage that some of a column's rows must have, even if other rows are intact
//! or have other damage.
//!
//! An intact value fits a kind by chance: one in ten ends in a zero. A kind is proven if far more
//! values fit it than chance and the milder kinds explain.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use num_integer::Integer;
use serde::{Deserialize, Serialize};

use super::sample::{Sample, surprise};
use super::value::{DOUBLE_LIMIT, Digits, SINGLE_LIMIT, fits, gap, kept, length};
use super::{MAX_FLOAT64_DIGITS, MIN_KEPT_DIGITS, SHORTEST_CUT_TO_SIX, SPREADSHEET_DIGITS};

/// The evidence, in bits, that proves a kind of damage: a chance of at most 2^-16.
const PROOF: f64 = 16.0;
/// The fewest digits that a long value can be found to have kept. With one digit, its window could
/// reach down to zero.
const MIN_KEPT_OF_LONG: u32 = 2;
/// The share of the space between round numbers that must be empty for `is_own_step` to rule out a
/// cut. IDs whose step is a tenth of the cut's unit leave a tenth empty, and may still have been
/// cut.
const MIN_EMPTY_SHARE: f64 = 1.0 / 6.0;

/// A possible cut: values whose number of digits is in `lengths` may have kept only `digits`
/// significant digits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Cut {
    pub digits: u32,
    pub lengths: RangeInclusive<u32>,
    pub is_proven: bool,
}

impl Cut {
    pub fn fits(&self, kept: Digits) -> bool {
        kept.count() <= self.digits && self.lengths.contains(&kept.length().cast_unsigned())
    }
}

pub struct Mixture {
    pub cuts: Vec<Cut>,
    pub has_float32: bool,
    /// Whether there are enough values to show that few or none were cut to 15 digits.
    pub lacks_spreadsheet_cut: bool,
}

impl Mixture {
    pub fn of(sample: &Sample) -> Self {
        let values: Vec<_> = sample.counts().map(|(value, _)| (value, kept(value))).collect();
        let (mut cuts, mut lacks_spreadsheet_cut) = (Vec::new(), false);
        // A spreadsheet cuts only the long values, so those are judged apart.
        for (fewest, shortest, longest) in [
            (MIN_KEPT_OF_LONG, SHORTEST_CUT_TO_SIX, u32::MAX),
            (MIN_KEPT_DIGITS, 0, SHORTEST_CUT_TO_SIX - 1),
        ] {
            for digits in (fewest..MAX_FLOAT64_DIGITS.min(longest)).rev() {
                let lengths = shortest.max(digits + 1)..=longest;
                let mut count = FitCount::default();
                for &(value, kept) in &values {
                    let own = kept.count().max(fewest);
                    if own >= digits && lengths.contains(&kept.length().cast_unsigned()) {
                        count.add(own == digits, chance_of_cut(value, kept, digits, &cuts));
                    }
                }
                // A stray round number among thousands is a placeholder, and not an ID.
                let is_stray = digits < MIN_KEPT_DIGITS && 100 * count.seen < count.trials;
                if count.surplus() >= PROOF && !is_stray {
                    cuts.push(Cut { digits, lengths, is_proven: true });
                } else if digits == SPREADSHEET_DIGITS {
                    lacks_spreadsheet_cut =
                        count.expected() >= 8.0 && count.surplus() < PROOF / 4.0;
                }
            }
        }
        cuts.retain(|cut| !is_own_step(cut, &values));
        let mut singles = FitCount::default();
        for value in sample.at_least(SINGLE_LIMIT).into_iter().filter(|&it| !is_round(it)) {
            let chance =
                gap(value, f64::MANTISSA_DIGITS) as f64 / gap(value, f32::MANTISSA_DIGITS) as f64;
            singles.add(fits(value, f32::MANTISSA_DIGITS), chance);
        }
        Self { cuts, has_float32: singles.surplus() >= PROOF, lacks_spreadsheet_cut }
    }
}

/// Among the rows whose IDs have under 16 digits, counts those with at most six significant digits,
/// and those that fit a float32.
///
/// Damage makes one value of many dense IDs, which a sample of distinct values may miss. Its rows
/// show it, though they prove nothing: one round ID may just be popular.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RoundRows([FitCount; 2]);

impl RoundRows {
    pub fn of(magnitudes: impl Iterator<Item = u128>) -> Self {
        let [mut six, mut single] = [FitCount::default(); 2];
        let lengths = 10_u128.pow(MIN_KEPT_DIGITS)..10_u128.pow(SPREADSHEET_DIGITS);
        for value in magnitudes.filter(|value| lengths.contains(value)) {
            let unit = 10_u128.pow(length(value) - MIN_KEPT_DIGITS);
            six.add(value.is_multiple_of(unit), 1.0 / unit as f64);
            if value >= SINGLE_LIMIT {
                let gap = gap(value, f32::MANTISSA_DIGITS);
                single.add(value.is_multiple_of(gap), 1.0 / gap as f64);
            }
        }
        Self([six, single])
    }

    pub fn merge(&mut self, other: &Self) {
        for (count, more) in self.0.iter_mut().zip(other.0) {
            count.trials += more.trials;
            count.seen += more.seen;
            count.chances += more.chances;
        }
    }

    /// Whether too many rows fit six digits, and whether too many fit a float32. Where most IDs are
    /// in several rows, it takes that many times the evidence.
    pub fn are_too_many(&self, sample: &Sample) -> [bool; 2] {
        let mut repeats: Vec<_> = sample.counts().map(|(_, rows)| rows).collect();
        repeats.sort_unstable();
        let usual = repeats.get(repeats.len() / 2).map_or(1.0, |&rows| rows as f64);
        self.0.map(|count| count.surplus() >= PROOF * usual)
    }
}

/// Whether a magnitude has at most 12 significant bits, as a power of two has. Such values fit a
/// float32 with no damage, and only one float32 in 4,096 is as round.
pub fn is_round(magnitude: u128) -> bool {
    fits(magnitude, 12)
}

/// Whether the IDs' own step explains the values that seem cut.
///
/// IDs that are 1,000 apart and end in 007 mostly round to floats that print as `...000`. The others
/// give that away, by lying just beside such round numbers. Beside a real cut, the uncut values lie
/// anywhere between two round numbers, and `n` of them leave a share `s` of that space empty with a
/// chance of at most `n * (1 - s)^(n - 1)`.
fn is_own_step(cut: &Cut, values: &[(u128, Digits)]) -> bool {
    // Each value's place between two round numbers, from 0 to 1. Uncut values between the same
    // two count once, since they may be one burst.
    let (mut uncut, mut places) = (BTreeSet::new(), Vec::new());
    for &(value, kept) in values.iter().filter(|it| cut.lengths.contains(&length(it.0))) {
        let (float, unit) = (value as f64 as u128, 10_u128.pow(length(value) - cut.digits));
        let place = (float % unit) as f64 / unit as f64;
        // Floats skip some places whatever the IDs are: those beyond 2^53 are never odd.
        let skipped = gap(value, f64::MANTISSA_DIGITS).gcd(&unit) as f64 / unit as f64;
        places.push((place, place + skipped));
        if !cut.fits(kept) {
            uncut.insert(float / unit);
        }
    }
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    places.extend(places.first().map(|&(start, end)| (start + 1.0, end + 1.0)));
    let empty = places.windows(2).map(|pair| pair[1].0 - pair[0].1).fold(0.0, f64::max);
    let count = uncut.len() as f64;
    empty > MIN_EMPTY_SHARE
        && count > 1.0
        && (1.0 - count) * (1.0 - empty).log2() - count.log2() >= PROOF
}

/// The chance that a value has so few digits, given the floats and the milder cuts that it fits.
fn chance_of_cut(value: u128, kept: Digits, digits: u32, milder: &[Cut]) -> f64 {
    let unit = |digits: u32| 10_u128.pow(kept.length().cast_unsigned() - digits);
    let by_cuts = milder.iter().filter(|cut| cut.fits(kept)).map(|cut| unit(cut.digits));
    let by_double = (value >= DOUBLE_LIMIT).then(|| gap(value, f64::MANTISSA_DIGITS));
    let by_single = fits(value, f32::MANTISSA_DIGITS)
        .then(|| gap(value, f32::MANTISSA_DIGITS).gcd(&unit(digits)));
    let step = by_cuts.chain(by_double).chain(by_single).max().unwrap_or(1);
    (step as f64 / unit(digits) as f64).min(1.0)
}

/// Counts how many values fit a kind of damage, and how many would fit it by chance.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct FitCount {
    trials: usize,
    seen: usize,
    /// The sum of each value's chance of fitting, in units of `1 / CERTAIN`. It is an integer
    /// because a sum of floats would depend on the order of the rows.
    chances: u128,
}

impl FitCount {
    const CERTAIN: f64 = (1_u64 << 63) as f64;

    fn add(&mut self, fits: bool, chance: f64) {
        self.trials += 1;
        self.seen += usize::from(fits);
        self.chances += u128::from((chance * Self::CERTAIN) as u64);
    }

    fn expected(&self) -> f64 {
        self.chances as f64 / Self::CERTAIN
    }

    /// The evidence, in bits, that more values fit than chance explains.
    fn surplus(&self) -> f64 {
        match self.seen as f64 > self.expected() {
            true => surprise(self.seen, self.expected(), self.trials),
            false => 0.0,
        }
    }
}

#[cfg(test)]
mod tests;
