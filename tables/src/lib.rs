//! Audits, diffs, recoveries and explanations, shared by the command and the Python package.
//!
//! Each report serialises to the JSON that both give, and displays as the text that both print.
//! Those are public. This crate's Rust API is not, and may change in any release.

#![forbid(unsafe_code)]

pub mod audit;
mod batch;
pub mod damage;
pub mod diff;
pub mod explain;
mod held;
mod layouts;
mod lists;
mod literal;
mod memory;
pub mod page;
mod parallel;
pub mod recover;
mod sorter;
pub mod spelling;
mod spill;
pub mod terminal;
mod text;
pub mod texts;

pub use batch::{Batch, Cells, Field};
pub use layouts::{is_bytes, leaves, mapped, plain};
pub use text::{Form, Text, TextBuilder};

use exactcmp::{NanRule, Options, Threading};

/// How many rows a report shows of each kind of finding in a column.
const EXAMPLES: usize = 3;

/// Callers spread whole batches over their threads, and in a report NaN matches NaN.
fn engine() -> Options {
    Options::new().with_threading(Threading::Single).with_nan(NanRule::Greatest)
}
