//! Copies the numbers that may matter out of a value, or tells whether it has any.

use exactcmp::internal::Precision;
use pyo3::prelude::*;

use super::suspects::{as_float, is_large};
use super::walk::{Cell, Name, Numbers, Visitor, Walk};

/// How many numbers are copied at most, such as from what the user's callbacks give.
pub const MOST_COPIED: usize = 1 << 20;

impl Visitor<'_> for Numbers {
    fn needs(&self) -> (bool, u32) {
        (true, 24)
    }
    fn is_done(&self) -> bool {
        self.cells.len() >= self.most
    }
    fn cell(&mut self, _: Name, cell: Cell, _: bool) -> PyResult<()> {
        let is_kept = matches!(cell, Cell::Wide(_))
            || is_large(as_float(&cell, Precision::Double).0, Precision::Single);
        let is_taken = !self.takes_only_floats || matches!(cell, Cell::Float(..));
        self.cells.extend((is_kept && is_taken && !self.is_done()).then_some(cell));
        Ok(())
    }
}

#[pymethods]
impl Numbers {
    #[new]
    #[pyo3(signature = (value, takes_only_floats, most = MOST_COPIED))]
    fn new(value: &Bound<PyAny>, takes_only_floats: bool, most: usize) -> PyResult<Self> {
        let mut numbers = Self { cells: vec![], takes_only_floats, most };
        numbers.add(value).map(|()| numbers)
    }

    /// The nearest float64 of each.
    fn floats(&self) -> Vec<f64> {
        self.cells.iter().map(|cell| as_float(cell, Precision::Double).0).collect()
    }
}

impl Numbers {
    pub fn with_room(most: usize) -> Self {
        Self { most, ..Self::default() }
    }

    /// Copies the value's decimals, and its integers and floats of 2^24 and more.
    pub fn add(&mut self, value: &Bound<PyAny>) -> PyResult<()> {
        let mut walk = Walk::new("result", std::mem::take(self));
        let outcome = walk.value(value, None, 0);
        *self = walk.visitor;
        outcome
    }
}

/// Whether a value holds an integer that float32 loses, or a decimal.
#[pyfunction]
pub fn may_lose(value: &Bound<PyAny>) -> PyResult<bool> {
    struct Any(bool);
    impl Visitor<'_> for Any {
        fn wants(&mut self, floats: bool) -> bool {
            !floats
        }
        fn needs(&self) -> (bool, u32) {
            (true, 24)
        }
        fn is_done(&self) -> bool {
            self.0
        }
        fn cell(&mut self, _: Name, cell: Cell, _: bool) -> PyResult<()> {
            self.0 |= as_float(&cell, Precision::Single).1;
            Ok(())
        }
    }
    let mut walk = Walk::new("source", Any(false));
    walk.value(value, None, 0)?;
    Ok(walk.visitor.0)
}
