//! Turns running out of memory into an error instead of an abort. Storage that grows with the input
//! is reserved through this module. Each check also demands some headroom, which covers the bounded
//! allocations made before the next check.

use anyhow::Result;
use exactcmp::internal::{checkpoint, plain_bytes, require_room};

use crate::cells::{Batch, Cells};
use crate::text::Text;

/// An estimate of the memory that a report keeps for each column, including its examples.
pub const BYTES_PER_FIELD: usize = 2048;
/// An estimate of the memory that one column of a batch takes besides its values.
const BYTES_PER_COLUMN: usize = 256;
/// The number of copies of a batch to allow for. Decoding, selecting rows and comparing each make
/// one.
const COPIES: usize = 4;

/// Like `Vec::reserve`, but returns an error if the memory is not available.
pub fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    if list.capacity() - list.len() < more {
        let capacity = (list.len() + more).max(2 * list.capacity());
        require_room(capacity * size_of::<T>())?;
        list.reserve_exact(capacity - list.len());
    }
    Ok(())
}

impl Cells {
    /// An estimate of the memory that a decoded copy of these cells would take.
    pub fn bytes(&self) -> usize {
        if self.is_blank() {
            return 0;
        }
        plain_bytes(&self.values) + self.text.as_ref().map_or(0, Text::bytes)
    }
}

impl Batch {
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|cells| BYTES_PER_COLUMN + cells.bytes()).sum()
    }

    /// Checks for Ctrl-C, and that there is enough memory to process this batch. Call it before
    /// starting work on the batch.
    pub fn require_room(&self) -> Result<()> {
        checkpoint();
        Ok(require_room(COPIES * self.bytes())?)
    }
}
