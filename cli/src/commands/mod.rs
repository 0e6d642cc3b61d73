//! The subcommands, one to a module.

mod audit;
mod compare;
mod diff;
mod explain;
mod filter;
mod recover;
mod times;

use anyhow::Result;
use clap::Subcommand;

/// The command's reports count rows from 1.
const FIRST_ROW: u64 = 1;

#[derive(Subcommand)]
pub enum Command {
    /// Count the values that floats would change, and find columns that look rounded already
    Audit(audit::Audit),
    /// Compare two tables, and tell rounded values from different ones
    Diff(diff::Diff),
    /// Give damaged IDs their true values back, from an intact table
    Recover(recover::Recover),
    /// Compare two columns exactly, and count the rows that promotion to float64 gets wrong
    Compare(compare::Compare),
    /// Keep the rows where a column compares true against another column or a number
    Filter(filter::Filter),
    /// Show why two numbers compare as they do
    Explain(explain::Explain),
}

/// Whether a command that succeeded found something to report. This decides the exit code.
pub enum Verdict {
    Clean,
    Findings,
}

impl Verdict {
    fn of(is_ok: bool) -> Self {
        if is_ok { Self::Clean } else { Self::Findings }
    }
}

impl Command {
    pub fn run(&self) -> Result<Verdict> {
        match self {
            Self::Audit(audit) => audit.run(),
            Self::Diff(diff) => diff.run(),
            Self::Recover(recover) => recover.run(),
            Self::Compare(compare) => compare.run().map(|()| Verdict::Clean),
            Self::Filter(filter) => filter.run().map(|()| Verdict::Clean),
            Self::Explain(explain) => explain.run().map(|()| Verdict::Clean),
        }
    }
}
