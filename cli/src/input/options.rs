//! The options of every command that reads a file.

use anyhow::{Context, Result, ensure};
use clap::Args;
use exactcmp_tables::terminal::quoted;

use super::Table;
use super::text::{DecimalMark, TypeOverride};

#[derive(Args)]
#[command(next_help_heading = "Reading text")]
pub struct ReadOptions {
    /// Read a column as integer, int64, uint64, float32, float64, decimal or text (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<TypeOverride>,
    /// The decimal mark of numbers in text; the other mark then separates thousands
    #[arg(long, value_name = "MARK")]
    pub(super) decimal_mark: Option<DecimalMark>,
    /// The line of a CSV file's header, or 0 if it has none; diff also takes one for each file: 2,1
    #[arg(long, value_name = "LINE", value_delimiter = ',')]
    header_line: Vec<u64>,
    /// Read a CSV file's blank rows as rows of nulls, and do not skip them
    #[arg(long)]
    pub(super) keep_blank_rows: bool,
}

impl ReadOptions {
    pub(super) fn header_line(&self, file: usize) -> Option<u64> {
        self.header_line.get(file).or(self.header_line.last()).copied()
    }

    /// Applies each `--type` wherever it can. It must apply to one of the tables.
    pub(super) fn apply_types(&self, tables: &mut [Table]) -> Result<()> {
        for requested in &self.types {
            let outcomes: Vec<_> = tables.iter_mut().map(|table| apply(requested, table)).collect();
            outcomes.into_iter().reduce(|first, second| second.or(first)).transpose()?;
        }
        Ok(())
    }
}

fn apply(requested: &TypeOverride, table: &mut Table) -> Result<()> {
    let index = table.find(&requested.column)?;
    let (field, earlier) = (&mut table.fields[index], &mut table.text_types[index]);
    let mut check = || {
        ensure!(
            field.data_type.as_ref().is_none_or(exactcmp_tables::is_bytes),
            "--type says how to read text, but column {} is stored as {}",
            quoted(&field.name),
            field.type_name()
        );
        ensure!(
            earlier.replace(requested.text_type).is_none_or(|other| other == requested.text_type),
            "--type gives column {} two different types",
            quoted(&field.name)
        );
        Ok(())
    };
    check().with_context(|| table.name.clone())?;
    field.data_type = None;
    Ok(())
}
