//! Counts what became of paired rows, and keeps examples.

use anyhow::{Context, Result};
use arrow_buffer::BooleanBuffer;
use exactcmp::Number;
use exactcmp::internal::{all_digits, checkpoint};

use super::Differ;
use super::comparable::{Habits, Pairing};
use super::outcome::Outcome;
use super::report::{ColumnDiff, Diff, Example, Finding, Key};
use crate::batch::legible;
use crate::spelling::has_point;
use crate::terminal::quoted;
use crate::{Cells, EXAMPLES};

/// The counts that a column's last row may yet overturn.
#[derive(Default)]
pub struct Undecided {
    /// Null words are null only in a column of numbers. Where neither side has a type, the column is
    /// counted this way too, until it shows a word.
    with_nulls: ColumnDiff,
    has_numbers: bool,
    has_words: bool,
    /// For each side, its empty CSV cells that face an empty string. They are nulls if that column
    /// of the file writes any empty string as `""`.
    blanks: [ColumnDiff; 2],
    quotes_empty_strings: [bool; 2],
    /// Integers that a narrow float prints as. They were rounded, unless the text has floats too.
    integers: ColumnDiff,
    has_points: bool,
}

impl Undecided {
    fn add(
        &mut self,
        pairing: &Pairing,
        cells: &[Cells; 2],
        outcome: Outcome,
        place: Places,
    ) -> Result<()> {
        for (side, text) in
            cells.iter().enumerate().filter_map(|(side, it)| Some((side, it.text.as_ref()?)))
        {
            let [blank, quoted] = text.empty_cells();
            self.quotes_empty_strings[side] |= quoted.count_set_bits() > 0;
            if blank.count_set_bits() > 0 {
                let found = &(&blank & &outcome.equal) & &cells[1 - side].present();
                self.blanks[side].add_finding(Finding::NullAgainstValue, &found, cells, place)?;
            }
        }
        if !self.has_points
            && let Some(found) = pairing.misprinted_integers(cells, &outcome.equal)?
        {
            self.integers.add_finding(Finding::Rounded, &found, cells, place)?;
            let mut written =
                cells.iter().flat_map(|it| &it.text).flat_map(|it| it.written.iter().flatten());
            self.has_points =
                written.any(|cell| has_point(cell) && cell.iter().any(u8::is_ascii_digit));
        }
        if !pairing.is_undecided() || self.has_words {
            return Ok(());
        }
        let with_nulls = cells.each_ref().map(Cells::with_null_words_as_nulls);
        self.has_numbers |= cells.iter().any(Cells::has_numbers);
        self.has_words |= with_nulls.iter().any(Cells::has_words);
        let outcome = match cells.iter().any(Cells::has_words) {
            true => pairing.outcome(with_nulls.each_ref())?,
            false => outcome,
        };
        self.with_nulls.add(&outcome, &with_nulls, place)
    }

    fn settle(self, counts: &mut ColumnDiff) {
        if self.has_numbers && !self.has_words {
            let ColumnDiff { left_type, right_type, .. } = std::mem::take(counts);
            *counts = ColumnDiff { left_type, right_type, ..self.with_nulls };
            return;
        }
        for (nulls, _) in self.blanks.into_iter().zip(self.quotes_empty_strings).filter(|it| it.1) {
            counts.overturn(Finding::NullAgainstValue, nulls);
        }
        if !self.has_points {
            counts.overturn(Finding::Rounded, self.integers);
        }
    }
}

impl Differ {
    pub fn with_habits(mut self, habits: Habits) -> Self {
        self.shared.iter_mut().for_each(|column| column.pairing.habits = habits);
        self
    }

    /// `origin` gives a pair's row in each table, from 0.
    pub(super) fn compare(
        &mut self,
        [left, right]: [&[Cells]; 2],
        rows: usize,
        origin: &dyn Fn(usize) -> [u64; 2],
    ) -> Result<()> {
        self.report.rows_compared += rows as u64;
        let place = |row| -> Result<Place> {
            let rows = origin(row).map(|row| self.first_row + row);
            Ok((rows, shown_key(&left[..self.keys], row)?))
        };
        for (index, column) in self.shared.iter_mut().enumerate().skip(self.keys) {
            checkpoint();
            let counts = &mut self.report.columns[index - self.keys];
            let (pairing, undecided) = (&column.pairing, &mut column.undecided);
            if left[index].is_blank() && right[index].is_blank() {
                counts.equal += rows as u64;
                undecided.with_nulls.equal += rows as u64;
                continue;
            }
            let cells = [&left[index], &right[index]].map(|cells| pairing.settled(cells));
            let mut count = || {
                let outcome = pairing.outcome(cells.each_ref())?;
                counts.add(&outcome, &cells, &place)?;
                undecided.add(pairing, &cells, outcome, &place)
            };
            count().with_context(|| format!("column {}", quoted(&column.name)))?;
        }
        Ok(())
    }

    pub(super) fn concluded(mut self) -> Diff {
        let columns = self.shared.into_iter().skip(self.keys).map(|column| column.undecided);
        for (counts, undecided) in self.report.columns.values_mut().zip(columns) {
            undecided.settle(counts);
        }
        self.report.concluded()
    }
}

/// A pair's row in each table, and its key.
type Place = ([u64; 2], Option<Key>);
type Places<'a> = &'a dyn Fn(usize) -> Result<Place>;

impl ColumnDiff {
    fn add(&mut self, outcome: &Outcome, cells: &[Cells; 2], place: Places) -> Result<()> {
        self.equal += outcome.equal.count_set_bits() as u64;
        let mut findings = outcome.findings().into_iter();
        findings.try_for_each(|(finding, found)| self.add_finding(finding, &found, cells, place))
    }

    /// Takes the findings of one kind in `found`, which were counted as equal.
    fn overturn(&mut self, finding: Finding, mut found: Self) {
        let room = (EXAMPLES as u64).saturating_sub(*self.count_of(finding));
        self.equal -= *found.count_of(finding);
        *self.count_of(finding) += *found.count_of(finding);
        self.examples.extend(found.examples.into_iter().take(room as usize));
    }

    fn add_finding(
        &mut self,
        finding: Finding,
        found: &BooleanBuffer,
        cells: &[Cells; 2],
        place: Places,
    ) -> Result<()> {
        let room = (EXAMPLES as u64).saturating_sub(*self.count_of(finding));
        *self.count_of(finding) += found.count_set_bits() as u64;
        for row in found.set_indices().take(room as usize) {
            let (rows, key) = place(row)?;
            let ([left_row, right_row], [left, right]) = (rows.map(Some), shown(cells, row)?);
            self.examples.push(Example { finding, left_row, right_row, key, left, right });
        }
        Ok(())
    }
}

/// Unequal numbers that print alike are shown as they were written, or with every digit.
fn shown(cells: &[Cells; 2], row: usize) -> Result<[Option<String>; 2]> {
    let mut pair = [cells[0].shown(row)?, cells[1].shown(row)?];
    if pair[0] == pair[1] {
        for (shown, cells) in pair.iter_mut().zip(cells) {
            if let Some(written) = cells.text.as_ref().and_then(|text| text.get(row)) {
                *shown = Some(legible(written));
            } else if cells.text.is_some()
                && let Some(number) = Number::from_row(&cells.values, row)?
            {
                *shown = Some(all_digits(&number).to_string());
            }
        }
    }
    Ok(pair)
}

pub fn shown_key(keys: &[Cells], row: usize) -> Result<Option<Key>> {
    let key: Key = keys.iter().map(|cells| cells.shown(row)).collect::<Result<_>>()?;
    Ok(Some(key).filter(|key| !key.is_empty()))
}
