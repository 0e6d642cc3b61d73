//! `exactcmp filter`: writes out the rows of a file that meet a condition.

mod condition;
mod literal;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_schema::TimeUnit;
use clap::Args;
use exactcmp::{NanRule, Operator};
use exactcmp_files::{Format, Target, Wanted, copy};
use same_file::Handle;

use self::condition::{Condition, parse_operator};
use super::times::parse_unit;
use crate::input::{ReadFlags, is_standard_stream};
use crate::{output, progress};

#[derive(Args)]
#[command(after_help = "\
Examples:
  The rows whose ID did not survive a float:
    exactcmp filter orders.csv id ne id_as_float
  Against a number of any size, skipping the row groups that cannot match:
    exactcmp filter transfers.parquet wei '>=' 100000000000000000000001 -o large.parquet
  Timestamps after a moment that is given in seconds:
    exactcmp filter events.parquet time gt 1700000000.25 --unit s
  A price, in a column of decimals, floats or text, as JSON Lines:
    exactcmp filter prices.parquet price eq 19.99 --json

Without -o, rows go to standard output: a text file's as they are, and others as CSV.")]
pub struct Filter {
    /// A data file, a folder of Parquet parts, or - for standard input
    file: PathBuf,
    /// A column's name
    left: String,
    /// eq, ne, lt, le, gt, ge, distinct, not_distinct, or in quotes ==, !=, <, <=, >, >=
    #[arg(value_name = "OP", value_parser = parse_operator)]
    operator: Operator,
    /// A column's name, a number, or a date or timestamp. Against a float, a number with a point or an exponent means its nearest float
    #[arg(allow_hyphen_values = true)]
    right: String,
    /// Write the rows to this file, in the format of its extension or else the input's
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print the rows as JSON Lines or, with -o, the counts as one JSON object
    #[arg(long)]
    json: bool,
    /// Take RIGHT as exactly the number written, even against a column that is stored as floats
    #[arg(long)]
    decimal: bool,
    /// ieee: NaN is unordered; greatest: NaN equals NaN and is above every number
    #[arg(long, value_name = "RULE", default_value = "ieee")]
    nan: NanRule,
    /// What a number counts where it meets a time: s, ms, us or ns, from 1970 in UTC
    #[arg(long, value_parser = parse_unit)]
    unit: Option<TimeUnit>,
    #[command(flatten)]
    read_flags: ReadFlags,
}

impl Filter {
    pub fn run(&self) -> Result<()> {
        let path = self.output.as_deref().filter(|path| !is_standard_stream(path));
        let named = match path {
            Some(path) => Format::of_name(path),
            None => self.json.then_some(Format::JsonLines),
        };
        let all = named.is_some_and(|format| format != Format::JsonLines);
        let names = [self.left.as_str(), &self.right];
        let wanted = Wanted::columns(&names, all);
        let mut source = self.read_flags.open(&self.file, wanted)?;
        let condition = Condition::new(self, &mut source)?;

        let format = match (named, source.format) {
            // An output named .csv keeps the input's delimiter if that is a semicolon or a pipe.
            (Some(Format::Csv(b',')), Format::Csv(own)) if !own.is_ascii_whitespace() => {
                source.format
            }
            // An output named .json stays a JSON array if the input is one.
            (Some(Format::JsonLines), Format::JsonArray) if path.is_some_and(is_named_json) => {
                source.format
            }
            (Some(named), _) => named,
            (None, own) if own.is_text() || path.is_some() => own,
            (None, _) => Format::Csv(b','),
        };
        let mut target = path.map_or_else(|| Ok(Target::standard_output()), Target::file)?;
        ensure!(
            format.is_text() || !target.is_terminal(),
            "a terminal cannot show a binary format; pass -o with the name of a file"
        );
        ensure!(
            !(target.is_standard_output() && is_standard_output_file(&self.file)),
            "standard output goes to the input file, which would grow for ever; pass -o {}",
            self.file.display()
        );
        if target.is_terminal() {
            progress::finish();
        }
        let copied = copy(source, Arc::new(condition), format, &mut target);
        if target.is_closed() {
            return Ok(());
        }
        let counts = copied?;
        let has_room_for_counts = !target.is_standard_output();
        match target.commit() {
            Ok(()) if has_room_for_counts => output::report_with_notes(&counts, self.json, &[]),
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// Whether standard output has been redirected to the file at `path`.
fn is_standard_output_file(path: &Path) -> bool {
    let input = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    input.is_some() && input == Handle::stdout().ok()
}

fn is_named_json(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".json")
}
