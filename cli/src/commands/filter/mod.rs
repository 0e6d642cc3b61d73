//! `exactcmp filter`: the rows of one file that meet a condition.

mod condition;
mod settle;
mod to_binary;
mod to_text;

use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use exactcmp::{NanRule, Operator};
use exactcmp_tables::terminal::{counted, grouped};
use serde::Serialize;

use self::condition::{Condition, parse_operator};
use crate::input::{self, Format, ReadOptions, Wanted, is_standard_stream};
use crate::output::{self, Target};

#[derive(Args)]
#[command(after_help = "\
Examples:
  The rows whose ID did not survive a float:
    exactcmp filter orders.csv id ne id_as_float
  Against a number of any size, skipping the row groups that cannot match:
    exactcmp filter transfers.parquet wei '>=' 100000000000000000000001 -o large.parquet
  Against exactly one tenth, as JSON Lines:
    exactcmp filter prices.parquet price eq 0.10 --decimal --json

Without -o, rows go to standard output: a text file's as they are, and others as CSV.")]
pub struct Filter {
    /// A data file, a folder of Parquet parts, or - for standard input
    file: PathBuf,
    /// A column's name
    left: String,
    /// eq, ne, lt, le, gt, ge, distinct, not_distinct, or in quotes ==, !=, <, <=, >, >=
    #[arg(value_name = "OP", value_parser = parse_operator)]
    operator: Operator,
    /// A column's name, or a number: an integer of any size if it is digits alone, else a float64
    #[arg(allow_hyphen_values = true)]
    right: String,
    /// Write the rows to this file, in the format of its extension or else the input's
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print the rows as JSON Lines or, with -o, the counts as one JSON object
    #[arg(long)]
    json: bool,
    /// Take RIGHT as exactly the number written, not as the nearest float64
    #[arg(long)]
    decimal: bool,
    /// ieee: NaN is unordered; greatest: NaN equals NaN and is above every number
    #[arg(long, value_name = "RULE", default_value = "ieee")]
    nan: NanRule,
    #[command(flatten)]
    read_options: ReadOptions,
}

#[derive(Default, Serialize)]
struct Counts {
    rows: u64,
    kept: u64,
    row_groups_skipped: u64,
}

impl Display for Counts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Kept {} of {}", grouped(self.kept), counted(self.rows, "row"))?;
        if self.row_groups_skipped > 0 {
            write!(f, ", and skipped {} unread", counted(self.row_groups_skipped, "row group"))?;
        }
        writeln!(f, ".")
    }
}

impl Filter {
    pub fn run(&self) -> Result<()> {
        let path = self.output.as_deref().filter(|path| !is_standard_stream(path));
        let named = match path {
            Some(path) => Format::of_name(path),
            None => self.json.then_some(Format::JsonLines),
        };
        let all = named.is_some_and(|format| format != Format::JsonLines);
        let wanted = Wanted { names: &[&self.left, &self.right], all };
        let mut table = input::open(&self.file, wanted, &self.read_options)?;
        let condition = Condition::new(self, &table)?;

        let format = match (named, table.format) {
            // The name .csv stands for semicolons too.
            (Some(Format::Csv(b',')), Format::Csv(own)) if own != b'\t' => table.format,
            (Some(named), _) => named,
            (None, own) if own.is_text() || path.is_some() => own,
            (None, _) => Format::Csv(b','),
        };
        let target = path.map_or_else(|| Ok(Target::standard_output()), Target::file)?;
        ensure!(
            format.is_text() || !target.is_terminal(),
            "a terminal cannot show a binary format"
        );
        let counts = target.write_with(|out| match format.is_text() {
            true => to_text::write(&mut table, &condition, format, out),
            false => to_binary::write(&mut table, &condition, format, out),
        })?;
        counts
            .filter(|_| path.is_some())
            .map_or(Ok(()), |counts| output::report(&counts, self.json))
    }
}
