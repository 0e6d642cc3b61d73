//! Reads pandas' `RangeIndex`, a range of row labels that is stored only in a file's metadata.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{DataType, Field, Schema};
use serde_json::{Value, json};

pub const KEY: &str = "pandas";

/// The column name that pandas gives an index that has no name, or whose name a column already has.
const UNNAMED: &str = "__index_level_0__";

#[derive(Clone, PartialEq)]
pub struct RangeIndex {
    pub name: String,
    start: i64,
    step: i64,
    /// The length of the range. If the table has another length, its rows were changed after pandas
    /// wrote the metadata, and pandas ignores the range.
    pub rows: u64,
}

impl RangeIndex {
    pub fn of(schema: &Schema) -> Option<Self> {
        let metadata: Value = serde_json::from_str(schema.metadata().get(KEY)?).ok()?;
        let [range] = metadata["index_columns"].as_array()?.as_slice() else { return None };
        let [start, stop, step] = ["start", "stop", "step"].map(|key| range[key].as_i64());
        let (start, stop, step) = (start?, stop?, step.filter(|&step| step != 0)?);
        let name = match &range["name"] {
            Value::Null => None,
            Value::String(name) => Some(name.clone()),
            other => Some(other.to_string()),
        };
        let is_free = |name: &String| schema.column_with_name(name).is_none();
        let name = name.filter(is_free).or(Some(UNNAMED.to_owned()).filter(is_free))?;
        let is_empty = (stop > start) != (step > 0);
        let rows = if is_empty { 0 } else { stop.abs_diff(start).div_ceil(step.unsigned_abs()) };
        Some(Self { name, start, step, rows })
    }

    pub fn is_named(&self) -> bool {
        self.name != UNNAMED
    }

    /// Whether the index holds more than each row's position: it has a name, or is not 0, 1, 2...
    pub fn holds_data(&self) -> bool {
        self.is_named() || (self.start, self.step) != (0, 1)
    }

    /// The range of the rows after the first `rows`.
    pub fn after(&self, rows: u64) -> Self {
        let start = self.start.wrapping_add(self.step.wrapping_mul(rows as i64));
        Self { start, rows: self.rows.saturating_sub(rows), ..self.clone() }
    }

    pub fn first(&self, rows: usize) -> ArrayRef {
        let label = |row| self.start.wrapping_add(self.step.wrapping_mul(row));
        Arc::new(Int64Array::from_iter_values((0..rows as i64).map(label)))
    }
}

/// Returns the schema with `index` as a last column. The range is removed from pandas' metadata,
/// because it would be wrong for a copy that keeps only some rows.
pub fn with_index(schema: &Schema, index: Option<&RangeIndex>) -> Schema {
    let mut metadata = schema.metadata().clone();
    let parsed = metadata.get(KEY).and_then(|text| serde_json::from_str::<Value>(text).ok());
    if let Some(mut pandas) = parsed.filter(|it| it["index_columns"][0]["kind"] == "range") {
        let label = pandas["index_columns"][0]["name"].take();
        pandas["index_columns"] = index.iter().map(|index| index.name.clone()).collect();
        if let (Some(index), Some(columns)) = (index, pandas["columns"].as_array_mut()) {
            columns.push(json!({
                "name": label, "field_name": index.name,
                "pandas_type": "int64", "numpy_type": "int64", "metadata": null,
            }));
        }
        metadata.insert(KEY, pandas.to_string());
    }
    let added = index.map(|index| Arc::new(Field::new(&index.name, DataType::Int64, false)));
    let fields: Vec<_> = schema.fields().iter().cloned().chain(added).collect();
    Schema::new_with_metadata(fields, metadata)
}
