//! Runs exactcmp inside Polars' expressions, and holds the fast path for a Polars Series.
//!
//! Polars calls the C functions in `plugin`, and passes columns in the form that `series` defines.
//! `request` parses an expression's arguments and runs its operation. `scalar` encodes scalar
//! operands for the plan, and `sets` caches the sets of `isin`. Apart from these, `private` is the
//! fast path, which calls Polars' private methods.

pub mod plugin;
pub mod private;
pub mod request;
pub mod scalar;
pub mod series;
pub mod sets;
