//! The first layer: memory, threads, signals and errors inside a Python process.

pub mod allocator;
pub mod command;
pub mod errors;
pub mod interrupt;
pub mod observe;
pub mod pool;
