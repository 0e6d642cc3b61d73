//! Takes lists, structs and maps apart. `lists` handles Arrow's typed lists and maps, and `literal`
//! parses nested values that are written as text. Audits and diffs use both.

pub mod lists;
pub mod literal;
