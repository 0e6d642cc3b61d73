//! Takes lists, structs and maps apart, whether they are typed or written as text.

pub mod lists;
pub mod literal;
