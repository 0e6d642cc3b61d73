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

/// Encoded keys, end to end in one buffer. An allocation for each key would triple the memory.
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
        let mut list = Self::default();
        list.bytes.reserve(9 * parts.len() * rows);
        list.starts.reserve(rows);
        for row in 0..rows {
            let key = &mut list.bytes;
            for (index, (integers, others, bytes)) in parts.iter().enumerate() {
                if integers.is_valid(row) {
                    key.push(3);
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

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.starts[index]..self.starts[index + 1]]
    }

    #[inline]
    pub(super) fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.starts.push(self.bytes.len());
    }

    pub(super) fn reserve_for(&mut self, more: &Self) -> Result<()> {
        reserve(&mut self.bytes, more.bytes.len())?;
        reserve(&mut self.starts, more.len())
    }
}
