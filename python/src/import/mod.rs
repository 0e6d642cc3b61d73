//! The third layer: columns and files come in from each library.

pub mod arrow;
pub mod duckdb;
pub mod files;
pub mod numpy;
pub mod objects;
pub mod polars;
