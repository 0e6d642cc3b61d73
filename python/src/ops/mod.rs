//! The operations that Python calls. Those that work row by row (`compare`, `between`, `clip`, `isclose`,
//! `values`) return a `PendingColumn`. `concat`, `gather`, `join`, `parse` and `read` compute their results
//! at once. `numpy` is a fast path for comparing NumPy arrays, and `types` resolves the names of
//! types.

pub mod between;
pub mod clip;
pub mod compare;
pub mod concat;
pub mod gather;
pub mod isclose;
pub mod join;
pub mod numpy;
pub mod parse;
pub mod printed;
pub mod read;
pub mod times;
pub mod types;
pub mod values;
