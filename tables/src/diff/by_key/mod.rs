//! Pairs rows by key. A key's n-th row on the left goes with its n-th row on the right.
//!
//! `in_step` takes the first rows, if their keys are in the same order. The others go to `join`, a
//! hash join that holds one table in memory, as a `held_table`, and streams the other past it. If
//! neither fits, both are first sorted by their keys' hashes, and each group from the sorter is
//! joined on its own.

mod held_table;
mod in_step;
mod join;
mod partners;

use ahash::RandomState;
use anyhow::Result;
use arrow_array::UInt64Array;
use exactcmp_batch::Batch;
use exactcmp_batch::parallel::in_order;
use itertools::Itertools;

use self::in_step::InStep;
use super::Differ;
use super::keys::{KeyIndex, KeyList};
use super::listing::Sink;
use super::tally::DiffTally;
use crate::sort::gather::{compacted, concat_batches};
use crate::sort::spill::Backlog;
use crate::sort::{Sorter, piece_bytes};

/// A sort key is the top 22 bits of a hash, which this shift leaves. That is enough to split any
/// table into small groups, and is quick to sort.
pub const SORT_KEY_SHIFT: u32 = 64 - 22;

/// A table with more columns than this is wide. Its batches take far more than their values.
const FEW_COLUMNS: usize = 64;
const WIDEST_PIECE: usize = 64 << 20;

type Batches<'a> = &'a mut dyn Iterator<Item = Result<Batch>>;

/// The numbered batches of a join: each table's rows to pair, and then the keys of each table's rows
/// that were paired in step.
type Parts<'a> = [Box<dyn Iterator<Item = Result<Batch>> + 'a>; 4];

fn parts_of<'a>(parts: [impl IntoIterator<Item = Result<Batch>> + 'a; 4]) -> Parts<'a> {
    parts.map(|part| Box::new(part.into_iter()) as _)
}

impl Differ {
    /// The tables' rows are not numbered yet.
    pub(super) fn by_key(
        &self,
        mut tables: [Batches; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let InStep { left_over, keys, rows, index_bytes, last_key } =
            self.pair_in_step(&mut tables, tally, sink)?;
        let mut read = left_over.map(|batch| Vec::from_iter((batch.rows > 0).then_some(batch)));
        let used = index_bytes + keys.iter().map(Backlog::held_bytes).sum::<usize>();
        let is_settled = last_key.is_some() && read.iter().all(Vec::is_empty);
        if is_settled && self.read_within(0, 1, tables[1], &mut read[1])? {
            tally.sides.iter_mut().for_each(|side| side.rows = rows);
            return Ok(());
        }
        // The readers and the rows in flight take the rest. The left table is read first, so the
        // right one is held only if it is far smaller.
        let (room, mut held) = (self.memory / 100 * self.share([33, 70, 84]), None);
        for (side, room) in [room, self.memory / 32].into_iter().enumerate() {
            if let Some(room) = room.checked_sub(used)
                && self.read_within(room, side, tables[side], &mut read[side])?
            {
                held = Some((side, self.index_for(&read[side], rows as usize)?));
                break;
            }
        }
        let waiting = read[0].len();
        let rest = read.into_iter().zip(tables).map(|(read, rest)| {
            Box::new(Batch::numbered(rows, read.into_iter().map(Ok).chain(rest))) as _
        });
        let paired = keys.map(|keys| Box::new(Batch::numbered(0, keys.into_batches())) as _);
        let parts: Parts = rest.chain(paired).collect_array().expect("two of each");
        let Some((side, index)) = held else { return self.in_groups(parts, waiting, tally, sink) };

        let mut strangers = [0; 4].map(|_| Backlog::new(self.memory / 32));
        self.join(side, index, parts, &mut |keys| strangers[1 - side].push(keys), tally, sink)?;
        self.in_groups(parts_of(strangers.map(Backlog::into_batches)), 0, tally, sink)
    }

    /// Chooses a percentage of the budget: for wide tables, for a diff that lists, or for any other.
    fn share(&self, [wide, listing, usual]: [usize; 3]) -> usize {
        match (self.shared.len() > FEW_COLUMNS, self.lists) {
            (true, _) => wide,
            (_, true) => listing,
            _ => usual,
        }
    }

    /// Reads on while the batches and an index of their keys fit `room`. Returns whether the table
    /// has ended within it.
    fn read_within(
        &self,
        room: usize,
        side: usize,
        table: Batches,
        read: &mut Vec<Batch>,
    ) -> Result<bool> {
        let size = |batch: &Batch| batch.bytes() + self.index_bytes(batch);
        let mut bytes: usize = read.iter().map(size).sum();
        while bytes <= room {
            let Some(batch) = table.next().transpose()? else { return Ok(true) };
            batch.require_room()?;
            bytes += size(&batch);
            read.push(self.held(Batch { lines: None, ..batch }, self.skips_columns[side])?);
        }
        Ok(false)
    }

    /// A batch that takes no more memory than the budget counts for it. Frames have no budget.
    fn held(&self, batch: Batch, is_part: bool) -> Result<Batch> {
        if self.memory == usize::MAX { Ok(batch) } else { compacted(batch, is_part) }
    }

    /// Splits the parts by their keys' hashes into groups that fit the cache, and joins each. The
    /// first part starts with `waiting` batches that are in memory already.
    fn in_groups(
        &self,
        mut parts: Parts,
        waiting: usize,
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let mut piece = piece_bytes(self.memory);
        if self.shared.len() > FEW_COLUMNS {
            // Each group slices every column of every piece, so a wide table needs few, large
            // pieces.
            piece = piece.max((self.memory / 48).min(WIDEST_PIECE));
        }
        let hasher = RandomState::new();
        let add_sort_keys = |batch: Batch| {
            let keys = self.key_list(&batch)?;
            let sort_keys = keys.iter().map(|key| hasher.hash_one(key) >> SORT_KEY_SHIFT);
            Ok(batch.with_column(UInt64Array::from_iter_values(sort_keys)))
        };
        // Those batches fill most of the budget, and their rows grow in the sorter.
        let mut sorter = Sorter::<4>::new(self.memory / 8, piece);
        sorter.extend(0, parts[0].by_ref().take(waiting), add_sort_keys)?;
        sorter.set_memory(self.memory / 100 * self.share([30, 45, 60]));
        for (index, part) in parts.into_iter().enumerate() {
            sorter.extend(index, part, add_sort_keys)?;
        }
        self.in_parallel(sorter.groups()?, tally, sink, |group, tally, sink| {
            let rows = |batches: &[Batch]| batches.iter().map(|batch| batch.rows).sum::<usize>();
            let index = self.index_for(&[], rows(&group[0]) + rows(&group[2]))?;
            let parts = group.map(|mut slices| {
                slices.iter_mut().for_each(|slice| drop(slice.columns.pop()));
                (!slices.is_empty()).then(|| concat_batches(slices))
            });
            let mut strangers = None;
            let keep = &mut |keys| {
                strangers = Some(Ok(keys));
                Ok(())
            };
            self.join(0, index, parts_of(parts), keep, tally, sink)?;
            // Joined with nothing, they are counted with their duplicates, and stay unpaired.
            let parts = parts_of([None, strangers, None, None]);
            self.join(1, KeyIndex::default(), parts, &mut |_| Ok(()), tally, sink)
        })
    }

    /// Shares the items among threads. The work on each has a tally and a listing of its own.
    fn in_parallel<T: Send>(
        &self,
        items: impl Iterator<Item = Result<T>>,
        tally: &mut DiffTally,
        sink: Sink,
        work: impl Fn(T, &mut DiffTally, Sink) -> Result<()> + Sync,
    ) -> Result<()> {
        let work = |item| {
            let (mut tally, mut listed) = (self.new_tally(), Vec::new());
            work(item, &mut tally, &mut |batch| {
                listed.push(batch);
                Ok(())
            })?;
            Ok((tally, listed))
        };
        in_order(items, work, |(more, listed)| {
            tally.merge(more);
            listed.into_iter().try_for_each(&mut *sink)
        })
    }

    fn key_list(&self, batch: &Batch) -> Result<KeyList> {
        let comparators = self.shared[..self.keys].iter().map(|key| &key.comparator);
        KeyList::of(comparators.zip(&batch.columns), batch.rows)
    }
}
