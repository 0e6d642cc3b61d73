//! Reads a column of text as the numbers that it spells.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::iterator::ArrayIter;
use arrow_array::{
    Array, ArrayAccessor, ArrayRef, BinaryArray, Int64Array, LargeBinaryArray, NullArray,
};
use arrow_schema::{ArrowError, DataType};
use exactcmp::internal::{Precision, plain_type, require_room, type_name};
use exactcmp::{ColumnBuilder, Number};
use exactcmp_batch::parallel;
use exactcmp_batch::spelling::{faithful_float, is_printed_float};
use exactcmp_batch::terminal::reason;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::column::{Column, decoded};
use crate::ops::concat::{in_first_of, pieces};
use crate::ops::types::Type;
use crate::runtime::errors::{from_report, to_python};
use crate::runtime::pool;

/// An estimate of the memory for a cell that is not an int64, including its big integer and the
/// copies made as the builder is finished.
const BYTES_PER_UNUSUAL_CELL: usize = 96;

/// Parses a column of text. If `to` is given, the caller must cast the result to it, since the
/// chunks may differ in type until then. Otherwise the result has the first type that holds every
/// value, where `wide` is the type to try for integers beyond 64 bits.
#[pyfunction]
pub fn parse(
    py: Python,
    column: &Column,
    to: Option<&Type>,
    wide: &Type,
    raises: bool,
) -> PyResult<Column> {
    use DataType::{Decimal128, Float64, Int64, UInt64};
    let parser = Parser { to: to.map(|to| &to.0), raises };
    pool::install(py, column.rows(), || {
        let parsed = parser.column(column)?;
        if to.is_some() {
            return Ok(Column::chunked(parsed, &Int64));
        }
        let mut candidates = vec![Int64, UInt64, wide.0.clone(), Decimal128(38, 0), Float64];
        candidates.dedup();
        in_first_of(&parsed, candidates)
    })
}

/// Like `parse`, but needs neither Python nor our pool, so that the Polars plugin can call it.
pub fn parse_here(column: &Column, to: &Type, raises: bool) -> PyResult<Column> {
    Ok(Column::chunked(Parser { to: Some(&to.0), raises }.column(column)?, &DataType::Int64))
}

struct Parser<'a> {
    to: Option<&'a DataType>,
    raises: bool,
}

impl Parser<'_> {
    fn column(&self, column: &Column) -> PyResult<Vec<ArrayRef>> {
        use DataType::{LargeUtf8, Null, Utf8, Utf8View};
        let from = plain_type(column.data_type());
        if column.rows() > 0 && !matches!(from, Utf8 | LargeUtf8 | Utf8View | Null) {
            let advice = if exactcmp::is_numeric(from) { "; xc.cast converts numbers" } else { "" };
            return Err(PyTypeError::new_err(format!("{} is not text{advice}", type_name(from))));
        }
        require_room(9 * column.rows()).map_err(to_python)?;
        let mut end = 0;
        let numbered = pieces(&column.chunks).into_iter().map(|piece| {
            end += piece.len();
            (end - piece.len(), piece)
        });
        parallel::map(None, numbered.collect(), |(start, piece)| self.piece(&piece, start))
            .into_iter()
            .collect()
    }

    fn drops_nan(&self) -> bool {
        self.to.is_none() && !self.raises
    }

    fn piece(&self, piece: &ArrayRef, start: usize) -> PyResult<ArrayRef> {
        match piece.data_type() {
            DataType::Utf8 => self.cells(&BinaryArray::from(piece.as_string().clone()), start),
            DataType::LargeUtf8 => {
                self.cells(&LargeBinaryArray::from(piece.as_string().clone()), start)
            }
            DataType::Utf8View => {
                self.cells(&piece.as_string_view().clone().to_binary_view(), start)
            }
            DataType::Null => Ok(Arc::new(NullArray::new(piece.len()))),
            _ => self.piece(&decoded(piece).map_err(from_report)?, start),
        }
    }

    /// Parses one piece, which starts at row `start`. A fast path handles a piece whose cells are
    /// all integers within int64. If any cell is not, the piece is parsed again in the general way.
    ///
    /// The cells are bytes, since Polars may hold strings that are not UTF-8.
    fn cells<'a>(
        &self,
        piece: impl ArrayAccessor<Item = &'a [u8]> + Copy,
        start: usize,
    ) -> PyResult<ArrayRef> {
        let mut integers = Vec::with_capacity(piece.len());
        integers.extend(
            ArrayIter::new(piece)
                .map_while(|cell| cell.map_or(Some(0), |cell| atoi_simd::parse::<i64>(cell).ok())),
        );
        if integers.len() == piece.len() {
            return Ok(Arc::new(Int64Array::new(integers.into(), piece.nulls().cloned())));
        }
        require_room(piece.len() * BYTES_PER_UNUSUAL_CELL).map_err(to_python)?;
        let mut builder = ColumnBuilder::with_capacity(piece.len());
        for (row, cell) in (start..).zip(ArrayIter::new(piece)) {
            match cell.and_then(|cell| self.number(cell).transpose()) {
                // No type holds both NaN and large integers.
                Some(Ok(number)) if self.drops_nan() && number.partial_cmp(&number).is_none() => {
                    builder.push_null()
                }
                Some(Ok(number)) => builder.push(number),
                Some(Err(error)) if self.raises => {
                    return Err(PyValueError::new_err(format!("row {row}: {}", reason(error))));
                }
                _ => builder.push_null(),
            }
        }
        Ok(builder.finish())
    }

    /// Parses a cell as exactly the number written. If the target is a float type and the cell is a
    /// float's printed form, it returns that float instead. A blank cell gives `None`.
    fn number(&self, cell: &[u8]) -> Result<Option<Number>, ArrowError> {
        if let Ok(integer) = atoi_simd::parse::<i64>(cell) {
            return Ok(Some(integer.into()));
        }
        let not_text = |_| ArrowError::ParseError(format!("b\"{}\" is not UTF-8", excerpt(cell)));
        let cell = str::from_utf8(cell).map_err(not_text)?.trim();
        if cell.is_empty() {
            return Ok(None);
        }
        let precision =
            self.to.and_then(Precision::of_type).filter(|_| cell.contains(['.', 'e', 'E']));
        if precision == Some(Precision::Double)
            && let Ok(float) = cell.parse()
            && is_printed_float(cell.as_bytes(), float)
        {
            return Ok(Some(float.into()));
        }
        let written = Number::parse_decimal(cell)?;
        let float = precision.and_then(|it| faithful_float(it, cell.as_bytes(), &written));
        Ok(Some(float.map_or(written, Number::from)))
    }
}

fn excerpt(cell: &[u8]) -> impl std::fmt::Display {
    cell[..cell.len().min(60)].escape_ascii()
}
