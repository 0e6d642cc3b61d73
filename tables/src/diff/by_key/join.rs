//! A hash join that holds one table in memory. One thread finds the partners of the other table's
//! rows in their order, and the other threads fetch and compare them.

use anyhow::{Result, ensure};
use arrow_array::UInt32Array;
use arrow_buffer::BooleanBufferBuilder;
use exactcmp::internal::require_room;
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Batch, Cells};
use itertools::Itertools;

use super::Parts;
use super::held_table::HeldTableBuilder;
use crate::diff::Differ;
use crate::diff::keys::{ABSENT, KeyIndex};
use crate::diff::listing::Sink;
use crate::diff::tally::{DiffTally, SideTally};
use crate::sort::gather::take_batch;

const NO_ROW: u32 = u32::MAX;
/// The most bytes of held rows to copy at once. A batch of short rows may pair with long held rows,
/// so those are taken in several turns.
const PICKED_BYTES: usize = 16 << 20;
const UNPAIRED_AT_ONCE: usize = 1 << 16;

/// For each key number, how often each side has had the key, up to 255.
type Seen = Vec<[u8; 2]>;

/// What one thread is to do with some streamed rows.
enum Step {
    /// Compare these rows of the batch with these held rows.
    Compare(Batch, [UInt32Array; 2]),
    /// Record these keys, whose held rows were all taken.
    Unpaired(Batch),
}

/// The held rows that are not paired yet.
struct FreeRows {
    is_free: BooleanBufferBuilder,
    /// The first held row's key number, if each row has the next. Then the lists below are empty.
    first_key: u32,
    /// Each key's first free row.
    first: Vec<u32>,
    /// The next row that has each row's key.
    next: Vec<u32>,
}

impl FreeRows {
    /// `keys` has each row's key number, or is empty if those count up from `first_key`.
    fn new(rows: usize, first_key: u32, mut keys: Vec<u32>, key_count: usize) -> Result<Self> {
        let key_count = if keys.is_empty() { 0 } else { key_count };
        require_room(key_count * size_of::<u32>() + rows / 8)?;
        let (mut first, mut is_free) = (vec![NO_ROW; key_count], BooleanBufferBuilder::new(rows));
        for (row, key) in keys.iter_mut().enumerate().rev() {
            *key = std::mem::replace(&mut first[*key as usize], row as u32);
        }
        is_free.append_n(rows, true);
        Ok(Self { is_free, first_key, first, next: keys })
    }

    #[inline]
    fn take(&mut self, key: u32) -> Option<u32> {
        let row = match self.first.get_mut(key as usize) {
            Some(first) => std::mem::replace(first, *self.next.get(*first as usize)?),
            None => {
                key.checked_sub(self.first_key).filter(|&row| self.is_free.get_bit(row as usize))?
            }
        };
        self.is_free.set_bit(row as usize, false);
        Some(row)
    }
}

impl Differ {
    /// About how much memory a join takes for a held batch, besides the batch itself.
    pub(super) fn index_bytes(&self, batch: &Batch) -> usize {
        let encoded = match &batch.columns[..self.keys] {
            [only] if only.values.data_type().is_signed_integer() && !only.has_words() => 0,
            // The list of keys doubles as it grows.
            keys => 2 * keys.iter().map(|cells| cells.bytes() + 12 * batch.rows).sum::<usize>(),
        };
        encoded + batch.rows * (KeyIndex::BYTES_PER_KEY + size_of::<[u8; 2]>())
    }

    /// Holds the table `side`, which has about `rows` rows. A streamed row whose key is in no other
    /// part is not counted: its key and its number go to `strangers`, once for each batch.
    pub(super) fn join(
        &self,
        side: usize,
        rows: usize,
        [left, right, paired @ ..]: Parts,
        strangers: Sink,
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let (held, streamed) = if side == 0 { (left, right) } else { (right, left) };
        let (mut index, mut seen) = (KeyIndex::default(), Seen::new());
        index.reserve(rows)?;
        reserve(&mut seen, rows)?;
        let mut add_keys = |side: usize, batch: &Batch, index: &mut KeyIndex| -> Result<_> {
            batch.require_room()?;
            let counted = tally.sides[side].rows + batch.rows as u64;
            ensure!(
                counted < ABSENT.into(),
                "too many rows share one key; add a column to the key"
            );
            let keys = index.numbers(&self.key_list(batch)?)?;
            seen.resize(index.len(), [0; 2]);
            self.count_keys(side, batch, &keys, &mut seen, &mut tally.sides[side])?;
            Ok(keys)
        };
        for (side, batches) in paired.into_iter().enumerate() {
            for batch in batches {
                add_keys(side, &batch?, &mut index)?;
            }
        }
        let (mut table, first_key) = (HeldTableBuilder::default(), index.len() as u32);
        let (mut keys, mut rows, mut bytes) = (Vec::new(), 0, 0);
        for batch in held.filter_ok(|batch| batch.rows > 0) {
            let batch = batch?;
            let own = add_keys(side, &batch, &mut index)?;
            if index.len() < first_key as usize + rows + batch.rows {
                let unlisted = first_key + keys.len() as u32..first_key + rows as u32;
                reserve(&mut keys, unlisted.len() + own.len())?;
                keys.extend(unlisted.chain(own));
            }
            rows += batch.rows;
            bytes += batch.columns.iter().map(Cells::bytes).sum::<usize>();
            table.push(batch, self.keys)?;
        }
        let (table, mut free) =
            (table.finish(), FreeRows::new(rows, first_key, keys, index.len())?);
        let row_bytes = bytes.div_ceil(rows.max(1)).max(1);
        let turn = (PICKED_BYTES / row_bytes).max(64);

        let mut counts = DiffTally::new(self.keys, 0);
        let steps = streamed.map(|batch| -> Result<_> {
            let batch = batch?;
            batch.require_room()?;
            let keys = index.find(&self.key_list(&batch)?);
            self.count_keys(1 - side, &batch, &keys, &mut seen, &mut counts.sides[1 - side])?;
            let mut pairs = [0, 1].map(|_| Vec::with_capacity(batch.rows));
            let (mut unpaired, mut strange) = (Vec::new(), Vec::new());
            for (row, key) in (0..).zip(keys) {
                if key == ABSENT {
                    strange.push(row);
                } else if let Some(partner) = free.take(key) {
                    pairs[0].push(row);
                    pairs[1].push(partner);
                } else {
                    unpaired.push(row);
                }
            }
            if !strange.is_empty() {
                strangers(self.keys_of(&batch, &strange.into())?)?;
            }
            let (count, pairs) = (pairs[0].len(), pairs.map(UInt32Array::from));
            let mut steps = Vec::from_iter((0..count).step_by(turn).map(|done| {
                Step::Compare(
                    batch.slice(0, batch.rows),
                    pairs.each_ref().map(|it| it.slice(done, turn.min(count - done))),
                )
            }));
            if !unpaired.is_empty() {
                steps.push(Step::Unpaired(self.keys_of(&batch, &unpaired.into())?));
            }
            Ok(steps)
        });
        self.in_parallel(steps.flatten_ok(), tally, sink, |step, tally, sink| match step {
            Step::Unpaired(keys) => self.record_unpaired(1 - side, &keys, tally, sink),
            Step::Compare(batch, [rows, partners]) => {
                require_room(2 * rows.len() * row_bytes)?;
                let ours = table.take(&partners, self.shared.len())?;
                let theirs =
                    if rows.len() == batch.rows { batch } else { take_batch(&batch, &rows)? };
                self.compare_rows(
                    if side == 0 { [&ours, &theirs] } else { [&theirs, &ours] },
                    tally,
                    sink,
                )
            }
        })?;
        tally.merge(counts);

        for rows in &free.is_free.finish().set_indices_u32().chunks(UNPAIRED_AT_ONCE) {
            let keys = table.take(&UInt32Array::from_iter_values(rows), self.keys)?;
            self.record_unpaired(side, &keys, tally, sink)?;
        }
        Ok(())
    }

    /// Counts a side's rows and its duplicate keys, leaving out the absent ones.
    fn count_keys(
        &self,
        side: usize,
        batch: &Batch,
        keys: &[u32],
        seen: &mut Seen,
        tally: &mut SideTally,
    ) -> Result<()> {
        let mut seconds = Vec::new();
        for (row, &key) in keys.iter().enumerate().filter(|(_, key)| **key != ABSENT) {
            let seen = &mut seen[key as usize][side];
            *seen = seen.saturating_add(1);
            if *seen == 2 {
                seconds.push((batch.last_numbers()[row], row));
            }
        }
        tally.rows += keys.iter().filter(|&&key| key != ABSENT).count() as u64;
        tally.duplicates.add(seconds.into_iter(), |row| self.row_example(batch, row))
    }
}
