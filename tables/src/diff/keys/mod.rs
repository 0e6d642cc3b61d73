//! Makes the keys of rows comparable whatever their types. `list` encodes each row's key as bytes,
//! and `index` gives each distinct key a number.

mod index;
mod list;

pub use self::index::{ABSENT, KeyIndex};
pub use self::list::KeyList;
