//! Writes rows to a file or to standard output.

mod copy;
mod destination;
pub(crate) mod evidence;
mod footer;
mod parquet;
mod target;
mod temporary;
mod text;
mod writer;

pub use self::copy::{Added, Counts, Selection, copy, copy_with};
pub use self::target::Target;
pub use self::writer::Writer;
