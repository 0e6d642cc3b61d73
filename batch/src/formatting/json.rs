//! Formats the cells of a typed column as JSON values.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeBinaryArray, LargeStringArray, StringArray};
use arrow_json::writer::{EncoderOptions, make_encoder};
use arrow_schema::{DataType, Field};

use super::{as_text, each_cell, with_uuids_as_text};
use crate::layouts::plain;

/// Each cell as a JSON value, with NaN and the infinities as Python writes them.
pub fn as_json(array: &ArrayRef) -> Result<LargeBinaryArray> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView};
    let array = plain(array)?;
    match array.data_type() {
        DataType::Null => Ok(LargeBinaryArray::new_null(array.len())),
        number if exactcmp::is_numeric(number) => {
            Ok(as_text(&array)?.iter().map(|text| text.map(json_spelling)).collect())
        }
        time if time.is_temporal() => strings(as_text(&array)?),
        DataType::Struct(fields) => {
            let names = names(fields.iter().map(|field| field.name()))?;
            let parts = fields.iter().zip(array.as_struct().columns());
            let parts =
                parts.map(|(field, part)| of_field(field, part)).collect::<Result<Vec<_>>>()?;
            each_cell(&array, |row, out| {
                joined(b"{}", 0..parts.len(), out, |at, out| {
                    member(names.value(at), value(&parts[at], row), out);
                })
            })
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let ends = map.value_offsets();
            let (first, last) = (ends[0] as usize, ends[map.len()] as usize);
            let (key, item) = map.entries_fields();
            let keys = of_field(key, &map.keys().slice(first, last - first))?;
            let quoted = strings(keys.clone())?;
            let items = of_field(item, &map.values().slice(first, last - first))?;
            each_cell(&array, |row, out| {
                let entries = ends[row] as usize - first..ends[row + 1] as usize - first;
                joined(b"{}", entries, out, |at, out| {
                    let names = if keys.value(at).starts_with(b"\"") { &keys } else { &quoted };
                    member(names.value(at), value(&items, at), out);
                })
            })
        }
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => {
            let loose = Arc::new(item.as_ref().clone().with_nullable(true));
            let lists = arrow_cast::cast(&array, &LargeList(loose))?;
            let (ends, items) = (lists.as_list::<i64>().offsets(), lists.as_list::<i64>().values());
            let (first, last) = (ends[0] as usize, ends[array.len()] as usize);
            let items = of_field(item, &items.slice(first, last - first))?;
            each_cell(&array, |row, out| {
                let range = ends[row] as usize - first..ends[row + 1] as usize - first;
                joined(b"[]", range, out, |at, out| out.extend_from_slice(value(&items, at)))
            })
        }
        // The member's name keeps a date apart from the string that spells it.
        DataType::Union(fields, _) => {
            let union = array.as_union();
            let names = names(fields.iter().map(|(_, field)| field.name()))?;
            each_cell(&array, |row, out| {
                let members = fields.iter().enumerate();
                for (at, (_, field)) in members.filter(|(_, (id, _))| *id == union.type_id(row)) {
                    let cell = of_field(field, &union.value(row))?;
                    joined(b"{}", 0..1, out, |_, out| {
                        member(names.value(at), value(&cell, 0), out)
                    })?;
                }
                Ok(())
            })
        }
        _ => scalars(&array),
    }
}

fn of_field(field: &Field, array: &ArrayRef) -> Result<LargeBinaryArray> {
    as_json(&with_uuids_as_text(field, array)?)
}

/// Encodes strings, booleans and bytes with Arrow's JSON writer. Bytes become hexadecimal.
fn scalars(array: &dyn Array) -> Result<LargeBinaryArray> {
    let field = Arc::new(Field::new("", array.data_type().clone(), true));
    let options = EncoderOptions::default();
    let mut encoder = make_encoder(&field, array, &options)?;
    each_cell(array, |row, out| {
        encoder.encode(row, out);
        Ok(())
    })
}

fn strings(texts: LargeBinaryArray) -> Result<LargeBinaryArray> {
    scalars(&LargeStringArray::try_from_binary(texts)?)
}

fn names<'a>(names: impl Iterator<Item = &'a String>) -> Result<LargeBinaryArray> {
    scalars(&names.map(Some).collect::<StringArray>())
}

fn value(cells: &LargeBinaryArray, row: usize) -> &[u8] {
    if cells.is_valid(row) { cells.value(row) } else { b"null" }
}

fn member(name: &[u8], value: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(name);
    out.push(b':');
    out.extend_from_slice(value);
}

fn joined(
    [open, close]: &[u8; 2],
    items: std::ops::Range<usize>,
    out: &mut Vec<u8>,
    write: impl Fn(usize, &mut Vec<u8>),
) -> Result<()> {
    out.push(*open);
    for item in items.clone() {
        if item > items.start {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(*close);
    Ok(())
}

fn json_spelling(number: &[u8]) -> &[u8] {
    match number {
        b"nan" => b"NaN",
        b"inf" => b"Infinity",
        b"-inf" => b"-Infinity",
        other => other,
    }
}
