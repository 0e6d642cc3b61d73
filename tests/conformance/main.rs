//! The crate's answers against CPython and exact rationals, through its public API only, in both
//! strategies on every instruction set that the processor has. One binary keeps linking cheap.

mod support;

mod asof_joins;
mod big_integers;
mod bounds;
mod builder;
mod bytes;
mod casts;
mod clips;
mod closeness;
mod decimals;
mod encodings;
mod entry_points;
mod errors;
mod float16;
mod hashes;
mod huge_exponents;
mod instruction_sets;
mod join_columns;
mod joins;
mod key_reports;
mod long_keys;
mod membership;
mod memory;
mod near_ties;
mod reports;
mod rounding;
mod searches;
mod shapes;
mod text;
mod threads;
mod times;
mod vectors;
