//! Encodes rows as CSV or JSON Lines.

use anyhow::{Context, Result};
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::Field;
use exactcmp_batch::formatting;
use exactcmp_batch::terminal::quoted;

use crate::read::{Format, Source, TextType, unquoted};

/// Encodes batches as text. It keeps no state between batches, so threads can share it.
pub struct TextEncoder {
    from: Format,
    to: Format,
    /// Each column's name, and whether it is text even where it looks like a number.
    columns: Vec<(String, bool)>,
    points_may_group: bool,
}

impl TextEncoder {
    /// An encoder for typed Arrow columns with these names.
    pub fn of_arrays(names: impl Iterator<Item = String>, to: Format) -> Self {
        let columns = names.map(|name| (name, false)).collect();
        Self { from: Format::IpcStream, to, columns, points_may_group: false }
    }

    /// An encoder for all of a source's columns, read verbatim, followed by the `added` columns.
    pub fn of_source(source: &Source, added: &[Field], to: Format) -> Self {
        let names = source.fields.iter().map(|field| field.name.clone());
        let are_text = source.text_types.iter().map(|&text_type| text_type == Some(TextType::Text));
        let added = added.iter().map(|field| (field.name().clone(), field.data_type().is_string()));
        let columns = names.zip(are_text).chain(added).collect();
        Self { from: source.format, to, columns, points_may_group: source.points_may_group() }
    }

    pub fn header(&self) -> Vec<u8> {
        let Format::Csv(delimiter) = self.to else { return Vec::new() };
        let cells: Vec<_> =
            self.names().map(|name| LargeBinaryArray::from_iter_values([name])).collect();
        csv_rows(&cells, delimiter)
    }

    pub fn rows(&self, columns: &[ArrayRef]) -> Result<Vec<u8>> {
        let cells = columns.iter().zip(&self.columns).map(|(column, (name, is_text))| {
            let is_number = |text: &str| {
                !(*is_text || self.points_may_group && text.contains('.'))
                    && text.parse::<serde_json::Number>().is_ok()
            };
            let cells = if self.to == Format::JsonLines {
                json_cells(column, self.from, is_number)
            } else {
                csv_cells(column, self.from)
            };
            cells.with_context(|| format!("column {}", quoted(name)))
        });
        let cells = cells.collect::<Result<Vec<_>>>()?;
        match self.to {
            Format::Csv(delimiter) => Ok(csv_rows(&cells, delimiter)),
            _ => json_rows(&cells, self.names()),
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().map(|(name, _)| name)
    }
}

/// The text of each cell of a verbatim column, with a null for an empty CSV cell.
pub fn csv_cells(column: &ArrayRef, from: Format) -> Result<LargeBinaryArray> {
    let cells = formatting::as_text(column)?;
    Ok(match from {
        Format::Csv(_) => {
            let is_filled = |row| cells.is_valid(row) && cells.value_length(row) > 0;
            let filled = BooleanBuffer::collect_bool(cells.len(), is_filled);
            let (offsets, bytes, _) = cells.into_parts();
            LargeBinaryArray::try_new(offsets, bytes, Some(filled.into()))?
        }
        _ if from.has_json_cells() => {
            let text = |value| unquoted(&String::from_utf8_lossy(value)).into_owned();
            cells.iter().map(|value| value.map(text)).collect()
        }
        _ => cells,
    })
}

/// Encodes each cell of a verbatim column as JSON. A CSV cell becomes a JSON number if `is_number`
/// accepts it, and a string otherwise.
fn json_cells(
    column: &ArrayRef,
    from: Format,
    is_number: impl Fn(&str) -> bool,
) -> Result<LargeBinaryArray> {
    if from.has_json_cells() {
        return formatting::as_text(column);
    }
    let Format::Csv(_) = from else { return formatting::as_json(column) };
    let value = |cell: &[u8]| -> Result<String> {
        let text = str::from_utf8(cell).context("JSON must be UTF-8, and a cell is not")?;
        Ok(if is_number(text) { text.to_owned() } else { serde_json::to_string(text)? })
    };
    csv_cells(column, from)?.iter().map(|cell| cell.map(value).transpose()).collect()
}

/// Joins columns of text into CSV rows. An empty string is quoted, to tell it from a null.
fn csv_rows(columns: &[LargeBinaryArray], delimiter: u8) -> Vec<u8> {
    let (mut text, rules) =
        (Vec::new(), csv_core::WriterBuilder::new().delimiter(delimiter).build());
    for row in 0..columns.first().map_or(0, Array::len) {
        for column in columns {
            let cell = if column.is_valid(row) { column.value(row) } else { b"" };
            let must_show = cell.is_empty()
                && (column.is_valid(row) || columns.len() == 1 || delimiter == b' ');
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

fn json_rows<'a>(
    columns: &[LargeBinaryArray],
    names: impl Iterator<Item = &'a String>,
) -> Result<Vec<u8>> {
    let keys = names.map(serde_json::to_vec).collect::<Result<Vec<_>, _>>()?;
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
