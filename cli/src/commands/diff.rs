//! `exactcmp diff`: compares two tables, column by column.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use exactcmp::Number;
use exactcmp_batch::terminal::reason;
use exactcmp_files::{Wanted, Writer};
use exactcmp_tables::diff::{Columns, Gate, Settings};
use exactcmp_tables::inputs::{self, InputTable};

use super::{FIRST_ROW, Verdict};
use crate::freed_pages::PageReturner;
use crate::html::HtmlFlag;
use crate::input::{ReadFlags, parse_pair};
use crate::memory::MemoryFlag;
use crate::output;

#[derive(Args)]
// The usage line shows `--on` last, because it takes any number of keys and would swallow A and B.
#[command(override_usage = "exactcmp diff [OPTIONS] <A> <B> [--on <KEY>...]")]
#[command(after_help = "\
Examples:
  Row by row:
    exactcmp diff orders.parquet export.csv
  Pair the rows by key, in whatever order they are:
    exactcmp diff before/ after.jsonl.gz --on region order_id
  Let prices differ by up to a cent, and write every difference to a file:
    exactcmp diff old.parquet new.csv --on id --ignore loaded_at --abs-tol price=0.01 -o bad.csv
  Accept prices that became doubles, unless one has lost digits:
    exactcmp diff old.parquet new.parquet --on id --as-printed price
  Pair a column that was renamed, and write a page to hand over:
    exactcmp diff old.parquet new.parquet --on id --rename id=OrderNo --html report.html
  One sheet of a workbook against its source, for programs:
    exactcmp diff orders.parquet report.xlsx --sheet Orders --json

Exits with 0 if the tables agree, 1 if they differ, and 2 on an error.")]
pub struct Diff {
    /// The left table: a data file, a folder of Parquet parts, or - for standard input
    a: PathBuf,
    /// The right table
    b: PathBuf,
    /// Pair rows by these columns, and not by position
    #[arg(long, value_name = "KEY", num_args = 1..)]
    on: Vec<String>,
    /// Pair a column of A with one of another name in B (repeatable)
    #[arg(long, value_name = "LEFT=RIGHT", value_parser = parse_pair)]
    rename: Vec<(String, String)>,
    /// Leave a column out (repeatable)
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// Accept a difference of up to X times the larger value, in COLUMN or else in every column where neither side has only integers (repeatable)
    #[arg(long, value_name = "[COLUMN=]X", value_parser = parse_tolerance, allow_negative_numbers = true)]
    rel_tol: Vec<(Option<String>, Number)>,
    /// Accept a difference of up to X, in COLUMN or else in every column where neither side has only integers (repeatable)
    #[arg(long, value_name = "[COLUMN=]X", value_parser = parse_tolerance, allow_negative_numbers = true)]
    abs_tol: Vec<(Option<String>, Number)>,
    /// Accept a float that is the other side's value, rounded, in this column (repeatable)
    #[arg(long, value_name = "COLUMN")]
    allow_rounded: Vec<String>,
    /// Accept a float that prints as the other side's value, such as 19.99, in this column (repeatable)
    #[arg(long, value_name = "COLUMN")]
    as_printed: Vec<String>,
    /// Count an empty string as a null
    #[arg(long)]
    empty_is_null: bool,
    /// Write every difference to this file, in the format of its extension
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    html: HtmlFlag,
    #[command(flatten)]
    memory: MemoryFlag,
    #[command(flatten)]
    read_flags: ReadFlags,
}

impl Diff {
    pub fn run(&self) -> Result<Verdict> {
        let _returner = PageReturner::start(self.memory.bytes);
        let options = self.read_flags.column_options(&self.rename);
        let names = options.names_of(&Vec::from_iter(self.on.iter().map(String::as_str)));
        let wanted = Wanted::columns(&names, true);
        let sources = self.read_flags.open_pair([&self.a, &self.b], wanted)?;
        let output = self.output.as_deref().map(output::table_file).transpose()?;
        let tables = [&self.a, &self.b].into_iter().chain(&self.output).map(PathBuf::as_path);
        let page = self.html.open(&Vec::from_iter(tables))?;
        let gate = Gate {
            ignore: self.ignore.clone(),
            rel_tol: self.rel_tol.clone(),
            abs_tol: self.abs_tol.clone(),
            allow_rounded: Columns::named(&self.allow_rounded),
            as_printed: Columns::named(&self.as_printed),
            empty_is_null: self.empty_is_null,
        };
        let (on, memory, lists) = (self.on.clone(), self.memory.bytes, output.is_some());
        let settings = Settings { on, gate, first_row: FIRST_ROW, memory, lists };
        let (diff, mut differences) =
            inputs::diff(sources.map(InputTable::File), &options, settings)?;
        if let Some((format, mut target)) = output {
            let mut writer = Writer::new(&mut target, format, &differences.schema)?;
            differences.batches.try_for_each(|batch| writer.write(&batch?))?;
            writer.finish()?;
            target.commit()?;
        }
        let mut diff = diff.concluded();
        diff.about.rules.extend(self.read_flags.rules());
        page.write(&diff)?;
        output::report_with_notes(&diff, self.json, &diff.notes)?;
        Ok(Verdict::of(diff.ok))
    }
}

/// Parses `[COLUMN=]X`. `X` is taken as an exact decimal, not as the nearest float.
fn parse_tolerance(text: &str) -> Result<(Option<String>, Number)> {
    let (column, number) = text.rsplit_once('=').map_or((None, text), |it| (Some(it.0), it.1));
    let number = Number::parse_decimal(number).map_err(|error| anyhow!(reason(error)))?;
    Ok((column.map(str::to_owned), number))
}
