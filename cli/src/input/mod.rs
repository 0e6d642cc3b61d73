//! Streams named columns of a data file as batches of Arrow arrays.
//!
//! A format is a variant of `Format` and a module whose `open` gives a `Table`. Errors name the
//! place within the file, and leave the file's name to the caller.

mod csv;
mod format;
mod ipc;
mod names;
mod parquet;
mod text;
mod typed;

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_schema::DataType;
use clap::Args;

use self::format::Format;
use self::text::{DecimalMark, TypeOverride};
use crate::terminal::quoted;

/// Few enough that a batch and its temporaries stay in cache, and long cells cannot fill memory.
const BATCH_ROWS: usize = 16_384;

/// The options of every command that reads a file.
#[derive(Args)]
pub struct ReadOptions {
    /// Read a column of text as integer, int64, uint64, float32, float64 or decimal (repeatable)
    #[arg(long = "type", value_name = "COLUMN=TYPE")]
    types: Vec<TypeOverride>,
    /// The decimal mark of numbers in text; the other mark then separates thousands
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<DecimalMark>,
}

/// The columns that were asked for, in that order, and their rows.
pub struct Table {
    pub columns: Vec<Column>,
    pub batches: Box<dyn Iterator<Item = Result<Batch>>>,
}

pub struct Column {
    /// As the file spells it.
    pub name: String,
    /// `None` for numbers that are parsed from text: their type can change from batch to batch.
    data_type: Option<DataType>,
}

pub struct Batch {
    pub columns: Vec<ArrayRef>,
    /// The number of this batch's first row in the table, from 1.
    pub first_row: u64,
    /// In a text file, the line on which each row starts.
    pub lines: Option<Vec<u64>>,
}

pub fn open(path: &Path, names: &[&str], options: &ReadOptions) -> Result<Table> {
    let mut file = BufReader::new(File::open(path)?);
    match Format::detect(path, file.fill_buf()?)? {
        Format::Csv => csv::open(file, names, options),
        Format::Parquet => parquet::open(file.into_inner(), names, options),
        Format::IpcFile => ipc::open_file(file, names, options),
        Format::IpcStream => ipc::open_stream(file, names, options),
    }
}

impl Column {
    pub fn is_numeric(&self) -> bool {
        self.data_type.as_ref().is_none_or(exactcmp::is_numeric)
    }

    /// Whether the column is left as text, for want of a `--type`.
    pub fn is_text(&self) -> bool {
        self.data_type.as_ref().is_some_and(typed::is_text)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.data_type {
            Some(data_type) => write!(f, "{} ({data_type})", quoted(&self.name)),
            None => write!(f, "{} (numbers in text)", quoted(&self.name)),
        }
    }
}
