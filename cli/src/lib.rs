//! The `exactcmp` command: reads columns from data files, calls the core, and formats its answers.
//!
//! This is a library so that the Python package can carry the same program. It is not a public API.

#![doc(hidden)]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod abrupt_exit;
mod commands;
mod freed_pages;
mod html;
mod input;
mod memory;
mod output;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use clap::Parser;
use exactcmp::Isa;
use exactcmp_batch::terminal::reason;

pub use crate::abrupt_exit::ExitOnOutOfMemory;
use crate::abrupt_exit::Running;
use crate::commands::{Command, Verdict};
pub use crate::freed_pages::PageReturner;

const EXIT_CLEAN: u8 = 0;
const EXIT_FINDINGS: u8 = 1;
/// Clap uses the same code for a usage error.
const EXIT_ERROR: u8 = 2;

/// Exact comparison of numeric columns in data files
#[derive(Parser)]
#[command(
    name = "exactcmp",
    version,
    after_help = "\
Examples:
  exactcmp audit orders.parquet
  exactcmp diff orders.parquet export.csv --on order_id
  exactcmp recover export.csv orders.parquet --on order_id -o mended.csv
  exactcmp compare orders.csv id id_as_float
  exactcmp filter orders.parquet id '>' 9007199254740992.0 -o late.parquet
  exactcmp explain 9007199254740993 9007199254740993.0

Files are Parquet (or a folder of parts), Arrow IPC, .xlsx, or CSV, TSV and JSON, plain or gzipped.
The name - stands for standard input.

To find the line of a Python script that rounds, install the Python package and run:
  python -m exactcmp watch pipeline.py

Exit codes: 0 on success, 1 if audit or diff finds something or recover misses an ID, 2 on an error.

Environment:
  EXACTCMP_ISA  Pins the instruction set: avx512, avx2, neon or scalar
  TMPDIR        The folder for temporary files, used when rows do not fit in --memory"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs a command line, whose first word is the program's name, and gives the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let _running = Running::start();
    let code = match Cli::try_parse_from(arguments) {
        Ok(Cli { command }) => exit_code(catching_bugs(|| execute(&command))),
        // Clap also returns `--help` and `--version` as errors.
        Err(message) => {
            let _ = message.print();
            if message.use_stderr() { EXIT_ERROR } else { EXIT_CLEAN }
        }
    };
    // Rust flushes standard output when a Rust program exits, but not when Python is the host.
    let _ = io::stdout().flush();
    code
}

fn exit_code(outcome: Result<Verdict>) -> u8 {
    progress::finish();
    match outcome {
        Ok(Verdict::Clean) => EXIT_CLEAN,
        Ok(Verdict::Findings) => EXIT_FINDINGS,
        Err(error) => {
            output::print_message("error", &format!("{error:#}"));
            EXIT_ERROR
        }
    }
}

/// Turns a panic into an error that asks for a bug report. The panic hook has already written the
/// panic's message and location to standard error.
fn catching_bugs(work: impl FnOnce() -> Result<Verdict>) -> Result<Verdict> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(anyhow!(
            "internal error: this is a bug in exactcmp; please report it with the lines above"
        ))
    })
}

fn execute(command: &Command) -> Result<Verdict> {
    // Checked here so that a bad setting is an error even for a file without rows.
    Isa::current().map_err(|error| anyhow!(reason(error)))?;
    progress::start();
    command.run()
}

/// Tells mimalloc to keep freed blocks of up to 1 GiB for reuse. By default it returns a freed
/// block of 32 MB to the system at once, and the page faults of the next such block then take
/// longer than filling it.
pub fn keep_large_blocks() {
    const KIBIBYTES: std::ffi::c_long = 1 << 20;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, KIBIBYTES);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_panic_is_an_internal_error() {
        let outcome = catching_bugs(|| panic!("our bug"));
        assert!(
            outcome.as_ref().is_err_and(|error| error.to_string().starts_with("internal error"))
        );
        assert_eq!(exit_code(outcome), 2);
    }
}
