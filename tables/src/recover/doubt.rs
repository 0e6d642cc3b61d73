//! Decides which lone candidates are too likely to be wrong. A candidate is *lone* if it is the
//! only intact ID in a damaged ID's window.
//!
//! A lone candidate is wrong if the true ID is missing from the intact table and a neighbour is in
//! its window. No single row shows that, but rows in like surroundings do together. A missing ID
//! with no neighbour leaves a row that finds nothing, and we can count those. So
//!
//! `wrong IDs = rows that find nothing * odds that a window holds a neighbour`.
//!
//! The counts are of distinct damaged values, since a repeat is no new evidence. They add up over
//! any split of the rows, so the result depends on neither the budget nor the executors.

use exactcmp_batch::terminal::{counted, grouped};
use serde::{Deserialize, Serialize};

/// How many windows are examined on each side of a damaged ID's own, to see how crowded the IDs
/// are.
pub const NEIGHBOURS: usize = 16;
/// The expected number of wrong IDs that is accepted for each row. It is a quarter of the 1 in
/// 1,000 that the docs promise, since estimates and outcomes both vary.
const WRONG_PER_ROW: f64 = 1.0 / 4000.0;
/// No row is recovered with a greater chance of being wrong than this, however safe the others are.
const MAX_RISK: f64 = 1.0 / 100.0;

/// Counts for the damaged values that have the same crowding, and so about the same risk.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Group {
    /// How many distinct values have no candidate, exactly one, and exactly two.
    values: [u64; 3],
    /// How many rows hold a value that has exactly one candidate.
    lone_rows: u64,
}

impl Group {
    /// The odds that a window in this group holds an intact ID other than the true one.
    ///
    /// It is the larger of two estimates. One is from `filled`, the count of nearby windows that
    /// hold an ID. The other is from `pairs`, the count of values with two candidates, doubled
    /// because either ID of such a pair may be the missing one.
    fn odds_of_neighbour(&self, filled: usize, pairs: u64) -> f64 {
        let by_crowding = filled as f64 / (NEIGHBOURS - filled) as f64;
        by_crowding.max(2.0 * pairs as f64 / self.values[1].max(1) as f64)
    }
}

/// The counts from which a recovery's report and its doubts are worked out.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecoveryTally {
    /// How many rows have no candidate, one, and several.
    pub(super) rows: [u64; 3],
    /// The first index is 1 for a *repeat*: a value that is in several rows, as it is where damage
    /// merged two IDs. The second index is how many of the nearby windows hold an intact ID.
    groups: [[Group; NEIGHBOURS + 1]; 2],
}

/// The groups whose lone candidates are not trusted, as a bit for each group's number.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Doubts(u64);

impl Doubts {
    pub(super) fn includes(self, group: u8) -> bool {
        self.0 >> group & 1 == 1
    }
}

impl RecoveryTally {
    pub(super) fn add_rows(&mut self, candidates: usize, rows: usize) {
        self.rows[candidates.min(2)] += rows as u64;
    }

    /// Counts a distinct damaged value that is in `rows` rows, and returns its group's number.
    pub(super) fn add_value(&mut self, candidates: usize, crowding: usize, rows: usize) -> u8 {
        let number = usize::from(rows > 1) * (NEIGHBOURS + 1) + crowding;
        let group = &mut self.groups.as_flattened_mut()[number];
        group.values.get_mut(candidates).into_iter().for_each(|count| *count += 1);
        group.lone_rows += if candidates == 1 { rows as u64 } else { 0 };
        number as u8
    }

    pub fn merge(&mut self, other: &Self) {
        let add = |counts: &mut [u64; 3], more: [u64; 3]| {
            counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
        };
        add(&mut self.rows, other.rows);
        for (group, more) in self.groups.iter_mut().flatten().zip(other.groups.as_flattened()) {
            add(&mut group.values, more.values);
            group.lone_rows += more.lone_rows;
        }
    }

    /// Decides which groups to doubt. It accepts groups from the safest on, as long as the expected
    /// number of wrong IDs stays within `WRONG_PER_ROW`.
    pub fn doubts(&self, intact_rows: u64) -> Doubts {
        let (rows, groups) = (self.rows.iter().sum::<u64>(), self.groups.as_flattened());
        // If every row finds something and the tables have as many rows, one is a copy of the other.
        let is_copy = self.unmatched() == 0 && rows == intact_rows;
        let numbers = (0..groups.len()).filter(|&number| groups[number].lone_rows > 0);
        let mut risks: Vec<_> = numbers.map(|at| (self.risk(at, is_copy), at)).collect();
        risks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut doubts, mut allowed) = (Doubts::default(), rows as f64 * WRONG_PER_ROW);
        for (risk, number) in risks {
            let wrong = risk * groups[number].lone_rows as f64;
            match risk <= MAX_RISK && wrong <= allowed {
                true => allowed -= wrong,
                false => doubts.0 |= 1 << number,
            }
        }
        doubts
    }

    /// Counts the values with no candidate, one and two, over all groups. The first array is for
    /// values that are in one row, and the second for repeats.
    fn totals(&self) -> [[u64; 3]; 2] {
        self.groups.map(|groups| [0, 1, 2].map(|at| groups.iter().map(|it| it.values[at]).sum()))
    }

    /// Counts the distinct values that have no candidate.
    fn unmatched(&self) -> u64 {
        self.totals().iter().map(|values| values[0]).sum()
    }

    /// The odds that a true ID is missing, over the whole table.
    ///
    /// A match speaks for a complete table only as far as a missing ID would have found nothing.
    /// Where IDs come in pairs it would have found its partner, and the match says little.
    ///
    /// If every value finds something, the table is probably complete. But in a group with high odds
    /// of a neighbour, a missing share of only `1 / (1 + odds)` makes half of the lone candidates
    /// wrong. It takes `1 + odds` matches to halve the chance that so small a share went unseen.
    fn odds_of_missing(&self, odds_of_neighbour: f64) -> f64 {
        let groups = self.groups.iter().flat_map(|groups| groups.iter().enumerate());
        let weighted = groups.map(|(filled, group)| {
            group.values[1] as f64 / (1.0 + group.odds_of_neighbour(filled, group.values[2]))
        });
        let matches = weighted.sum::<f64>();
        match self.unmatched() {
            0 => (-matches / (1.0 + odds_of_neighbour)).exp2(),
            unmatched => (unmatched + 1) as f64 / (matches + 1.0),
        }
    }

    /// The chance that one of a group's lone candidates is wrong.
    fn risk(&self, number: usize, is_copy: bool) -> f64 {
        let (is_repeat, filled) = (number > NEIGHBOURS, number % (NEIGHBOURS + 1));
        if filled == NEIGHBOURS {
            // Any number at all would find a candidate here. Only a copy is trusted, and only if no
            // two rows claim the same ID.
            let [_, [_, lone_repeats, _]] = self.totals();
            return if is_copy && lone_repeats == 0 { 0.0 } else { 1.0 };
        }
        if is_copy {
            return 0.0;
        }
        let group = self.groups.as_flattened()[number];
        let [none, one, _] = group.values.map(|count| count as f64);
        let odds = group.odds_of_neighbour(filled, self.pairs(number));
        // Estimate how many values find nothing from the whole table's rate, but stay within what
        // this group's own count makes plausible.
        let finding_nothing =
            (self.odds_of_missing(odds) * one).clamp(none, none + 2.0 * none.sqrt() + 3.0);

        // A value that finds nothing would have had a lone candidate, and been in this group, had it
        // fallen in one of the filled windows beside it. If that candidate has a damaged row of its
        // own, the two rows make a repeat. So the misses of single rows count against repeats too.
        let sources = &self.groups[..=usize::from(is_repeat)];
        let near_misses: u64 = sources.iter().map(|groups| groups[filled + 1].values[0]).sum();
        let hits = (near_misses * (filled as u64 + 1)) as f64 / (2 * NEIGHBOURS) as f64;

        // Repeats that hide two IDs put single rows in doubt too, whose partner has no row.
        let merged = self.merged_repeats() / self.totals()[usize::from(is_repeat)][1] as f64;
        ((finding_nothing * odds).max(hits) / one).max(merged)
    }

    /// Whether nearly all the damaged values are unique. If so, the few repeats may be different
    /// IDs that the damage merged.
    fn has_few_repeats(&self) -> bool {
        let [singles, repeats] = self.totals().map(|values| values.iter().sum::<u64>());
        10 * repeats < singles
    }

    /// Estimates how many repeats with a lone candidate stand for two IDs, one of them missing from
    /// the intact table.
    ///
    /// One ID in two rows finds nothing as often as an ID in one row does, but two IDs have two
    /// chances. So the repeats that should have found nothing and did not, beyond three standard
    /// deviations, are of two IDs. That does not hold for a column with many repeats: there, the
    /// IDs in most use are simply the least likely to be missing.
    fn merged_repeats(&self) -> f64 {
        if !self.has_few_repeats() {
            return 0.0;
        }
        let [singles, repeats] = self.totals().map(|values| values.map(|count| count as f64));
        let expected = singles[0] / singles.iter().sum::<f64>() * (repeats[0] + repeats[1]);
        (expected - 3.0 * expected.sqrt() - repeats[0]).max(0.0)
    }

    /// Counts a group's values that have two candidates. IDs that were issued together may share a
    /// window with no other IDs around it. Crowding does not reveal such IDs, but this count does.
    ///
    /// A small group may have none by luck. So one is added where there are other signs: most rows
    /// have several candidates, or the group is of repeats that are too few for `merged_repeats` to
    /// judge. But a table that finds every ID, and mostly alone, gives no cause for doubt.
    fn pairs(&self, number: usize) -> u64 {
        let [_, one, several] = self.rows;
        if self.unmatched() == 0 && several <= one {
            return 0;
        }
        let is_rare_repeat = number > NEIGHBOURS
            && self.has_few_repeats()
            && self.totals()[1].iter().sum::<u64>() < 50;
        self.groups.as_flattened()[number].values[2] + u64::from(several > one || is_rare_repeat)
    }

    pub(super) fn rows_in(&self, doubts: Doubts) -> u64 {
        let groups = (0..).zip(self.groups.as_flattened());
        groups.filter(|&(number, _)| doubts.includes(number)).map(|(_, it)| it.lone_rows).sum()
    }

    /// Returns the note that tells the user why some rows with one candidate are left null, if any
    /// are.
    pub fn note(&self, doubts: Doubts) -> Option<String> {
        let rows = Some(self.rows_in(doubts)).filter(|&rows| rows > 0)?;
        let cause = match self.unmatched() {
            0 => "the rows cannot show that the intact table has every true ID".to_owned(),
            _ => format!(
                "the intact table seems to lack some true IDs (no candidate for {} of {})",
                grouped(self.rows[0]),
                counted(self.rows.iter().sum(), "row")
            ),
        };
        Some(format!(
            "left {} with one candidate null: {cause}, and its IDs are so close together that the \
             candidate may be a missing ID's neighbour. Use a complete intact table, or name other \
             columns that must be equal",
            counted(rows, "row")
        ))
    }
}

#[cfg(test)]
mod tests;
