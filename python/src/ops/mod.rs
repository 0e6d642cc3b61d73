//! The operations that Python calls. Those that work row by row (`compare`, `between`, `isclose`,
//! `values`) return a `PendingColumn`. `concat`, `join`, `parse` and `read` compute their results
//! at once. `numpy` is a fast path for comparing NumPy arrays, and `types` resolves the names of
//! types.

pub mod between;
pub mod compare;
pub mod concat;
pub mod isclose;
pub mod join;
pub mod numpy;
pub mod parse;
pub mod printed;
pub mod read;
pub mod types;
pub mod values;
