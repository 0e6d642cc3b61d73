//! Imports data from other libraries. `arrow`, `numpy`, `polars` and `objects` each make a `Column`
//! from one kind of source. `duckdb` decodes DuckDB's own types, and `files` opens files.

pub mod arrow;
pub mod extensions;
pub mod files;
pub mod numpy;
pub mod objects;
pub mod polars;
