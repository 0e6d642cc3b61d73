//! The kernel generator.
//!
//! `branches/` and `fused/` state each way to compare a float with an integer once, in the terms
//! of `vocabulary.rs`. `emit.rs` specialises them for every row of the table in `families.rs`.

mod branches;
mod emit;
mod families;
mod fused;
mod operands;
mod statements;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use emit::generate;
pub use families::FAMILIES;
