//! The standalone `exactcmp` binary.

#![forbid(unsafe_code)]

use std::process::ExitCode;

use exactcmp_cli::ExitOnOutOfMemory;
use mimalloc::MiMalloc;

/// The command uses mimalloc because glibc's allocator returns each batch's buffers to the kernel,
/// and then takes page faults to get them back for the next batch.
#[global_allocator]
static ALLOCATOR: ExitOnOutOfMemory<MiMalloc> = ExitOnOutOfMemory(MiMalloc);

fn main() -> ExitCode {
    exactcmp_cli::keep_large_blocks();
    exactcmp_cli::run(std::env::args_os()).into()
}
