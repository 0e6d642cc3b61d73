//! The native half of the Python package, `exactcmp._native`.
//!
//! Python imports each operand as a `Column`, and calls an operation on it. Most operations return
//! a `PendingColumn`, which is computed when Python exports it in the form that it wants. The
//! Python code in `exactcmp/_libraries` chooses the import and the export for each library.

use pyo3::prelude::*;

// The layers. Each imports only from those above it.
mod runtime;

mod column;

mod import;

mod export;

mod ops;

mod polars;

mod reports;

mod watch;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::column::ipc::from_ipc;
    #[pymodule_export]
    use crate::column::pending::PendingColumn;
    #[pymodule_export]
    use crate::column::{Column, nulls};
    #[pymodule_export]
    use crate::export::arrow::{ArrowColumn, PolarsChunk};
    #[pymodule_export]
    use crate::export::duckdb::duckdb_footer;
    #[pymodule_export]
    use crate::import::arrow::{from_arrow_any, from_arrow_array, from_arrow_stream, from_duckdb};
    #[pymodule_export]
    use crate::import::numpy::{as_times, from_numpy};
    #[pymodule_export]
    use crate::import::objects::from_objects;
    #[pymodule_export]
    use crate::import::polars::{from_polars, from_polars_any};
    #[pymodule_export]
    use crate::ops::between::between;
    #[pymodule_export]
    use crate::ops::clip::clip;
    #[pymodule_export]
    use crate::ops::compare::compare;
    #[pymodule_export]
    use crate::ops::concat::concat;
    #[pymodule_export]
    use crate::ops::gather::gather;
    #[pymodule_export]
    use crate::ops::isclose::isclose;
    #[pymodule_export]
    use crate::ops::join::JoinKeys;
    #[pymodule_export]
    use crate::ops::numpy::compare_numpy;
    #[pymodule_export]
    use crate::ops::parse::parse;
    #[pymodule_export]
    use crate::ops::printed::{compare_printed, floats_unless_lost, printed};
    #[pymodule_export]
    use crate::ops::read::read;
    #[pymodule_export]
    use crate::ops::types::{Type, bound, type_named, type_of_column, type_of_schema};
    #[pymodule_export]
    use crate::ops::values::{ValueSet, cast, hash, key, searchsorted};
    #[pymodule_export]
    use crate::polars::private::{PolarsInternals, polars_internals};
    #[pymodule_export]
    use crate::polars::scalar::scalar_text;
    #[pymodule_export]
    use crate::reports::audit::{audit, explain, merge_audits, nearest_floats};
    #[pymodule_export]
    use crate::reports::buckets::{exact_values, key_hashes};
    #[pymodule_export]
    use crate::reports::cells::{
        UntypedColumn, binary_column, decimal_column, list_column, string_column, untyped_column,
        uuid_column, viewed_as,
    };
    #[pymodule_export]
    use crate::reports::exchange::whole_page;
    #[pymodule_export]
    use crate::reports::parts::table_of_parts;
    #[pymodule_export]
    use crate::reports::reconcile::{
        damage_cells, damage_traces, damage_windows, diff, differences, merge_diffs, recover,
        recovery_doubts,
    };
    #[pymodule_export]
    use crate::reports::table::{Table, table_of_columns, table_of_stream};
    #[pymodule_export]
    use crate::runtime::allocator::allocated_bytes;
    #[pymodule_export]
    use crate::runtime::command::run_command;
    #[pymodule_export]
    use crate::runtime::progress::amounts_read;
    #[pymodule_export]
    use crate::watch::copies::may_lose;
    #[pymodule_export]
    use crate::watch::events::{follow_frame, on_audit, on_instruction, on_raise, set_tracing};
    #[pymodule_export]
    use crate::watch::frames::find_variables;
    #[pymodule_export]
    use crate::watch::suspects::{Suspects, find_suspects, suspects_as_floats};
    #[pymodule_export]
    use crate::watch::tracer::{raise_deferred, take_counts, threads_in_checks};
    #[pymodule_export]
    use crate::watch::walk::Numbers;

    #[pymodule_init]
    fn init(_module: &pyo3::Bound<pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        exactcmp_cli::keep_large_blocks();
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const BRANCHES: [&str; 6] = crate::export::objects::BRANCHES;
    #[pymodule_export]
    const OPERATORS: [(&str, &str, &str); 8] = crate::ops::compare::OPERATORS;
}
