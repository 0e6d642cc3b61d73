//! Handles the key-value metadata of a written file. Some readers trust it over the file's schema.

use arrow_schema::{DataType, Field, Schema};
use serde_json::{Value, json};

use crate::read::typed::pandas;

/// Whether a key holds its writer's own copy of the whole schema, as Spark, Avro, Iceberg and
/// Protocol Buffers write one. In a file with more columns, such a key would hide the new ones from
/// those readers.
pub fn describes_schema(key: &str, value: &str, schema: &Schema) -> bool {
    let names_a_column = || schema.fields().iter().any(|field| value.contains(field.name()));
    key == "org.apache.spark.sql.parquet.row.metadata"
        || ([".schema", ".descriptor"].iter().any(|end| key.ends_with(end)) && names_a_column())
}

/// Builds the value of the key `pandas`, which tells pandas to read the integer columns that have
/// nulls with a nullable dtype. Without it, pandas converts them to floats. Returns `None` if no
/// column needs that.
pub fn for_pandas(schema: &Schema, with_nulls: &[bool]) -> Option<String> {
    let known = schema.metadata().get(pandas::KEY).and_then(|it| serde_json::from_str(it).ok());
    let mut key: Value = known.unwrap_or_else(|| {
        json!({"index_columns": [], "column_indexes": [], "columns": [], "pandas_version": "2.1.0"})
    });
    let columns = key.get_mut("columns")?.as_array_mut()?;
    let fields = schema.fields().iter().zip(with_nulls).filter(|(_, has_nulls)| **has_nulls);
    let mut is_changed = false;
    for entry in fields.filter_map(|(field, _)| nullable_entry(field)) {
        match columns.iter_mut().find(|old| old["field_name"] == entry["field_name"]) {
            Some(old) if old["numpy_type"] == entry["pandas_type"] => {
                old["numpy_type"] = entry["numpy_type"].clone();
            }
            Some(_) => continue,
            None => columns.push(entry),
        }
        is_changed = true;
    }
    is_changed.then(|| key.to_string())
}

/// The pandas metadata that makes a 64-bit integer column nullable. Narrower types need none,
/// because a float64 holds all their values.
fn nullable_entry(field: &Field) -> Option<Value> {
    let dtype = match field.data_type() {
        DataType::Int64 => "Int64",
        DataType::UInt64 => "UInt64",
        _ => return None,
    };
    Some(json!({
        "name": field.name(), "field_name": field.name(),
        "pandas_type": dtype.to_lowercase(), "numpy_type": dtype, "metadata": null,
    }))
}
