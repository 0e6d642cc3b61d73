//! Converts the inputs that every report takes from Python, and the results that it gives back.

use std::path::PathBuf;

use anyhow::Result;
use exactcmp_batch::terminal::escape;
use exactcmp_files::Wanted;
use exactcmp_tables::inputs::{ColumnOptions, Frame, InputTable};
use exactcmp_tables::page::{self, ToPage};
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::import::files;
use crate::reports::table::Table;
use crate::runtime::errors::{for_python, from_report, without_panics};

/// Rows are numbered as Python indexes them.
pub const FIRST_ROW: u64 = 0;

/// A report as JSON, as text and as HTML.
pub type Rendered = (String, String, String);

pub fn rendered<R: Serialize + ToPage>(make: impl FnOnce() -> Result<R>) -> PyResult<Rendered> {
    let render = |report: R| {
        let (text, html) = (report.to_page().to_string(), report.to_html().fragment());
        Ok((serde_json::to_string(&report)?, text, html))
    };
    without_panics(|| make().and_then(render).map_err(from_report))
}

/// A whole page around a report's HTML.
#[pyfunction]
pub fn whole_page(fragment: &str) -> String {
    page::whole_page(fragment)
}

#[derive(FromPyObject)]
pub enum Input {
    /// The fields of `exactcmp._tables.inputs.Opened`.
    Frame {
        table: Py<Table>,
        description: String,
        is_streamed: bool,
        may_be_spent: bool,
    },
    File(PathBuf),
}

impl Input {
    pub fn side<'a>(&'a self, name: &'a str, wanted: Wanted) -> Result<InputTable<'a>> {
        Ok(match self {
            Self::File(path) => InputTable::File(files::open(path, wanted, &files::options())?),
            Self::Frame { table, description, may_be_spent, .. } => InputTable::Frame(Frame {
                name,
                description: description.clone(),
                fields: table.get().fields.clone(),
                text_types: vec![None; table.get().fields.len()],
                may_be_spent: *may_be_spent,
                batches: Box::new(|needed| Box::new(table.get().batches(needed))),
            }),
        })
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self, Self::Frame { is_streamed: false, .. })
    }
}

/// Returns the memory budget. Frames that are in memory already have no limit, and never spill to
/// disk. Files have the command's default, of which a stream leaves some to its own library.
pub fn memory_for(inputs: &[&Input]) -> usize {
    let budget = |input: &&Input| match input {
        Input::Frame { is_streamed: false, .. } => usize::MAX,
        Input::Frame { .. } => 700_000_000,
        Input::File(_) => 1_000_000_000,
    };
    inputs.iter().map(budget).min().unwrap_or(usize::MAX)
}

/// The fields of `exactcmp._tables.matching.Matching`.
#[derive(FromPyObject)]
pub struct Matching {
    rename: Vec<(String, String)>,
    types: Vec<(String, String)>,
}

impl Matching {
    pub fn options(&self) -> Result<ColumnOptions> {
        Ok(ColumnOptions { rename: self.rename.clone(), types: files::text_types(&self.types)? })
    }
}

/// Issues each note as a Python warning. The command prints the same notes on standard error.
pub fn warn(notes: &[String]) -> PyResult<()> {
    Python::attach(|py| {
        let warnings = py.import("warnings")?;
        let category = py.get_type::<PyUserWarning>();
        notes.iter().try_for_each(|note| {
            warnings.call_method1("warn", (for_python(escape(note)), &category, 2)).map(drop)
        })
    })
}

/// Adds up partial reports, which are JSON, starting from one of no rows.
pub fn merged<R: DeserializeOwned>(
    empty: &str,
    parts: &Bound<PyAny>,
    merge: fn(&mut R, R) -> Result<()>,
) -> Result<R> {
    let mut total = serde_json::from_str(empty)?;
    for part in parts.try_iter()? {
        merge(&mut total, serde_json::from_str(part?.extract()?)?)?;
    }
    Ok(total)
}
