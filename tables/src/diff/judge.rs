//! Finds what is wrong with rows that have been paired, or left without a partner.
//!
//! A batch here has the keys, then the compared columns, and last its rows' numbers from 0.

use anyhow::{Context, Result};
use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_select::take::take;
use exactcmp::internal::checkpoint;
use exactcmp_batch::layouts::{is_bytes, leaves, validity};
use exactcmp_batch::spelling::has_point;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Cells, is_decimal};

use super::finding::Finding;
use super::listing::{self, Sink};
use super::report::{Example, RowExample};
use super::shown::{shown, shown_key};
use super::tally::{ColumnTally, Condition, Tally};
use super::{Differ, Shared};
use crate::damage::numbers_in;
use crate::sort::gather::picked;

/// Some rows of a column, and the cells as they are to be shown.
struct Found {
    condition: Condition,
    finding: Finding,
    rows: BooleanBuffer,
    cells: [Cells; 2],
}

impl Differ {
    pub(super) fn judge(&self, pairs: [&Batch; 2], tally: &mut Tally, sink: Sink) -> Result<()> {
        let [left, right] = pairs;
        tally.pairs += left.rows as u64;
        let numbers = pairs.map(Batch::last_numbers);
        for (index, column) in self.shared.iter().enumerate().skip(self.keys) {
            checkpoint();
            let cells = [&left.columns[index], &right.columns[index]];
            if cells.iter().all(|cells| cells.is_blank()) {
                continue;
            }
            let tally = &mut tally.columns[index - self.keys];
            let mut judge = || -> Result<()> {
                for Found { condition, finding, rows, cells } in column.findings(cells, tally)? {
                    let example = |row: usize| {
                        let [left_row, right_row] =
                            numbers.map(|it| Some(self.first_row + it[row]));
                        let key = shown_key(&left.columns[..self.keys], row)?;
                        let [left, right] = shown(&cells, row)?;
                        Ok(Example { finding, left_row, right_row, key, left, right })
                    };
                    let numbered = rows.set_indices().map(|row| (numbers[1][row], row));
                    tally.of(condition, finding).add(numbered, example)?;
                    if self.lists && !column.allowed.passes(finding) {
                        let what = listing::Cell { column: index, condition, finding };
                        sink(self.listed_cells(what, left, &rows, &cells)?)?;
                    }
                }
                Ok(())
            };
            judge().with_context(|| format!("column {}", quoted(&column.name)))?;
        }
        Ok(())
    }

    /// `keys` has only the keys and the numbers of rows that have no partner.
    pub(super) fn judge_extra(
        &self,
        side: usize,
        keys: &Batch,
        tally: &mut Tally,
        sink: Sink,
    ) -> Result<()> {
        let tally = &mut tally.sides[side];
        let numbered = keys.last_numbers().iter().copied().zip(0..);
        tally.extra.add(numbered, |row| self.row_example(keys, row))?;
        for (sample, cells) in tally.unpaired_keys.iter_mut().zip(&keys.columns) {
            sample.add_rows(&numbers_in(cells)?)?;
        }
        if self.lists { sink(self.listed_rows(side, keys)?) } else { Ok(()) }
    }

    pub(super) fn row_example(&self, batch: &Batch, row: usize) -> Result<RowExample> {
        let key = shown_key(&batch.columns[..self.keys], row)?;
        Ok(RowExample { row: Some(self.first_row + batch.last_numbers()[row]), key })
    }
}

impl Shared {
    fn findings(&self, cells: [&Cells; 2], tally: &mut ColumnTally) -> Result<Vec<Found>> {
        let pairing = &self.pairing;
        let cells = [pairing.settled(cells[0])?, pairing.settled(cells[1])?];
        let outcome = pairing.outcome(cells.each_ref())?;
        let mut all = Vec::new();
        let mut note = |condition, finding, rows: BooleanBuffer, cells: &[Cells; 2]| {
            if rows.count_set_bits() > 0 {
                all.push(Found { condition, finding, rows, cells: cells.clone() });
            }
        };
        if !tally.seen.points
            && let Some(rows) = pairing.misprinted_integers(&cells, &outcome.equal)?
        {
            note(Condition::NoPoints, Finding::Lost, rows, &cells);
            let mut written =
                cells.iter().flat_map(|it| &it.text).flat_map(|it| it.written.iter().flatten());
            tally.seen.points =
                written.any(|cell| has_point(cell) && cell.iter().any(u8::is_ascii_digit));
        }

        let mut plain = !&outcome.equal;
        if pairing.is_undecided() {
            let with_nulls = cells.each_ref().map(Cells::with_null_words_as_nulls);
            tally.seen.numbers |= cells.iter().any(Cells::has_numbers);
            tally.seen.words |= with_nulls.iter().any(Cells::has_words);
            let [left, right] = [0, 1].map(|at| &cells[at].present() ^ &with_nulls[at].present());
            let worded = &left | &right;
            if worded.count_set_bits() > 0 {
                plain = &plain & &!&worded;
                for (finding, rows) in outcome.findings() {
                    note(Condition::NullWordsAreText, finding, &rows & &worded, &cells);
                }
                for (finding, rows) in pairing.outcome(with_nulls.each_ref())?.findings() {
                    note(Condition::NullWordsAreNull, finding, &rows & &worded, &with_nulls);
                }
            }
        }

        let unequal = &plain & &!&outcome.null_against_value;
        let [within, within_unless_integers] = self.tolerated(&cells, &unequal, tally)?;
        tally.within_tolerance += within.count_set_bits() as u64;
        let always = &plain & &!&(&within | &within_unless_integers);
        for (finding, rows) in outcome.findings() {
            note(Condition::Always, finding, &rows & &always, &cells);
            note(Condition::Integers, finding, &rows & &within_unless_integers, &cells);
        }
        Ok(all)
    }

    /// Looks for the cause of the unequal values. Gives those within the column's own tolerance, and
    /// the others that are within the general one.
    fn tolerated(
        &self,
        cells: &[Cells; 2],
        unequal: &BooleanBuffer,
        tally: &mut ColumnTally,
    ) -> Result<[BooleanBuffer; 2]> {
        if self.tolerances[1].is_some() && self.pairing.is_numeric() {
            for (seen, cells) in tally.seen.non_integers.iter_mut().zip(cells) {
                *seen = *seen || has_non_integers(cells)?;
            }
        }
        let none = BooleanBuffer::new_unset(unequal.len());
        if unequal.count_set_bits() == 0 {
            return Ok([none.clone(), none]);
        }
        let rows = UInt32Array::from_iter_values(unequal.set_indices_u32());
        if !self.pairing.is_numeric() {
            if cells.iter().all(|it| it.text.is_some() || is_bytes(it.values.data_type())) {
                let spelt = |side: usize| numbers_in(&picked(&cells[side], &rows)?);
                tally.causes.add_pairs([&spelt(0)?, &spelt(1)?])?;
            }
            return Ok([none.clone(), none]);
        }
        let numbers = [self.pairing.numbers(&cells[0])?, self.pairing.numbers(&cells[1])?];
        let pick = |side: usize| -> Result<ArrayRef> { Ok(take(&numbers[side], &rows, None)?) };
        tally.causes.add_pairs([&pick(0)?, &pick(1)?])?;
        let within = |which: usize| match &self.tolerances[which] {
            Some(tolerance) => tolerance.holds(&numbers).map(|close| &close & unequal),
            None => Ok(none.clone()),
        };
        let own = within(0)?;
        let general = &within(1)? & &!&own;
        Ok([own, general])
    }
}

fn has_non_integers(cells: &Cells) -> Result<bool> {
    if !exactcmp::is_numeric(cells.values.data_type()) {
        return Ok(false);
    }
    for leaf in leaves(&cells.values)? {
        let stored = leaf.values.data_type();
        // NaN is how a column of integers often spells a gap.
        let has_floats = stored.is_floating()
            && exactcmp::promote(&leaf.values)?.iter().flatten().any(f64::is_finite);
        if has_floats || (is_decimal(stored) && validity(&leaf.values).count_set_bits() > 0) {
            return Ok(true);
        }
    }
    Ok(false)
}
