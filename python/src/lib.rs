//! The native half of the Python package: columns in, pending columns out. `exactcmp/_libraries`
//! decides which way each library's objects come in and go out.

use pyo3::prelude::*;

mod allocator;
mod between;
mod column;
mod command;
mod compare;
mod compare_numpy;
mod compare_polars;
mod concat;
mod duckdb_types;
mod errors;
mod files;
mod from_arrow;
mod from_numpy;
mod from_objects;
mod from_polars;
mod interrupt;
mod ipc;
mod isclose;
mod join;
mod methods;
mod observe;
mod parse;
mod pending;
mod polars_plugin;
mod polars_request;
mod polars_series;
mod polars_sets;
mod pool;
mod read;
mod reconcile;
mod reports;
mod scalar_text;
mod strided;
mod table;
mod to_arrow;
mod to_numpy;
mod to_objects;
mod types;
mod values;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::allocator::allocated_bytes;
    #[pymodule_export]
    use crate::between::between;
    #[pymodule_export]
    use crate::column::{Column, nulls};
    #[pymodule_export]
    use crate::command::run_command;
    #[pymodule_export]
    use crate::compare::compare;
    #[pymodule_export]
    use crate::compare_numpy::compare_numpy;
    #[pymodule_export]
    use crate::compare_polars::compare_polars;
    #[pymodule_export]
    use crate::concat::concat;
    #[pymodule_export]
    use crate::duckdb_types::duckdb_footer;
    #[pymodule_export]
    use crate::from_arrow::{from_arrow_any, from_arrow_array, from_arrow_stream, from_duckdb};
    #[pymodule_export]
    use crate::from_numpy::from_numpy;
    #[pymodule_export]
    use crate::from_objects::from_objects;
    #[pymodule_export]
    use crate::from_polars::{from_polars, from_polars_any};
    #[pymodule_export]
    use crate::ipc::from_ipc;
    #[pymodule_export]
    use crate::isclose::isclose;
    #[pymodule_export]
    use crate::join::JoinKeys;
    #[pymodule_export]
    use crate::observe::observe_calls;
    #[pymodule_export]
    use crate::parse::parse;
    #[pymodule_export]
    use crate::pending::PendingColumn;
    #[pymodule_export]
    use crate::read::read;
    #[pymodule_export]
    use crate::reconcile::{
        damage_cells, damage_traces, damage_windows, diff, differences, merge_diffs, recover,
        recovery_doubts,
    };
    #[pymodule_export]
    use crate::reports::{audit, explain, merge_audits, nearest_floats};
    #[pymodule_export]
    use crate::scalar_text::scalar_text;
    #[pymodule_export]
    use crate::table::{
        Table, UntypedColumn, binary_column, string_column, table_of_columns, table_of_stream,
        untyped_column, viewed_as,
    };
    #[pymodule_export]
    use crate::to_arrow::{ArrowColumn, PolarsChunk};
    #[pymodule_export]
    use crate::types::{Type, bound, type_named, type_of_schema};
    #[pymodule_export]
    use crate::values::{ValueSet, cast, hash, key, searchsorted};

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        exactcmp_cli::keep_large_blocks();
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const BRANCHES: [&str; 6] = crate::compare::BRANCHES;
    #[pymodule_export]
    const OPERATORS: [(&str, &str, &str); 8] = crate::compare::OPERATORS;
}
