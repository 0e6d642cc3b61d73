//! Each left row's partners, in memory that grows with the sides and not with the pairs.

use std::iter::successors;

use arrow_array::Int64Array;
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::ArrowError;
use rayon::prelude::*;

use super::JoinKind;
use crate::Result;
use crate::context::{Context, Grain};
use crate::keys::{Index, Keys};

/// In place of a row.
const NONE: i64 = -1;

pub(super) struct Matches {
    /// Each left row's first partner.
    first: Vec<i64>,
    /// For each right row, the next with its key, and how many follow. Empty if no key repeats.
    later: Vec<(i64, usize)>,
    right_rows: usize,
}

impl Matches {
    pub(super) fn new(context: Context, left: &Keys, right: Keys) -> Self {
        const BATCH: usize = Grain::Fine as usize;
        let right_rows = right.len();
        let (index, links) = Index::<(i64, usize)>::new(context, right);
        let mut later = vec![(NONE, 0); if links.is_empty() { 0 } else { right_rows }];
        // A key's links come last row first, so the next row's count is already known.
        for (row, next) in links {
            later[row] = (next as i64, later[next].1 + 1);
        }

        let mut first = vec![0; left.len()];
        let probe = |(batch, out): (usize, &mut [i64])| {
            for (row, out) in (batch * BATCH..).zip(out) {
                let found = left.is_valid(row).then(|| index.find(left, row)).flatten();
                *out = found.map_or(NONE, |(_, partner)| partner as i64);
            }
        };
        if context.splits(left.len(), Grain::Fine) {
            first.par_chunks_mut(BATCH).enumerate().for_each(probe);
        } else {
            first.chunks_mut(BATCH).enumerate().for_each(probe);
        }
        Self { first, later, right_rows }
    }

    /// How many partners each left row has.
    pub(super) fn counts(&self) -> impl Iterator<Item = usize> {
        self.first.iter().map(|&first| match usize::try_from(first) {
            Ok(first) => 1 + self.later.get(first).map_or(0, |&(_, count)| count),
            Err(_) => 0,
        })
    }

    /// The right row `first`, and those after it with its key.
    fn partners(&self, first: i64) -> impl Iterator<Item = i64> {
        let some = |row| (row != NONE).then_some(row);
        successors(some(first), move |&row| some(self.later.get(row as usize)?.0))
    }

    fn unmatched_right_rows(&self) -> impl Iterator<Item = i64> + use<> {
        let mut is_matched = vec![false; self.right_rows];
        for &first in self.first.iter().filter(|&&first| first != NONE) {
            if !is_matched[first as usize] {
                self.partners(first).for_each(|row| is_matched[row as usize] = true);
            }
        }
        (0..).zip(is_matched).filter_map(|(row, is_matched)| (!is_matched).then_some(row))
    }

    /// A right join counts as a left one.
    pub(super) fn len(&self, kind: JoinKind) -> u128 {
        let from_left: u128 = self.counts().map(|count| rows_for(kind, count) as u128).sum();
        match kind {
            JoinKind::Outer => from_left + self.unmatched_right_rows().count() as u128,
            _ => from_left,
        }
    }

    /// A right join counts as a left one.
    pub(super) fn rows(self, kind: JoinKind) -> Result<(Int64Array, Int64Array)> {
        let total = self.len(kind);
        if total == self.first.len() as u128
            && self.counts().all(|count| rows_for(kind, count) == 1)
        {
            let left = Int64Array::from_iter_values(0..total as i64);
            return Ok((left, with_nulls(self.first.into())));
        }
        // One allocation for both sides, so that the system judges the whole need.
        let mut rows: Vec<i64> = Vec::new();
        let len = usize::try_from(total).ok();
        let len = len.filter(|len| rows.try_reserve_exact(len.saturating_mul(2)).is_ok());
        let len = len.ok_or_else(|| {
            ArrowError::MemoryError(format!("a join of {total} rows does not fit in memory"))
        })?;
        for (row, count) in (0..).zip(self.counts()) {
            rows.extend(std::iter::repeat_n(row, rows_for(kind, count)));
        }
        rows.resize(len, NONE);
        for (&first, count) in self.first.iter().zip(self.counts()) {
            match rows_for(kind, count) {
                0 => {}
                1 => rows.push(first),
                _ => rows.extend(self.partners(first)),
            }
        }
        if kind == JoinKind::Outer {
            rows.extend(self.unmatched_right_rows());
        }
        let rows = ScalarBuffer::from(rows);
        Ok((with_nulls(rows.slice(0, len)), with_nulls(rows.slice(len, len))))
    }
}

/// The rows that a left row with this many partners gives.
#[inline]
fn rows_for(kind: JoinKind, partners: usize) -> usize {
    match kind {
        JoinKind::Inner => partners,
        JoinKind::Left | JoinKind::Right | JoinKind::Outer => partners.max(1),
        JoinKind::Semi => partners.min(1),
        JoinKind::Anti => usize::from(partners == 0),
    }
}

fn with_nulls(rows: ScalarBuffer<i64>) -> Int64Array {
    let valid = || BooleanBuffer::collect_bool(rows.len(), |row| rows[row] != NONE);
    let nulls = rows.contains(&NONE).then(|| NullBuffer::new(valid()));
    Int64Array::new(rows, nulls)
}
