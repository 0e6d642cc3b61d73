//! The last layer: audits, diffs, recoveries and explanations.

pub mod audit;
mod exchange;
pub mod reconcile;
pub mod table;
