//! Decides which damage an audit reports for a column, from the column's traces.
//!
//! An intact column can look damaged if all its values are multiples of some *unit*, as sizes in
//! pages are. Where a common kind of intact column would look the same, the audit names no damage,
//! and at most adds a note.

use std::collections::BTreeSet;

use num_integer::Integer;

use super::clock::{are_short_timestamps, may_be_clock_readings};
use super::precision::{Precision, common_step};
use super::times;
use super::traces::Traces;
use super::value::{DOUBLE_LIMIT, SINGLE_LIMIT, gap, kept};
use super::{Damage, MAX_FLOAT64_DIGITS, MIN_KEPT_DIGITS, SHORTEST_CUT_TO_SIX, SPREADSHEET_DIGITS};

/// IDs of 64 bits have 16 to 20 digits. Sizes, addresses and amounts seldom do.
const LONG_IDS: std::ops::Range<u128> = 10_u128.pow(15)..10_u128.pow(20);
/// A column with fewer distinct values than this shows no pattern.
const MIN_VALUES: usize = 8;
/// The units of /24 networks, sectors, pages, MiB, millions and billions. Intact columns have them
/// so often that a note would be noise.
const COMMON_UNITS: [u128; 6] = [1 << 8, 1 << 9, 1 << 12, 1 << 20, 1_000_000, 1_000_000_000];

/// A kind of damage that every value fits.
struct Fit {
    damage: Damage,
    evidence: String,
    /// Whether the other explanation, that the values are intact multiples of some unit, is ruled
    /// out.
    is_proven: bool,
}

impl Traces {
    /// Returns the likeliest damage that is proven, and its evidence in words.
    pub fn verdict(&self) -> Option<(Damage, String)> {
        if let Some(tick) = self.tick {
            return times::damage_in(&self.sample.at_least(0), tick.into());
        }
        self.fits().into_iter().find(|fit| fit.is_proven).map(|fit| (fit.damage, fit.evidence))
    }

    /// Returns a note if the column looks damaged, but an uncommon unit would explain it as well.
    /// The caller puts the column's name in front of the text.
    pub fn suspicion(&self) -> Option<String> {
        let (fits, unit) = (self.fits(), self.unit());
        let is_open = fits.iter().all(|fit| !fit.is_proven)
            && self.large_values().len() >= MIN_VALUES
            && unit > 1
            && !COMMON_UNITS.contains(&unit);
        let damage = fits.first().filter(|_| is_open)?.damage.explained();
        Some(format!(
            "may have the damage {damage}, unless its values are meant to be multiples of {unit}. \
             A diff against the original tells which"
        ))
    }

    /// Returns the kinds of damage that every value fits, likeliest first.
    fn fits(&self) -> Vec<Fit> {
        let is_other = self.has_other || self.tick.is_some();
        if is_other || self.most_digits > MAX_FLOAT64_DIGITS || self.is_beyond_ids() {
            return Vec::new();
        }
        let single = self.through_float(Damage::Float32, f32::MANTISSA_DIGITS);
        let double = self.through_float(Damage::Float64, f64::MANTISSA_DIGITS);
        let is_long = self.most_digits > SPREADSHEET_DIGITS;
        let fits = [
            self.cut_to_digits(),
            single.filter(|_| !self.misses_float32),
            double.filter(|_| !self.misses_float64 && is_long),
            self.printed_shortest().filter(|_| is_long),
        ];
        fits.into_iter().flatten().collect()
    }

    /// The greatest number that divides all the large values.
    fn unit(&self) -> u128 {
        self.large_values().iter().fold(0, |unit, value| unit.gcd(value))
    }

    /// Whether a column's floats beyond their type's exact range may be rounded IDs: nothing shows
    /// that they are measurements or round amounts.
    pub fn may_be_rounded_ids(&self) -> bool {
        if self.has_other || self.is_beyond_ids() {
            return false;
        }
        self.most_digits > MAX_FLOAT64_DIGITS || !(self.thins_out() || self.has_round_amounts())
    }

    /// Whether the column has floats that are too large for a 64-bit ID, and so are measurements.
    /// The exception is long codes that a spreadsheet took for numbers, which all start alike.
    fn is_beyond_ids(&self) -> bool {
        let start_alike = || self.sample.counts().all(|(it, _)| it > self.largest / 10 * 9);
        let are_codes =
            self.most_digits <= SPREADSHEET_DIGITS && self.has_notation && start_alike();
        self.has_floats && self.largest >= LONG_IDS.end && !are_codes
    }

    fn has_long_ids(&self) -> bool {
        LONG_IDS.contains(&self.largest) && self.sample.counts().count() >= MIN_VALUES
    }

    /// The sampled values that a float of the column's range may have rounded, in order.
    fn large_values(&self) -> Vec<u128> {
        let limit = if self.largest >= DOUBLE_LIMIT { DOUBLE_LIMIT } else { SINGLE_LIMIT };
        let mut values = self.sample.at_least(limit);
        values.sort_unstable();
        values
    }

    /// Whether the values grow sparse towards the ends of their range, as measurements do. IDs fill
    /// their range up to the last one issued.
    fn thins_out(&self) -> bool {
        let values = self.large_values();
        if values.len() < 50 {
            return false;
        }
        let [lowest, low, median, high, highest] =
            [2, 20, 50, 80, 98].map(|percent| values[values.len() * percent / 100] as f64);
        // Of IDs spread evenly from zero, the 98th percentile is only 1.2 times the 80th. Two steps
        // are tested, since IDs from two sources make one jump.
        let has_long_tail = high >= 1.5 * median && highest >= 1.5 * high;
        // A tail is 1.44 times as wide as its shoulder in a bell curve, and 0.6 in an even spread.
        // The times of one event may form a bell too, but a far narrower one.
        let tails = [(low - lowest) / (median - low), (highest - high) / (high - median)];
        let is_bell = values.len() >= 100
            && tails.iter().all(|ratio| (1.0..2.2).contains(ratio))
            && high - low >= median / 100.0;
        has_long_tail || is_bell
    }

    /// Whether the values have few digits, or a unit that rounding would have broken. A power of two
    /// is no such unit in a float64, since snowflake IDs round to multiples of 4,096.
    fn has_round_amounts(&self) -> bool {
        let (values, unit) = (self.large_values(), self.unit());
        let is_wider =
            self.largest < DOUBLE_LIMIT && unit > gap(self.largest, f32::MANTISSA_DIGITS);
        values.len() >= MIN_VALUES
            && (self.most_digits < MIN_KEPT_DIGITS || !unit.is_power_of_two() || is_wider)
    }

    /// Tests whether the values were cut to 6 or 15 digits, as a spreadsheet cuts them. Other
    /// lengths are not tested, since the readings of a coarse clock may have any of them.
    ///
    /// Within one magnitude, a cut looks just like a fixed unit. Then the cells' notation decides,
    /// or else which is the likelier: six digits are common in amounts, and 15 only in clocks
    /// and codes.
    fn cut_to_digits(&self) -> Option<Fit> {
        let places = if self.has_long_beyond_six { self.most_digits } else { MIN_KEPT_DIGITS };
        let shortest = match places {
            MIN_KEPT_DIGITS => SHORTEST_CUT_TO_SIX,
            SPREADSHEET_DIGITS => places + 1,
            _ => return None,
        };
        let precision = Precision { base: 10, places, least: 10_u128.pow(shortest - 1) };
        let values: Vec<_> =
            self.sample.counts().filter_map(|(value, _)| kept(value).in_units_of(0)).collect();
        let long: Vec<_> = values.iter().copied().filter(|&it| it >= precision.least).collect();
        let is_no_unit = || match places {
            MIN_KEPT_DIGITS => self.has_long_ids(),
            _ => !may_be_clock_readings(&long) && !may_be_codes(&long),
        };
        precision.is_used_up_by(&values).then(|| {
            let is_proven =
                self.has_notation || precision.spacing_grows_in(&values) || is_no_unit();
            let evidence = format!(
                "no value of {shortest} digits or longer has more than {places} significant digits, \
                 and {} of {} sampled values have exactly {places}",
                long.iter().filter(|&&value| precision.uses_last_place(value)).count(),
                long.len()
            );
            Fit { damage: Damage::Digits(places), evidence, is_proven }
        })
    }

    /// Tests whether the values were rounded to a float with `places` bits of significand.
    ///
    /// Within one magnitude, rounding looks just like a fixed unit, unless its ties show. Sizes and
    /// addresses often have just 24 bits in some unit, but hardly ever 53. Timestamps have neither,
    /// since no usual clock ticks every 128 s or 131,072 ms.
    fn through_float(&self, damage: Damage, places: u32) -> Option<Fit> {
        let precision = Precision { base: 2, places, least: 1 << places };
        let (values, large) = (self.sample.at_least(0), self.sample.at_least(precision.least));
        let is_fit = precision.is_used_up_by(&values) && !(self.has_floats && self.thins_out());
        is_fit.then(|| {
            let is_proven = damage == Damage::Float64
                || self.has_long_ids()
                || (are_short_timestamps(&large) && !COMMON_UNITS.contains(&self.unit()))
                || precision.spacing_grows_in(&values)
                || precision.has_ties_to_even(&self.sample);
            let evidence = format!(
                "every value fits a {damage}, and {} of {} sampled values from 2^{places} up use \
                 the last bit of its precision",
                large.iter().filter(|&&value| precision.uses_last_place(value)).count(),
                large.len()
            );
            Fit { damage, evidence, is_proven }
        })
    }

    /// Tests whether the values are float64s that were printed with their shortest digits.
    ///
    /// An intact multiple of a unit that is wider than the gap between floats is always its float's
    /// shortest digits, as whole microseconds in nanoseconds are. With a finer unit, the chance is
    /// `unit / gap`.
    fn printed_shortest(&self) -> Option<Fit> {
        let large = self.sample.at_least(DOUBLE_LIMIT);
        let long: Vec<_> =
            large.iter().copied().filter(|&it| kept(it).count() > SPREADSHEET_DIGITS).collect();
        let unit = common_step(&long).max(1) as f64;
        let bits = long.iter().map(|&it| (gap(it, f64::MANTISSA_DIGITS) as f64 / unit).log2());
        let bits: Vec<_> = bits.filter(|&bits| bits > 0.0).collect();
        let is_printed = self.misses_float64
            && !self.misses_shortest
            && 2 * long.len() > large.len()
            && bits.len() >= MIN_VALUES
            && (bits.iter().sum::<f64>() >= 24.0 || !may_be_clock_readings(&large));
        is_printed.then(|| {
            let evidence = format!(
                "every value from 2^53 up ({} sampled) is the shortest digits of a \
                 float64 padded with zeros",
                large.len()
            );
            Fit { damage: Damage::ShortestDigits, evidence, is_proven: true }
        })
    }
}

/// Whether the values may be codes of decimal fields, whose last field is an unused `0` or `00`.
///
/// A field seldom fills its digits, so its first digit stays under 5 whatever comes before it. In a
/// serial or random ID, that has a chance of 2^-n after n different beginnings. Values of 18 digits
/// or more are left out: those with fields are mostly national IDs and order numbers, which use
/// their last three digits.
fn may_be_codes(values: &[u128]) -> bool {
    let starts_field = |place: u128| {
        let beginnings: BTreeSet<_> = values.iter().map(|value| value / place / 10).collect();
        beginnings.len() >= MIN_VALUES && values.iter().all(|value| value / place % 10 < 5)
    };
    values.iter().all(|&value| value < 10_u128.pow(SPREADSHEET_DIGITS + 2))
        && (2..SPREADSHEET_DIGITS).any(|zeros| starts_field(10_u128.pow(zeros)))
}
