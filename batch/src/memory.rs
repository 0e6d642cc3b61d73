//! Makes running out of memory an error. What grows with the input is reserved here, and the bounded
//! work in between comes out of the headroom that each step checks for.

use anyhow::Result;
use exactcmp::internal::{checkpoint, plain_bytes, require_room};

use crate::cells::{Batch, Cells};

/// What a report keeps for each column, examples included.
pub const BYTES_PER_FIELD: usize = 2048;
/// What a column of a batch takes besides its values.
const BYTES_PER_COLUMN: usize = 256;
/// Decoding, picking and comparing each copy a batch.
const COPIES: usize = 4;

/// Room to push this many more.
pub fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    if list.capacity() - list.len() < more {
        let capacity = (list.len() + more).max(2 * list.capacity());
        require_room(capacity * size_of::<T>())?;
        list.reserve_exact(capacity - list.len());
    }
    Ok(())
}

impl Cells {
    /// About what a copy would take.
    pub fn bytes(&self) -> usize {
        if self.is_blank() {
            return 0;
        }
        plain_bytes(&self.values) + self.text.as_ref().map_or(0, |text| plain_bytes(&text.written))
    }
}

impl Batch {
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|cells| BYTES_PER_COLUMN + cells.bytes()).sum()
    }

    /// Work on a batch starts here, and so ends here if it is interrupted or has no memory.
    pub fn require_room(&self) -> Result<()> {
        checkpoint();
        Ok(require_room(COPIES * self.bytes())?)
    }
}
