//! Runs a query on plain columns over operands that may be dictionaries, runs or unions.

use std::ops::Range;

use arrow_buffer::{ArrowNativeType, BooleanBuffer, BooleanBufferBuilder};

use super::bitmaps::{Bitmaps, Words, bit, into_buffer};
use super::context::{Context, Grain};
use crate::column::Column;
use crate::column::operand::{Encoding, Operand, key};

/// Computes bitmaps from two plain columns and their number of rows.
pub(crate) type Query<'a> = &'a (dyn Fn(Context, &Column, &Column, usize) -> Bitmaps + Sync);

/// The query's `N` bitmaps. Null rows get arbitrary bits.
pub(crate) fn evaluate<const N: usize>(
    context: Context,
    query: Query,
    left: &Operand,
    right: &Operand,
    len: usize,
) -> [BooleanBuffer; N] {
    // A short slice can refer to many more stored values than it has rows.
    let is_compact = |operand: &Operand| operand.leaves.iter().all(|leaf| leaf.len() <= len);
    let by_stored_values = |operand: &Operand, query: &dyn Fn(&Column) -> Bitmaps| {
        let mut results: Vec<_> =
            operand.leaves.iter().map(|leaf| (query(leaf), leaf.len())).collect();
        std::array::from_fn(|index| {
            let take = |(bitmaps, len): &mut (Bitmaps, _)| {
                into_buffer(std::mem::take(&mut bitmaps[index]), *len)
            };
            decode(&operand.encoding, &results.iter_mut().map(take).collect::<Vec<_>>())
        })
    };
    let mut bitmaps = match (left.plain(), right.plain()) {
        _ if left.leaves.is_empty() || right.leaves.is_empty() => {
            return std::array::from_fn(|_| BooleanBuffer::new_unset(len));
        }
        (Some(left), Some(right)) => query(context, left, right, len),
        (None, Some(scalar)) if scalar.repeats && is_compact(left) => {
            return by_stored_values(left, &|leaf| query(context, leaf, scalar, leaf.len()));
        }
        (Some(scalar), None) if scalar.repeats && is_compact(right) => {
            return by_stored_values(right, &|leaf| query(context, scalar, leaf, leaf.len()));
        }
        _ => context.fill(N, len, Grain::Fine, &|rows, out| {
            by_groups(context.single_threaded(), query, left, right, rows, out);
        }),
    };
    std::array::from_fn(|index| into_buffer(std::mem::take(&mut bitmaps[index]), len))
}

/// A bit for each row of the encoding, from a bit for each value of each leaf.
fn decode(encoding: &Encoding, leaves: &[BooleanBuffer]) -> BooleanBuffer {
    // The Null type has no bits, and a key under a null may point anywhere.
    let at = |bits: &BooleanBuffer, index: usize| index < bits.len() && bits.value(index);
    match encoding {
        Encoding::Null => BooleanBuffer::new_unset(0),
        Encoding::Leaf { leaf, .. } => leaves[*leaf].clone(),
        Encoding::Dictionary { keys, values, .. } => {
            let values = decode(values, leaves);
            BooleanBuffer::collect_bool(keys.len(), |row| at(&values, key(keys, row)))
        }
        Encoding::Runs { ends, first, values } => {
            let values = decode(values, leaves);
            let mut rows = BooleanBufferBuilder::new(ends.last().copied().unwrap_or(0));
            for (run, end) in ends.iter().enumerate() {
                rows.append_n(end - rows.len(), at(&values, first + run));
            }
            rows.finish()
        }
        Encoding::Union { type_ids, offsets, children } => {
            let children: Vec<_> = children.iter().map(|child| decode(child, leaves)).collect();
            BooleanBuffer::collect_bool(type_ids.len(), |row| {
                let index = offsets.map_or(row, |offsets| offsets[row].as_usize());
                at(&children[type_ids[row].as_usize()], index)
            })
        }
    }
}

/// The rows of a batch whose two values come from the same two leaves.
#[derive(Clone, Default)]
struct Group {
    positions: Vec<usize>,
    left: Vec<usize>,
    right: Vec<usize>,
}

/// Sorts rows by the leaves they come from, a batch at a time, and queries each group.
fn by_groups(
    context: Context,
    query: Query,
    left: &Operand,
    right: &Operand,
    rows: Range<usize>,
    out: &mut Words,
) {
    const BATCH: usize = Grain::Fine as usize;
    let width = right.leaves.len();
    let mut groups = vec![Group::default(); left.leaves.len() * width];
    for start in rows.clone().step_by(BATCH) {
        for row in start..rows.end.min(start + BATCH) {
            if let (Some(left), Some(right)) = (left.locate(row), right.locate(row)) {
                let group = &mut groups[left.0 * width + right.0];
                group.positions.push(row - rows.start);
                group.left.push(left.1);
                group.right.push(right.1);
            }
        }
        for (pair, group) in
            groups.iter_mut().enumerate().filter(|(_, group)| !group.positions.is_empty())
        {
            let left = left.leaves[pair / width].pick(&group.left);
            let right = right.leaves[pair % width].pick(&group.right);
            let bitmaps = query(context, &left, &right, group.positions.len());
            for (words, out) in
                bitmaps.iter().zip(out.iter_mut()).filter(|(_, out)| !out.is_empty())
            {
                for (index, position) in group.positions.iter().enumerate() {
                    out[position / 64] |= u64::from(bit(words, index)) << (position % 64);
                }
            }
            [&mut group.positions, &mut group.left, &mut group.right]
                .into_iter()
                .for_each(Vec::clear);
        }
    }
}
