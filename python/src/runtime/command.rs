//! The `exactcmp` command, for the script that pip installs.

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command, and returns its exit code. The arguments do not include the program's name.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| exactcmp_cli::run(["exactcmp".into()].into_iter().chain(arguments)))
}
