//! Copies cells from scattered places, faster than Arrow's kernels do. Those wait for each cell's
//! memory, and call `memcpy` for each string.

use arrow_array::{
    Array, ArrowPrimitiveType, GenericBinaryArray, LargeBinaryArray, OffsetSizeTrait,
    PrimitiveArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use exactcmp::internal::prefetch;

/// A cell is fetched so many cells before it is copied.
const AHEAD: usize = 32;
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
pub fn interleave_primitives<T: ArrowPrimitiveType>(
    parts: &[&PrimitiveArray<T>],
    places: &[(usize, usize)],
) -> PrimitiveArray<T> {
    let slices = Vec::from_iter(parts.iter().map(|it| &it.values()[..]));
    let rests = prefetched(places.len(), |at| &slices[places[at].0][places[at].1..]);
    PrimitiveArray::new(Vec::from_iter(rests.map(|it| it[0])).into(), nulls_at(parts, places))
        .with_data_type(parts[0].data_type().clone())
}

/// Like [`interleave_primitives`], for strings of bytes.
pub fn interleave_bytes<O: OffsetSizeTrait>(
    parts: &[&GenericBinaryArray<O>],
    places: &[(usize, usize)],
) -> LargeBinaryArray {
    let slices = Vec::from_iter(parts.iter().map(|it| (it.value_offsets(), it.value_data())));
    let offsets = prefetched(places.len(), |at| &slices[places[at].0].0[places[at].1..]);
    let cells = Vec::from_iter(offsets.zip(places).map(|(ends, &(part, _))| {
        (&slices[part].1[ends[0].as_usize()..], (ends[1] - ends[0]).as_usize())
    }));
    let cell = |at: usize| {
        if let Some(&(rest, _)) = cells.get(at + AHEAD) {
            rest.first().into_iter().chain(rest.get(COPIED - 1)).for_each(prefetch);
        }
        cells[at]
    };
    let total = cells.iter().map(|&(_, length)| length).sum();
    copied_cells((0..cells.len()).map(cell), total, nulls_at(parts, places))
}

/// Yields `count` slices, and fetches the start of each ahead of time.
#[inline(always)]
fn prefetched<'a, T: Copy + 'a>(
    count: usize,
    slice: impl Fn(usize) -> &'a [T],
) -> impl Iterator<Item = &'a [T]> {
    (0..count).map(move |at| {
        prefetch(&slice((at + AHEAD).min(count - 1))[0]);
        slice(at)
    })
}

fn nulls_at(parts: &[&impl Array], places: &[(usize, usize)]) -> Option<NullBuffer> {
    let is_valid = |at: usize| parts[places[at].0].is_valid(places[at].1);
    let has_nulls = parts.iter().any(|part| part.null_count() > 0);
    has_nulls.then(|| BooleanBuffer::collect_bool(places.len(), is_valid).into())
}
