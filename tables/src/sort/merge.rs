//! Takes the rows with the lowest marks from many sorted runs at once.

use std::collections::VecDeque;

use anyhow::Result;
use exactcmp_batch::Batch;

use crate::sort::spill::Spill;

/// Rows in the order of their marks.
pub struct Run {
    loaded: VecDeque<Batch>,
    /// The rows of the first batch that have been taken.
    taken: usize,
    file: Option<Spill>,
    pub rows: usize,
    pub bytes: usize,
}

impl Run {
    pub fn held(batch: Batch) -> Self {
        let (rows, bytes) = (batch.rows, batch.bytes());
        Self { loaded: [batch].into(), taken: 0, file: None, rows, bytes }
    }

    pub fn stored(file: Spill, rows: usize, bytes: usize) -> Self {
        Self { loaded: VecDeque::new(), taken: 0, file: Some(file), rows, bytes }
    }

    /// The mark of the row that is so many after the next.
    fn mark_ahead(&mut self, rows: usize) -> Result<Option<u64>> {
        let (mut row, mut part) = (self.taken + rows, 0);
        loop {
            if part == self.loaded.len() {
                let next = self.file.as_mut().map(Spill::read).transpose()?.flatten();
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

    fn take_up_to(&mut self, last: u64, parts: &mut Vec<Batch>) -> Result<()> {
        while self.mark_ahead(0)?.is_some_and(|mark| mark <= last) {
            let batch = &self.loaded[0];
            let rows = batch.last_numbers()[self.taken..].partition_point(|&mark| mark <= last);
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

/// Each group has some parts of each table, from its oldest run on.
pub struct Groups<const N: usize> {
    lanes: [Vec<Run>; N],
    /// The part of each run that a group may have.
    share: f64,
}

impl<const N: usize> Groups<N> {
    pub(super) fn new(lanes: [Vec<Run>; N], piece: usize) -> Self {
        let bytes: usize = lanes.iter().flatten().map(|run| run.bytes).sum();
        Self { lanes, share: piece as f64 / bytes.max(1) as f64 }
    }

    fn next_group(&mut self) -> Result<Option<[Vec<Batch>; N]>> {
        let mut last = u64::MAX;
        for run in self.lanes.iter_mut().flatten() {
            let rows = (run.rows as f64 * self.share.min(1.0)) as usize;
            last = last.min(run.mark_ahead(rows)?.unwrap_or(u64::MAX));
        }
        let mut group = [const { Vec::new() }; N];
        for (runs, parts) in self.lanes.iter_mut().zip(&mut group) {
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
