//! Compares rows that have been paired, and records the rows that have no partner.
//!
//! A batch here has the key columns, then the compared columns, and last the row numbers, from 0.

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
use super::tally::{ColumnTally, Condition, DiffTally};
use super::{Differ, SharedColumn};
use crate::damage::numbers_in;
use crate::sort::gather::take_cells;

/// The rows of one column that have the same finding, with the cells to show for them.
struct FindingRows {
    condition: Condition,
    finding: Finding,
    rows: BooleanBuffer,
    cells: [Cells; 2],
}

impl Differ {
    /// Compares two batches row by row. The findings go to `tally`, and to `sink` if every
    /// difference is to be listed.
    pub(super) fn compare_rows(
        &self,
        pairs: [&Batch; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        self.compare_with_keys(pairs, &|rows| self.keys_of(pairs[0], rows), tally, sink)
    }

    /// Like `compare_rows`, but the batches may lack their key columns. Only findings need keys, and
    /// `left_keys` gives those of some left rows, with the rows' numbers.
    pub(super) fn compare_with_keys(
        &self,
        pairs: [&Batch; 2],
        left_keys: &dyn Fn(&UInt32Array) -> Result<Batch>,
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        tally.pairs += pairs[0].rows as u64;
        let numbers = pairs.map(Batch::last_numbers);
        for (index, column) in self.shared.iter().enumerate().skip(self.keys) {
            checkpoint();
            let cells =
                pairs.map(|it| &it.columns[it.columns.len() - 1 - (self.shared.len() - index)]);
            if cells.iter().all(|cells| cells.is_blank()) {
                continue;
            }
            let tally = &mut tally.columns[index - self.keys];
            let mut compare_rows = || -> Result<()> {
                for FindingRows { condition, finding, rows, cells } in
                    column.findings(cells, tally)?
                {
                    let example = |row: usize| {
                        let [left_row, right_row] =
                            numbers.map(|it| Some(self.first_row + it[row]));
                        let keys = left_keys(&vec![row as u32].into())?;
                        let key = shown_key(&keys.columns[..self.keys], 0)?;
                        let [left, right] = shown(&cells, row)?;
                        Ok(Example { finding, left_row, right_row, key, left, right })
                    };
                    let numbered = rows.set_indices().map(|row| (numbers[1][row], row));
                    tally.of(condition, finding).add(numbered, example)?;
                    if self.lists && !column.allowed.passes(finding) {
                        let what = listing::CellFinding { column: index, condition, finding };
                        let keys =
                            left_keys(&UInt32Array::from_iter_values(rows.set_indices_u32()))?;
                        sink(self.listed_cells(what, &keys, &rows, &cells)?)?;
                    }
                }
                Ok(())
            };
            compare_rows().with_context(|| format!("column {}", quoted(&column.name)))?;
        }
        Ok(())
    }

    /// Records rows that only one table has. Of the batch `keys`, only the key columns and the row
    /// numbers are read.
    pub(super) fn record_unpaired(
        &self,
        side: usize,
        keys: &Batch,
        tally: &mut DiffTally,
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

impl SharedColumn {
    /// Sorts the unequal cells of one batch by their finding and its condition.
    fn findings(&self, cells: [&Cells; 2], tally: &mut ColumnTally) -> Result<Vec<FindingRows>> {
        let comparator = &self.comparator;
        let cells = [comparator.resolve_nulls(cells[0])?, comparator.resolve_nulls(cells[1])?];
        let outcome = comparator.outcome(cells.each_ref())?;
        let mut all = Vec::new();
        let mut note = |condition, finding, rows: BooleanBuffer, cells: &[Cells; 2]| {
            if rows.count_set_bits() > 0 {
                all.push(FindingRows { condition, finding, rows, cells: cells.clone() });
            }
        };
        if !tally.seen.points
            && let Some(rows) = comparator.misprinted_integers(&cells, &outcome.equal)?
        {
            note(Condition::NoPoints, Finding::Lost, rows, &cells);
            let mut written =
                cells.iter().flat_map(|it| &it.text).flat_map(|it| it.written.iter().flatten());
            tally.seen.points =
                written.any(|cell| has_point(cell) && cell.iter().any(u8::is_ascii_digit));
        }

        let mut plain = !&outcome.equal;
        if comparator.has_no_type() {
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
                for (finding, rows) in comparator.outcome(with_nulls.each_ref())?.findings() {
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

    /// Tallies which kinds of damage explain the `unequal` rows, and applies the tolerances.
    /// Returns two masks: the rows within the column's own tolerance, and the further rows that are
    /// within the tolerance for all columns.
    fn tolerated(
        &self,
        cells: &[Cells; 2],
        unequal: &BooleanBuffer,
        tally: &mut ColumnTally,
    ) -> Result<[BooleanBuffer; 2]> {
        if self.tolerances[1].is_some() && self.comparator.is_numeric() {
            for (seen, cells) in tally.seen.non_integers.iter_mut().zip(cells) {
                *seen = *seen || has_non_integers(cells)?;
            }
        }
        let none = BooleanBuffer::new_unset(unequal.len());
        if unequal.count_set_bits() == 0 {
            return Ok([none.clone(), none]);
        }
        let rows = UInt32Array::from_iter_values(unequal.set_indices_u32());
        if !self.comparator.is_numeric() && !self.comparator.is_time() {
            if cells.iter().all(|it| it.text.is_some() || is_bytes(it.values.data_type())) {
                let spelt = |side: usize| numbers_in(&take_cells(&cells[side], &rows)?);
                tally.causes.add_pairs([&spelt(0)?, &spelt(1)?])?;
            }
            return Ok([none.clone(), none]);
        }
        let numbers = [self.comparator.numbers(&cells[0])?, self.comparator.numbers(&cells[1])?];
        let pick = |side: usize| -> Result<ArrayRef> { Ok(take(&numbers[side], &rows, None)?) };
        if self.comparator.is_time() {
            tally.causes.add_times([&pick(0)?, &pick(1)?])?;
            return Ok([none.clone(), none]);
        }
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
        // NaN does not count as a float, since it often marks a missing value among integers.
        let has_floats = stored.is_floating()
            && exactcmp::promote(&leaf.values)?.iter().flatten().any(f64::is_finite);
        if has_floats || (is_decimal(stored) && validity(&leaf.values).count_set_bits() > 0) {
            return Ok(true);
        }
    }
    Ok(false)
}
