//! Samples a column's distinct values by their hashes. The sample is the same whatever the order of
//! the rows, and however they were split into batches.

use serde::{Deserialize, Serialize};

use super::SPREADSHEET_DIGITS;

const SIZE: usize = 1024;
/// Smaller values are not sampled: they have at most six digits, which every kind of damage keeps.
const SMALLEST: u128 = 1_000_000;

/// The `SIZE` magnitudes with the lowest `rank`, in that order. Each entry is a rank, a magnitude
/// and its number of rows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sample(Vec<(u64, u128, u64)>);

impl Sample {
    pub fn of(magnitudes: impl Iterator<Item = u128>) -> Self {
        let (mut sample, mut last) = (Self::default(), (u64::MAX, u128::MAX));
        for magnitude in magnitudes.filter(|&magnitude| magnitude >= SMALLEST) {
            let rank = rank(magnitude);
            if (rank, magnitude) <= last {
                sample.0.push((rank, magnitude, 1));
                if sample.0.len() == 2 * SIZE {
                    sample.trim();
                    last = sample.0.get(SIZE - 1).map_or(last, |entry| (entry.0, entry.1));
                }
            }
        }
        sample.trim();
        sample
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
        self.trim();
    }

    fn trim(&mut self) {
        self.0.sort();
        self.0.dedup_by(|later, first| {
            let is_same = later.1 == first.1;
            first.2 += if is_same { later.2 } else { 0 };
            is_same
        });
        self.0.truncate(SIZE);
    }

    /// Each magnitude, with its number of rows.
    pub fn counts(&self) -> impl Iterator<Item = (u128, u64)> {
        self.0.iter().map(|&(_, magnitude, rows)| (magnitude, rows))
    }

    pub fn at_least(&self, least: u128) -> Vec<u128> {
        self.0.iter().map(|entry| entry.1).filter(|&magnitude| magnitude >= least).collect()
    }
}

/// Returns the hash that decides which values are sampled. Values of over 15 digits rank before all
/// others. Two float32s that differ only in their last bit share a rank, so that both are sampled
/// and their numbers of rows can be compared.
fn rank(magnitude: u128) -> u64 {
    let pair = magnitude & !(1 << (magnitude.ilog2() + 1).saturating_sub(f32::MANTISSA_DIGITS));
    let mixed = (pair as u64 ^ (pair >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    hash >> 1 | u64::from(magnitude < 10_u128.pow(SPREADSHEET_DIGITS)) << 63
}

/// How unlikely it is that `seen` of `trials` succeed where `expected` should. By Hoeffding's
/// bound, a count that far out has a chance of at most 2^-surprise.
pub fn surprise(seen: usize, expected: f64, trials: usize) -> f64 {
    let term = |seen: f64, expected: f64| match seen > 0.0 {
        true => seen * (seen / expected).log2(),
        false => 0.0,
    };
    term(seen as f64, expected) + term((trials - seen) as f64, trials as f64 - expected)
}
