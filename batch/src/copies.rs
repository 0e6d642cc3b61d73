//! Copies short strings of bytes. Arrow's kernels call `memcpy` for each, and that branches on the
//! length, so the processor cannot wait for several strings' memory at once.

use arrow_array::{Array, GenericBinaryArray, LargeBinaryArray, OffsetSizeTrait};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

/// So many bytes are copied for any cell that is no longer. The next cell overwrites the excess.
const COPIED: usize = 32;

/// A column of cells that have `total` bytes. Each is given as bytes that start with it, and its
/// length.
#[inline]
pub fn copied_cells<'a>(
    cells: impl ExactSizeIterator<Item = (&'a [u8], usize)>,
    total: usize,
    nulls: Option<NullBuffer>,
) -> LargeBinaryArray {
    let (mut bytes, mut offsets, mut at) = (vec![0; total + COPIED], vec![0; cells.len() + 1], 0);
    for ((rest, length), offset) in cells.zip(&mut offsets[1..]) {
        match rest.first_chunk::<COPIED>() {
            Some(fixed) if length <= COPIED => bytes[at..at + COPIED].copy_from_slice(fixed),
            _ => bytes[at..at + length].copy_from_slice(&rest[..length]),
        }
        at += length;
        *offset = at as i64;
    }
    bytes.truncate(total);
    LargeBinaryArray::new(OffsetBuffer::new(offsets.into()), bytes.into(), nulls)
}

/// Takes cells from several parts. Each place is the index of a part, and a row of it.
pub fn interleave_bytes<O: OffsetSizeTrait>(
    parts: &[&GenericBinaryArray<O>],
    places: &[(usize, usize)],
) -> LargeBinaryArray {
    let slices = Vec::from_iter(parts.iter().map(|it| (it.value_offsets(), it.value_data())));
    let ends = Vec::from_iter(
        places.iter().map(|&(part, row)| [slices[part].0[row], slices[part].0[row + 1]]),
    );
    let cells = ends.iter().zip(places).map(|(&[start, end], &(part, _))| {
        (&slices[part].1[start.as_usize()..], (end - start).as_usize())
    });
    let total = ends.iter().map(|&[start, end]| (end - start).as_usize()).sum();
    let is_valid = |at: usize| parts[places[at].0].is_valid(places[at].1);
    let has_nulls = parts.iter().any(|part| part.null_count() > 0);
    copied_cells(
        cells,
        total,
        has_nulls.then(|| BooleanBuffer::collect_bool(places.len(), is_valid).into()),
    )
}
