//! Writes kept rows as CSV or JSON Lines.

use std::io::Write;

use anyhow::{Context, Result};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use exactcmp_tables::terminal::quoted;
use exactcmp_tables::texts;

use super::Counts;
use super::condition::Condition;
use crate::input::{Format, Reading, Request, Shape, Table, TextType, unquoted};

pub fn write(
    table: &mut Table,
    condition: &Condition,
    to: Format,
    out: &mut dyn Write,
) -> Result<Counts> {
    let (from, names): (_, Vec<_>) =
        (table.format, table.fields.iter().map(|f| f.name.clone()).collect());
    if let (true, Shape::Text(header)) = (from == to, table.shape()) {
        out.write_all(&as_lines(
            [header.as_slice()].into_iter().filter(|header| !header.is_empty()),
        ))?;
        let request = Request { raw_rows: true, ..Request::default() };
        let join = |rows: Vec<ArrayRef>| Ok(as_lines(rows[0].as_binary::<i64>().iter().flatten()));
        return condition.for_kept(table, request, join, |text| Ok(out.write_all(&text)?));
    }

    if let Format::Csv(delimiter) = to {
        let header: Vec<_> =
            names.iter().map(|name| LargeBinaryArray::from_iter_values([name])).collect();
        out.write_all(&csv_rows(&header, delimiter))?;
    }
    let columns = (0..names.len()).map(|index| (index, Reading::Verbatim)).collect();
    let (text_types, points_may_group) = (table.text_types.clone(), table.points_may_group());
    let encode = move |columns: Vec<ArrayRef>| {
        let cells =
            columns.iter().zip(&names).zip(&text_types).map(|((column, name), text_type)| {
                let is_number = |text: &str| {
                    *text_type != Some(TextType::Text)
                        && !(points_may_group && text.contains('.'))
                        && text.parse::<serde_json::Number>().is_ok()
                };
                let cells = if to == Format::JsonLines {
                    json_cells(column, from, is_number)
                } else {
                    csv_cells(column, from)
                };
                cells.with_context(|| format!("column {}", quoted(name)))
            });
        let cells = cells.collect::<Result<Vec<_>>>()?;
        match to {
            Format::Csv(delimiter) => Ok(csv_rows(&cells, delimiter)),
            _ => json_rows(&cells, &names),
        }
    };
    let request = Request { columns, ..Request::default() };
    condition.for_kept(table, request, encode, |text| Ok(out.write_all(&text)?))
}

/// Only a file's last line can lack its line end.
fn as_lines<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    rows.for_each(|row| text.extend_from_slice(row));
    if !matches!(text.last(), None | Some(b'\n' | b'\r')) {
        text.push(b'\n');
    }
    text
}

/// The text of each cell of a verbatim column, with a null for an empty CSV cell.
pub fn csv_cells(column: &ArrayRef, from: Format) -> Result<LargeBinaryArray> {
    let cells = texts::as_text(column)?;
    Ok(match from {
        Format::Csv(_) => cells.iter().map(|cell| cell.filter(|cell| !cell.is_empty())).collect(),
        Format::JsonLines => {
            let text = |value| unquoted(&String::from_utf8_lossy(value)).into_owned();
            cells.iter().map(|value| value.map(text)).collect()
        }
        _ => cells,
    })
}

/// A CSV cell is written bare if `is_number`, and otherwise as a string.
fn json_cells(
    column: &ArrayRef,
    from: Format,
    is_number: impl Fn(&str) -> bool,
) -> Result<LargeBinaryArray> {
    let Format::Csv(_) = from else { return texts::as_json(column) };
    let value = |cell: &[u8]| -> Result<String> {
        let text = str::from_utf8(cell).context("JSON must be UTF-8, and a cell is not")?;
        Ok(if is_number(text) { text.to_owned() } else { serde_json::to_string(text)? })
    };
    csv_cells(column, from)?.iter().map(|cell| cell.map(value).transpose()).collect()
}

/// An empty string is quoted, to tell it from a null.
fn csv_rows(columns: &[LargeBinaryArray], delimiter: u8) -> Vec<u8> {
    let (mut text, rules) =
        (Vec::new(), csv_core::WriterBuilder::new().delimiter(delimiter).build());
    for row in 0..columns.first().map_or(0, Array::len) {
        for column in columns {
            let cell = if column.is_valid(row) { column.value(row) } else { b"" };
            let must_show = cell.is_empty() && (column.is_valid(row) || columns.len() == 1);
            if must_show || rules.should_quote(cell) {
                let start = text.len() + 1;
                text.resize(start + 2 * cell.len(), b'"');
                let (_, _, length) = csv_core::quote(cell, &mut text[start..], b'"', b'"', true);
                text.truncate(start + length);
                text.push(b'"');
            } else {
                text.extend_from_slice(cell);
            }
            text.push(delimiter);
        }
        text.pop();
        text.push(b'\n');
    }
    text
}

fn json_rows(columns: &[LargeBinaryArray], names: &[String]) -> Result<Vec<u8>> {
    let keys = names.iter().map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?;
    let mut text = Vec::new();
    for row in 0..columns.first().map_or(0, Array::len) {
        for (index, (column, key)) in columns.iter().zip(&keys).enumerate() {
            text.push(if index == 0 { b'{' } else { b',' });
            text.extend_from_slice(key);
            text.push(b':');
            text.extend_from_slice(if column.is_valid(row) { column.value(row) } else { b"null" });
        }
        text.extend_from_slice(b"}\n");
    }
    Ok(text)
}
