//! Pairs rows by key. A key's n-th row on the left goes with its n-th row on the right.

use anyhow::{Result, ensure};
use arrow_array::{Array, UInt32Array};
use exactcmp::internal::{checkpoint, require_room};

use super::held_table::Gathering;
use super::key_index::{KeyIndex, KeyList};
use super::report::RowExample;
use super::tally::shown_key;
use super::{Differ, held};
use crate::memory::reserve;
use crate::terminal::grouped;
use crate::{Batch, Cells, EXAMPLES, engine};

/// Rows and keys are numbered in 32 bits.
const MAX_ROWS: u64 = i32::MAX as u64;
const NO_ROW: u32 = u32::MAX;
const PAIRED: u32 = u32::MAX - 1;
/// Short rows on the right can be paired with long ones on the left, so those are picked in turns.
const PICKED_BYTES: usize = 16 << 20;
const ROWS_PER_CHECKPOINT: usize = 1 << 16;

#[derive(Default)]
struct Keys {
    index: KeyIndex,
    /// How often each side has had each key, up to 255.
    seen: Vec<[u8; 2]>,
}

impl Differ {
    pub(super) fn by_key(
        &mut self,
        left: &mut dyn Iterator<Item = Result<Batch>>,
        right: &mut dyn Iterator<Item = Result<Batch>>,
    ) -> Result<()> {
        let mut keys = Keys::default();
        let (mut table, mut links) = (Gathering::default(), Vec::new());
        let mut left_bytes = 0;
        for batch in left {
            let batch = batch?;
            batch.require_room()?;
            left_bytes += batch.columns.iter().map(Cells::bytes).sum::<usize>();
            reserve(&mut links, batch.rows)?;
            links.extend(self.number_keys(0, &batch, &mut keys)?);
            table.push(batch, self.keys)?;
        }
        let left = table.finish()?;
        let row_bytes = left_bytes.div_ceil(links.len().max(1)).max(1);
        let turn = (PICKED_BYTES / row_bytes).max(64);

        // Each left row's key number gives way to the next row that has the same key.
        require_room(keys.seen.len() * size_of::<u32>())?;
        let mut first_free = vec![NO_ROW; keys.seen.len()];
        for (row, link) in links.iter_mut().enumerate().rev() {
            if row.is_multiple_of(ROWS_PER_CHECKPOINT) {
                checkpoint();
            }
            *link = std::mem::replace(&mut first_free[*link as usize], row as u32);
        }

        for batch in right {
            let (batch, start) = (batch?, self.report.right.rows);
            batch.require_room()?;
            let mut pairs = [Vec::new(), Vec::new()];
            for (row, key) in self.number_keys(1, &batch, &mut keys)?.into_iter().enumerate() {
                match first_free.get_mut(key as usize).filter(|free| **free != NO_ROW) {
                    Some(free) => {
                        pairs[0].push(*free);
                        pairs[1].push(row as u32);
                        *free = std::mem::replace(&mut links[*free as usize], PAIRED);
                    }
                    None => self.note_extra_row(1, &batch.columns, row, start)?,
                }
            }
            let pairs = pairs.map(UInt32Array::from);
            let pick = |columns: &[Cells], rows: &UInt32Array| -> Result<Vec<_>> {
                columns.iter().map(|cells| held::picked(cells, rows)).collect()
            };
            for done in (0..pairs[0].len()).step_by(turn) {
                let rows = turn.min(pairs[0].len() - done);
                let [left_rows, right_rows] = pairs.each_ref().map(|side| side.slice(done, rows));
                require_room(2 * rows * row_bytes)?;
                let sides = [left.picked(&left_rows)?, pick(&batch.columns, &right_rows)?];
                self.compare([&sides[0], &sides[1]], left_rows.len(), &|pair| {
                    [left_rows.value(pair).into(), start + u64::from(right_rows.value(pair))]
                })?;
            }
        }
        let mut unpaired = (0..links.len()).filter(|&row| links[row] != PAIRED);
        unpaired.try_for_each(|row| self.note_extra_row(0, &left.columns, row, 0))
    }

    /// Gives each row's key number, and counts the side's rows and duplicate keys.
    fn number_keys(&mut self, side: usize, batch: &Batch, keys: &mut Keys) -> Result<Vec<u32>> {
        let mut parts = Vec::new();
        for (column, cells) in self.shared.iter().zip(&batch.columns).take(self.keys) {
            let comparable = column.pairing.comparable(cells)?;
            let numbers = engine().key(&comparable.numbers)?;
            parts.push((numbers, comparable.bytes, column.pairing.is_empty_null()));
        }
        let report = self.report.side(side);
        let start = report.rows;
        report.rows += batch.rows as u64;
        ensure!(report.rows <= MAX_ROWS, "a diff by key takes up to {} rows", grouped(MAX_ROWS));

        let mut list = KeyList::default();
        for row in 0..batch.rows {
            let key = &mut list.bytes;
            for (index, (numbers, bytes, is_empty_null)) in parts.iter().enumerate() {
                let bytes = bytes.as_ref().filter(|bytes| bytes.is_valid(row));
                let (tag, part) = match bytes.map(|bytes| bytes.value(row)) {
                    _ if numbers.is_valid(row) => (1, numbers.value(row)),
                    Some(bytes) if !(bytes.is_empty() && *is_empty_null) => (2, bytes),
                    _ => (0, &[][..]),
                };
                key.push(tag);
                if index + 1 < parts.len() {
                    key.extend_from_slice(&u32::try_from(part.len())?.to_le_bytes());
                }
                key.extend_from_slice(part);
            }
            list.end_key();
        }

        let numbers = keys.index.numbers(&list)?;
        reserve(&mut keys.seen, batch.rows)?;
        for (row, &number) in numbers.iter().enumerate() {
            let number = number as usize;
            if number == keys.seen.len() {
                keys.seen.push([0; 2]);
            }
            let seen = &mut keys.seen[number][side];
            *seen = seen.saturating_add(1);
            if *seen == 2 {
                report.duplicate_keys += 1;
                if report.duplicate_key_examples.len() < EXAMPLES {
                    report.duplicate_key_examples.push(RowExample {
                        row: Some(self.first_row + start + row as u64),
                        key: shown_key(&batch.columns[..self.keys], row)?,
                    });
                }
            }
        }
        Ok(numbers)
    }

    fn note_extra_row(
        &mut self,
        side: usize,
        columns: &[Cells],
        row: usize,
        start: u64,
    ) -> Result<()> {
        let report = self.report.side(side);
        report.extra_rows += 1;
        if report.extra_row_examples.len() < EXAMPLES {
            report.extra_row_examples.push(RowExample {
                row: Some(self.first_row + start + row as u64),
                key: shown_key(&columns[..self.keys], row)?,
            });
        }
        Ok(())
    }
}
