//! `exactcmp diff`: two files, column by column.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use exactcmp_files::Wanted;
use exactcmp_files::reports::{self, Side};

use super::{FIRST_ROW, Verdict};
use crate::input::ReadFlags;
use crate::output;

#[derive(Args)]
// The keys come last, since there may be any number of them.
#[command(override_usage = "exactcmp diff [OPTIONS] <A> <B> [--on <KEY>...]")]
#[command(after_help = "\
Examples:
  Row by row:
    exactcmp diff orders.parquet export.csv
  Pair the rows by key, in whatever order they are:
    exactcmp diff before/ after.jsonl.gz --on region order_id
  One sheet of a workbook against its source, for programs:
    exactcmp diff orders.parquet report.xlsx --sheet Orders --json

Exits with 0 if the tables are equal, 1 if they differ, and 2 on an error.")]
pub struct Diff {
    /// The left table: a data file, a folder of Parquet parts, or - for standard input
    a: PathBuf,
    /// The right table
    b: PathBuf,
    /// Pair rows by these columns, and not by position; the left table is then held in memory
    #[arg(long, value_name = "KEY", num_args = 1..)]
    on: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read_flags: ReadFlags,
}

impl Diff {
    pub fn run(&self) -> Result<Verdict> {
        let names: Vec<_> = self.on.iter().map(String::as_str).collect();
        let wanted = Wanted { names: &names, all: true };
        let sources = self.read_flags.open_pair([&self.a, &self.b], wanted)?;
        let diff = reports::diff(sources.map(Side::File), &names, FIRST_ROW)?;
        output::report_with_notes(&diff, self.json, &diff.notes)?;
        Ok(Verdict::of(diff.ok))
    }
}
