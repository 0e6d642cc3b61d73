//! Sorts keys into parts by their hashes, so that each part's table fits in the cache.

use super::{HASHER, Keys};
use crate::exec::context::{Context, Grain};

const ROWS_PER_PART: usize = 6_000;
/// Writing to more places at once than this would itself miss the cache.
const MAX_PARTS: usize = 2_048;
/// Rows that one task sorts.
const RUN: usize = 1 << 17;

/// A key's word, and its row.
pub(crate) type Keyed = (i64, usize);

/// The rows that are not null.
pub(crate) struct Partitions {
    runs: Vec<Run>,
}

struct Run {
    rows: Vec<Keyed>,
    /// Where each part starts, and the last one ends.
    starts: Vec<usize>,
}

/// A power of two.
pub(crate) fn parts_for(rows: usize) -> usize {
    match rows / ROWS_PER_PART {
        ..4 => 1,
        parts => parts.next_power_of_two().min(MAX_PARTS),
    }
}

/// A table itself uses a hash's lowest and highest bits.
pub(crate) const PART_SHIFT: u32 = 44;

#[inline(always)]
pub(crate) fn part_of(hash: u64, parts: usize) -> usize {
    (hash >> PART_SHIFT) as usize & (parts - 1)
}

impl Partitions {
    pub(crate) fn new(context: Context, keys: &Keys, parts: usize) -> Self {
        let hasher = HASHER.clone();
        let sort = |run: usize| {
            let words = &keys.words[run * RUN..keys.len().min((run + 1) * RUN)];
            // Nulls go to a part of their own, past the last.
            let part = |(row, word): (usize, &i64)| match keys.is_valid(row) {
                true => part_of(hasher.hash_one(word), parts) as u16,
                false => parts as u16,
            };
            let places: Vec<_> = (run * RUN..).zip(words).map(part).collect();
            let mut starts = vec![0; parts + 2];
            places.iter().for_each(|&part| starts[usize::from(part) + 1] += 1);
            (1..starts.len()).for_each(|part| starts[part] += starts[part - 1]);
            let (mut rows, mut next) = (vec![(0, 0); words.len()], starts.clone());
            for ((row, &word), part) in (run * RUN..).zip(words).zip(places) {
                rows[next[usize::from(part)]] = (word, row);
                next[usize::from(part)] += 1;
            }
            Run { rows, starts }
        };
        Self { runs: context.tasks(keys.len().div_ceil(RUN), keys.len(), Grain::Coarse, sort) }
    }

    /// A part's rows, in order.
    pub(crate) fn part(&self, part: usize) -> impl DoubleEndedIterator<Item = &[Keyed]> + Clone {
        self.runs.iter().map(move |run| &run.rows[run.starts[part]..run.starts[part + 1]])
    }
}
