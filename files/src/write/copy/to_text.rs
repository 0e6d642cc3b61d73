//! Copies kept rows as CSV or JSON Lines.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

use super::{Counts, Selection};
use crate::read::{Format, Reading, Request, Shape, Source};
use crate::write::Target;
use crate::write::text::TextEncoder;

pub fn write(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    to: Format,
    out: &mut Target,
) -> Result<Counts> {
    if let (true, Shape::Text(header)) = (source.format == to, source.shape()) {
        out.write_all(&as_lines(
            [header.as_slice()].into_iter().filter(|header| !header.is_empty()),
        ))?;
        let request = Request { raw_rows: true, ..Request::default() };
        let join = |rows: Vec<ArrayRef>| Ok(as_lines(rows[0].as_binary::<i64>().iter().flatten()));
        return selection.for_kept(source, request, join, |text| Ok(out.write_all(&text)?));
    }

    let encoder = TextEncoder::of_source(source, to);
    out.write_all(&encoder.header())?;
    let columns = (0..source.fields.len()).map(|index| (index, Reading::Verbatim)).collect();
    let request = Request { columns, ..Request::default() };
    let encode = move |columns: Vec<ArrayRef>| encoder.rows(&columns);
    selection.for_kept(source, request, encode, |text| Ok(out.write_all(&text)?))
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
