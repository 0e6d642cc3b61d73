//! Lets this module serve as a DuckDB extension.

use pyo3::prelude::*;

/// Returns the footer that turns a copy of this module's file into a DuckDB extension, when
/// appended.
#[pyfunction]
pub fn duckdb_footer() -> Vec<u8> {
    exactcmp_duckdb::footer()
}
