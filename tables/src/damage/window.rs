//! Works out a damaged ID's *window*: the range that its original must be in.
//!
//! An audit names only the damage that it can prove. Here it is the other way round: any damage that
//! the column does not rule out counts, since a window that is too narrow gives a wrong ID.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::mixture::{Cut, Mixture, is_round};
use super::traces::Traces;
use super::value::{DOUBLE_LIMIT, Digits, SINGLE_LIMIT, Value, fits, gap, length};
use super::{Damage, MAX_FLOAT64_DIGITS, MIN_KEPT_DIGITS, SHORTEST_CUT_TO_SIX, SPREADSHEET_DIGITS};

/// The most significant digits that a float32's shortest form can have.
const SINGLE_DIGITS: u32 = 9;

/// The kinds of damage that a column may have, from which each of its IDs' windows follows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Windows {
    /// The one kind of damage that fits the whole column, if there is one. It is only for the
    /// report.
    pub damage: Option<Damage>,
    cuts: Vec<Cut>,
    through_float32: bool,
    is_float32_proven: bool,
    /// Whether a value may be a float64's digits though they are not its shortest.
    is_printed: bool,
}

pub struct Window {
    pub ids: RangeInclusive<i128>,
    /// Whether there is reason to think that the ID has changed. `20001700` may have been cut to six
    /// digits, but one intact ID in a hundred looks so too.
    pub is_likely_damaged: bool,
}

impl Windows {
    /// Decides from a column's traces which kinds of damage it may have. `is_single` says that the
    /// column's type is float32.
    pub fn new(traces: &Traces, is_single: bool) -> Self {
        let (longest, kept) = (length(traces.largest), traces.most_digits.max(MIN_KEPT_DIGITS));
        let is_large = traces.largest >= DOUBLE_LIMIT;
        let are_singles = !traces.misses_float32 && traces.largest >= SINGLE_LIMIT;
        let sampled = traces.sample.at_least(SINGLE_LIMIT);
        let are_round = sampled.iter().copied().all(is_round);
        let uses_last_bit = sampled.iter().any(|&it| !fits(it, f32::MANTISSA_DIGITS - 1));
        let are_doubles = !(traces.misses_float64 && traces.misses_shortest);
        let is_cut = longest > kept
            && match kept {
                ..=SPREADSHEET_DIGITS => true,
                MAX_FLOAT64_DIGITS => !are_doubles,
                16 => !are_doubles || may_need_most_digits(&sampled) >= 8,
                _ => false,
            };
        let Mixture { mut cuts, has_float32, lacks_spreadsheet_cut } = Mixture::of(&traces.sample);
        let proven = || cuts.iter().map(|cut| cut.digits);
        let is_cut_proven = proven().any(|digits| digits <= kept);
        let is_float32_proven = is_single || has_float32;
        let is_long = longest > SPREADSHEET_DIGITS;
        let damage = match () {
            _ if is_single => Some(Damage::Float32).filter(|_| are_singles),
            _ if are_singles && if is_long { uses_last_bit } else { has_float32 } => {
                Some(Damage::Float32)
            }
            _ if traces.has_cut_to_six && !traces.has_long_beyond_six => {
                let most = proven().filter(|&digits| digits <= MIN_KEPT_DIGITS).max();
                Some(Damage::Digits(most.unwrap_or(MIN_KEPT_DIGITS)))
            }
            _ if is_cut && (is_long || is_cut_proven) => Some(Damage::Digits(kept)),
            _ if is_large && !traces.misses_float64 => Some(Damage::Float64),
            _ if is_large && !traces.misses_shortest => Some(Damage::ShortestDigits),
            _ => None,
        };
        let may_be_single_digits = (is_cut && kept <= SINGLE_DIGITS)
            || proven().any(|digits| (MIN_KEPT_DIGITS + 1..=SINGLE_DIGITS).contains(&digits));

        let mut add = |digits, shortest, is_proven| {
            cuts.push(Cut { digits, lengths: shortest..=u32::MAX, is_proven });
        };
        // Most programs write 16 digits to a workbook.
        if is_cut || (kept == 16 && longest > kept && !are_round) {
            add(kept, kept + 1, is_cut_proven);
        }
        // Rows of several sources may each have their own damage, or none.
        if is_long && !(are_doubles && is_large && lacks_spreadsheet_cut) {
            add(SPREADSHEET_DIGITS, SPREADSHEET_DIGITS + 1, false);
        }
        if traces.has_cut_to_six {
            add(MIN_KEPT_DIGITS, SHORTEST_CUT_TO_SIX, true);
        }
        let [may_have_six, may_have_singles] = traces.round_rows.are_too_many(&traces.sample);
        if may_have_six {
            let lengths = MIN_KEPT_DIGITS + 1..=SPREADSHEET_DIGITS;
            cuts.push(Cut { digits: MIN_KEPT_DIGITS, lengths, is_proven: false });
        }
        Self {
            damage,
            cuts,
            through_float32: is_float32_proven
                || (are_singles && !(are_round && is_large))
                || may_have_singles
                || may_be_single_digits,
            is_float32_proven: is_float32_proven || (may_be_single_digits && is_cut_proven),
            is_printed: is_cut,
        }
    }

    /// Returns an ID's window, which covers every kind of damage that the ID may have.
    pub fn of(&self, id: i128) -> Window {
        let magnitude = id.unsigned_abs();
        let value = Value::of_whole(magnitude.cast_signed());
        let (mut low, mut high) = (magnitude, magnitude);
        let mut widen =
            |(least, most): (u128, u128)| (low, high) = (low.min(least), high.max(most));
        // Neither a spreadsheet nor a float64 holds an ID this long, so it needs no other evidence.
        let mut is_likely_damaged = length(magnitude) > SPREADSHEET_DIGITS;
        let may_be_cut = self.cuts.iter().any(|cut| cut.lengths.contains(&length(magnitude)));
        let kept = if may_be_cut { value.kept() } else { value.own };
        for cut in &self.cuts {
            if cut.fits(kept) {
                is_likely_damaged |= cut.is_proven;
                // Real damage has often been rounded twice, so half a unit is not enough.
                let unit = 10_u128.pow(kept.length() as u32 - cut.digits);
                let middle = kept.in_units_of(0).unwrap_or(magnitude);
                widen((middle - unit, middle + unit));
                // Or the digits were dropped from a float64, which was rounded down to get there.
                let nearest = (middle + unit) as f64;
                let last =
                    if (nearest as u128) < middle + unit { nearest } else { nearest.next_down() };
                if last as u128 >= DOUBLE_LIMIT.max(middle) {
                    widen(rounding_to(last as u128, f64::MANTISSA_DIGITS));
                }
            }
        }
        let single = value.nearest as f32;
        if self.through_float32
            && magnitude >= SINGLE_LIMIT
            && (fits(magnitude, f32::MANTISSA_DIGITS) || kept == Digits::shortest(single))
        {
            is_likely_damaged |= self.is_float32_proven;
            widen(rounding_to(single as u128, f32::MANTISSA_DIGITS));
        }
        if magnitude >= DOUBLE_LIMIT
            && (value.is_float || self.is_printed || value.own == Digits::shortest(value.nearest))
        {
            widen(rounding_to(value.nearest as u128, f64::MANTISSA_DIGITS));
        }
        let [low, high] = [low, high].map(u128::cast_signed);
        Window { ids: if id < 0 { -high..=-low } else { low..=high }, is_likely_damaged }
    }

    /// Returns the number of an ID's *bucket*. Buckets are ranges of IDs, far wider than any
    /// window. A recovery joins the two tables on them.
    pub fn bucket_of(&self, id: i128) -> u64 {
        self.bucket_at(id, 0)
    }

    /// Returns the first and the last bucket in which a damaged ID's window may hold this intact
    /// ID. They are the same bucket, or neighbours.
    pub fn buckets_near(&self, id: i128) -> [u64; 2] {
        [-self.reach(), self.reach()].map(|steps| self.bucket_at(id, steps))
    }

    /// The furthest that any window reaches from its ID, counted in steps from one float64 to the
    /// next.
    fn reach(&self) -> i64 {
        let by_cut = self.cuts.iter().map(|cut| (1 << 54) / 10_i64.pow(cut.digits - 1));
        8 + by_cut.chain(self.through_float32.then_some(1 << 31)).max().unwrap_or(0)
    }

    /// Returns the bucket of the float64 that is `steps` floats away from the ID. Buckets are so
    /// wide that few IDs are near an edge. They are offset by half their width, which puts a small
    /// integer in the middle of one.
    fn bucket_at(&self, id: i128, steps: i64) -> u64 {
        let width = self.reach().ilog2() + 6;
        let float = i64::try_from(id).map_or_else(|_| id as f64, |short| short as f64);
        (float.abs().to_bits() + (1 << (width - 1))).wrapping_add_signed(steps) >> width
    }
}

/// Returns the lowest and the highest integer that round to `float`, in a type with `bits` bits of
/// significand. A tie goes to the even float.
fn rounding_to(float: u128, bits: u32) -> (u128, u128) {
    let above = gap(float, bits);
    let below = if float.is_power_of_two() { above / 2 } else { above };
    let is_odd = u128::from(!fits(float, bits - 1));
    (float - below / 2 + is_odd, float + above / 2 - is_odd)
}

/// Counts the values that lie where float64s are so dense that most of them need 17 digits.
fn may_need_most_digits(values: &[u128]) -> usize {
    let unit = |value: u128| 10_u128.pow(length(value) + 1 - MAX_FLOAT64_DIGITS);
    let large = values.iter().filter(|&&value| value >= DOUBLE_LIMIT);
    large.filter(|&&value| 3 * gap(value, f64::MANTISSA_DIGITS) < 2 * unit(value)).count()
}
