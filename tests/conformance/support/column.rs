//! An Arrow operand together with the numbers that it is meant to hold.

use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::NullBuffer;

use super::kind::Kind;
use super::oracle::{Value, Verdict};

#[derive(Clone)]
pub struct Column {
    pub array: ArrayRef,
    pub cells: Vec<Option<Value>>,
    is_scalar: bool,
}

impl Column {
    pub fn new(array: ArrayRef, cells: Vec<Option<Value>>) -> Self {
        assert_eq!(array.len(), cells.len());
        Self { array, cells, is_scalar: false }
    }

    pub fn of(kind: Kind, values: &[Value]) -> Self {
        Self::new(kind.array(values, None), values.iter().cloned().map(Some).collect())
    }

    /// The values of rows that are not valid stay in the buffers, beneath their nulls.
    pub fn with_nulls(kind: Kind, values: &[Value], is_valid: impl FnMut(usize) -> bool) -> Self {
        let nulls: NullBuffer = (0..values.len()).map(is_valid).collect();
        let cells = values.iter().zip(&nulls).map(|(value, valid)| valid.then(|| value.clone()));
        Self::new(kind.array(values, Some(nulls.clone())), cells.collect())
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn slice(&self, offset: usize, len: usize) -> Self {
        Self::new(self.array.slice(offset, len), self.cells[offset..][..len].to_vec())
    }

    pub fn scalar(&self, row: usize) -> Self {
        Self { is_scalar: true, ..self.slice(row, 1) }
    }

    pub fn verdicts(&self, right: &Self) -> Vec<Verdict> {
        let rows = if self.is_scalar { right.len() } else { self.len() };
        (0..rows).map(|row| Verdict::of(self.cell(row), right.cell(row))).collect()
    }

    fn cell(&self, row: usize) -> Option<&Value> {
        self.cells[if self.is_scalar { 0 } else { row }].as_ref()
    }
}

impl Datum for Column {
    fn get(&self) -> (&dyn Array, bool) {
        (&self.array, self.is_scalar)
    }
}
