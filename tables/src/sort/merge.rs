//! Merges sorted runs: repeatedly takes the rows with the lowest sort keys from all of them.

use std::collections::VecDeque;

use anyhow::Result;
use exactcmp_batch::Batch;

use crate::sort::spill::SpillFile;

/// Rows that are sorted by their sort keys, in memory or in a spill file.
pub struct Run {
    loaded: VecDeque<Batch>,
    /// How many rows of the first loaded batch have been taken.
    taken: usize,
    file: Option<SpillFile>,
    pub rows: usize,
    pub bytes: usize,
}

impl Run {
    pub fn in_memory(batch: Batch) -> Self {
        let (rows, bytes) = (batch.rows, batch.bytes());
        Self { loaded: [batch].into(), taken: 0, file: None, rows, bytes }
    }

    pub fn spilled(file: SpillFile, rows: usize, bytes: usize) -> Self {
        Self { loaded: VecDeque::new(), taken: 0, file: Some(file), rows, bytes }
    }

    /// Returns the sort key that is `rows` rows past the next row to be taken, reading from the
    /// file as needed. Returns `None` if the run ends before that.
    fn sort_key_ahead(&mut self, rows: usize) -> Result<Option<u64>> {
        let (mut row, mut part) = (self.taken + rows, 0);
        loop {
            if part == self.loaded.len() {
                let next = self.file.as_mut().map(SpillFile::read).transpose()?.flatten();
                let Some(next) = next else { return Ok(None) };
                self.loaded.push_back(next);
            }
            let batch = &self.loaded[part];
            if row < batch.rows {
                return Ok(Some(batch.last_numbers()[row]));
            }
            (row, part) = (row - batch.rows, part + 1);
        }
    }

    /// Moves the rows whose sort key is at most `last` from this run to `parts`.
    fn take_up_to(&mut self, last: u64, parts: &mut Vec<Batch>) -> Result<()> {
        while self.sort_key_ahead(0)?.is_some_and(|sort_key| sort_key <= last) {
            let batch = &self.loaded[0];
            let rows =
                batch.last_numbers()[self.taken..].partition_point(|&sort_key| sort_key <= last);
            parts.push(batch.slice(self.taken, rows));
            self.taken += rows;
            if self.taken == batch.rows {
                self.loaded.pop_front();
                self.taken = 0;
            }
        }
        Ok(())
    }
}

/// An iterator over groups of about one piece each, by ascending sort key. For each table, a group
/// has slices of its runs, oldest run first, which keeps the sort stable.
pub struct Groups<const N: usize> {
    tables: [Vec<Run>; N],
    /// The fraction of each run's rows that one group aims to take.
    share: f64,
}

impl<const N: usize> Groups<N> {
    pub(super) fn new(tables: [Vec<Run>; N], piece: usize) -> Self {
        let bytes: usize = tables.iter().flatten().map(|run| run.bytes).sum();
        Self { tables, share: piece as f64 / bytes.max(1) as f64 }
    }

    fn next_group(&mut self) -> Result<Option<[Vec<Batch>; N]>> {
        let mut last = u64::MAX;
        for run in self.tables.iter_mut().flatten() {
            let rows = (run.rows as f64 * self.share.min(1.0)) as usize;
            last = last.min(run.sort_key_ahead(rows)?.unwrap_or(u64::MAX));
        }
        let mut group = [const { Vec::new() }; N];
        for (runs, parts) in self.tables.iter_mut().zip(&mut group) {
            runs.iter_mut().try_for_each(|run| run.take_up_to(last, parts))?;
        }
        Ok(group.iter().any(|parts| !parts.is_empty()).then_some(group))
    }
}

impl<const N: usize> Iterator for Groups<N> {
    type Item = Result<[Vec<Batch>; N]>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_group().transpose()
    }
}
