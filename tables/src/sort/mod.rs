//! Brings rows together by a number, their mark, within a budget of memory.
//!
//! A batch's last column has its rows' marks. A hash makes that a join, and a row number puts results
//! back in order. Rows with one mark stay in the order that they came in.

pub mod gather;
mod merge;
mod order;
pub mod spill;

use anyhow::Result;
use exactcmp_batch::Batch;
use exactcmp_batch::parallel::in_order;
use itertools::Itertools;

pub use self::merge::Groups;
use self::merge::Run;
use self::order::{in_order_of_marks, sorted};
use crate::sort::gather::{batch_of, picked_batch};
use crate::sort::spill::{Packed, Spill};

/// This many files become one, which bounds both the open files and what is read ahead.
const MOST_FILES: usize = 40;
/// A file is read in this many parts to a piece.
const PARTS: usize = 8;

/// The bytes that one step works on: few enough to stay in the cache.
pub fn piece_bytes(memory: usize) -> usize {
    (memory / 64).clamp(1 << 14, 4 << 20)
}

#[derive(Default)]
struct Lane {
    /// From the oldest, each with how many times it has been merged.
    stored: Vec<(Run, u32)>,
    held: Vec<Run>,
    held_bytes: usize,
    unsorted: Vec<Batch>,
    unsorted_bytes: usize,
}

/// Rows of `N` tables.
pub struct Sorter<const N: usize> {
    lanes: [Lane; N],
    memory: usize,
    piece: usize,
}

/// What a batch takes once its blank columns are written out.
fn dense_bytes(batch: &Batch) -> usize {
    batch.bytes() + 10 * batch.rows * batch.columns.iter().filter(|it| it.text.is_some()).count()
}

impl<const N: usize> Sorter<N> {
    /// It holds up to `memory` bytes of rows, and works on `piece` bytes at a time.
    pub fn new(memory: usize, piece: usize) -> Self {
        Self { lanes: std::array::from_fn(|_| Lane::default()), memory, piece }
    }

    /// Adds a table's rows, which `mark` prepares on any thread.
    pub fn extend(
        &mut self,
        lane: usize,
        batches: impl Iterator<Item = Result<Batch>>,
        mark: impl Fn(Batch) -> Result<Batch> + Sync,
    ) -> Result<()> {
        let piece = self.piece;
        let pieces = batches.batching(|batches| {
            let (mut gathered, mut bytes) = (Vec::new(), 0);
            for batch in batches {
                let Ok(batch) = batch else { return batch.err().map(Err) };
                bytes += dense_bytes(&batch);
                gathered.push(batch);
                if bytes >= piece {
                    break;
                }
            }
            (!gathered.is_empty()).then_some(Ok(gathered))
        });
        let prepare = |batches: Vec<Batch>| {
            sorted(batches.into_iter().map(&mark).collect::<Result<Vec<_>>>()?)
        };
        in_order(pieces, prepare, |batch| self.hold(lane, batch))
    }

    /// Adds rows that have their marks.
    pub fn push(&mut self, lane: usize, batch: Batch) -> Result<()> {
        let own = &mut self.lanes[lane];
        own.unsorted_bytes += dense_bytes(&batch);
        own.unsorted.push(batch);
        if own.unsorted_bytes < self.piece { Ok(()) } else { self.sort_pushed(lane) }
    }

    /// The rows in groups by ascending marks. No mark is in two groups.
    pub fn groups(mut self) -> Result<Groups<N>> {
        (0..N).try_for_each(|lane| self.sort_pushed(lane))?;
        let runs = |Lane { stored, held, .. }| {
            stored.into_iter().map(|(run, _)| run).chain(held).collect()
        };
        Ok(Groups::new(self.lanes.map(runs), self.piece))
    }

    fn sort_pushed(&mut self, lane: usize) -> Result<()> {
        self.lanes[lane].unsorted_bytes = 0;
        let pushed = std::mem::take(&mut self.lanes[lane].unsorted);
        self.hold(lane, sorted(pushed)?)
    }

    fn hold(&mut self, lane: usize, batch: Batch) -> Result<()> {
        if batch.rows > 0 {
            let run = Run::held(batch);
            self.lanes[lane].held_bytes += run.bytes;
            self.lanes[lane].held.push(run);
        }
        while self.lanes.iter().map(|lane| lane.held_bytes).sum::<usize>() > self.memory {
            let fullest = self.lanes.iter_mut().max_by_key(|lane| lane.held_bytes);
            fullest.map_or(Ok(()), |lane| lane.store(self.memory / 3, self.piece))?;
        }
        Ok(())
    }
}

impl Sorter<1> {
    /// The rows in the order of their marks.
    pub fn into_order(self) -> Result<impl Iterator<Item = Result<Batch>>> {
        Ok(self.groups()?.map(|group| group.and_then(|[parts]| sorted(parts))))
    }
}

impl Lane {
    /// Moves about `bytes` of its oldest rows to a file. What is never moved is never written.
    fn store(&mut self, bytes: usize, piece: usize) -> Result<()> {
        let mut moved = 0;
        let oldest = self.held.iter().take_while(|run| {
            let has_room = moved <= bytes;
            moved += if has_room { run.bytes } else { 0 };
            has_room
        });
        let count = oldest.count();
        self.held_bytes -= moved;
        let (mut runs, mut level) = (self.held.drain(..count).collect(), 0);
        loop {
            self.stored.push((merged(runs, piece)?, level));
            let alike = self.stored.iter().rev().take_while(|(_, other)| *other == level).count();
            if alike < MOST_FILES {
                return Ok(());
            }
            runs = self.stored.drain(self.stored.len() - alike..).map(|(run, _)| run).collect();
            level += 1;
        }
    }
}

fn merged(runs: Vec<Run>, piece: usize) -> Result<Run> {
    let rows = runs.iter().map(|run| run.rows).sum();
    let bytes = runs.iter().map(|run| run.bytes).sum();
    let mut file = Spill::new()?;
    let pack = |[parts]: [Vec<Batch>; 1]| -> Result<Vec<Packed>> {
        let batch = batch_of(parts)?;
        let order = in_order_of_marks(&batch);
        let step = batch.rows.div_ceil((batch.bytes() * PARTS).div_ceil(piece));
        let part = |start: usize| order.slice(start, step.min(batch.rows - start));
        let starts = (0..batch.rows).step_by(step);
        starts.map(|start| Packed::new(&picked_batch(&batch, &part(start))?)).collect()
    };
    in_order(Groups::new([runs], piece), pack, |parts| {
        parts.into_iter().try_for_each(|part| file.write(part))
    })?;
    Ok(Run::stored(file, rows, bytes))
}
