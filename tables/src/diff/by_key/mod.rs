//! Pairs rows by key. A key's n-th row on the left goes with its n-th row on the right.
//!
//! `pair` is a hash join that holds its left rows in memory, in a `left_table`. Small tables go to
//! it whole. Larger ones are first sorted by their keys' hashes, and each group from the sorter is
//! joined on its own.

mod left_table;

use ahash::RandomState;
use anyhow::{Result, ensure};
use arrow_array::{UInt32Array, UInt64Array};
use exactcmp::internal::require_room;
use exactcmp_batch::memory::reserve;
use exactcmp_batch::parallel::in_order;
use exactcmp_batch::{Batch, Cells};

use self::left_table::LeftTableBuilder;
use super::Differ;
use super::keys::{KeyIndex, KeyList};
use super::listing::Sink;
use super::tally::DiffTally;
use crate::sort::gather::{concat_batches, take_batch};
use crate::sort::{Sorter, piece_bytes};

/// A sort key is the top 22 bits of a hash, which this shift leaves. That is enough to split any
/// table into small groups, and is quick to sort.
pub const SORT_KEY_SHIFT: u32 = 64 - 22;

const NO_ROW: u32 = u32::MAX;
const PAIRED: u32 = u32::MAX - 1;
/// The most bytes of left rows to copy at once. A batch of short right rows may pair with long left
/// rows, so the left rows are taken in several turns.
const PICKED_BYTES: usize = 16 << 20;
/// A table with more columns than this is wide. Sorting a wide table costs more than it saves, so
/// it is sorted only if it does not fit in memory.
const FEW_COLUMNS: usize = 64;
const WIDEST_PIECE: usize = 64 << 20;

#[derive(Default)]
struct Keys {
    index: KeyIndex,
    /// How often each side has had each key, up to 255.
    seen: Vec<[u8; 2]>,
}

type Batches<'a> = &'a mut dyn Iterator<Item = Result<Batch>>;

impl Differ {
    /// Compares the tables by key. Large tables are split by their keys' hashes, into groups that
    /// fit the cache.
    pub(super) fn by_key(
        &self,
        tables: [Batches; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let (mut piece, is_wide) = (piece_bytes(self.memory), self.shared.len() > FEW_COLUMNS);
        let room = if is_wide { self.memory / 3 } else { piece };
        if is_wide {
            // Each group slices every column of every piece, so a wide table needs few, large
            // pieces.
            piece = piece.max((self.memory / 48).min(WIDEST_PIECE));
        }
        let (mut first, mut bytes) = ([Vec::new(), Vec::new()], 0);
        for (side, first) in first.iter_mut().enumerate() {
            while bytes <= room
                && let Some(batch) = tables[side].next().transpose()?
            {
                bytes += batch.bytes();
                first.push(batch);
            }
        }
        if bytes <= room {
            return self.pair(first, tally, sink);
        }

        let held = self.memory / 20
            * if is_wide {
                6
            } else if self.lists {
                9
            } else {
                12
            };
        let (mut sorter, hasher) = (Sorter::<2>::new(held, piece), RandomState::new());
        for (side, (first, rest)) in first.into_iter().zip(tables).enumerate() {
            sorter.extend(side, first.into_iter().map(Ok).chain(rest), |batch| {
                let keys = self.key_list(&batch)?;
                let sort_keys = keys.iter().map(|key| hasher.hash_one(key) >> SORT_KEY_SHIFT);
                Ok(batch.with_column(UInt64Array::from_iter_values(sort_keys)))
            })?;
        }
        let pair = |group: [Vec<Batch>; 2]| {
            let mut sides = [Vec::new(), Vec::new()];
            for (mut parts, side) in group.into_iter().zip(&mut sides).filter(|it| !it.0.is_empty())
            {
                parts.iter_mut().for_each(|part| drop(part.columns.pop()));
                side.push(concat_batches(parts)?);
            }
            let (mut tally, mut listed) = (self.new_tally(), Vec::new());
            self.pair(sides, &mut tally, &mut |batch| {
                listed.push(batch);
                Ok(())
            })?;
            Ok((tally, listed))
        };
        in_order(sorter.groups()?, pair, |(more, listed)| {
            tally.merge(more);
            listed.into_iter().try_for_each(&mut *sink)
        })
    }

    fn key_list(&self, batch: &Batch) -> Result<KeyList> {
        let comparators = self.shared[..self.keys].iter().map(|key| &key.comparator);
        KeyList::of(comparators.zip(&batch.columns), batch.rows)
    }

    /// Joins and compares rows that are all in memory.
    fn pair(
        &self,
        [left, right]: [Vec<Batch>; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let rows: usize = left.iter().chain(&right).map(|batch| batch.rows).sum();
        ensure!(rows < PAIRED as usize, "too many rows share one key; add a column to the key");
        let mut keys = Keys::default();
        let (mut table, mut links) = (LeftTableBuilder::default(), Vec::new());
        let mut left_bytes = 0;
        for batch in left {
            batch.require_room()?;
            left_bytes += batch.columns.iter().map(Cells::bytes).sum::<usize>();
            reserve(&mut links, batch.rows)?;
            links.extend(self.number_keys(0, &batch, &mut keys, tally)?);
            table.push(batch, self.keys)?;
        }
        let left = table.finish()?;
        let row_bytes = left_bytes.div_ceil(links.len().max(1)).max(1);
        let turn = (PICKED_BYTES / row_bytes).max(64);

        // Chain the left rows of each key. `links[row]` changes from the row's key number to the
        // next row with that key, and `first_free[key]` is the key's first row that is not yet
        // paired.
        require_room(keys.seen.len() * size_of::<u32>())?;
        let mut first_free = vec![NO_ROW; keys.seen.len()];
        for (row, link) in links.iter_mut().enumerate().rev() {
            *link = std::mem::replace(&mut first_free[*link as usize], row as u32);
        }

        for batch in right {
            batch.require_room()?;
            let (mut pairs, mut extra) = ([Vec::new(), Vec::new()], Vec::new());
            for (row, key) in (0..).zip(self.number_keys(1, &batch, &mut keys, tally)?) {
                match first_free.get_mut(key as usize).filter(|free| **free != NO_ROW) {
                    Some(free) => {
                        pairs[0].push(*free);
                        pairs[1].push(row);
                        *free = std::mem::replace(&mut links[*free as usize], PAIRED);
                    }
                    None => extra.push(row),
                }
            }
            let pairs = pairs.map(UInt32Array::from);
            for done in (0..pairs[0].len()).step_by(turn) {
                let rows = turn.min(pairs[0].len() - done);
                let [left_rows, right_rows] = pairs.each_ref().map(|side| side.slice(done, rows));
                require_room(2 * rows * row_bytes)?;
                let ours = Batch { columns: left.take_cells(&left_rows)?, rows, lines: None };
                let theirs = match extra.is_empty() {
                    true => batch.slice(done, rows),
                    false => take_batch(&batch, &right_rows)?,
                };
                self.compare_rows([&ours, &theirs], tally, sink)?;
            }
            if !extra.is_empty() {
                self.record_unpaired(1, &self.keys_of(&batch, &extra.into())?, tally, sink)?;
            }
        }
        let extra: Vec<u32> =
            (0..).zip(&links).filter(|it| *it.1 != PAIRED).map(|it| it.0).collect();
        if extra.is_empty() {
            return Ok(());
        }
        let whole = Batch { columns: left.columns, rows: links.len(), lines: None };
        self.record_unpaired(0, &self.keys_of(&whole, &extra.into())?, tally, sink)
    }

    /// Gives each row's key number, and counts the side's rows and duplicate keys.
    fn number_keys(
        &self,
        side: usize,
        batch: &Batch,
        keys: &mut Keys,
        tally: &mut DiffTally,
    ) -> Result<Vec<u32>> {
        let numbers = keys.index.numbers(&self.key_list(batch)?)?;
        reserve(&mut keys.seen, batch.rows)?;
        let seconds = numbers.iter().enumerate().filter_map(|(row, &number)| {
            if number as usize == keys.seen.len() {
                keys.seen.push([0; 2]);
            }
            let seen = &mut keys.seen[number as usize][side];
            *seen = seen.saturating_add(1);
            (*seen == 2).then(|| (batch.last_numbers()[row], row))
        });
        let tally = &mut tally.sides[side];
        tally.rows += batch.rows as u64;
        tally.duplicates.add(seconds, |row| self.row_example(batch, row))?;
        Ok(numbers)
    }
}
