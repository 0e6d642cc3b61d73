//! Runs the built command as a user would. Expected values were computed with CPython's `int`,
//! `float` and `Fraction`, with pyarrow reading the binary files.

mod corrupt_files;
mod messy_csv;
mod numbers_in_text;
mod real_data;
mod support;
mod typed_files;
mod usage;
