//! A row group's minimum and maximum leave its NaN out, which must change no answer.

use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float32Array, Float64Array, Int64Array};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::prelude::ParquetReadOptions;

use crate::support::*;

const NAN: f64 = f64::NAN;

#[tokio::test]
async fn a_file_gives_the_rows_that_memory_does() {
    check(&[2.0, 2.0, NAN, 1.0, -NAN, 3.0, 7.0, 8.0, 9.0, NAN, NAN, NAN]).await;
}

#[tokio::test]
async fn a_column_of_one_number_and_nan_is_no_constant() {
    check(&[2.0, 2.0, NAN]).await;
}

async fn check(values: &[f64]) {
    let batch = table([
        ("id", Arc::new(Int64Array::from_iter_values(0..values.len() as i64)) as ArrayRef),
        ("f", Arc::new(Float64Array::from(values.to_vec()))),
        ("g", Arc::new(Float32Array::from_iter_values(values.iter().map(|&x| x as f32)))),
    ]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nan.parquet");
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(3)).build();
    let file = File::create(&path).unwrap();
    let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    let context = exact();
    context.register_batch("memory", batch).unwrap();
    let options = ParquetReadOptions::default();
    context.register_parquet("file", path.to_str().unwrap(), options).await.unwrap();
    let reported = "SELECT count(*) FROM file WHERE exact_gt(f, 9007199254740993)";
    let nans = values.iter().filter(|value| value.is_nan()).count();
    assert_eq!(rows(&context, reported).await, [nans.to_string()]);

    let mut conditions = Vec::new();
    for name in ["eq", "ne", "lt", "le", "gt", "ge", "distinct", "not_distinct"] {
        let operands = ["f, 2", "5, g", "f, CAST('NaN' AS DOUBLE)"];
        conditions.extend(operands.map(|operands| format!("exact_{name}({operands})")));
    }
    for operator in ["=", "<>", "<", "<=", ">", ">="] {
        conditions.push(format!("f {operator} 9007199254740993"));
    }
    conditions.extend(
        [
            "f BETWEEN 0 AND 9007199254740993",
            "f IN (2, 9007199254740993)",
            "f NOT IN (2, 9007199254740993)",
            "f IN (2, NULL, 9007199254740993)",
            "f = ANY([2, 9007199254740993])",
        ]
        .map(str::to_owned),
    );
    let mut queries = vec![
        "SELECT t.id, m.id FROM @ t JOIN memory m ON exact_eq(t.f, m.g)".to_owned(),
        "SELECT t.id, m.id FROM memory m RIGHT JOIN @ t ON t.f = m.id".to_owned(),
        "SELECT id FROM @ WHERE f NOT IN (SELECT id FROM memory)".to_owned(),
        format!("SELECT id, {} FROM @", conditions.join(", ")),
    ];
    for condition in conditions {
        queries.push(format!("SELECT id FROM @ WHERE {condition}"));
        queries.push(format!("SELECT id FROM @ WHERE NOT ({condition})"));
    }
    for pushdown in [false, true] {
        let setting = format!("SET datafusion.execution.parquet.pushdown_filters = {pushdown}");
        rows(&context, &setting).await;
        for query in &queries {
            let expected = rows(&context, &query.replace('@', "memory")).await;
            assert_eq!(rows(&context, &query.replace('@', "file")).await, expected, "{query}");
        }
    }
}
