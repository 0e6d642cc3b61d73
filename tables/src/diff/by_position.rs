//! Pairs the n-th row of one table with the n-th of the other, streaming both.

use anyhow::Result;
use exactcmp_batch::Batch;

use super::Differ;
use super::listing::Sink;
use super::tally::DiffTally;

impl Differ {
    pub(super) fn by_position(
        &self,
        tables: [&mut dyn Iterator<Item = Result<Batch>>; 2],
        tally: &mut DiffTally,
        sink: Sink,
    ) -> Result<()> {
        // Each side's current batch, and how many of its rows are done.
        let mut cursors: [(Batch, usize); 2] = Default::default();
        loop {
            for (side, (batch, done)) in cursors.iter_mut().enumerate() {
                while *done == batch.rows {
                    let Some(next) = tables[side].next().transpose()? else { break };
                    next.require_room()?;
                    tally.sides[side].rows += next.rows as u64;
                    (*batch, *done) = (next, 0);
                }
            }
            let left_over = cursors.iter().map(|(batch, done)| batch.rows - done);
            let Some(rows) = left_over.filter(|&rows| rows > 0).min() else { return Ok(()) };
            let parts = cursors.each_mut().map(|(batch, done)| {
                (*done < batch.rows).then(|| {
                    *done += rows;
                    batch.slice(*done - rows, rows)
                })
            });
            match &parts {
                [Some(left), Some(right)] => self.compare_rows([left, right], tally, sink)?,
                [Some(extra), _] => self.record_unpaired(0, extra, tally, sink)?,
                [_, Some(extra)] => self.record_unpaired(1, extra, tally, sink)?,
                _ => {}
            }
        }
    }
}
