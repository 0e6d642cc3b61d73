//! Converts the inputs that every report takes from Python, and the results that it gives back.

use std::path::PathBuf;

use anyhow::Result;
use exactcmp_batch::terminal::escape;
use exactcmp_files::Wanted;
use exactcmp_tables::inputs::InputTable;
use exactcmp_tables::page::ToPage;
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
        let page = report.to_page();
        Ok((serde_json::to_string(&report)?, page.to_string(), page.html().to_string()))
    };
    without_panics(|| make().and_then(render).map_err(from_report))
}

#[derive(FromPyObject)]
pub enum Input {
    Frame(Py<Table>),
    File(PathBuf),
}

impl Input {
    pub fn side<'a>(&'a self, name: &'a str, keys: &[&str]) -> Result<InputTable<'a>> {
        Ok(match self {
            Self::File(path) => {
                InputTable::File(files::open(path, Wanted::columns(keys, true), &files::options())?)
            }
            Self::Frame(table) => InputTable::Frame {
                name,
                fields: table.get().fields.clone(),
                batches: Box::new(|needed| Box::new(table.get().batches(needed))),
            },
        })
    }
}

/// Returns the memory budget. If any input is a file, it is the command's default. Frames are in
/// memory already, so they have no limit and never spill to disk.
pub fn memory_for(inputs: &[&Input]) -> usize {
    if inputs.iter().any(|input| matches!(input, Input::File(_))) {
        1_000_000_000
    } else {
        usize::MAX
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
