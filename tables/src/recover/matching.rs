//! Counts the intact IDs in each damaged one's window, by searching and never by listing them.

use std::sync::Arc;

use ahash::RandomState;
use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, Decimal128Array, Int64Array, LargeBinaryArray};

use crate::Batch;
use crate::damage::Windows;
use crate::diff::{KeyIndex, KeyList, MARK_SHIFT};
use crate::held::batch_of;

/// A batch's IDs, and what must be equal for each.
pub fn keyed(batch: &Batch) -> (&Decimal128Array, &LargeBinaryArray) {
    (batch.columns[0].values.as_primitive(), batch.columns[1].values.as_binary())
}

pub fn mark_of(hasher: &RandomState, also: &[u8], cell: u64) -> u64 {
    hasher.hash_one((also, cell)) >> MARK_SHIFT
}

#[derive(Default)]
pub struct Found {
    /// The IDs, their counts of candidates, and the damaged rows' numbers.
    pub batch: Batch,
    /// The rows with no candidate, one, and several.
    pub counts: [u64; 3],
    /// Holds zero and every ID that was found.
    pub range: [i128; 2],
}

pub fn candidates([damaged, intact]: [Vec<Batch>; 2], windows: &Windows) -> Result<Found> {
    let (damaged, intact) = (batch_of(damaged)?, batch_of(intact)?);
    if damaged.rows == 0 {
        return Ok(Found::default());
    }
    let mut index = KeyIndex::default();
    let mut classes = |batch: &Batch| index.numbers(&KeyList::from_array(keyed(batch).1));
    let mut known: Vec<(u32, i128)> = Vec::new();
    if intact.rows > 0 {
        known.extend(classes(&intact)?.into_iter().zip(keyed(&intact).0.values().iter().copied()));
    }
    // An ID that stands in several rows is one candidate.
    known.sort_unstable();
    known.dedup();

    let (mut found, mut counts) = (Found::default(), Vec::with_capacity(damaged.rows));
    let rows = classes(&damaged)?.into_iter().zip(keyed(&damaged).0);
    let ids = rows.map(|(class, id)| {
        let within = id.map_or(&[][..], |id| {
            let window = windows.of(id);
            let rest = &known[known.partition_point(|&it| it < (class, *window.start()))..];
            let is_within = |it: &(u32, i128)| *it <= (class, *window.end());
            // Most windows hold one ID.
            let reach =
                if rest.get(1).is_some_and(is_within) { rest.len() } else { rest.len().min(1) };
            &rest[..rest[..reach].partition_point(is_within)]
        });
        counts.push(within.len() as i64);
        found.counts[within.len().min(2)] += 1;
        let &[(_, only)] = within else { return None };
        found.range = [found.range[0].min(only), found.range[1].max(only)];
        Some(only)
    });
    let ids = ids.collect::<Decimal128Array>().with_precision_and_scale(38, 0)?;
    let new: [ArrayRef; 2] = [Arc::new(ids), Arc::new(Int64Array::from(counts))];
    let columns = new.into_iter().map(Into::into).chain([damaged.columns[2].clone()]).collect();
    Ok(Found { batch: Batch { columns, rows: damaged.rows, lines: None }, ..found })
}
