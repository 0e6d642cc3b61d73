//! A column in one piece, so that any of its rows can be picked.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, NullArray, UInt32Array, UnionArray};
use arrow_schema::{DataType, Field};
use arrow_select::concat::concat;
use arrow_select::take::take;
use indexmap::IndexMap;

use crate::layouts::plain;
use crate::{Cells, Text};

pub fn joined(chunks: Vec<Cells>) -> Result<Cells> {
    let (values, texts): (Vec<_>, Vec<_>) =
        chunks.into_iter().map(|cells| (cells.values, cells.text)).unzip();
    let (written, is_word): (Vec<ArrayRef>, Vec<ArrayRef>) = texts
        .into_iter()
        .flatten()
        .map(|text| (Arc::new(text.written) as _, Arc::new(BooleanArray::from(text.is_word)) as _))
        .unzip();
    let text = match written.is_empty() {
        true => None,
        false => Some(text_of(&end_to_end(written)?, &end_to_end(is_word)?)),
    };
    Ok(Cells { values: of_any_types(values)?, text })
}

pub fn picked(cells: &Cells, rows: &UInt32Array) -> Result<Cells> {
    let pick_text = |text: &Text| -> Result<Text> {
        let is_word = BooleanArray::from(text.is_word.clone());
        Ok(text_of(&take(&text.written, rows, None)?, &take(&is_word, rows, None)?))
    };
    let text = cells.text.as_ref().map(pick_text).transpose()?;
    Ok(Cells { values: take(&cells.values, rows, None)?, text })
}

fn text_of(written: &ArrayRef, is_word: &ArrayRef) -> Text {
    Text { written: written.as_binary().clone(), is_word: is_word.as_boolean().values().clone() }
}

fn end_to_end(chunks: Vec<ArrayRef>) -> Result<ArrayRef> {
    Ok(concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// Chunks of several numeric types become a union.
fn of_any_types(chunks: Vec<ArrayRef>) -> Result<ArrayRef> {
    let mut by_type: IndexMap<DataType, Vec<ArrayRef>> = IndexMap::new();
    let mut runs = Vec::new();
    for chunk in chunks {
        // Dictionary keys and 32-bit offsets could overflow.
        let chunk = plain(&chunk)?;
        let chunk = match chunk.data_type() {
            DataType::Utf8 | DataType::Binary => arrow_cast::cast(&chunk, &DataType::LargeBinary)?,
            _ => chunk,
        };
        let entry = by_type.entry(chunk.data_type().clone());
        runs.push((entry.index(), chunk.len()));
        entry.or_default().push(chunk);
    }
    let mut children = by_type.into_values().map(end_to_end).collect::<Result<Vec<_>>>()?;
    if children.len() <= 1 {
        return Ok(children.pop().unwrap_or_else(|| Arc::new(NullArray::new(0))));
    }

    let (mut type_ids, mut offsets, mut used) = (Vec::new(), Vec::new(), vec![0; children.len()]);
    for (child, rows) in runs {
        type_ids.resize(type_ids.len() + rows, i8::try_from(child)?);
        offsets.extend(used[child]..used[child] + rows as i32);
        used[child] += rows as i32;
    }
    let fields = children.iter().map(|child| Field::new("", child.data_type().clone(), true));
    let fields = (0..=i8::MAX).zip(fields.map(Arc::new)).collect();
    Ok(Arc::new(UnionArray::try_new(fields, type_ids.into(), Some(offsets.into()), children)?))
}
