//! `exactcmp recover`: restores the IDs of a damaged table from an intact one.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use exactcmp_files::{AddedColumns, Format, Wanted, copy_with};
use exactcmp_tables::inputs::{self, InputTable};

use super::{FIRST_ROW, Verdict};
use crate::freed_pages::PageReturner;
use crate::input::{ReadFlags, parse_pair};
use crate::memory::MemoryFlag;
use crate::output;

#[derive(Args)]
#[command(
    override_usage = "exactcmp recover [OPTIONS] <DAMAGED> <INTACT> --on <KEY> [--also <COLUMN>...]"
)]
#[command(after_help = "\
Examples:
  How many IDs can be recovered with certainty?
    exactcmp recover export.xlsx orders.parquet --on order_id
  Match only orders of the same customer and day, and write a copy with the recovered IDs:
    exactcmp recover export.csv orders.parquet --on order_id --also customer day -o mended.csv

Exits with 0 if every row has its ID back, 1 if some row does not, and 2 on an error.")]
pub struct Recover {
    /// The table whose IDs have lost digits: a data file, a folder of Parquet parts, or -
    damaged: PathBuf,
    /// A table that has the true IDs
    intact: PathBuf,
    /// The column of IDs
    #[arg(long, value_name = "KEY")]
    on: String,
    /// Other columns that must be equal for two rows to match
    #[arg(long, value_name = "COLUMN", num_args = 1..)]
    also: Vec<String>,
    /// Pair a column of DAMAGED with one of another name in INTACT (repeatable)
    #[arg(long, value_name = "DAMAGED=INTACT", value_parser = parse_pair)]
    rename: Vec<(String, String)>,
    /// Write DAMAGED's rows to this file, with the columns KEY_recovered and candidates
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    memory: MemoryFlag,
    #[command(flatten)]
    read_flags: ReadFlags,
}

impl Recover {
    pub fn run(&self) -> Result<Verdict> {
        let _returner = PageReturner::start(self.memory.bytes);
        let names: Vec<_> = [&self.on].into_iter().chain(&self.also).map(String::as_str).collect();
        let options = self.read_flags.column_options(&self.rename);
        let headers = options.names_of(&names);
        let wanted = Wanted::columns(&headers, self.output.is_some());
        let [mut damaged, intact] =
            self.read_flags.open_pair([&self.damaged, &self.intact], wanted)?;
        let output = self.output.as_deref().map(output::table_file).transpose()?;
        if output.is_some() {
            damaged.make_rereadable()?;
        }
        let mut sides = [damaged, intact].map(InputTable::File);
        let recovered = inputs::recover(
            &mut sides,
            &names,
            &options,
            FIRST_ROW,
            self.memory.bytes,
            (None, None),
        )?;
        let [InputTable::File(damaged), _] = sides else { unreachable!("both sides are files") };
        if let Some((format, mut target)) = output {
            let format = match (format, damaged.format) {
                // An output named .csv keeps the input's semicolons, since its numbers may have
                // decimal commas.
                (Format::Csv(b','), own @ Format::Csv(b';')) => own,
                _ => format,
            };
            let added = AddedColumns::new(recovered.fields.into(), recovered.batches);
            copy_with(damaged, added, format, &mut target)?;
            target.commit()?;
        }
        let report = recovered.report;
        output::report_with_notes(&report, self.json, &report.notes)?;
        Ok(Verdict::of(report.recovered == report.rows))
    }
}
