//! Pairs rows directly for as long as the keys of both tables run in step, as they do in a copy.
//!
//! Each key has then occurred as often on both sides, so the later rows pair up as if those were not
//! there. Only the count of duplicates still needs the early keys.

use anyhow::Result;
use arrow_array::UInt64Array;
use exactcmp_batch::Batch;

use super::Batches;
use crate::diff::Differ;
use crate::diff::listing::Sink;
use crate::diff::tally::DiffTally;
use crate::sort::spill::Backlog;

pub struct InStep {
    /// Each table's rows that have been read and not paired.
    pub left_over: [Batch; 2],
    /// The key columns of each table's paired rows.
    pub keys: [Backlog; 2],
    pub rows: u64,
    /// The memory that an index of those keys would take.
    pub index_bytes: usize,
    /// The last key, unless some key was not above the one before it. If all were, none repeats.
    pub last_key: Option<Vec<u8>>,
}

impl Differ {
    pub(super) fn pair_in_step(
        &self,
        tables: &mut [Batches; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<InStep> {
        let keys = [0, 1].map(|_| Backlog::new(self.memory / 12));
        let mut step = InStep {
            left_over: Default::default(),
            keys,
            rows: 0,
            index_bytes: 0,
            last_key: Some(Vec::new()),
        };
        let pairs = std::iter::from_fn(|| self.next_in_step(tables, &mut step).transpose());
        self.in_parallel(pairs, tally, sink, |pair, tally, sink| {
            self.compare_rows(pair.each_ref(), tally, sink)
        })?;
        Ok(step)
    }

    /// The next rows of both tables with their numbers, if their keys are the same.
    fn next_in_step(
        &self,
        tables: &mut [Batches; 2],
        step: &mut InStep,
    ) -> Result<Option<[Batch; 2]>> {
        for (table, batch) in tables.iter_mut().zip(&mut step.left_over) {
            while batch.rows == 0 {
                let Some(next) = table.next().transpose()? else { return Ok(None) };
                *batch = next;
            }
        }
        let rows = step.left_over[0].rows.min(step.left_over[1].rows);
        let pair = step.left_over.each_ref().map(|batch| batch.slice(0, rows));
        let keys = self.key_list(&pair[0])?;
        if keys != self.key_list(&pair[1])? {
            return Ok(None);
        }
        let ascends = step.last_key.as_ref().is_some_and(|last| keys.ascends_from(last));
        step.last_key = ascends.then(|| keys.get(rows - 1).to_vec());
        let numbers = UInt64Array::from_iter_values(step.rows..step.rows + rows as u64);
        step.rows += rows as u64;
        step.index_bytes += self.index_bytes(&pair[0]);
        for (batch, backlog) in step.left_over.iter_mut().zip(&mut step.keys) {
            let columns = batch.columns[..self.keys].iter().map(|cells| cells.slice(0, rows));
            backlog
                .push(self.held(Batch { columns: columns.collect(), rows, lines: None }, true)?)?;
            *batch = batch.slice(rows, batch.rows - rows);
        }
        Ok(Some(pair.map(|batch| batch.with_column(numbers.clone()))))
    }
}
