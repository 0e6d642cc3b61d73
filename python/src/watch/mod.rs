//! The native half of the watch. `tracer` follows the operations of the user's code, on the signal
//! of `events`, and `frames` reads their operands. `walk` lists the numbers inside any value, with
//! what `classes` knows of its class. `suspects` picks out those that may have been rounded, and
//! `losses` matches them with the numbers that they were made from.

mod classes;
pub mod copies;
pub mod events;
pub mod frames;
mod losses;
pub mod suspects;
pub mod tracer;
pub mod walk;
