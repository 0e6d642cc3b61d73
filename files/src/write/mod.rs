//! Writes rows to a file or to standard output.

mod copy;
mod destination;
mod footer;
mod parquet;
#[allow(unsafe_code)]
mod string_views;
mod target;
mod temporary;
mod text;
pub(crate) mod type_inference;
mod writer;

pub use self::copy::{AddedColumns, Counts, Selection, copy, copy_with};
pub use self::target::Target;
pub use self::writer::Writer;
