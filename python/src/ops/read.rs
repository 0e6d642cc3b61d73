//! Reads a whole file into columns.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use arrow_array::Array;
use arrow_schema::DataType;
use exactcmp_batch::parallel;
use exactcmp_files::DecimalMark;
use exactcmp_files::Format;
use exactcmp_files::Loaded;
use exactcmp_files::ReadOptions;
use exactcmp_files::Wanted;
use exactcmp_files::apply_types;
use exactcmp_files::load;
use pyo3::prelude::*;

use crate::column::Column;
use crate::import::files;
use crate::ops::concat::in_one_type;
use crate::runtime::errors::{from_report, to_python, without_panics};
use crate::runtime::{interrupt, pool};

/// Each column with its name, and the notes on how the file was read.
type Contents = (Vec<(String, Column)>, Vec<String>);

/// The sheet, the header's line, whether the decimal mark is a comma, and the separator's name.
type Layout = (Option<String>, Option<u64>, Option<bool>, Option<String>);

/// Reads a file's columns. `text` is Arrow's name for the type that a text file's strings are to
/// have.
#[pyfunction]
pub fn read(
    py: Python,
    path: PathBuf,
    columns: Option<Vec<String>>,
    types: Vec<(String, String)>,
    text: &str,
    layout: Layout,
) -> PyResult<Contents> {
    let text: DataType = text.parse().map_err(to_python)?;
    let scan = || -> Result<_> {
        let overrides = files::text_types(&types)?;
        let names: Vec<_> = columns.iter().flatten().map(String::as_str).collect();
        let (sheet, header_line, is_comma, separator) = layout;
        let parse =
            |name: String| name.parse().map_err(|cause| anyhow!("no separator {name:?}: {cause}"));
        let decimal_mark =
            is_comma.map(|is_comma| if is_comma { DecimalMark::Comma } else { DecimalMark::Point });
        let options = ReadOptions {
            separator: separator.map(parse).transpose()?,
            sheet,
            header_line,
            decimal_mark,
            keeps_blank_rows_if_one_column: true,
            strings_as_views: text == DataType::Utf8View,
            ..files::options()
        };
        let mut source = files::open(&path, Wanted::columns(&names, true), &options)?;
        ensure!(
            options.sheet.is_none() || source.format == Format::Xlsx,
            "a sheet is named, but {} is not an .xlsx workbook",
            path.display()
        );
        apply_types(&overrides, &mut source)?;
        load(source, columns.is_some().then_some(&names), &text)
    };
    interrupt::is_main_thread(py);
    let (loaded, notes) = py.detach(|| without_panics(|| scan().map_err(from_report)))?;
    let rows = loaded.iter().map(|column| column.rows).sum();
    let finish = |Loaded { name, data_type, chunks, .. }| {
        let chunks = parallel::map(None, chunks, |chunk| chunk.finish(&data_type));
        let place = || format!("{}: column {name:?}", path.display());
        let chunks = chunks.into_iter().collect::<Result<Vec<_>>>().with_context(place);
        let chunks = chunks.map_err(from_report)?;
        // A folder's parts may store a column in different types.
        let column = match chunks.windows(2).all(|two| two[0].data_type() == two[1].data_type()) {
            true => Column::chunked(chunks, &data_type),
            false => in_one_type(&chunks, &DataType::Decimal128(38, 0))
                .map_err(|error| from_report(anyhow!("{}: {error}", place())))?,
        };
        Ok((name, column))
    };
    Ok((pool::install(py, rows, || loaded.into_iter().map(finish).collect())?, notes))
}
