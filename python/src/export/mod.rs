//! Exports results to other libraries. `arrow`, `numpy` and `objects` each write one form of
//! result, and `methods` has the methods through which Python asks for them.

pub mod arrow;
pub mod duckdb;
mod methods;
pub mod numpy;
pub mod objects;
