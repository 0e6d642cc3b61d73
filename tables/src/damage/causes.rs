//! Finds which kind of damage explains the difference between two numbers, for a diff's unequal
//! cells and unpaired keys.

use std::collections::BTreeSet;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_schema::DataType;
use arrow_select::take::take;
use exactcmp_batch::engine;
use serde::{Deserialize, Serialize};

use super::rounded_ids::explaining_rounded_ids;
use super::times::TimeCauses;
use super::value::{Digits, SINGLE_LIMIT, Value, length, wholes};
use super::{Damage, Kinds, MAX_FLOAT64_DIGITS, MIN_KEPT_DIGITS, SPREADSHEET_DIGITS, kinds};

/// For each count of digits, the kinds that cut a number to fewer.
const CUT_TO_FEWER: [Kinds; MAX_FLOAT64_DIGITS as usize + 2] = {
    let (mut all, mut at) = ([0; _], 0);
    while at < all.len() * Damage::ALL.len() {
        let (count, index) = (at / Damage::ALL.len(), at % Damage::ALL.len());
        if matches!(Damage::ALL[index], Damage::Digits(kept) if (kept as usize) < count) {
            all[count] |= 1 << index;
        }
        at += 1;
    }
    all
};

/// Returns the kinds of damage that could have turned `original` into `damaged`. The two numbers
/// must differ.
#[inline(always)]
fn explaining(original: Value, damaged: Value) -> Kinds {
    // Every kind of damage keeps at least five digits, so none explains numbers that are further
    // apart.
    if (original.nearest - damaged.nearest).abs() > original.nearest.abs() * 1e-4 {
        return 0;
    }
    let (kept, single) = (damaged.kept(), original.nearest as f32);
    let (least, is_same_float) = (kept.count(), damaged.nearest == original.nearest);
    // No kind of damage leaves more digits, unless it leaves a float.
    if least > MAX_FLOAT64_DIGITS && !damaged.is_float {
        return 0;
    }
    // Real damage has often been rounded twice, so a whole unit of the last digit is allowed.
    let shared = shared_digits(original.own, kept).min(original.own.count().saturating_sub(1));
    let cuts = CUT_TO_FEWER[shared.min(MAX_FLOAT64_DIGITS) as usize + 1]
        & !CUT_TO_FEWER[least.min(MAX_FLOAT64_DIGITS + 1) as usize];
    // Any short decimal is some float32's digits, as 0.3 is beside 0.1 + 0.2.
    let may_be_printed = least <= 9 && shared < SPREADSHEET_DIGITS;
    let is_single = (damaged.is_float && damaged.nearest == f64::from(single))
        || (may_be_printed && single.is_finite() && kept == Digits::shortest(single));
    let is_shortest =
        is_same_float && damaged.own == kept && kept == Digits::shortest_of_double(damaged.nearest);
    cuts | kinds(|damage| match damage {
        Damage::Float64 => is_same_float && damaged.is_float,
        Damage::Float32 => is_single,
        Damage::ShortestDigits => is_shortest,
        Damage::Digits(_) => false,
    })
}

/// Returns the greatest `n` for which the two numbers are less than one unit of `kept`'s n-th digit
/// apart.
#[inline]
fn shared_digits(original: Digits, kept: Digits) -> u32 {
    let exponent = original.exponent.min(kept.exponent);
    let both = original.in_units_of(exponent).zip(kept.in_units_of(exponent));
    both.map_or(0, |(a, b)| match a.abs_diff(b) {
        0 => u32::MAX,
        apart => (kept.length() - (length(apart) as i32 + exponent)).max(0).cast_unsigned(),
    })
}

/// Counts how many of a column's unequal pairs of numbers each kind of damage explains.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Causes {
    pairs: u64,
    explained: [u64; Damage::ALL.len()],
    /// The kinds that explain at least one pair that an ordinary edit or error is unlikely to have
    /// made.
    convincing: Kinds,
    times: TimeCauses,
}

impl Causes {
    /// Counts pairs of unequal numbers. Either side may be the damaged one.
    pub fn add_pairs(&mut self, sides: [&ArrayRef; 2]) -> Result<()> {
        let [left, right] = sides.map(|side| engine().cast_or_null(side, &DataType::Int64));
        let (left, right) = (left?, right?);
        let [left, right] = [&left, &right].map(|side| side.as_primitive::<Int64Type>());
        let (mut found, mut others) =
            (explaining_rounded_ids(left.values(), right.values()), vec![]);
        for (row, kinds) in found.iter_mut().enumerate() {
            if *kinds == 0 || left.is_null(row) || right.is_null(row) {
                *kinds = 0;
                others.push(row as u32);
            }
            self.note_convincing(*kinds, || Value::of_whole(left.value(row).into()));
        }
        found.retain(|&kinds| kinds != 0);
        self.count(&found);
        let others = UInt32Array::from(others);
        self.add_any_pairs([&take(sides[0], &others, None)?, &take(sides[1], &others, None)?])
    }

    fn add_any_pairs(&mut self, [left, right]: [&ArrayRef; 2]) -> Result<()> {
        // A few rows at a time stay in the cache.
        const ROWS: usize = 1024;
        for start in (0..left.len()).step_by(ROWS) {
            let values =
                |side: &ArrayRef| Value::of_rows(&side.slice(start, ROWS.min(left.len() - start)));
            let mut found = Vec::with_capacity(ROWS);
            for pair in values(left)?.iter().zip(&values(right)?) {
                let (&Some(left), &Some(right)) = pair else { continue };
                let kinds = explaining(left, right) | explaining(right, left);
                self.note_convincing(kinds, || left);
                found.push(kinds);
            }
            self.count(&found);
        }
        Ok(())
    }

    /// Counts pairs of unequal times, which are given in nanoseconds.
    pub fn add_times(&mut self, [left, right]: [&ArrayRef; 2]) -> Result<()> {
        for pair in wholes(left)?.iter().zip(&wholes(right)?) {
            let (Some(left), Some(right)) = pair else { continue };
            self.times.add(left, right);
        }
        Ok(())
    }

    /// Counts pairs, given the kinds that explain each.
    fn count(&mut self, found: &[Kinds]) {
        self.pairs += found.len() as u64;
        for (index, count) in self.explained.iter_mut().enumerate() {
            *count +=
                u64::from(found.iter().map(|kinds| u32::from(kinds >> index & 1)).sum::<u32>());
        }
    }

    #[inline]
    fn note_convincing(&mut self, found: Kinds, value: impl Fn() -> Value) {
        let may_convince = kinds(|damage| match damage {
            Damage::Digits(kept) => [MIN_KEPT_DIGITS, SPREADSHEET_DIGITS].contains(&kept),
            _ => true,
        });
        let found = found & may_convince & !self.convincing;
        if found == 0 {
            return;
        }
        let own = value().own;
        let lost = |kept: u32| own.exponent >= 0 && own.length() >= kept as i32 + 3;
        self.convincing |= found
            & kinds(|damage| match damage {
                Damage::Float64 => true,
                Damage::Float32 => lost(9),
                Damage::ShortestDigits => lost(SPREADSHEET_DIGITS),
                Damage::Digits(kept) => lost(kept),
            });
    }

    pub fn merge(&mut self, other: &Self) {
        self.pairs += other.pairs;
        self.explained.iter_mut().zip(other.explained).for_each(|(count, more)| *count += more);
        self.convincing |= other.convincing;
        self.times.merge(&other.times);
    }

    /// Returns the kind of damage that explains the most pairs, and their count. Returns `None` if
    /// the fit may be chance.
    pub fn verdict(&self) -> Option<(Damage, u64)> {
        let Some((index, count)) = self.best() else { return self.times.verdict() };
        let is_chance = 2 * count < self.pairs && self.convincing >> index & 1 == 0;
        (!is_chance).then_some((Damage::ALL[index], count))
    }

    fn best(&self) -> Option<(usize, u64)> {
        let counts = self.explained.iter().copied().enumerate();
        counts.rev().max_by_key(|&(_, count)| count).filter(|&(_, count)| count > 0)
    }
}

/// The largest magnitudes among one table's unpaired keys. Damage keeps order, so if one table's
/// keys are damaged copies of the other's, the two samples hold matching keys.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KeySample(BTreeSet<u128>);

impl KeySample {
    const SIZE: usize = 512;

    pub fn add_rows(&mut self, numbers: &ArrayRef) -> Result<()> {
        let keys = wholes(numbers)?;
        let magnitudes = keys.iter().flatten().map(i128::unsigned_abs);
        magnitudes.filter(|&key| key >= SINGLE_LIMIT).for_each(|key| self.insert(key));
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|key| self.insert(key));
    }

    fn insert(&mut self, key: u128) {
        if self.0.len() < Self::SIZE {
            self.0.insert(key);
        } else if self.0.first() < Some(&key) && self.0.insert(key) {
            self.0.pop_first();
        }
    }

    /// Returns the kind of damage, if any, that makes most of these keys copies of keys in
    /// `intact`, and also gives most of the keys in `intact` a copy here.
    pub fn damage_from(&self, intact: &Self) -> Option<Damage> {
        let value = |key: u128| Value::of_whole(key.cast_signed());
        let originals = intact.against(self, |ours, theirs| explaining(value(ours), value(theirs)));
        let copies = self.against(intact, |ours, theirs| explaining(value(theirs), value(ours)));
        let (index, count) = copies.best()?;
        let is_most = 2 * count > copies.pairs && 2 * originals.explained[index] > originals.pairs;
        is_most.then_some(Damage::ALL[index])
    }

    /// Tests each key against the nearest key on either side in the other sample. A key that is
    /// smaller than all of a full sample is counted only if it matches, since its partner may not
    /// have been sampled.
    fn against(&self, other: &Self, explain: impl Fn(u128, u128) -> Kinds) -> Causes {
        let mut causes = Causes::default();
        for &key in self.0.iter().rev() {
            let (below, above) =
                (other.0.range(..key).next_back(), other.0.range(key + 1..).next());
            let found =
                below.into_iter().chain(above).fold(0, |all, &near| all | explain(key, near));
            if found != 0 || below.is_some() || other.0.len() < Self::SIZE {
                causes.count(&[found]);
            }
        }
        causes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_id_is_explained_as_any_other_pair_is() {
        let scattered = (1..100_000_u64).map(|it| {
            let id = it.wrapping_mul(0x9e37_79b9_7f4a_7c15).cast_signed() >> (it % 13);
            id - id % [1, 1, 10, 100, 1000, 100_000, 1 << 39][it as usize % 7]
        });
        let edges = (53..63).map(|bits| 1 << bits).chain((16..19).map(|it| 10_i64.pow(it)));
        let edges = edges.chain([0, i64::MIN + 1100, i64::MAX - 1100]);
        let ids = scattered.chain(edges.flat_map(|it| it - 1100..=it + 1100));
        let (left, right): (Vec<_>, Vec<_>) = ids
            .flat_map(|id| {
                let float = id as f64 as i64;
                [(id, float), (float, id), (id, id ^ 1), (float, float), (id, float.wrapping_neg())]
            })
            .unzip();
        let found = explaining_rounded_ids(&left, &right);
        let taken = Vec::from_iter((0..found.len()).filter(|&row| found[row] != 0));
        assert!(taken.len() > 100_000, "{}", taken.len());
        for row in taken {
            let [a, b] = [left[row], right[row]].map(|it| Value::of_whole(it.into()));
            let expected = explaining(a, b) | explaining(b, a);
            assert_eq!(found[row], expected, "{} and {}", left[row], right[row]);
        }
    }
}
