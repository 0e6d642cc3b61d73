//! A hash join that holds one table in memory. One thread finds the partners of the other table's
//! rows in their order, and the other threads fetch and compare them.

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, UInt32Array};
use arrow_schema::DataType;
use exactcmp::internal::require_room;
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Batch, engine};
use itertools::Itertools;

use super::Parts;
use super::held_table::HeldTableBuilder;
use super::partners::{FreeRows, Seen, Time};
use crate::diff::Differ;
use crate::diff::keys::{ABSENT, KeyIndex};
use crate::diff::listing::Sink;
use crate::diff::tally::{DiffTally, SideTally};
use crate::sort::gather::take_batch;

const UNPAIRED_AT_ONCE: usize = 1 << 16;

/// What one thread is to do with some streamed rows.
enum Step {
    /// Compare these rows of the batch with these held rows.
    Compare(Batch, [UInt32Array; 2]),
    /// Record these keys, whose held rows were all taken.
    Unpaired(Batch),
}

impl Differ {
    /// About how much memory a join takes for a held batch, besides the batch itself.
    pub(super) fn index_bytes(&self, batch: &Batch) -> usize {
        let encoded = match &batch.columns[..self.keys] {
            [only] if only.values.data_type().is_signed_integer() && !only.has_words() => 0,
            // The list of keys doubles as it grows.
            keys => 2 * keys.iter().map(|cells| cells.bytes() + 12 * batch.rows).sum::<usize>(),
        };
        encoded + batch.rows * (KeyIndex::BYTES_PER_KEY + 1)
    }

    /// An empty index for the keys of these batches, and for `more` keys.
    pub(super) fn index_for(&self, batches: &[Batch], more: usize) -> Result<KeyIndex> {
        let (mut rows, mut integers, mut least, mut most) = (more, 0, i64::MAX, i64::MIN);
        for batch in batches {
            rows += batch.rows;
            if let [only] = &batch.columns[..self.keys]
                && exactcmp::is_numeric(only.values.data_type())
            {
                let keys = engine().cast_or_null(&only.values, &DataType::Int64)?;
                integers += keys.len() - keys.null_count();
                for key in keys.as_primitive::<Int64Type>().iter().flatten() {
                    (least, most) = (least.min(key), most.max(key));
                }
            }
        }
        KeyIndex::expecting(rows, integers, least..=most)
    }

    /// Holds the table `side`, whose keys go into the empty `index`. A streamed row whose key is in no
    /// other part is not counted: its key and its number go to `strangers`, once for each batch.
    pub(super) fn join(
        &self,
        side: usize,
        mut index: KeyIndex,
        [left, right, paired @ ..]: Parts,
        strangers: Sink,
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        let (held, streamed) = if side == 0 { (left, right) } else { (right, left) };
        let mut seen = <[Seen; 2]>::default();
        let mut add_keys = |side: usize, batch: &Batch, index: &mut KeyIndex| -> Result<_> {
            batch.require_room()?;
            let counted = tally.sides[side].rows + batch.rows as u64;
            ensure!(
                counted < ABSENT.into(),
                "too many rows share one key; add a column to the key"
            );
            let keys = index.numbers(&self.key_list(batch)?)?;
            seen.iter_mut().try_for_each(|seen| seen.grow(index.len()))?;
            self.count_keys(batch, &keys, &mut seen[side], &mut tally.sides[side])?;
            Ok(keys)
        };
        for (side, batches) in paired.into_iter().enumerate() {
            for batch in batches {
                add_keys(side, &batch?, &mut index)?;
            }
        }
        let (mut table, first_key) = (HeldTableBuilder::default(), index.len() as u32);
        let (mut keys, mut rows) = (Vec::new(), 0);
        for batch in held.filter_ok(|batch| batch.rows > 0) {
            let batch = batch?;
            let own = add_keys(side, &batch, &mut index)?;
            if index.len() < first_key as usize + rows + batch.rows {
                let unlisted = first_key + keys.len() as u32..first_key + rows as u32;
                reserve(&mut keys, unlisted.len() + own.len())?;
                keys.extend(unlisted.chain(own));
            }
            rows += batch.rows;
            table.push(batch, self.keys)?;
        }
        let mut free = match keys.is_empty() {
            true => FreeRows::Unique(first_key..index.len() as u32),
            false => FreeRows::chained(keys, index.len())?,
        };
        let table = table.finish();

        let mut counts = DiffTally::new(self.keys, 0);
        let steps = streamed.map(|batch| -> Result<_> {
            let batch = batch?;
            batch.require_room()?;
            let keys = index.find(&self.key_list(&batch)?);
            let times =
                self.count_keys(&batch, &keys, &mut seen[1 - side], &mut counts.sides[1 - side])?;
            let mut pairs = [0, 1].map(|_| Vec::with_capacity(batch.rows));
            let (mut unpaired, mut strange) = (Vec::new(), Vec::new());
            for (row, (key, time)) in (0..).zip(keys.into_iter().zip(times)) {
                if key == ABSENT {
                    strange.push(row);
                } else if let Some(partner) = free.take(key, time) {
                    pairs[0].push(row);
                    pairs[1].push(partner);
                } else {
                    unpaired.push(row);
                }
            }
            if !strange.is_empty() {
                strangers(self.keys_of(&batch, &strange.into())?)?;
            }
            let (turns, pairs) = (table.turns(&pairs[1]), pairs.map(UInt32Array::from));
            let mut steps = Vec::from_iter(turns.into_iter().map(|turn| {
                let pairs = pairs.each_ref().map(|it| it.slice(turn.start, turn.len()));
                Step::Compare(batch.slice(0, batch.rows), pairs)
            }));
            if !unpaired.is_empty() {
                steps.push(Step::Unpaired(self.keys_of(&batch, &unpaired.into())?));
            }
            Ok(steps)
        });
        self.in_parallel(steps.flatten_ok(), tally, sink, |step, tally, sink| match step {
            Step::Unpaired(keys) => self.record_unpaired(1 - side, &keys, tally, sink),
            Step::Compare(batch, [rows, partners]) => {
                require_room(2 * table.bytes(partners.values()))?;
                let ours = table.take(&partners, self.keys..self.shared.len())?;
                let theirs =
                    if rows.len() == batch.rows { batch } else { take_batch(&batch, &rows)? };
                if side == 1 {
                    return self.compare_rows([&theirs, &ours], tally, sink);
                }
                let keys = |rows: &UInt32Array| {
                    let held = rows.values().iter().map(|&row| partners.value(row as usize));
                    table.take(&UInt32Array::from_iter_values(held), 0..self.keys)
                };
                self.compare_with_keys([&ours, &theirs], &keys, tally, sink)
            }
        })?;
        tally.merge(counts);

        for rows in &free.rest(&seen[1 - side]).chunks(UNPAIRED_AT_ONCE) {
            let keys = table.take(&UInt32Array::from_iter_values(rows), 0..self.keys)?;
            self.record_unpaired(side, &keys, tally, sink)?;
        }
        Ok(())
    }

    /// Counts a side's rows and its duplicate keys, leaving out the absent ones. Returns which
    /// time each row has its key.
    fn count_keys(
        &self,
        batch: &Batch,
        keys: &[u32],
        seen: &mut Seen,
        tally: &mut SideTally,
    ) -> Result<Vec<Time>> {
        let time = |&key: &u32| if key == ABSENT { Time::Later } else { seen.note(key) };
        let times = Vec::from_iter(keys.iter().map(time));
        let seconds = times.iter().positions(|&time| time == Time::Second);
        tally.rows += keys.iter().filter(|&&key| key != ABSENT).count() as u64;
        tally.duplicates.add(seconds.map(|row| (batch.last_numbers()[row], row)), |row| {
            self.row_example(batch, row)
        })?;
        Ok(times)
    }
}
