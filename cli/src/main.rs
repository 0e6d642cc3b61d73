//! The command as a binary of its own.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use exactcmp_cli::Reporting;
use mimalloc::MiMalloc;

/// glibc's allocator hands each batch's buffers back to the kernel, and faults them in again.
#[global_allocator]
static ALLOCATOR: Reporting<MiMalloc> = Reporting(MiMalloc);

fn main() -> ExitCode {
    exactcmp_cli::keep_large_blocks();
    exactcmp_cli::run(std::env::args_os()).into()
}
