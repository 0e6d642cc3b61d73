//! Joins on exact keys. It also gives `xc.merge` the keys and the memory checks that it needs to
//! have another library do the join.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array};
use arrow_schema::{ArrowError, DataType, TimeUnit};
use exactcmp::internal::{asof_unit, join_indices_if};
use exactcmp::{JoinKind, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::column::Column;
use crate::ops::times::{parse_unit, unit_for};
use crate::runtime::errors::{UNIT_OPTION, to_python};
use crate::runtime::pool;

type KeyColumns<'py> = Vec<Bound<'py, Column>>;

/// The key columns of both tables of a join.
#[pyclass(frozen, module = "exactcmp._native")]
pub struct JoinKeys {
    sides: [Vec<ArrayRef>; 2],
    options: Options,
    unit: Option<TimeUnit>,
}

#[pymethods]
impl JoinKeys {
    #[new]
    #[pyo3(signature = (left, right, nan, unit=None))]
    fn new(left: KeyColumns, right: KeyColumns, nan: &str, unit: Option<&str>) -> PyResult<Self> {
        for (left, right) in left.iter().zip(&right) {
            unit_for(&[left.get().data_type(), right.get().data_type()], unit)?;
        }
        let whole = |side: KeyColumns| -> PyResult<_> {
            side.iter().map(|key| key.get().whole()).collect()
        };
        let options = Options::new().with_nan(nan.parse().map_err(to_python)?);
        let unit = parse_unit(unit)?;
        Ok(Self { sides: [whole(left)?, whole(right)?], options: options.with_unit(unit), unit })
    }

    /// Each left row's partner in an as-of join on the first key. The other keys must be equal.
    fn asof(&self, py: Python, direction: &str, tolerance: Option<&Column>) -> PyResult<Column> {
        let direction = direction.parse().map_err(to_python)?;
        let tolerance = tolerance.map(|limit| limit.chunks[0].as_ref());
        let types = self.sides.each_ref().map(|side| side[0].data_type());
        asof_unit(
            types,
            tolerance.map_or(&DataType::Null, Array::data_type),
            self.unit,
            UNIT_OPTION,
        )
        .map_err(PyTypeError::new_err)?;
        self.run(py, |left, right| {
            let by: Vec<_> = left.iter().zip(right).skip(1).map(|(&a, &b)| [a, b]).collect();
            let rows = self.options.asof_indices(left[0], right[0], &by, direction, tolerance)?;
            Ok(Column::new(Arc::new(rows)))
        })
    }

    fn indices(&self, py: Python, how: &str) -> PyResult<(Column, Column)> {
        let kind = how.parse().map_err(to_python)?;
        self.run(py, |left, right| self.options.join_indices(left, right, kind)).map(columns)
    }

    /// Like `indices`, for a result with rows of this size. The left rows are `None` if they are all
    /// of that side's, in order.
    fn rows_of_merge(
        &self,
        py: Python,
        how: &str,
        bytes_per_row: u128,
    ) -> PyResult<(Option<Column>, Column)> {
        let kind = how.parse().map_err(to_python)?;
        self.run(py, |left, right| {
            let check = |rows| require_fit(rows, bytes_per_row);
            let rows = join_indices_if(&self.options, left, right, kind, check)?;
            let is_whole = (rows.0.len(), rows.0.null_count()) == (left[0].len(), 0)
                && rows
                    .0
                    .values()
                    .iter()
                    .zip(0..)
                    .fold(true, |all, (&row, own)| all & (row == own));
            let (left, right) = columns(rows);
            Ok(((!is_whole).then_some(left), right))
        })
    }

    fn rounded_matches(&self, py: Python) -> PyResult<(Column, Column)> {
        self.run(py, |left, right| self.options.rounded_matches(left, right)).map(columns)
    }

    /// Converts the first key column of each table to keys that another library can join exactly.
    /// Both columns must hold numbers or times.
    fn exact(&self, py: Python) -> PyResult<(Column, Column)> {
        let (left, right) =
            self.run(py, |left, right| self.options.join_keys(left[0], right[0]))?;
        Ok((Column::new(left), Column::new(right)))
    }

    /// Counts the join's rows, and raises `MemoryError` if they do not fit. The other library would
    /// abort the process, or be killed.
    fn require_room(&self, py: Python, how: &str, bytes_per_row: u128) -> PyResult<()> {
        let kind: JoinKind = how.parse().map_err(to_python)?;
        self.run(py, |left, right| {
            require_fit(self.options.join_len(left, right, kind)?, bytes_per_row)
        })
    }
}

impl JoinKeys {
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&[&dyn Array], &[&dyn Array]) -> Result<T, ArrowError> + Send,
    ) -> PyResult<T> {
        let rows = self.sides.iter().flatten().map(|key| key.len()).sum();
        pool::install(py, rows, || {
            let [left, right] = self
                .sides
                .each_ref()
                .map(|side| side.iter().map(AsRef::as_ref).collect::<Vec<_>>());
            work(&left, &right).map_err(to_python)
        })
    }
}

fn columns((left, right): (Int64Array, Int64Array)) -> (Column, Column) {
    (Column::new(Arc::new(left)), Column::new(Arc::new(right)))
}

/// Fails unless so many rows can be allocated. It asks for the address space and gives it back,
/// touching none of it.
fn require_fit(rows: u128, bytes_per_row: u128) -> Result<(), ArrowError> {
    let mut room = Vec::<u8>::new();
    let bytes = usize::try_from(rows * bytes_per_row);
    let fits = bytes.is_ok_and(|bytes| room.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(room);
    let refusal =
        || ArrowError::MemoryError(format!("a join of {rows} rows does not fit in memory"));
    fits.then_some(()).ok_or_else(refusal)
}
