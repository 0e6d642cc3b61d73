//! Audits, diffs, recoveries and explanations, shared by the command and the Python package.
//!
//! Each report serialises to the JSON that both give, and displays as the text that both print.
//! Those are public. This crate's Rust API is not, and may change in any release.

#![forbid(unsafe_code)]

pub mod audit;
pub mod damage;
pub mod diff;
pub mod explain;
pub mod inputs;
mod nested;
pub mod page;
pub mod recover;
mod sort;

pub use sort::spill::Backlog;

/// How many rows a report shows of each kind of finding in a column.
const EXAMPLES: usize = 3;

/// A column of Python objects has no type in a part of the table where it has no values.
fn merge_type_names(ours: &mut String, theirs: String) {
    if ours == "Null" || ours.is_empty() {
        *ours = theirs;
    }
}
