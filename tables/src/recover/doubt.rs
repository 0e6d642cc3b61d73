//! Decides which lone candidates are too likely to be wrong.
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

/// The windows that are looked at on each side of a damaged ID's own.
pub const NEIGHBOURS: usize = 16;
/// A quarter of the 1 in 1,000 that is promised, since estimates and outcomes both vary.
const WRONG_PER_ROW: f64 = 1.0 / 4000.0;
/// However many safe rows there are, none is mended at a greater risk.
const MOST_RISK: f64 = 1.0 / 100.0;

/// Damaged values in like surroundings.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Group {
    /// The values with no candidate, one, and just two.
    values: [u64; 3],
    /// The rows of those with one.
    lone_rows: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    /// The rows with no candidate, one, and several.
    pub(super) rows: [u64; 3],
    /// By whether a value is in several rows, as it is where damage made two IDs one, and then by
    /// how many of the windows beside it hold an intact ID.
    groups: [[Group; NEIGHBOURS + 1]; 2],
}

/// A bit for each group whose lone candidates are not taken.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Doubts(u64);

impl Doubts {
    pub(super) fn includes(self, group: u8) -> bool {
        self.0 >> group & 1 == 1
    }
}

impl Tally {
    pub(super) fn add_rows(&mut self, candidates: usize, rows: usize) {
        self.rows[candidates.min(2)] += rows as u64;
    }

    /// Gives the number of the value's group.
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

    /// Takes the groups from the safest on, while the wrong IDs to be expected stay few enough.
    pub fn doubts(&self, intact_rows: u64) -> Doubts {
        let (rows, groups) = (self.rows.iter().sum::<u64>(), self.groups.as_flattened());
        let missing = self.odds_of_missing(rows == intact_rows);
        let numbers = (0..groups.len()).filter(|&number| groups[number].lone_rows > 0);
        let mut risks: Vec<_> = numbers.map(|at| (self.risk(at, missing), at)).collect();
        risks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut doubts, mut allowed) = (Doubts::default(), rows as f64 * WRONG_PER_ROW);
        for (risk, number) in risks {
            let wrong = risk * groups[number].lone_rows as f64;
            match risk <= MOST_RISK && wrong <= allowed {
                true => allowed -= wrong,
                false => doubts.0 |= 1 << number,
            }
        }
        doubts
    }

    /// The values that have no candidate.
    fn unmatched(&self) -> u64 {
        self.groups.iter().flatten().map(|group| group.values[0]).sum()
    }

    /// The odds that a true ID is missing, over the whole table.
    ///
    /// A match speaks for a complete table only as far as a missing ID would have found nothing. If
    /// every value finds something, each such match halves the chance that half of the IDs are
    /// missing. And if the tables then have as many rows, one is a copy of the other.
    fn odds_of_missing(&self, have_as_many_rows: bool) -> f64 {
        let groups = self.groups.iter().flat_map(|groups| groups.iter().enumerate());
        let weighted = groups.map(|(filled, it)| it.values[1] * (NEIGHBOURS - filled) as u64);
        let matches = weighted.sum::<u64>() as f64 / NEIGHBOURS as f64;
        match self.unmatched() {
            0 if have_as_many_rows => 0.0,
            0 => (-matches).exp2(),
            unmatched => (unmatched + 1) as f64 / (matches + 1.0),
        }
    }

    /// The chance that one of a group's lone candidates is wrong.
    fn risk(&self, number: usize, odds_of_missing: f64) -> f64 {
        let (groups, filled) = (self.groups.as_flattened(), number % (NEIGHBOURS + 1));
        if filled == NEIGHBOURS {
            // Any number at all would find a candidate here.
            return 1.0;
        }
        let [none, one, _] = groups[number].values.map(|count| count as f64);
        // The table's rate, unless this group's own count rules it out.
        let finding_nothing = (odds_of_missing * one).clamp(none, none + 2.0 * none.sqrt() + 3.0);

        // A window is as likely to hold a neighbour as those beside it are, or as pairs of candidates
        // show. Either of a pair may be the missing one.
        let by_crowding = filled as f64 / (NEIGHBOURS - filled) as f64;
        let odds_of_neighbour = by_crowding.max(2.0 * self.pairs(number) / one);

        // A value that finds nothing would have had a lone candidate, and been in this group, had it
        // fallen in one of the filled windows beside it.
        let near_misses = groups[number + 1].values[0] * (filled as u64 + 1);
        let hits = near_misses as f64 / (2 * NEIGHBOURS) as f64;
        (finding_nothing * odds_of_neighbour).max(hits) / one
    }

    /// A group's values with two candidates. IDs that were issued together share a window with
    /// nothing around it, and only these show them.
    ///
    /// A small group may have none by luck. So one is added where there are other signs: most rows
    /// have several candidates, or the group is of repeats in a column that has few. But a table
    /// that finds every ID, and mostly alone, gives no cause for doubt.
    fn pairs(&self, number: usize) -> f64 {
        let [_, one, several] = self.rows;
        if self.unmatched() == 0 && several <= one {
            return 0.0;
        }
        let values = |groups: &[Group]| groups.iter().flat_map(|it| it.values).sum::<u64>();
        let is_rare_repeat =
            number > NEIGHBOURS && 20 * values(&self.groups[1]) < values(&self.groups[0]);
        let seen = self.groups.as_flattened()[number].values[2];
        (seen + u64::from(several > one || is_rare_repeat)) as f64
    }

    pub(super) fn rows_in(&self, doubts: Doubts) -> u64 {
        let groups = (0..).zip(self.groups.as_flattened());
        groups.filter(|&(number, _)| doubts.includes(number)).map(|(_, it)| it.lone_rows).sum()
    }

    /// Why some rows with one candidate are left null.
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
