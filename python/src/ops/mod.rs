//! The fifth layer: the operations on columns.

pub mod between;
pub mod compare;
pub mod concat;
pub mod isclose;
pub mod join;
pub mod numpy;
pub mod parse;
pub mod read;
pub mod types;
pub mod values;
