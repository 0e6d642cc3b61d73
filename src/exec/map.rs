//! Computes a value for each row of one operand, whatever its encoding.

use std::ops::Range;

use arrow_buffer::NullBuffer;
use rayon::prelude::*;

use super::bitmaps::{bit, into_buffer};
use super::context::{Context, Grain};
use super::limits::checkpoint;
use crate::column::Column;
use crate::column::operand::Operand;

/// Few enough that a batch and its results stay in the cache between two passes.
const BATCH: usize = Grain::Fine as usize;

/// Fills a slice from as many rows of a plain column. If some rows have no result, it gives a
/// bitmap of those that do.
pub(crate) type Convert<'a, T> = &'a (dyn Fn(&Column, &mut [T]) -> Option<Vec<u64>> + Sync);

/// The results, and the rows that are null or have none.
pub(crate) fn map<T: Copy + Default + Send>(
    context: Context,
    operand: &Operand,
    grain: Grain,
    convert: Convert<T>,
) -> (Vec<T>, Option<NullBuffer>) {
    let len = operand.len();
    let (mut values, mut kept) = (vec![T::default(); len], vec![u64::MAX; len.div_ceil(64)]);
    let step = |(index, (out, kept)): (usize, (&mut [T], &mut [u64]))| {
        checkpoint();
        let rows = index * BATCH..index * BATCH + out.len();
        match operand.plain() {
            Some(leaf) => {
                if let Some(words) = convert(&leaf.slice(rows), out) {
                    kept.copy_from_slice(&words);
                }
            }
            None => by_leaves(operand, rows, convert, out, kept),
        }
    };
    if context.splits(len, grain) {
        let batches = values.par_chunks_mut(BATCH).zip(kept.par_chunks_mut(BATCH / 64));
        batches.enumerate().with_min_len(grain as usize / BATCH).for_each(step);
    } else {
        values.chunks_mut(BATCH).zip(kept.chunks_mut(BATCH / 64)).enumerate().for_each(step);
    }
    let kept = Some(NullBuffer::new(into_buffer(kept, len))).filter(|kept| kept.null_count() > 0);
    (values, NullBuffer::union(operand.nulls(len).as_ref(), kept.as_ref()))
}

fn by_leaves<T: Copy + Default>(
    operand: &Operand,
    rows: Range<usize>,
    convert: Convert<T>,
    out: &mut [T],
    kept: &mut [u64],
) {
    let mut groups = vec![(Vec::new(), Vec::new()); operand.leaves.len()];
    for (position, row) in rows.enumerate() {
        if let Some((leaf, index)) = operand.locate(row) {
            groups[leaf].0.push(position);
            groups[leaf].1.push(index);
        }
    }
    for (leaf, (positions, indices)) in operand.leaves.iter().zip(groups) {
        if positions.is_empty() {
            continue;
        }
        let mut results = vec![T::default(); positions.len()];
        let words = convert(&leaf.pick(&indices), &mut results);
        for (index, position) in positions.into_iter().enumerate() {
            out[position] = results[index];
            if words.as_ref().is_some_and(|words| !bit(words, index)) {
                kept[position / 64] &= !(1 << (position % 64));
            }
        }
    }
}

/// A [`Convert`] that asks `result` about one row at a time.
#[inline]
pub(crate) fn by_row<T>(out: &mut [T], result: impl Fn(usize) -> Option<T>) -> Option<Vec<u64>> {
    let mut kept = vec![0; out.len().div_ceil(64)];
    for (row, out) in out.iter_mut().enumerate() {
        if let Some(value) = result(row) {
            *out = value;
            kept[row / 64] |= 1 << (row % 64);
        }
    }
    Some(kept)
}

/// A [`Convert`]'s inner loop, for the compiler to vectorise.
#[inline(always)]
pub(crate) fn each<T: Copy, U>(values: &[T], out: &mut [U], result: impl Fn(T) -> U) {
    for (out, &value) in out.iter_mut().zip(values) {
        *out = result(value);
    }
}
