//! Encodes each row's key as bytes, which are equal exactly when the keys are.

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, LargeBinaryArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::DataType;
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Cells, engine};

use crate::diff::comparator::Comparator;

/// The tag of an int64.
const INTEGER: u8 = 3;

/// The value of a key that is one int64.
#[inline]
pub(super) fn lone_integer(key: &[u8]) -> Option<i64> {
    key.strip_prefix(&[INTEGER])?.try_into().ok().map(i64::from_le_bytes)
}

/// Encoded keys, end to end in one buffer. An allocation for each key would triple the memory.
#[derive(PartialEq)]
pub struct KeyList {
    bytes: Vec<u8>,
    /// The offset at which each key starts, and then the offset at which the last one ends.
    starts: Vec<usize>,
}

impl Default for KeyList {
    fn default() -> Self {
        Self { bytes: Vec::new(), starts: vec![0] }
    }
}

impl KeyList {
    /// Encodes the key columns of a batch. Each cell becomes a tag (0 for a null, 1 for a number, 2
    /// for bytes, 3 for an int64) and then its value. A value of variable length has its length in
    /// front, except in the last column.
    pub fn of<'a>(
        columns: impl Iterator<Item = (&'a Comparator, &'a Cells)>,
        rows: usize,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        for (comparator, cells) in columns {
            let comparable = comparator.comparable(cells)?;
            // Nearly all numbers in keys are integers, which need no other spelling.
            let integers = engine().cast_or_null(&comparable.numbers, &DataType::Int64)?;
            let has_others = integers.null_count() > comparable.numbers.logical_null_count();
            let others = has_others.then(|| engine().key(&comparable.numbers)).transpose()?;
            let integers = integers.as_primitive::<Int64Type>().clone();
            parts.push((integers, others, comparable.bytes));
        }
        if let [(integers, ..)] = &parts[..]
            && integers.null_count() == 0
        {
            let mut keys = vec![[INTEGER; 9]; rows];
            keys.iter_mut()
                .zip(integers.values())
                .for_each(|(key, it)| key[1..].copy_from_slice(&it.to_le_bytes()));
            return Ok(Self {
                bytes: keys.into_flattened(),
                starts: (0..rows + 1).map(|row| 9 * row).collect(),
            });
        }
        let mut list = Self::default();
        list.bytes.reserve(9 * parts.len() * rows);
        list.starts.reserve(rows);
        for row in 0..rows {
            let key = &mut list.bytes;
            for (index, (integers, others, bytes)) in parts.iter().enumerate() {
                if integers.is_valid(row) {
                    key.push(INTEGER);
                    key.extend_from_slice(&integers.value(row).to_le_bytes());
                    continue;
                }
                let [other, bytes] = [others, bytes]
                    .map(|it| it.as_ref().filter(|it| it.is_valid(row)).map(|it| it.value(row)));
                let (tag, part) = match (other, bytes) {
                    (Some(number), _) => (1, number),
                    (_, Some(bytes)) => (2, bytes),
                    _ => (0, &[][..]),
                };
                key.push(tag);
                if index + 1 < parts.len() {
                    key.extend_from_slice(&u32::try_from(part.len())?.to_le_bytes());
                }
                key.extend_from_slice(part);
            }
            list.starts.push(key.len());
        }
        Ok(list)
    }

    pub fn from_array(keys: &LargeBinaryArray) -> Self {
        let starts = keys.offsets().iter().map(|&start| start as usize).collect();
        Self { bytes: keys.values().to_vec(), starts }
    }

    pub fn into_array(self) -> LargeBinaryArray {
        let starts = self.starts.into_iter().map(|start| start as i64).collect();
        LargeBinaryArray::new(OffsetBuffer::new(starts), self.bytes.into(), None)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.starts.windows(2).map(|ends| &self.bytes[ends[0]..ends[1]])
    }

    /// Whether each key is above the one before it, the first being above `earlier`. A lone integer
    /// counts by its value, and any other key by its bytes. The empty key is below all.
    pub fn ascends_from(&self, earlier: &[u8]) -> bool {
        let keys = std::iter::once(earlier).chain(self.iter());
        let ranks = keys.map(|key| lone_integer(key).map_or((None, key), |it| (Some(it), &[][..])));
        ranks.is_sorted_by(|a, b| a < b)
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.starts[index]..self.starts[index + 1]]
    }

    /// Adds a key at `index`, after empty keys at the indices that are skipped.
    #[inline]
    pub(super) fn push_at(&mut self, index: usize, key: &[u8]) -> Result<()> {
        let skipped = index - self.len();
        reserve(&mut self.bytes, key.len())?;
        reserve(&mut self.starts, skipped + 1)?;
        self.starts.resize(index + 1, self.bytes.len());
        self.bytes.extend_from_slice(key);
        self.starts.push(self.bytes.len());
        Ok(())
    }
}
