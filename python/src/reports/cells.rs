//! Builds the columns of a report from Python objects that are not all numbers.

use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt8Type};
use arrow_array::{
    ArrayRef, BooleanArray, FixedSizeBinaryArray, LargeBinaryArray, LargeListArray,
    LargeStringArray,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use exactcmp::internal::{require_room, viewed};
use exactcmp_batch::{Cells, Text, postgres};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::column::Column;
use crate::runtime::errors::{from_report, to_python};

/// A column of objects, each a number or a word.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct UntypedColumn(pub Cells);

#[pyfunction]
pub fn untyped_column(numbers: &Column, words: &Bound<PyList>) -> PyResult<UntypedColumn> {
    Ok(UntypedColumn(Cells {
        values: numbers.whole()?,
        text: Some(Text::of_strings(packed(words)?)),
    }))
}

#[pyfunction]
pub fn string_column(cells: &Bound<PyList>) -> PyResult<Column> {
    let strings = LargeStringArray::try_from_binary(packed(cells)?).map_err(to_python)?;
    Ok(Column::new(Arc::new(strings)))
}

#[pyfunction]
pub fn binary_column(cells: &Bound<PyList>) -> PyResult<Column> {
    Ok(Column::new(Arc::new(packed(cells)?)))
}

/// Packs a list of strings, bytes and `None`s into an array. They are measured first, so that the
/// array is allocated once.
fn packed(cells: &Bound<PyList>) -> PyResult<LargeBinaryArray> {
    let visit = |take: &mut dyn FnMut(Option<&[u8]>)| -> PyResult<()> {
        for cell in cells {
            cell.py().check_signals()?;
            match cell.cast::<PyString>() {
                Ok(text) => take(Some(text.to_str()?.as_bytes())),
                Err(_) => {
                    take(cell.extract::<Option<Bound<PyBytes>>>()?.as_ref().map(|it| it.as_bytes()))
                }
            }
        }
        Ok(())
    };
    let mut bytes = 0;
    visit(&mut |cell| bytes += cell.map_or(0, <[u8]>::len))?;
    require_room(bytes + 9 * cells.len()).map_err(to_python)?;
    let mut builder = LargeBinaryBuilder::with_capacity(cells.len(), bytes);
    visit(&mut |cell| builder.append_option(cell))?;
    Ok(builder.finish())
}

/// Gives uint8 or int64 storage the type that Arrow calls `data_type`, such as `Timestamp(ns)`.
#[pyfunction]
pub fn viewed_as(column: &Column, data_type: &str) -> PyResult<Column> {
    let (stored, data_type): (_, DataType) =
        (column.whole()?, data_type.parse().map_err(to_python)?);
    let view: ArrayRef =
        match (stored.as_primitive_opt::<UInt8Type>(), stored.as_primitive_opt::<Int64Type>()) {
            (Some(bytes), _) => Arc::new(BooleanArray::from_unary(bytes, |byte| byte != 0)),
            (_, Some(ticks)) => viewed(ticks, data_type).map_err(to_python)?,
            _ => return Err(PyTypeError::new_err("only uint8 and int64 have a view")),
        };
    Ok(Column::new(view))
}

/// Each cell has a UUID's 16 bytes.
#[pyfunction]
pub fn uuid_column(cells: &Bound<PyList>) -> PyResult<Column> {
    let uuids = FixedSizeBinaryArray::try_from_sparse_iter_with_size(packed(cells)?.iter(), 16);
    Ok(Column::new(Arc::new(uuids.map_err(to_python)?)))
}

/// Each cell has a `Decimal`'s text. The items of lists get one type, whatever their values.
#[pyfunction]
pub fn decimal_column(cells: &Bound<PyList>, are_items: bool) -> PyResult<Column> {
    let read = if are_items { postgres::decimals_in_one_type } else { postgres::decimals };
    read(&(Arc::new(packed(cells)?) as ArrayRef)).map(Column::new).map_err(from_report)
}

/// Cuts `items` into lists of these lengths.
#[pyfunction]
pub fn list_column(lengths: Vec<Option<usize>>, items: &Column) -> PyResult<Column> {
    let offsets = OffsetBuffer::from_lengths(lengths.iter().map(|it| it.unwrap_or(0)));
    let nulls = lengths.iter().map(Option::is_some).collect();
    let item = Field::new_list_field(items.data_type().clone(), true);
    let lists = LargeListArray::try_new(item.into(), offsets, items.whole()?, Some(nulls));
    Ok(Column::new(Arc::new(lists.map_err(to_python)?)))
}
