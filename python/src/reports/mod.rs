//! Gives Python the reports of `exactcmp_tables`. `table` turns a frame into batches, and
//! `exchange` converts the other inputs and the results. `audit` has audits and explanations, and
//! `reconcile` has diffs and recoveries. Both also have the functions with which Spark builds a
//! report from parts.

pub mod audit;
mod exchange;
pub mod reconcile;
pub mod table;
