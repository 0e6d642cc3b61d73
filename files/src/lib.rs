//! Reads and writes data files, for the command and the Python package.
//!
//! To read, open a [`Source`] and scan it for batches, or [`load`] it whole.
//! To write, open a [`Target`], give batches to
//! a [`Writer`] on it or [`copy`] a source's rows to it, and commit it.
//!
//! Nothing here talks to the user: notes come back as text, and progress goes to a [`Monitor`].
//! A damaged file is an error. A bug of ours is a panic, on the caller's thread.
//!
//! This crate's Rust API is not public, and may change in any release.

#![deny(unsafe_code)]

mod load;
mod read;
mod write;

pub use load::{Chunk, Loaded, load};
pub use read::{
    ColumnStats, DecimalMark, Format, Monitor, Needless, Observed, Origin, ReadOptions, Reading,
    Request, Scan, Separator, Side, Source, TextType, TypeOverride, Wanted, align_names,
    apply_type, apply_types, find, read_as, simplified,
};
pub use write::{AddedColumns, Counts, Selection, Target, Writer, copy, copy_with};
