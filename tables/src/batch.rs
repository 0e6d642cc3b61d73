//! A table as the reports take it: fields, then batches of rows.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, UnionFields, UnionMode};
use exactcmp::Number;
use exactcmp::internal::type_name;

use crate::layouts::validity;
use crate::texts;

#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// `None` if each cell has its own type, as in a text file.
    pub data_type: Option<DataType>,
}

impl Field {
    /// The type of a column of Python objects. Its cells have `Text`, like an untyped column's, but
    /// a word there is never read as another type.
    pub fn objects_type() -> DataType {
        DataType::Union(UnionFields::empty(), UnionMode::Dense)
    }

    /// Reports go by name, so the second column named `x` becomes `x (2)`.
    pub fn with_unique_names(fields: &[Self]) -> Vec<Self> {
        let original: HashSet<_> = fields.iter().map(|field| &field.name).collect();
        let mut repeats = HashMap::new();
        let renamed = fields.iter().map(|field| {
            let count: &mut u64 = repeats.entry(&field.name).or_default();
            loop {
                *count += 1;
                let name = format!("{} ({count})", field.name);
                if *count == 1 {
                    return field.clone();
                } else if !original.contains(&name) {
                    return Self { name, ..field.clone() };
                }
            }
        });
        renamed.collect()
    }

    pub fn may_hold_numbers(&self) -> bool {
        self.data_type.as_ref().is_none_or(exactcmp::is_numeric)
    }

    pub fn type_name(&self) -> String {
        self.data_type.as_ref().map_or_else(|| "untyped".to_owned(), type_name)
    }
}

/// Some rows of one column.
#[derive(Clone)]
pub struct Cells {
    /// For an untyped column its numbers, in a type that may change from batch to batch.
    pub values: ArrayRef,
    pub text: Option<Text>,
}

/// What an untyped column holds besides its numbers.
#[derive(Clone)]
pub struct Text {
    /// Each cell as it was written, or null if it never was text.
    pub written: LargeBinaryArray,
    /// The cells that are neither numbers nor null.
    pub is_word: BooleanBuffer,
}

impl From<ArrayRef> for Cells {
    fn from(values: ArrayRef) -> Self {
        Self { values, text: None }
    }
}

impl Cells {
    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        let text = self.text.as_ref().map(|text| Text {
            written: text.written.slice(offset, rows),
            is_word: text.is_word.slice(offset, rows),
        });
        Self { values: self.values.slice(offset, rows), text }
    }

    /// The cells that are not null.
    pub fn present(&self) -> BooleanBuffer {
        let valid = validity(&self.values);
        self.text.as_ref().map_or_else(|| valid.clone(), |text| &valid | &text.is_word)
    }

    /// One cell for a report, or `None` for a null.
    pub fn shown(&self, row: usize) -> Result<Option<String>> {
        let lossy = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if let Some(text) = self.text.as_ref().filter(|text| text.is_word.value(row)) {
            return Ok(Some(lossy(text.written.value(row))));
        }
        if exactcmp::is_numeric(self.values.data_type()) {
            return Ok(Number::from_row(&self.values, row)?.as_ref().map(texts::number));
        }
        let cell = texts::as_text(&self.values.slice(row, 1))?;
        Ok(cell.is_valid(0).then(|| lossy(cell.value(0))))
    }
}

#[derive(Clone, Default)]
pub struct Batch {
    pub columns: Vec<Cells>,
    pub rows: usize,
    /// In a text file, the line on which each row starts.
    pub lines: Option<Vec<u64>>,
}

impl Batch {
    pub fn line(&self, row: usize) -> Option<u64> {
        self.lines.as_ref().map(|lines| lines[row])
    }
}
