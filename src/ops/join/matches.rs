//! Each left row's partners, in memory that grows with the sides and not with the pairs.

use std::iter::successors;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::Int64Array;
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::ArrowError;

use super::JoinKind;
use crate::Result;
use crate::exec::context::{Context, Grain};
use crate::exec::limits::{checkpoint, require_room};
use crate::ops::keys::{HASHER, Index, Keyed, Keys, Link, Partitions, Table, parts_for};

/// In place of a row.
const NONE: i64 = -1;
/// Listing more than this takes far longer than a checkpoint.
const MANY_PARTNERS: usize = 256;

pub(super) struct Matches {
    /// Each left row's first partner.
    first: Vec<i64>,
    /// For each right row, the next with its key, and how many follow. Empty if no key repeats.
    later: Vec<(i64, usize)>,
    right_rows: usize,
}

impl Matches {
    /// The most that [`Self::new`] takes, which is when all the right keys repeat.
    pub(super) fn room(left_rows: usize, right_rows: usize) -> usize {
        24 * left_rows + 64 * right_rows
    }

    pub(super) fn new(context: Context, left: &Keys, right: Keys) -> Self {
        let right_rows = right.len();
        let first: Vec<_> = (0..left.len()).map(|_| AtomicI64::new(NONE)).collect();
        let found = |row: usize, (_, partner): Keyed| first[row].store(partner as i64, Relaxed);
        let links = match parts_for(right_rows) {
            ..=16 => probe_in_order(context, left, right, found),
            parts => probe_by_parts(context, left, &right, parts, found),
        };
        let mut later = vec![(NONE, 0); if links.is_empty() { 0 } else { right_rows }];
        // A key's links come last row first, so the next row's count is already known.
        for (row, next) in links {
            pause_at(row);
            later[row] = (next as i64, later[next].1 + 1);
        }
        Self { first: first.into_iter().map(AtomicI64::into_inner).collect(), later, right_rows }
    }

    fn firsts(&self) -> impl Iterator<Item = i64> {
        self.first.iter().enumerate().map(|(row, &first)| {
            pause_at(row);
            first
        })
    }

    /// How many partners each left row has.
    pub(super) fn counts(&self) -> impl Iterator<Item = usize> {
        self.firsts().map(|first| match usize::try_from(first) {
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
        for first in self.firsts().filter(|&first| first != NONE) {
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

    /// A right join counts as a left one. `check` may refuse the number of rows.
    pub(super) fn rows(
        self,
        kind: JoinKind,
        check: impl FnOnce(u128) -> Result<()>,
    ) -> Result<(Int64Array, Int64Array)> {
        let total = self.len(kind);
        check(total)?;
        if total == self.first.len() as u128
            && self.counts().all(|count| rows_for(kind, count) == 1)
        {
            require_room(9 * self.first.len())?;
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
        require_room(len / 4 + self.right_rows)?;
        for (row, count) in (0..).zip(self.counts()) {
            if count > MANY_PARTNERS {
                checkpoint();
            }
            rows.extend(std::iter::repeat_n(row, rows_for(kind, count)));
        }
        rows.resize(len, NONE);
        for (&first, count) in self.first.iter().zip(self.counts()) {
            if count > MANY_PARTNERS {
                checkpoint();
            }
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

/// For a right side that fits in the cache.
fn probe_in_order(
    context: Context,
    left: &Keys,
    right: Keys,
    found: impl Fn(usize, Keyed) + Sync,
) -> Vec<Link> {
    const BATCH: usize = Grain::Fine as usize;
    let (index, links) = Index::new(context, right);
    context.tasks(left.len().div_ceil(BATCH), left.len(), Grain::Fine, |batch| {
        index.look_up(left, batch * BATCH..left.len().min((batch + 1) * BATCH), |row, entry| {
            if left.is_valid(row) {
                found(row, entry);
            }
        });
    });
    links
}

/// Each part's table is built, used and dropped without leaving the cache.
fn probe_by_parts(
    context: Context,
    left: &Keys,
    right: &Keys,
    parts: usize,
    found: impl Fn(usize, Keyed) + Sync,
) -> Vec<Link> {
    let [probes, partners] = [left, right].map(|keys| Partitions::new(context, keys, parts));
    let links = context.tasks(parts, left.len() + right.len(), Grain::Coarse, |part| {
        let ((table, links), hasher) = (Table::new(right, &partners, part), HASHER.clone());
        for run in probes.part(part) {
            for &(word, row) in run {
                if let Some(entry) = table.find(right, left, (word, row), hasher.hash_one(word)) {
                    found(row, entry);
                }
            }
        }
        links
    });
    links.concat()
}

#[inline]
fn pause_at(row: usize) {
    if row.is_multiple_of(1 << 14) {
        checkpoint();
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
