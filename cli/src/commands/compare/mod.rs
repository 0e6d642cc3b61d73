//! `exactcmp compare`: compares two columns of one file, row by row.

mod report;
mod tally;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use arrow_schema::TimeUnit;
use clap::Args;
use exactcmp::{NanRule, Options, Strategy, Threading};
use exactcmp_files::{Needless, Reading, Request, Side, Wanted};

use self::report::Report;
use self::tally::Tally;
use super::times::{as_numbers, parse_unit};
use crate::input::ReadFlags;
use crate::output;

#[derive(Args)]
#[command(after_help = "\
Examples:
  Did the IDs survive their trip through a float?
    exactcmp compare orders.csv id id_as_float
  For programs, with NaN ordered as in Polars and DuckDB:
    exactcmp compare trades.parquet amount amount_f64 --json --nan greatest
  Read 0.10 as exactly one tenth, not as the nearest float:
    exactcmp compare prices.csv price price_f64 --type price=decimal
  Timestamps against float seconds:
    exactcmp compare events.parquet time seconds --unit s
  Numbers written as 1.234,5:
    exactcmp compare export.csv net gross --decimal-mark comma

Exits with 0 whatever the comparison finds, and with 2 on an error.")]
pub struct Compare {
    /// A data file, a folder of Parquet parts, or - for standard input
    file: PathBuf,
    /// The left column's name; "less" counts the rows where LEFT < RIGHT
    left: String,
    /// The right column's name
    right: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// ieee: NaN is unordered; greatest: NaN equals NaN and is above every number
    #[arg(long, value_name = "RULE", default_value = "ieee")]
    nan: NanRule,
    /// What a number counts where it meets a time: s, ms, us or ns, from 1970 in UTC
    #[arg(long, value_parser = parse_unit)]
    unit: Option<TimeUnit>,
    /// auto: the fastest kernels; cascade: CPython's branches, with the same results
    #[arg(long, default_value = "auto")]
    strategy: Strategy,
    #[command(flatten)]
    read_flags: ReadFlags,
}

impl Compare {
    pub fn run(&self) -> Result<()> {
        let names = [self.left.as_str(), &self.right];
        let wanted = Wanted::columns(&names, false);
        let mut source = self.read_flags.open(&self.file, wanted)?;
        let sides = [source.find(&self.left)?, source.find(&self.right)?];
        let unit = source.prepare_comparison(sides.map(Side::Column), self.unit)?;

        let options = Options::new().with_nan(self.nan).with_strategy(self.strategy);
        let options = options.with_threading(Threading::Single);
        let columns = sides.map(|index| (index, Reading::Numbers)).into();
        let request = Request {
            columns,
            results_are_small: true,
            needless: Needless::PlainNumberText,
            ..Request::default()
        };
        // Formatting examples costs more than comparing a batch, so the threads stop making them
        // once the report has enough.
        let has_examples = Arc::new(AtomicBool::new(false));
        let is_enough = has_examples.clone();
        let mut tally = Tally::default();
        let mut scan = source.scan(request, move |mut batch| {
            for cells in &mut batch.columns {
                cells.values = as_numbers(&cells.values, unit)?;
            }
            Tally::of(&batch, &options, !is_enough.load(Relaxed))
        })?;
        for part in &mut scan {
            tally.add(part?);
            has_examples.store(tally.has_all_examples(), Relaxed);
        }
        let names = sides.map(|index| source.fields[index].name.as_str());
        output::report_with_notes(&Report { tally, names }, self.json, &[])
    }
}
