//! A column that is described but not yet computed, so that it can be written straight into the
//! wanted form.

use arrow_array::ArrayRef;
use arrow_schema::{ArrowError, DataType};
use exactcmp::internal::{plain_bytes, require_room};
use exactcmp::{Options, Threading};
use exactcmp_batch::parallel;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::column::{Column, Part, concat_arrays};
use crate::runtime::errors::{to_python, without_panics};
use crate::runtime::{interrupt, pool};

/// Quick work on up to this many rows keeps the GIL. It takes a few microseconds, and getting the
/// GIL back from another thread takes fifty. This is also the size of DuckDB's batches.
const BRIEF_ROWS: usize = 2048;
/// Up to this many rows, a boolean result is computed in short pieces that are then concatenated.
/// For more rows, letting the core split the work costs less than that copy.
const JOINED_ROWS: usize = 1 << 22;

/// A range of rows that lies within one chunk of every input. `parts` has each input's slice.
pub struct Piece {
    pub start: usize,
    pub rows: usize,
    pub parts: Vec<Part>,
    pub threading: Threading,
}

impl Piece {
    pub fn options(&self) -> Options {
        Options::new().with_threading(self.threading)
    }
}

type Work = dyn Fn(&Piece) -> Result<ArrayRef, ArrowError> + Send + Sync;

/// Returns an upper bound on the bytes that a result needs, with its null masks and temporary
/// arrays.
fn room_for(inputs: &[Column], rows: usize, output: &DataType) -> usize {
    let chunks = || inputs.iter().flat_map(|input| &input.chunks);
    let is_plain = |input: &Column| input.is_scalar || input.data_type().is_primitive();
    // An encoded column is reached through an index for each row.
    let indices = if inputs.iter().all(is_plain) { 0 } else { 16 * rows };
    let values = match output {
        DataType::Boolean | DataType::Dictionary(..) => rows,
        other => match other.primitive_width() {
            Some(width) => width * rows,
            None => 64 * rows + 2 * chunks().map(|chunk| plain_bytes(chunk)).sum::<usize>(),
        },
    };
    values + indices + 2 * rows
}

/// A result that is not computed yet: the input columns, and a function that computes any piece of
/// it, with one row of result for each row of input.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct PendingColumn {
    inputs: Vec<Column>,
    pub rows: usize,
    pub output: DataType,
    work: Box<Work>,
    /// Up to this many rows are not worth waking the pool for.
    serial_rows: usize,
    /// Whether the result is just the one input, so that there is nothing to compute.
    is_ready: bool,
}

impl PendingColumn {
    pub fn new(
        inputs: Vec<Column>,
        output: DataType,
        work: impl Fn(&Piece) -> Result<ArrayRef, ArrowError> + Send + Sync + 'static,
    ) -> PyResult<Self> {
        let columns = || inputs.iter().filter(|input| !input.is_scalar);
        let rows = columns().next().map_or(1, Column::rows);
        if let Some(other) = columns().map(Column::rows).find(|&other| other != rows) {
            return Err(PyValueError::new_err(format!(
                "the lengths differ, {rows} and {other} rows; only a scalar is broadcast"
            )));
        }
        let is_quick = columns().all(|column| column.data_type().is_primitive());
        require_room(room_for(&inputs, rows, &output)).map_err(to_python)?;
        let pending = Self {
            inputs,
            rows,
            output,
            work: Box::new(work),
            serial_rows: pool::QUICK_SERIAL_ROWS,
            is_ready: false,
        };
        Ok(if is_quick { pending } else { pending.slow_per_row() })
    }

    pub fn ready(column: Column) -> PyResult<Self> {
        let output = column.data_type().clone();
        let pending = Self::new(vec![column], output, |piece| Ok(piece.parts[0].array.clone()))?;
        Ok(Self { is_ready: true, ..pending })
    }

    /// Marks the work as slower than reading memory, so that fewer rows are enough to use threads.
    pub fn slow_per_row(self) -> Self {
        Self { serial_rows: pool::SERIAL_ROWS, ..self }
    }

    /// Cuts the rows into pieces that are short enough to share out among threads, and for their
    /// results to stay in the cache.
    pub fn short_pieces(&self) -> Vec<Piece> {
        self.pieces(self.piece_rows())
    }

    fn is_quick(&self) -> bool {
        self.serial_rows > pool::SERIAL_ROWS
    }

    fn piece_rows(&self) -> usize {
        if self.is_quick() { pool::piece_rows(self.rows) } else { self.serial_rows / 2 }
    }

    /// Cuts the rows wherever an input's chunk ends, and after at most `longest` rows.
    fn pieces(&self, longest: usize) -> Vec<Piece> {
        // For each input, its current chunk and the rows of it that are used up.
        let mut cursors = vec![(0, 0); self.inputs.len()];
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < self.rows || pieces.is_empty() {
            let columns = self.inputs.iter().zip(&cursors).filter(|(input, _)| !input.is_scalar);
            let available = columns.map(|(input, &(chunk, used))| input.chunks[chunk].len() - used);
            let rows = available.min().unwrap_or(1).min(longest);
            let parts = self.inputs.iter().zip(&mut cursors).map(|(input, (chunk, used))| {
                let (whole, is_scalar) = (&input.chunks[*chunk], input.is_scalar);
                let array = if is_scalar || rows == whole.len() {
                    whole.clone()
                } else {
                    whole.slice(*used, rows)
                };
                if !is_scalar {
                    (*chunk, *used) = if *used + rows == whole.len() {
                        (*chunk + 1, 0)
                    } else {
                        (*chunk, *used + rows)
                    };
                }
                Part { array, is_scalar }
            });
            pieces.push(Piece {
                start,
                rows,
                parts: parts.collect(),
                threading: Threading::Single,
            });
            start += rows;
        }
        pieces
    }

    /// Works through the pieces without the GIL, and has `finish` take each result while it is
    /// still in the cache. Of several errors, the first piece's is raised.
    pub fn run<Extra: Send, Done: Send>(
        &self,
        py: Python,
        mut pieces: Vec<(Piece, Extra)>,
        finish: impl Fn(ArrayRef, Extra) -> Done + Sync,
    ) -> PyResult<Vec<Done>> {
        let pool = if self.rows > self.serial_rows { pool::current(py) } else { None };
        let step = |(piece, extra): (Piece, Extra)| {
            without_panics(|| {
                interrupt::checkpoint();
                Ok(finish((self.work)(&piece).map_err(to_python)?, extra))
            })
        };
        if self.rows <= BRIEF_ROWS && self.is_quick() {
            return pieces.into_iter().map(step).collect();
        }
        // The core would not split a piece of up to this length, so we share such pieces out
        // ourselves.
        let longest_shared = if self.is_quick() { 1 << 17 } else { self.serial_rows };
        let all = || match pool {
            None => pieces.into_iter().map(step).collect(),
            Some(pool) if pieces.iter().all(|(piece, _)| piece.rows <= longest_shared) => {
                parallel::map(Some(pool), pieces, step).into_iter().collect()
            }
            Some(pool) => {
                pieces.iter_mut().for_each(|(piece, _)| piece.threading = Threading::Auto);
                pool::wait_for(pool, || parallel::map(None, pieces, step)).into_iter().collect()
            }
        };
        py.detach(|| without_panics(all))
    }

    /// Computes the result without Python or our pool, as the Polars plugin must.
    pub fn run_here(&self, threading: Threading) -> PyResult<Vec<ArrayRef>> {
        let pieces = self.pieces(usize::MAX).into_iter();
        pieces.map(|piece| (self.work)(&Piece { threading, ..piece }).map_err(to_python)).collect()
    }

    pub fn to_column(&self, py: Python) -> PyResult<Column> {
        if self.is_ready {
            return Ok(self.inputs[0].clone());
        }
        let compute = |pieces: Vec<Piece>| {
            self.run(py, pieces.into_iter().map(|piece| (piece, ())).collect(), |array, ()| array)
        };
        let is_whole = self.inputs.iter().all(|input| input.chunks.len() == 1);
        let is_mask = self.output == DataType::Boolean && self.is_quick();
        if is_mask && is_whole && (self.serial_rows + 1..=JOINED_ROWS).contains(&self.rows) {
            return concat_arrays(&compute(self.short_pieces())?).map(Column::new);
        }
        Ok(Column::chunked(compute(self.pieces(usize::MAX))?, &self.output))
    }
}
