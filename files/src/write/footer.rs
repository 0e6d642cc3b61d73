//! The keys that a written file has beside its schema. Readers trust some of them over the schema.

use arrow_schema::{DataType, Field, Schema};
use serde_json::{Value, json};

use crate::read::typed::pandas;

/// Whether a key holds its writer's own copy of the whole schema, as Spark's, Avro's, Iceberg's and
/// Protocol Buffers' do. Beside other columns than its own, it would hide some.
pub fn describes_schema(key: &str, value: &str, schema: &Schema) -> bool {
    let names_a_column = || schema.fields().iter().any(|field| value.contains(field.name()));
    key == "org.apache.spark.sql.parquet.row.metadata"
        || ([".schema", ".descriptor"].iter().any(|end| key.ends_with(end)) && names_a_column())
}

/// The key `pandas`, telling pandas to read these integer columns with a nullable dtype. Otherwise
/// it makes floats of integers that have nulls. `None` if there is nothing to tell.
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

/// A float64 holds every integer of the narrower types.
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
