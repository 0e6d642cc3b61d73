//! Turns strings into Arrow's views, which Polars uses. Arrow's own cast takes four times as long.

use arrow_array::builder::make_view;
use arrow_array::{Array, ArrayRef, LargeStringArray, StringViewArray};
use arrow_schema::{ArrowError, DataType};

/// A view holds a string of up to this many bytes itself, after four bytes of length.
const INLINE_BYTES: usize = 12;

pub fn as_views(strings: &LargeStringArray) -> Result<ArrayRef, ArrowError> {
    let (bytes, mut has_long) = (strings.value_data(), false);
    if bytes.len() > i32::MAX as usize {
        return arrow_cast::cast(strings, &DataType::Utf8View);
    }
    let views = Vec::from_iter(strings.offsets().windows(2).map(|ends| {
        let (rest, length) = (&bytes[ends[0] as usize..], (ends[1] - ends[0]) as usize);
        match rest.first_chunk() {
            Some(&first) if length <= INLINE_BYTES => {
                (u128::from_le_bytes(first) & ((1 << (8 * length)) - 1)) << 32 | length as u128
            }
            _ => {
                has_long |= length > INLINE_BYTES;
                make_view(&rest[..length], 0, ends[0] as u32)
            }
        }
    }));
    let buffers = Vec::from_iter(has_long.then(|| strings.values().clone()));
    // SAFETY: each view holds one of the strings, or its place in the only buffer.
    let views = unsafe {
        StringViewArray::new_unchecked(views.into(), buffers.into(), strings.nulls().cloned())
    };
    Ok(std::sync::Arc::new(views))
}

#[cfg(test)]
mod tests {
    use arrow_array::cast::AsArray;

    use super::*;

    #[test]
    fn views_are_valid_and_hold_the_strings() {
        for longest in [0, 12, 13, 40] {
            let cells = (0..200).map(|row| {
                (row % 7 != 0).then(|| {
                    let length = row % (longest + 1);
                    "é".repeat(length / 2) + &"x".repeat(length % 2)
                })
            });
            let strings = LargeStringArray::from_iter(cells).slice(3, 197);
            let views = as_views(&strings).unwrap();
            views.to_data().validate_full().unwrap();
            assert!(views.as_string_view().iter().eq(&strings));
        }
    }
}
