//! The sixth layer: Polars' expression plugin, and the quick way through its private methods.

pub mod plugin;
pub mod private;
pub mod request;
pub mod scalar;
pub mod series;
pub mod sets;
