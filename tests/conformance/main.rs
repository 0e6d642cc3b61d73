//! The crate's answers against CPython and exact rationals, through its public API only, in both
//! strategies on every instruction set that the processor has. One binary keeps linking cheap.

mod support;

mod big_integers;
mod builder;
mod decimals;
mod encodings;
mod entry_points;
mod errors;
mod float16;
mod huge_exponents;
mod instruction_sets;
mod memory;
mod near_ties;
mod reports;
mod rounding;
mod shapes;
mod text;
mod threads;
mod vectors;
