//! Converts a column to and from an Arrow IPC stream, so that a pickle or a Polars plan can carry
//! it.

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use exactcmp::internal::{plain_bytes, require_room};
use pyo3::prelude::*;

use crate::column::Column;
use crate::runtime::errors::{importing, to_python};

pub fn to_ipc(array: &ArrayRef) -> Result<Vec<u8>, ArrowError> {
    require_room(4 * plain_bytes(array))?;
    let batch = RecordBatch::try_from_iter([("values", array.clone())])?;
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(&batch)?;
    writer.into_inner()
}

#[pyfunction]
pub fn from_ipc(bytes: &[u8]) -> PyResult<Column> {
    require_room(2 * bytes.len()).map_err(to_python)?;
    let read = || {
        let batch = StreamReader::try_new(bytes, None)?.next().transpose()?;
        let column = batch.and_then(|batch| batch.columns().first().cloned());
        column.ok_or_else(|| ArrowError::ParseError("the stored values are missing".into()))
    };
    importing(|| read().map(Column::new).map_err(to_python))
}
