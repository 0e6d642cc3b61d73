//! `exactcmp compare`: two columns of one file, row by row.

mod report;
mod tally;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use exactcmp::{NanRule, Options, Strategy};

use self::tally::Tally;
use crate::input::{self, Column, ReadOptions, Table};
use crate::terminal::{quoted, reason};

#[derive(Args)]
#[command(after_help = "\
Examples:
  Did the IDs survive their trip through a float?
    exactcmp compare orders.csv id id_as_float
  For programs, with NaN ordered as in Polars and DuckDB:
    exactcmp compare trades.parquet amount amount_f64 --json --nan greatest
  Read 0.10 as exactly one tenth, not as the nearest float:
    exactcmp compare prices.csv price price_f64 --type price=decimal
  Numbers written as 1.234,5:
    exactcmp compare export.csv net gross --decimal-mark comma

Exits with 0 whatever the comparison finds, and with 2 on an error.")]
pub struct Compare {
    /// A CSV, Parquet or Arrow IPC file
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
    /// auto: the fastest kernels; cascade: CPython's branches, with the same results
    #[arg(long, default_value = "auto")]
    strategy: Strategy,
    #[command(flatten)]
    read_options: ReadOptions,
}

impl Compare {
    pub fn run(&self) -> Result<String> {
        self.report().with_context(|| self.file.display().to_string())
    }

    fn report(&self) -> Result<String> {
        let names = [self.left.as_str(), self.right.as_str()];
        let Table { columns, batches } = input::open(&self.file, &names, &self.read_options)?;
        let (left, right) = (&columns[0], &columns[1]);
        require_numbers(left, right)?;

        let options = Options::new().with_nan(self.nan).with_strategy(self.strategy);
        let mut tally = Tally::default();
        for batch in batches {
            let batch = batch?;
            tally.add(&batch, &options).map_err(|error| {
                // The core numbers rows from the start of the batch.
                anyhow!("in the batch that starts at row {}: {}", batch.first_row, reason(error))
            })?;
        }
        Ok(if self.json {
            report::json(&tally)
        } else {
            report::for_people(&tally, &left.name, &right.name)
        })
    }
}

fn require_numbers(left: &Column, right: &Column) -> Result<()> {
    let Some(refused) = [left, right].into_iter().find(|column| !column.is_numeric()) else {
        return Ok(());
    };
    let name = &refused.name;
    let advice = if refused.is_text() {
        format!(
            "if it holds numbers, read them with --type {name}=TYPE (integer, float64 or decimal)"
        )
    } else {
        "choose an integer, float or decimal column, or cast this one first".to_owned()
    };
    bail!("cannot compare {left} with {right}: {} is not numeric; {advice}", quoted(name))
}
