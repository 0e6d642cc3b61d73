//! Makes one table of the parts that a Python iterator gives, such as a cursor's batches.
//!
//! A column of Python objects shows its type only in a part where it has a value. So parts are read
//! ahead until every column has shown one.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, LargeListArray, NullArray, new_null_array};
use arrow_schema::DataType;
use exactcmp::is_numeric;
use exactcmp_batch::layouts::is_bytes;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Cells, Field, Text, formatting, postgres};
use pyo3::prelude::*;
use pyo3::types::PyIterator;

use super::table::{Chunks, ReadAhead, Table};
use crate::runtime::errors::detached;

/// `parts` gives `Table`s that have the columns of `head`. With `are_objects`, a column's type
/// in `head` may be incomplete, and the parts' own types tell the rest.
#[pyfunction]
pub fn table_of_parts(
    py: Python,
    head: &Table,
    parts: Py<PyIterator>,
    are_objects: bool,
) -> PyResult<Table> {
    let next_part = move || {
        Python::attach(|py| -> PyResult<Option<Chunks>> {
            let part = parts.bind(py).clone().next().transpose()?;
            part.map(|part| Ok(part.cast_into::<Table>()?.get().take())).transpose()
        })
    };
    let parts = std::iter::from_fn(move || next_part().transpose()).fuse();
    let mut chunks = parts
        .flat_map(|part| part.unwrap_or_else(|error| Box::new(std::iter::once(Err(error.into())))));
    let mut fields = head.fields.clone();
    if !are_objects {
        return Ok(Table::new(fields, Box::new(chunks)));
    }
    detached(py, || {
        let mut read = ReadAhead::default();
        while !fields.iter().flat_map(|field| &field.data_type).all(is_complete)
            && let Some(columns) = chunks.next().transpose()?
        {
            fields.iter_mut().zip(&columns).for_each(|(field, cells)| learn_type(field, cells));
            read.push(columns)?;
        }
        let declared = fields.clone();
        let conform = move |columns: Result<Vec<Cells>>| {
            let pairs = columns?.into_iter().zip(&declared);
            pairs
                .map(|(cells, field)| {
                    conformed(cells, field)
                        .with_context(|| format!("column {}", quoted(&field.name)))
                })
                .collect()
        };
        Ok(Table::new(fields, Box::new(read.chunks().chain(chunks).map(conform))))
    })
}

fn is_complete(data_type: &DataType) -> bool {
    match data_type {
        DataType::LargeList(item) => is_complete(item.data_type()),
        other => !other.is_null(),
    }
}

fn learn_type(field: &mut Field, cells: &Cells) {
    let shown = match cells.values.data_type() {
        _ if field.data_type.as_ref().is_some_and(is_complete) => return,
        _ if cells.text.is_some() => Field::objects_type(),
        DataType::Null => return,
        // The next part may have other decimal places, or no NaN.
        DataType::Decimal128(..) | DataType::Union(..) => postgres::any_decimal(),
        other => other.clone(),
    };
    field.data_type = Some(shown);
}

/// The cells in the form that their field promises.
fn conformed(cells: Cells, field: &Field) -> Result<Cells> {
    let (own, rows) = (cells.values.data_type(), cells.values.len());
    let to = field.data_type.as_ref().unwrap_or(own);
    if *to != Field::objects_type() {
        ensure!(
            cells.text.is_none(),
            "its values change from {} to several types",
            field.type_name()
        );
        // The reports take numbers of another type in each batch.
        let are_numbers = is_numeric(own) && is_numeric(to) && !own.is_null();
        return Ok(if are_numbers { cells } else { completed(&cells.values, to)?.into() });
    }
    Ok(match own {
        _ if cells.text.is_some() => cells,
        _ if is_numeric(own) => Cells { values: cells.values, ..Cells::blank(rows) },
        _ if is_bytes(own) => {
            let text = Text::of_strings(formatting::as_text(&cells.values)?);
            Cells { values: Arc::new(NullArray::new(rows)), text: Some(text) }
        }
        _ => bail!("it has {own} among numbers or text"),
    })
}

/// Gives nulls, and lists of nothing else, the type of the column's other values.
fn completed(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    Ok(match (values.data_type(), to) {
        (own, _) if own == to => values.clone(),
        (DataType::Null, _) => new_null_array(to, values.len()),
        (DataType::LargeList(_), DataType::LargeList(item)) => {
            let (_, offsets, items, nulls) = values.as_list::<i64>().clone().into_parts();
            let items = completed(&items, item.data_type())?;
            Arc::new(LargeListArray::try_new(item.clone(), offsets, items, nulls)?)
        }
        (own, _) => bail!("its values change from {to} to {own}"),
    })
}
