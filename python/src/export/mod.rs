//! The fourth layer: results go out to each library.

pub mod arrow;
mod methods;
pub mod numpy;
pub mod objects;
