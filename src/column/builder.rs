//! Builds a column from cells of any numeric types, without rounding any.

use std::mem;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float16Array, Float32Array, Float64Array, Int64Array, NullArray, UInt64Array,
    UnionArray,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::Field;
use half::f16;
use num_bigint::BigInt;
use num_traits::ToPrimitive;

use super::wide::BigBuilder;
use crate::Result;
use crate::number::{Number, Precision, Value};

/// What a cell's word holds.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cell {
    Null,
    Negative,
    /// Fits both `i64` and `u64`.
    Natural,
    Unsigned,
    /// The word is unused, and the value is the next one of the builder's `big`.
    Big,
    Half,
    Single,
    Double,
}

/// Builds a column whose rows may mix integers, floats and decimals, as a Python list's may.
///
/// The result is a plain array if one type holds every cell as it is, and otherwise a union.
///
/// ```
/// use exactcmp::{ColumnBuilder, Number};
///
/// let mut builder = ColumnBuilder::new();
/// builder.push(0.5);
/// builder.push_text("9_007_199_254_740_993")?;
/// builder.push_null();
/// let limit = Number::from(9007199254740992.0).to_scalar();
/// assert_eq!(exactcmp::gt(&builder.finish(), &limit)?, vec![Some(false), Some(true), None].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug, Default)]
pub struct ColumnBuilder {
    cells: Vec<Cell>,
    words: Vec<u64>,
    big: Vec<(BigInt, i64)>,
    /// A bit for each kind of cell pushed.
    seen: u8,
}

impl ColumnBuilder {
    /// An empty builder.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty builder with room for `rows` rows.
    pub fn with_capacity(rows: usize) -> Self {
        Self { cells: Vec::with_capacity(rows), words: Vec::with_capacity(rows), ..Self::default() }
    }

    /// The number of rows so far.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether there are no rows yet.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Adds a value.
    #[inline]
    pub fn push(&mut self, value: impl Into<Number>) {
        match value.into().0 {
            Value::Float(value, Precision::Half) => self.push_cell(Cell::Half, value.to_bits()),
            Value::Float(value, Precision::Single) => self.push_cell(Cell::Single, value.to_bits()),
            Value::Float(value, Precision::Double) => self.push_cell(Cell::Double, value.to_bits()),
            Value::Exact { unscaled, exponent } => {
                match (exponent, unscaled.to_i64(), unscaled.to_u64()) {
                    (0, Some(value), _) => self.push_i64(value),
                    (0, _, Some(value)) => self.push_cell(Cell::Unsigned, value),
                    _ => {
                        self.big.push((unscaled, exponent));
                        self.push_cell(Cell::Big, 0);
                    }
                }
            }
        }
    }

    /// Adds a null.
    #[inline]
    pub fn push_null(&mut self) {
        self.push_cell(Cell::Null, 0);
    }

    /// Adds a number that is read as Python reads it: digits alone are an integer of any size,
    /// and a point, an exponent, `inf` or `nan` make the nearest `f64`.
    ///
    /// # Errors
    /// If the text is not a number or has more than 10,000 digits. No row is added.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Result<()> {
        match text.parse() {
            Ok(value) => self.push_i64(value),
            Err(_) => self.push(text.parse::<Number>()?),
        }
        Ok(())
    }

    /// The column. The builder is empty again.
    pub fn finish(&mut self) -> ArrayRef {
        let Self { cells, words, big, seen } = mem::take(self);
        let has = |cell: Cell| seen >> cell as u8 & 1 == 1;
        // All the integers and decimals share the first of these types that holds them.
        let exact = if has(Cell::Big) || (has(Cell::Negative) && has(Cell::Unsigned)) {
            Some(Cell::Big)
        } else {
            [Cell::Unsigned, Cell::Negative, Cell::Natural].into_iter().find(|&cell| has(cell))
        };
        let floats = [Cell::Half, Cell::Single, Cell::Double].into_iter().filter(|&cell| has(cell));
        let types: Vec<Cell> = exact.into_iter().chain(floats).collect();
        let nulls = has(Cell::Null).then(|| {
            BooleanBuffer::collect_bool(cells.len(), |row| cells[row] != Cell::Null).into()
        });
        let rows = Rows { cells, words: Buffer::from_vec(words), big, nulls };
        match types[..] {
            [] => Arc::new(NullArray::new(rows.cells.len())),
            [only] => rows.read_as(only),
            _ => rows.union(&types),
        }
    }

    #[inline]
    fn push_i64(&mut self, value: i64) {
        self.push_cell(
            if value < 0 { Cell::Negative } else { Cell::Natural },
            value.cast_unsigned(),
        );
    }

    #[inline]
    fn push_cell(&mut self, cell: Cell, word: u64) {
        self.cells.push(cell);
        self.words.push(word);
        self.seen |= 1 << cell as u8;
    }
}

struct Rows {
    cells: Vec<Cell>,
    words: Buffer,
    big: Vec<(BigInt, i64)>,
    nulls: Option<NullBuffer>,
}

impl Rows {
    /// Every row in one cell's type. Rows of the other types get arbitrary values.
    fn read_as(&self, cell: Cell) -> ArrayRef {
        let (words, nulls) = (self.words.clone(), self.nulls.clone());
        let doubles = self.words.typed_data::<f64>().iter();
        match cell {
            Cell::Null | Cell::Negative | Cell::Natural => {
                Arc::new(Int64Array::new(words.into(), nulls))
            }
            Cell::Unsigned => Arc::new(UInt64Array::new(words.into(), nulls)),
            Cell::Half => Arc::new(Float16Array::new(
                doubles.map(|&value| f16::from_f64(value)).collect(),
                nulls,
            )),
            Cell::Single => {
                Arc::new(Float32Array::new(doubles.map(|&value| value as f32).collect(), nulls))
            }
            Cell::Double => Arc::new(Float64Array::new(words.into(), nulls)),
            Cell::Big => self.read_as_big(),
        }
    }

    fn read_as_big(&self) -> ArrayRef {
        let (mut builder, mut big) = (BigBuilder::default(), self.big.iter());
        for (cell, &word) in self.cells.iter().zip(self.words.typed_data::<u64>()) {
            match cell {
                Cell::Negative => builder.push(&word.cast_signed().into(), 0),
                Cell::Natural | Cell::Unsigned => builder.push(&word.into(), 0),
                Cell::Big => big
                    .next()
                    .into_iter()
                    .for_each(|(unscaled, exponent)| builder.push(unscaled, *exponent)),
                _ => builder.push_null(),
            }
        }
        Arc::new(builder.finish())
    }

    /// Sparse, so that the 64-bit children share one buffer and there are no offsets to overflow.
    fn union(&self, types: &[Cell]) -> ArrayRef {
        // Cells that are not among the types are nulls or integers, which the first child has.
        let type_id = |cell| types.iter().position(|other| other == cell).unwrap_or(0) as i8;
        let children: Vec<_> = types.iter().map(|&cell| self.read_as(cell)).collect();
        let fields = types.iter().zip(&children).map(|(cell, child)| {
            let name = match cell {
                Cell::Half => "float16",
                Cell::Single => "float32",
                Cell::Double => "float64",
                _ => "exact",
            };
            (type_id(cell), Arc::new(Field::new(name, child.data_type().clone(), true)))
        });
        let union = UnionArray::try_new(
            fields.collect(),
            self.cells.iter().map(type_id).collect(),
            None,
            children,
        );
        Arc::new(union.expect("each child has every row, and each type id has a field"))
    }
}
