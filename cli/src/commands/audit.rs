//! `exactcmp audit`: every numeric column of one file.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use exactcmp_tables::audit::Gauge;

use super::{FIRST_ROW, Verdict};
use crate::input::{self, ReadOptions, Reading, Request, Wanted};
use crate::output;

#[derive(Args)]
#[command(after_help = "\
Examples:
  Would these IDs survive a float?
    exactcmp audit orders.parquet
  From a pipe, for programs:
    gunzip -c events.jsonl.gz | exactcmp audit - --json
  Read 0.10 as exactly one tenth, not as the nearest float:
    exactcmp audit prices.csv --type price=decimal

Exits with 1 if float64 would change a value or a column looks rounded, and with 2 on an error.")]
pub struct Audit {
    /// A data file, a folder of Parquet parts, or - for standard input
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read_options: ReadOptions,
}

impl Audit {
    pub fn run(&self) -> Result<Verdict> {
        let wanted = Wanted { names: &[], all: true };
        let mut table = input::open(&self.file, wanted, &self.read_options)?;
        let (gauge, needed) = Gauge::new(&table.fields);
        let columns = needed.into_iter().map(|index| (index, Reading::Mixed)).collect();
        let request = Request { columns, results_are_small: true, ..Request::default() };

        let gauge = Arc::new(gauge);
        let shared = gauge.clone();
        let mut scan = table.scan(request, move |batch| shared.measure(&batch))?;
        let audit = gauge.total(&mut scan, FIRST_ROW)?;
        output::report(&audit, self.json)?;
        scan.tell_of_lost_digits();
        Ok(Verdict::of(audit.ok))
    }
}
