//! Copies kept rows as CSV or JSON Lines.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::Fields;
use exactcmp_batch::formatting;

use super::{AddedColumns, Counts, Selection};
use crate::read::{FileLayout, Format, Reading, Request, Source};
use crate::write::Target;
use crate::write::text::TextEncoder;

pub fn write(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    added: &mut AddedColumns,
    to: Format,
    out: &mut Target,
) -> Result<Counts> {
    if to == Format::JsonArray {
        return write_array(source, selection, out);
    }
    // The raw rows of a JSON array are already in the form of JSON Lines.
    let is_alike =
        source.format == to || (source.format, to) == (Format::JsonArray, Format::JsonLines);
    if let (true, FileLayout::Text(header)) = (is_alike && added.fields.is_empty(), source.layout())
    {
        out.write_all(&as_lines(
            [header.as_slice()].into_iter().filter(|header| !header.is_empty()),
        ))?;
        let request = Request { raw_rows: true, ..Request::default() };
        let join = |rows: Vec<ArrayRef>| Ok(as_lines(rows[0].as_binary::<i64>().iter().flatten()));
        return selection
            .for_each_kept_batch(source, request, join, |text| Ok(out.write_all(&text)?));
    }

    let encoder = TextEncoder::of_source(source, &added.fields, to);
    out.write_all(&encoder.header())?;
    let columns = (0..source.fields.len()).map(|index| (index, Reading::Verbatim)).collect();
    let request = Request { columns, ..Request::default() };
    let stored = match source.layout() {
        FileLayout::Typed(schema, _) => schema.fields().clone(),
        _ => Fields::empty(),
    };
    let encode = move |mut columns: Vec<ArrayRef>| {
        for (column, field) in columns.iter_mut().zip(&stored) {
            *column = formatting::with_uuids_as_text(field, column)?;
        }
        encoder.rows(&columns)
    };
    match added.fields.is_empty() {
        true => {
            selection.for_each_kept_batch(source, request, encode, |text| Ok(out.write_all(&text)?))
        }
        false => selection.for_each_kept_batch(source, request, Ok, |columns| {
            Ok(out.write_all(&encode(added.append_to(columns)?)?)?)
        }),
    }
}

/// Copies the kept objects of a JSON array to a new array, one object to a line.
fn write_array(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    out: &mut Target,
) -> Result<Counts> {
    let join = |rows: Vec<ArrayRef>| {
        let objects = rows[0].as_binary::<i64>().iter().flatten().map(<[u8]>::trim_ascii);
        Ok(objects.collect::<Vec<_>>().join(&b",\n"[..]))
    };
    out.write_all(b"[")?;
    let mut separator: &[u8] = b"\n";
    let request = Request { raw_rows: true, ..Request::default() };
    let counts = selection.for_each_kept_batch(source, request, join, |objects| {
        out.write_all(std::mem::replace(&mut separator, b",\n"))?;
        Ok(out.write_all(&objects)?)
    })?;
    out.write_all(b"\n]\n")?;
    Ok(counts)
}

/// Joins raw rows, and adds a line end if the last lacks one. Only a file's last row can.
fn as_lines<'a>(rows: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    rows.for_each(|row| text.extend_from_slice(row));
    if !matches!(text.last(), None | Some(b'\n' | b'\r')) {
        text.push(b'\n');
    }
    text
}
