//! The native half of the watch. `tracer` follows the operations of the user's code, whose operands
//! `frames` reads. `walk` lists the numbers inside any value, with what `classes` knows of its
//! class, and `losses` matches the numbers of a result with those that it was made from.

mod classes;
pub mod frames;
pub mod losses;
pub mod tracer;
pub mod walk;
