//! The `exactcmp` command: reads columns from data files, calls the core, and formats its answers.

#![forbid(unsafe_code)]

mod commands;
mod input;
mod terminal;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use exactcmp::Isa;

use crate::commands::Command;

/// Also what clap exits with on a usage error.
const EXIT_ERROR: u8 = 2;

/// Exact comparison of numeric columns in data files
#[derive(Parser)]
#[command(
    name = "exactcmp",
    version,
    after_help = "\
Examples:
  exactcmp compare orders.csv id id_as_float
  exactcmp compare trades.parquet amount amount_f64 --json

Environment:
  EXACTCMP_ISA  Pins the instruction set: avx512, avx2, neon or scalar"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    match run(&Cli::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let message = terminal::escape(&format!("{error:#}"));
            // With stderr gone too, the exit code is all that is left to say.
            let _ = writeln!(io::stderr(), "error: {message}");
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn run(command: &Command) -> Result<()> {
    // Checked here so that a bad setting is an error even for a file without rows.
    Isa::current().map_err(|error| anyhow!(terminal::reason(error)))?;
    let report = command.run()?;

    let mut stdout = io::stdout().lock();
    match stdout.write_all(report.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
