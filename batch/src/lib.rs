//! What the readers of files and the reports on tables share: batches of rows, the cells of text
//! files, how numbers are spelled, the memory budget, and work on several threads.
//!
//! This crate's Rust API is not public, and may change in any release.

#![deny(unsafe_code)]

mod cells;
pub mod copies;
pub mod formatting;
pub mod layouts;
pub mod memory;
pub mod moments;
pub mod parallel;
pub mod postgres;
pub mod spelling;
pub mod terminal;
mod text;

pub use cells::{Batch, Cells, Field, is_decimal, legible};
use exactcmp::{NanRule, Options, Threading};
pub use text::{Form, Text, TextBuilder};

/// The core's options for work on one batch. They use a single thread, because callers already
/// spread whole batches over their threads. NaN equals NaN, as it does in every report.
pub fn engine() -> Options {
    Options::new().with_threading(Threading::Single).with_nan(NanRule::Greatest)
}
