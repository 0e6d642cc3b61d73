//! The `--memory` flag.

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::Args;

const LEAST: ByteSize = ByteSize::mb(1);

#[derive(Args)]
pub struct MemoryFlag {
    /// Stay within about this much memory, such as 500MB or 4GiB, by using temporary files
    #[arg(long = "memory", value_name = "SIZE", default_value = "1GB", value_parser = parse_size)]
    pub bytes: usize,
}

fn parse_size(text: &str) -> Result<usize> {
    let size: ByteSize = text.parse().ok().context("write a size such as 500MB or 4GiB")?;
    ensure!(size >= LEAST, "the smallest size allowed is 1MB");
    Ok(usize::try_from(size.as_u64()).unwrap_or(usize::MAX))
}
