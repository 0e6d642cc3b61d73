//! Finds timestamps and durations that passed through a float. All values here are in nanoseconds.
//!
//! The float may have counted seconds, milliseconds, microseconds or nanoseconds. A time that came
//! back from it lies on that float's grid, to within two ticks. So may a coarse clock's readings,
//! but those also lie on a decimal grid, or skip most of the float's.

use std::collections::BTreeMap;

use num_integer::Integer;
use serde::{Deserialize, Serialize};

use super::Damage;
use super::precision::common_step;

const UNITS: [(u128, &str); 4] = [
    (1_000_000_000, "seconds"),
    (1_000_000, "milliseconds"),
    (1_000, "microseconds"),
    (1, "nanoseconds"),
];
const FLOATS: [(Damage, u32); 2] =
    [(Damage::Float64, f64::MANTISSA_DIGITS), (Damage::Float32, f32::MANTISSA_DIGITS)];
/// The evidence needed, in bits, that the times do not lie on a float's grid by luck.
const PROOF: f64 = 24.0;

/// The float that is nearest to a time, when it counts some unit.
struct Nearest {
    significand: u128,
    exponent: i32,
    /// The distance from this float to the next.
    spacing: f64,
    /// The distance from this float to the time.
    distance: f64,
}

impl Nearest {
    /// `None` if floats are so close there that they hold every nanosecond.
    fn to(time: u128, unit: u128, digits: u32) -> Option<Self> {
        let exponent = (time as f64 / unit as f64).log2().floor() as i32;
        let exponent = exponent.checked_add(1 - digits.cast_signed())?;
        let spacing = Some(unit as f64 * 2_f64.powi(exponent)).filter(|&spacing| spacing > 2.0)?;
        let (time, step) = (time << (-exponent).max(0), unit << exponent.max(0));
        let significand = (time + step / 2) / step;
        let distance = time.abs_diff(significand * step) as f64 * 2_f64.powi(exponent.min(0));
        Some(Self { significand, exponent, spacing, distance })
    }
}

/// The float that all these distinct times passed through, if they prove one, and the evidence in
/// words. Their column counts ticks of `tick` nanoseconds.
pub fn damage_in(times: &[u128], tick: u128) -> Option<(Damage, String)> {
    // The clock that would explain the times' common step. A float's step is a power of two.
    let step = Some(common_step(times)).filter(|&step| step > 0)?;
    let tens = (0..).take_while(|&zeros| step.is_multiple_of(10_u128.pow(zeros))).last()?;
    let clock = (step >> (step.trailing_zeros() - tens)).max(tick) as f64;
    let mut suspects = FLOATS.into_iter().flat_map(|float| UNITS.map(|unit| (float, unit)));
    suspects.find_map(|((damage, digits), (unit, name))| {
        let floats: Vec<_> = times.iter().filter_map(|&it| Nearest::to(it, unit, digits)).collect();
        floats.iter().all(|float| float.distance < 2.0 * tick as f64).then_some(())?;
        let (mut bits, mut by_exponent) = (0.0, BTreeMap::<_, Vec<_>>::new());
        for float in floats.iter().filter(|float| float.spacing > 4.0 * clock) {
            bits += (float.spacing / (4.0 * clock)).log2();
            by_exponent.entry(float.exponent).or_default().push(float.significand);
        }
        let stride = by_exponent.values().fold(0, |stride, it| common_step(it).gcd(&stride));
        (bits >= PROOF && stride == 1).then(|| {
            let count = times.len();
            (damage, format!("each of {count} sampled times is a {damage} of {name}, and no clock's tick explains that"))
        })
    })
}

/// Counts the unequal pairs of times that each float explains.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TimeCauses([FloatCounts; FLOATS.len()]);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct FloatCounts {
    explained: u64,
    /// The explained pairs whose damaged side is no reading of a coarse clock.
    hits: u64,
    /// The evidence in the hits, in bits, that they do not lie on the float's grid by luck.
    bits: u64,
    /// The pairs that are about as near as the float's rounding, but that it does not explain.
    misses: u64,
}

/// The evidence needed where the originals are known too.
const PROOF_WITH_ORIGINALS: u64 = 12;
/// For each float, a tick in nanoseconds of which its grid and common clocks share many multiples.
const SHARED_TICKS: [u128; FLOATS.len()] = [125, 60_000_000_000];

impl TimeCauses {
    /// Either side may be the damaged one.
    pub fn add(&mut self, left: i128, right: i128) {
        let (apart, sides) = (left.abs_diff(right) as f64, [left, right].map(i128::unsigned_abs));
        for ((counts, (_, digits)), tick) in self.0.iter_mut().zip(FLOATS).zip(SHARED_TICKS) {
            if apart > sides[0] as f64 * 2_f64.powi(3 - digits.cast_signed()) {
                continue;
            }
            // A time may be rounded up to three times on its way.
            let spacing_if_copy = |time: u128| {
                let floats =
                    UNITS.into_iter().filter_map(|(unit, _)| Nearest::to(time, unit, digits));
                let mut near = floats.filter(|it| it.distance < 2.0 && apart <= 1.7 * it.spacing);
                near.next().map(|float| (time, float.spacing))
            };
            let copies: Vec<_> = sides.into_iter().filter_map(spacing_if_copy).collect();
            counts.explained += u64::from(!copies.is_empty());
            counts.misses += u64::from(copies.is_empty());
            if let [(time, spacing)] = copies[..]
                && !time.is_multiple_of(tick)
            {
                let zeros = (1..=9).take_while(|&zeros| time.is_multiple_of(10_u128.pow(zeros)));
                let places_for_luck = spacing / (4.0 * 10_f64.powi(zeros.count() as i32));
                counts.hits += 1;
                counts.bits += places_for_luck.log2().round() as u64;
            }
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            ours.explained += theirs.explained;
            ours.hits += theirs.hits;
            ours.bits += theirs.bits;
            ours.misses += theirs.misses;
        }
    }

    /// The float that explains most of the near pairs, and how many pairs it explains.
    pub fn verdict(&self) -> Option<(Damage, u64)> {
        let is_proven = |it: &FloatCounts| it.hits > it.misses && it.bits >= PROOF_WITH_ORIGINALS;
        let proven = self.0.iter().zip(FLOATS).filter(|(counts, _)| is_proven(counts));
        proven.map(|(counts, (damage, _))| (damage, counts.explained)).max_by_key(|it| it.1)
    }
}
