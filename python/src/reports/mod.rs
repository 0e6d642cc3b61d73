//! Gives Python the reports of `exactcmp_tables`. `table` turns a frame into batches, and
//! `exchange` converts the other inputs and the results. `audit` has audits and explanations, and
//! `reconcile` has diffs and recoveries. Both also have the functions with which a cluster
//! builds a report from parts, and `buckets` has those with which it places its rows.

pub mod audit;
pub mod buckets;
pub mod cells;
pub mod exchange;
pub mod parts;
pub mod reconcile;
pub mod table;
