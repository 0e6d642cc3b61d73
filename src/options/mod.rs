//! The first layer: the words that the others share. Nothing here reads a number.

mod branch;
mod isa;
pub(crate) mod names;
mod operator;
pub(crate) mod predicate;
mod settings;

pub use branch::Branch;
pub use isa::Isa;
pub(crate) use isa::Token;
pub use operator::{Operator, mirrored, operator_word};
pub use settings::{NanRule, Options, Strategy, Threading};
