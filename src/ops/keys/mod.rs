//! Values as keys: equal exactly when the values are, and fit for a hash table.

use std::sync::LazyLock;

use ahash::RandomState;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, LargeBinaryArray};
use arrow_buffer::{NullBuffer, ScalarBuffer};

use crate::exec::limits::{checkpoint, plain_bytes};

mod canonical;
mod domain;
mod index;
mod partitions;
mod table;

pub use canonical::key;
pub(crate) use domain::{Domain, float_words};
pub(crate) use index::Index;
pub(crate) use partitions::{Keyed, Partitions, parts_for};
pub(crate) use table::{Entry, Link, Table};

/// Seeded anew in each process, so that no pattern in the keys can crowd a table.
pub(crate) static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// The most that making keys of a column takes: words, or bytes that are copied as they grow.
pub(crate) fn room_for_keys(column: &dyn Array, are_words: bool) -> usize {
    match are_words {
        true => 17 * column.len(),
        false => 64 * column.len() + 4 * plain_bytes(column),
    }
}

/// A key for each row. Rows that are null match nothing.
#[derive(Clone)]
pub(crate) struct Keys {
    /// The keys themselves, or else hashes of `bytes`.
    pub words: ScalarBuffer<i64>,
    bytes: Option<LargeBinaryArray>,
    pub nulls: Option<NullBuffer>,
}

impl Keys {
    /// From an `Int64` or `LargeBinary` array.
    pub(crate) fn new(array: &dyn Array) -> Self {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
        if let Some(words) = array.as_primitive_opt::<Int64Type>() {
            return Self { words: words.values().clone(), bytes: None, nulls };
        }
        let bytes = array.as_binary::<i64>();
        let words = (0..bytes.len()).map(|row| {
            if row.is_multiple_of(1 << 16) {
                checkpoint();
            }
            HASHER.hash_one(bytes.value(row)).cast_signed()
        });
        Self { words: words.collect(), bytes: Some(bytes.clone()), nulls }
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len()
    }

    pub(crate) fn are_words(&self) -> bool {
        self.bytes.is_none()
    }

    #[inline(always)]
    pub(crate) fn is_valid(&self, row: usize) -> bool {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))
    }

    /// Whether two rows with the same word have the same key.
    #[inline(always)]
    fn confirms(&self, row: usize, other: &Self, other_row: usize) -> bool {
        match (&self.bytes, &other.bytes) {
            (Some(ours), Some(theirs)) => ours.value(row) == theirs.value(other_row),
            _ => true,
        }
    }
}
