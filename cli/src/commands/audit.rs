//! `exactcmp audit`: checks each numeric column of a file for values that a float would change, or
//! has changed already.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use exactcmp_files::Wanted;
use exactcmp_tables::inputs::{self, InputTable};

use super::{FIRST_ROW, Verdict};
use crate::freed_pages::PageReturner;
use crate::html::HtmlFlag;
use crate::input::ReadFlags;
use crate::memory::MemoryFlag;
use crate::output;

#[derive(Args)]
#[command(after_help = "\
Examples:
  Would these IDs survive a float?
    exactcmp audit orders.parquet
  From a pipe, for programs:
    gunzip -c events.jsonl.gz | exactcmp audit - --json
  A file from np.savetxt:
    exactcmp audit stars.txt --separator space

Exits with 1 if float64 would lose a value or a column looks rounded or damaged, and with 2 on an error.")]
pub struct Audit {
    /// A data file, a folder of Parquet parts, or - for standard input
    file: PathBuf,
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

impl Audit {
    pub fn run(&self) -> Result<Verdict> {
        let _returner = PageReturner::start(self.memory.bytes);
        let source = self.read_flags.open_for_report(&self.file, Wanted::EVERY_NUMBER)?;
        let (page, options) = (self.html.open(&[&self.file])?, self.read_flags.column_options(&[]));
        let table = InputTable::File(source);
        let mut audit =
            inputs::audit(table, &options, FIRST_ROW, self.memory.bytes, None)?.concluded();
        audit.about.rules.extend(self.read_flags.rules());
        page.write(&audit)?;
        output::report_with_notes(&audit, self.json, &audit.notes)?;
        Ok(Verdict::of(audit.ok))
    }
}
