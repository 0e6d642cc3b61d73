//! Rows' keys, in a form that can be hashed and compared whatever their types.

mod index;
mod list;

pub use self::index::KeyIndex;
pub use self::list::KeyList;
