//! The subcommands, one to a module.

mod compare;

use anyhow::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Compare two columns exactly, and count the rows that promotion to float64 gets wrong
    Compare(compare::Compare),
}

impl Command {
    /// Gives the whole report, so that a run that fails prints none of it.
    pub fn run(&self) -> Result<String> {
        match self {
            Self::Compare(compare) => compare.run(),
        }
    }
}
