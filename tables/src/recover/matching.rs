//! Counts the intact IDs in each damaged ID's window. It uses binary search and never lists the
//! candidates, so a window that holds millions of IDs costs no more than another.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ahash::RandomState;
use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Decimal128Array, Int64Array, LargeBinaryArray, UInt8Array};
use exactcmp_batch::Batch;

use super::doubt::{NEIGHBOURS, RecoveryTally};
use crate::damage::Windows;
use crate::diff::{KeyIndex, KeyList, SORT_KEY_SHIFT};
use crate::sort::gather::concat_batches;

/// Returns the IDs of a batch from `Recoverer::key_batch`, and each row's encoded `also` columns.
pub fn ids_and_keys(batch: &Batch) -> (&Decimal128Array, &LargeBinaryArray) {
    (batch.columns[0].values.as_primitive(), batch.columns[1].values.as_binary())
}

pub fn sort_key_of(hasher: &RandomState, also: &[u8], bucket: u64) -> u64 {
    hasher.hash_one((also, bucket)) >> SORT_KEY_SHIFT
}

/// The result of matching one group of rows.
#[derive(Default)]
pub struct Matches {
    /// A row for each damaged row, with four columns: its candidate if it has exactly one, its
    /// count of candidates, its group in `RecoveryTally`, and its row number.
    pub batch: Batch,
    pub tally: RecoveryTally,
    /// The smallest range that includes zero and every single candidate. It decides the result's
    /// type.
    pub range: [i128; 2],
}

/// Finds the candidates for one of the sorter's groups, which has rows of both tables.
pub fn candidates([damaged, intact]: [Vec<Batch>; 2], windows: &Windows) -> Result<Matches> {
    let (damaged, intact) = (concat_batches(damaged)?, concat_batches(intact)?);
    if damaged.rows == 0 {
        return Ok(Matches::default());
    }
    let mut index = KeyIndex::default();
    let mut classes = |batch: &Batch| index.numbers(&KeyList::from_array(ids_and_keys(batch).1));
    let mut known: Vec<(u32, i128)> = Vec::new();
    if intact.rows > 0 {
        known.extend(
            classes(&intact)?.into_iter().zip(ids_and_keys(&intact).0.values().iter().copied()),
        );
    }
    // An ID that stands in several rows is one candidate.
    known.sort_unstable();
    known.dedup();

    let rows = classes(&damaged)?.into_iter().zip(ids_and_keys(&damaged).0).enumerate();
    let mut rows: Vec<_> = rows.filter_map(|(row, (class, id))| Some((class, id?, row))).collect();
    rows.sort_unstable();

    let mut found = Matches::default();
    found.tally.add_rows(0, damaged.rows - rows.len());
    let (mut ids, mut groups) = (vec![None; damaged.rows], vec![None; damaged.rows]);
    let (mut counts, mut rest) = (vec![0; damaged.rows], &known[..]);
    for rows in rows.chunk_by(|a, b| a.0 == b.0) {
        rest = &rest[galloping_partition_point(rest, |it| it.0 < rows[0].0)..];
        let known = &rest[..galloping_partition_point(rest, |it| it.0 == rows[0].0)];
        for rows in rows.chunk_by(|a, b| a.1 == b.1) {
            let (id, window) = (rows[0].1, windows.of(rows[0].1));
            let (below, rest) =
                known.split_at(known.partition_point(|it| it.1 < *window.ids.start()));
            let (mut within, above) =
                rest.split_at(galloping_partition_point(rest, |it| it.1 <= *window.ids.end()));
            let mut group = None;
            if window.is_likely_damaged && window.ids.start() < window.ids.end() {
                let crowding = crowding([below, above], id, &window.ids, windows);
                group = Some(found.tally.add_value(within.len(), crowding, rows.len()));
            } else if within.binary_search_by_key(&id, |it| it.1).is_err() {
                // This ID is probably undamaged, and has no exact match, so it gets no candidates.
                // Damage that is merely possible can make an exact match ambiguous, but never
                // supplies a match.
                within = &[];
            }
            found.tally.add_rows(within.len(), rows.len());
            let only = if let &[(_, only)] = within { Some(only) } else { None };
            if let Some(only) = only {
                found.range = [found.range[0].min(only), found.range[1].max(only)];
            }
            for &(.., row) in rows {
                (ids[row], counts[row], groups[row]) = (only, within.len() as i64, group);
            }
        }
    }
    let new: [ArrayRef; 3] = [
        Arc::new(Decimal128Array::from(ids).with_precision_and_scale(38, 0)?),
        Arc::new(Int64Array::from(counts)),
        Arc::new(UInt8Array::from(groups)),
    ];
    let columns = new.into_iter().map(Into::into).chain([damaged.columns[2].clone()]).collect();
    Ok(Matches { batch: Batch { columns, rows: damaged.rows, lines: None }, ..found })
}

/// Like `partition_point`, but quicker when the point is near the start, as it usually is here.
fn galloping_partition_point<T>(sorted: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut reach = 1;
    while sorted.get(reach).is_some_and(&is_before) {
        reach *= 4;
    }
    sorted[..reach.min(sorted.len())].partition_point(is_before)
}

/// Measures how densely the intact IDs lie around a damaged ID. It lays `NEIGHBOURS` windows of the
/// same width on each side of the ID's own, and counts those that hold an intact ID. It returns the
/// larger of the two sides' counts.
///
/// Only intact IDs in the ID's own bucket count, since others may be in another of the sorter's
/// groups, depending on the memory budget. A bucket is at least about `2 * NEIGHBOURS` windows
/// wide, so it holds one side whole.
fn crowding(
    [mut below, mut above]: [&[(u32, i128)]; 2],
    id: i128,
    window: &RangeInclusive<i128>,
    windows: &Windows,
) -> usize {
    let (start, end) = (*window.start(), *window.end());
    let (width, bucket) = (end.abs_diff(start) + 1, windows.bucket_of(id));
    let place = |other: i128, edge: i128| {
        let distance = other.abs_diff(edge) - 1;
        let is_near = distance / (NEIGHBOURS as u128) < width && other.signum() == id.signum();
        (is_near && windows.bucket_of(other) == bucket).then(|| distance / width)
    };
    let mut filled = [0, 0];
    while let Some(at) = below.last().and_then(|it| place(it.1, start)) {
        below = &below[..below.partition_point(|it| place(it.1, start) != Some(at))];
        filled[0] += 1;
    }
    while let Some(at) = above.first().and_then(|it| place(it.1, end)) {
        above = &above[galloping_partition_point(above, |it| place(it.1, end) == Some(at))..];
        filled[1] += 1;
    }
    filled[0].max(filled[1])
}

#[cfg(test)]
mod tests;
