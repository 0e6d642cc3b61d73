//! Runs the built command as a user would. Expected values were computed with CPython's `int`,
//! `float` and `Fraction`, with pyarrow reading the binary files.

mod audit;
mod corrupt_files;
mod destinations;
mod diff;
mod explain;
mod filter;
mod headers;
mod inputs;
mod known_answers;
mod messy_csv;
mod numbers_in_text;
mod outputs;
mod real_data;
mod resources;
mod row_groups;
mod support;
mod text_fuzz;
mod typed_files;
mod usage;
