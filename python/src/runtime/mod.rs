//! What native code needs in order to run inside a Python process. Every other layer may use it.
//!
//! `pool` runs work on threads, `interrupt` lets Ctrl-C stop that work, and `errors` turns its
//! failures and panics into exceptions. `allocator` is the module's allocator, `command` runs the
//! command line, and `observe` lets Python code watch calls of other libraries' methods.

pub mod allocator;
pub mod command;
pub mod errors;
pub mod interrupt;
pub mod observe;
pub mod pool;
