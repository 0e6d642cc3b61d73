//! `exactcmp diff`: two files, column by column.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use exactcmp_tables::diff::Differ;
use exactcmp_tables::terminal::counted;
use exactcmp_tables::{Batch, Field};

use super::{FIRST_ROW, Verdict};
use crate::input::{self, ReadOptions, Reading, Request, Scan, Table, Wanted};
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
  Decimals in Parquet against the same digits in text:
    exactcmp diff prices.parquet prices.csv --type price=decimal --json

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
    read_options: ReadOptions,
}

impl Diff {
    pub fn run(&self) -> Result<Verdict> {
        let names: Vec<_> = self.on.iter().map(String::as_str).collect();
        let wanted = Wanted { names: &names, all: true };
        let [mut left, mut right] =
            input::open_pair([&self.a, &self.b], wanted, &self.read_options)?;
        let mut keys = Vec::new();
        for name in names {
            let (key, counterpart) =
                (left.fields[left.find(name)?].name.clone(), right.find(name)?);
            right.fields[counterpart].name.clone_from(&key);
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        input::respell(&left.fields, &mut right.fields);

        let fields = [left.fields.clone(), right.fields.clone()];
        let (differ, needed) = Differ::new([&fields[0], &fields[1]], &keys, FIRST_ROW)?;
        let counterparts =
            |side: usize| -> Vec<_> { needed[side].iter().map(|&at| &fields[side][at]).collect() };
        let mut scans = [
            scan(&mut left, &needed[0], &counterparts(1))?,
            scan(&mut right, &needed[1], &counterparts(0))?,
        ];
        let [left_scan, right_scan] = &mut scans;
        let diff = differ.run(left_scan, right_scan)?;

        output::report(&diff, self.json)?;
        for (table, scan, other) in
            [(&left, &scans[0], &diff.right), (&right, &scans[1], &diff.left)]
        {
            scan.tell_of_lost_digits();
            if scan.notes.blank_rows > 0 && other.extra_rows > 0 && keys.is_empty() {
                let rows = counted(scan.notes.blank_rows, "blank row");
                let advice = "if they are rows of nulls, pass --keep-blank-rows";
                output::tell("note", &format!("skipped {rows} in {}; {advice}", table.name));
            }
        }
        Ok(Verdict::of(diff.ok))
    }
}

/// Text is read for its numbers only where the other side may have some.
fn scan(table: &mut Table, needed: &[usize], counterparts: &[&Field]) -> Result<Scan<Batch>> {
    let reading =
        |other: &&Field| if other.may_hold_numbers() { Reading::Mixed } else { Reading::Words };
    let columns = needed.iter().copied().zip(counterparts.iter().map(reading)).collect();
    table.scan(Request { columns, ..Request::default() }, Ok)
}
