//! The range that a damaged ID's original must be in.
//!
//! An audit names only the damage that it can prove. Here it is the other way round: any damage that
//! the column does not rule out counts, since a window that is too narrow gives a wrong ID.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::traces::{SHORTEST_CUT_TO_SIX, Traces};
use super::value::{DOUBLE_LIMIT, Digits, SINGLE_LIMIT, Value, fits, length};
use super::{Damage, FEWEST_DIGITS, MOST_DIGITS, SPREADSHEET_DIGITS};

/// A float32's shortest digits are at most these.
const SINGLE_DIGITS: u32 = 9;
/// One float32 in 4,096 has no more significant bits than these.
const ROUND_BITS: u32 = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct Windows {
    /// What the whole column points to.
    pub damage: Option<Damage>,
    /// Numbers of digits that may have been kept, each with the shortest value that it applies to.
    cuts: Vec<(u32, u32)>,
    through_float32: bool,
    /// Whether a value may be a float64's digits though they are not its shortest.
    is_printed: bool,
}

impl Windows {
    /// `is_single` is for a column whose type is float32.
    pub fn new(traces: &Traces, is_single: bool) -> Self {
        let (longest, kept) = (length(traces.largest), traces.most_digits.max(FEWEST_DIGITS));
        let is_large = traces.largest >= DOUBLE_LIMIT;
        let are_singles = !traces.misses_float32 && traces.largest >= SINGLE_LIMIT;
        // Powers of two and their like fit a float32, and have 16 digits, with no damage.
        let uses_bits = |bits| traces.sampled_from(SINGLE_LIMIT).iter().any(|&it| !fits(it, bits));
        let is_round = !uses_bits(ROUND_BITS);
        let through_float32 = are_singles && (is_single || !is_large || uses_bits(23));
        let are_doubles = !(traces.misses_float64 && traces.misses_shortest);
        let is_cut = longest > kept
            && match kept {
                ..=SPREADSHEET_DIGITS => true,
                MOST_DIGITS => !are_doubles,
                16 => !are_doubles || traces.may_need_most_digits() >= 8,
                _ => false,
            };
        let damage = match () {
            _ if through_float32 => Some(Damage::Float32),
            _ if traces.has_cut_to_six && !traces.has_long_beyond_six => {
                Some(Damage::Digits(FEWEST_DIGITS))
            }
            _ if is_cut => Some(Damage::Digits(kept)),
            _ if is_large && !traces.misses_float64 => Some(Damage::Float64),
            _ if is_large && !traces.misses_shortest => Some(Damage::ShortestDigits),
            _ => None,
        };
        // Most programs write 16 digits to a workbook.
        let may_be_cut = is_cut || (kept == 16 && longest > kept && !is_round);
        let mut cuts = Vec::from_iter(may_be_cut.then_some((kept, kept + 1)));
        // Rows of several sources may each have their own damage, or none.
        let is_mixed = !is_cut && longest > SPREADSHEET_DIGITS && !(are_doubles && is_large);
        if is_mixed || has_surplus_of_short_values(traces) {
            cuts.push((SPREADSHEET_DIGITS, SPREADSHEET_DIGITS + 1));
        }
        if traces.has_cut_to_six {
            cuts.push((FEWEST_DIGITS, SHORTEST_CUT_TO_SIX));
        }
        let through_float32 =
            through_float32 || (are_singles && !is_round) || (is_cut && kept <= SINGLE_DIGITS);
        Self { damage, cuts, through_float32, is_printed: is_cut }
    }

    pub fn of(&self, id: i128) -> RangeInclusive<i128> {
        let magnitude = id.unsigned_abs();
        let value = Value::of_whole(magnitude.cast_signed());
        let (mut low, mut high) = (magnitude, magnitude);
        let mut widen =
            |(least, most): (u128, u128)| (low, high) = (low.min(least), high.max(most));
        let may_be_cut = self.cuts.iter().any(|&(_, shortest)| length(magnitude) >= shortest);
        let kept = if may_be_cut { value.kept() } else { value.own };
        for &(digits, shortest) in &self.cuts {
            if kept.count() <= digits && kept.length() >= shortest as i32 {
                // Real damage has often been rounded twice, so half a unit is not enough.
                let unit = 10_u128.pow(kept.length() as u32 - digits);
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
            widen(rounding_to(single as u128, f32::MANTISSA_DIGITS));
        }
        if magnitude >= DOUBLE_LIMIT
            && (value.is_float || self.is_printed || value.own == Digits::shortest(value.nearest))
        {
            widen(rounding_to(value.nearest as u128, f64::MANTISSA_DIGITS));
        }
        let [low, high] = [low, high].map(u128::cast_signed);
        if id < 0 { -high..=-low } else { low..=high }
    }

    /// A number that an ID shares with its neighbours.
    pub fn cell_of(&self, id: i128) -> u64 {
        self.cell_at(id, 0)
    }

    /// The one or two cells of the damaged IDs whose windows may hold this one.
    pub fn cells_near(&self, id: i128) -> [u64; 2] {
        [-self.reach(), self.reach()].map(|steps| self.cell_at(id, steps))
    }

    /// No window reaches further than so many float64s.
    fn reach(&self) -> i64 {
        let by_cut = self.cuts.iter().map(|&(digits, _)| (1 << 54) / 10_i64.pow(digits - 1));
        8 + by_cut.chain(self.through_float32.then_some(1 << 31)).max().unwrap_or(0)
    }

    /// Cells are so wide that few IDs are near an edge, and a small integer is in the middle of one.
    fn cell_at(&self, id: i128, steps: i64) -> u64 {
        let width = self.reach().ilog2() + 6;
        let float = i64::try_from(id).map_or_else(|_| id as f64, |short| short as f64);
        (float.abs().to_bits() + (1 << (width - 1))).wrapping_add_signed(steps) >> width
    }
}

/// The integers that round to a float of so many bits. A tie goes to the even one.
fn rounding_to(float: u128, bits: u32) -> (u128, u128) {
    let above = 1 << (float.ilog2() + 1 - bits);
    let below = if float.is_power_of_two() { above / 2 } else { above };
    let is_odd = u128::from(!fits(float, bits - 1));
    (float - below / 2 + is_odd, float + above / 2 - is_odd)
}

/// Whether far more floats have only a spreadsheet's digits than would by chance.
fn has_surplus_of_short_values(traces: &Traces) -> bool {
    let (mut seen, mut expected) = (0.0, 0.0);
    for value in traces.sampled_from(DOUBLE_LIMIT) {
        let kept = Value::of_whole(value.cast_signed()).kept();
        seen += f64::from(u8::from(kept.count() <= SPREADSHEET_DIGITS));
        let gap = 2_f64.powi((value.ilog2() + 1 - f64::MANTISSA_DIGITS).cast_signed());
        expected += gap / 10_f64.powi((length(value) - SPREADSHEET_DIGITS).cast_signed());
    }
    seen > expected + 5.0 * expected.sqrt() + 1.0
}
