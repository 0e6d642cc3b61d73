//! What native code needs in order to run inside a Python process. Every other layer may use it.
//!
//! `pool` runs work on threads, `interrupt` lets Ctrl-C stop that work, and `errors` turns its
//! failures and panics into exceptions. `allocator` is the module's allocator, and `command` runs
//! the command line.

pub mod allocator;
pub mod command;
pub mod errors;
pub mod interrupt;
pub mod pool;
pub mod progress;
