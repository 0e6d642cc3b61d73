//! Sorts rows that are in memory by their sort keys.

use anyhow::Result;
use arrow_array::UInt32Array;
use exactcmp_batch::Batch;

use crate::sort::gather::{concat_batches, take_batch};

const DIGIT_BITS: u32 = 11;

/// Concatenates the batches, and sorts their rows.
pub fn sorted(parts: Vec<Batch>) -> Result<Batch> {
    let batch = concat_batches(parts)?;
    if batch.rows == 0 { Ok(batch) } else { take_batch(&batch, &sorted_indices(&batch)) }
}

/// Returns the row indices in the order of the rows' sort keys. A radix sort needs few passes here,
/// since the sort keys of one piece or group differ only in their low bits.
pub fn sorted_indices(batch: &Batch) -> UInt32Array {
    let sort_keys = batch.last_numbers();
    let least = sort_keys.iter().copied().min().unwrap_or(0);
    let spread = sort_keys.iter().fold(0, |bits, sort_key| bits | (sort_key - least));
    let mut order: Vec<u32> = (0..sort_keys.len() as u32).collect();
    let mut next = order.clone();
    for shift in (0..u64::BITS - spread.leading_zeros()).step_by(DIGIT_BITS as usize) {
        let digit = |sort_key: u64| ((sort_key - least) >> shift) as usize % (1 << DIGIT_BITS);
        let mut places = [0_u32; 1 << DIGIT_BITS];
        sort_keys.iter().for_each(|&sort_key| places[digit(sort_key)] += 1);
        places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        for &row in &order {
            let place = &mut places[digit(sort_keys[row as usize])];
            next[*place as usize] = row;
            *place += 1;
        }
        std::mem::swap(&mut order, &mut next);
    }
    order.into()
}
