//! Sorts rows that are in memory by their marks.

use anyhow::Result;
use arrow_array::UInt32Array;
use exactcmp_batch::Batch;

use crate::sort::gather::{batch_of, picked_batch};

const DIGIT_BITS: u32 = 11;

pub fn sorted(parts: Vec<Batch>) -> Result<Batch> {
    let batch = batch_of(parts)?;
    if batch.rows == 0 { Ok(batch) } else { picked_batch(&batch, &in_order_of_marks(&batch)) }
}

/// A radix sort, since marks that meet here differ only in their low bits.
pub fn in_order_of_marks(batch: &Batch) -> UInt32Array {
    let marks = batch.last_numbers();
    let least = marks.iter().copied().min().unwrap_or(0);
    let spread = marks.iter().fold(0, |bits, mark| bits | (mark - least));
    let mut order: Vec<u32> = (0..marks.len() as u32).collect();
    let mut next = order.clone();
    for shift in (0..u64::BITS - spread.leading_zeros()).step_by(DIGIT_BITS as usize) {
        let digit = |mark: u64| ((mark - least) >> shift) as usize % (1 << DIGIT_BITS);
        let mut places = [0_u32; 1 << DIGIT_BITS];
        marks.iter().for_each(|&mark| places[digit(mark)] += 1);
        places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before));
        for &row in &order {
            let place = &mut places[digit(marks[row as usize])];
            next[*place as usize] = row;
            *place += 1;
        }
        std::mem::swap(&mut order, &mut next);
    }
    order.into()
}
