//! The `exactcmp` command: reads columns from data files, calls the core, and formats its answers.

#![forbid(unsafe_code)]

mod commands;
mod input;
mod output;
mod progress;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use exactcmp::Isa;
use exactcmp_tables::terminal::reason;

use crate::commands::{Command, Verdict};

const EXIT_FINDINGS: u8 = 1;
/// Also what clap exits with on a usage error.
const EXIT_ERROR: u8 = 2;

/// glibc's allocator hands each batch's buffers back to the kernel, and faults them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Exact comparison of numeric columns in data files
#[derive(Parser)]
#[command(
    name = "exactcmp",
    version,
    after_help = "\
Examples:
  exactcmp audit orders.parquet
  exactcmp diff orders.parquet export.csv --on order_id
  exactcmp compare orders.csv id id_as_float
  exactcmp filter orders.parquet id '>' 9007199254740992.0 -o late.parquet
  exactcmp explain 9007199254740993 9007199254740993.0

Files are Parquet (or a folder of parts), Arrow IPC, CSV, TSV or JSON Lines, plain or gzipped.
The name - stands for standard input.

Exit codes: 0 on success, 1 if audit or diff finds something, 2 on an error.

Environment:
  EXACTCMP_ISA  Pins the instruction set: avx512, avx2, neon or scalar"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let outcome = run(&Cli::parse().command);
    progress::finish();
    match outcome {
        Ok(Verdict::Clean) => ExitCode::SUCCESS,
        Ok(Verdict::Findings) => ExitCode::from(EXIT_FINDINGS),
        Err(error) => {
            output::tell("error", &format!("{error:#}"));
            ExitCode::from(EXIT_ERROR)
        }
    }
}

fn run(command: &Command) -> Result<Verdict> {
    // Checked here so that a bad setting is an error even for a file without rows.
    Isa::current().map_err(|error| anyhow!(reason(error)))?;
    progress::start();
    command.run()
}
