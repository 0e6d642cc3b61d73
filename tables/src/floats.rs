//! What a column becomes as floats.

use anyhow::Result;
use arrow_array::{Array, Float32Array, Float64Array, make_array};

use crate::engine;

/// The nearest float64 and the nearest float32 to each value.
pub fn nearest_floats(column: &dyn Array) -> Result<(Float64Array, Float32Array)> {
    let doubles = exactcmp::promote(column)?;
    let order = engine().compare(&make_array(column.to_data()), &doubles)?;
    // Rounding twice goes wrong where the double lands midway between two singles. An inexact
    // double with its last bit set never does.
    let singles = doubles.values().iter().zip(order.values()).map(|(&double, &order)| {
        let to_odd = match order {
            _ if double.to_bits() & 1 == 1 => double,
            ..0 => double.next_down(),
            0 => double,
            1.. => double.next_up(),
        };
        to_odd as f32
    });
    let singles = Float32Array::new(singles.collect(), doubles.nulls().cloned());
    Ok((doubles, singles))
}
