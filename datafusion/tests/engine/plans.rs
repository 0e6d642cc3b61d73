//! Exact queries are planned as well as inexact ones.

use std::fs::File;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, Decimal128Array, Float32Array, Float64Array, Int32Array, Int64Array, RecordBatch,
    StringArray,
};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::physical_plan::metrics::MetricValue;
use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion::prelude::{ParquetReadOptions, SessionContext};

use crate::support::*;

/// 100 ascending rows.
fn numbers() -> RecordBatch {
    let prices = Decimal128Array::from_iter_values(0..100).with_precision_and_scale(20, 1).unwrap();
    table([
        ("i", Arc::new(Int64Array::from_iter_values(P..P + 100)) as ArrayRef),
        ("f", Arc::new(Float64Array::from_iter_values((0..100).map(|n| (P + 2 * n) as f64)))),
        ("s", Arc::new(Int32Array::from_iter_values(0..100))),
        ("g", Arc::new(Float32Array::from_iter_values((0..100).map(|n| n as f32)))),
        ("d", Arc::new(prices)),
        ("text", Arc::new(StringArray::from_iter_values((0..100).map(|n| n.to_string())))),
    ])
}

fn with_tables(context: SessionContext) -> SessionContext {
    for name in ["a", "b", "c"] {
        context.register_batch(name, numbers()).unwrap();
    }
    context
}

#[tokio::test]
async fn equi_joins_are_hash_joins() {
    let context = with_tables(exact());
    for query in [
        "SELECT a.s FROM a JOIN b ON a.i = b.f",
        "SELECT a.s FROM a FULL JOIN b ON b.i = a.f AND a.d = b.f AND a.i < b.g",
        "SELECT a.s FROM a JOIN b ON exact_eq(a.i, b.f)",
        "SELECT a.s FROM a JOIN b ON exact_eq(a.i, b.s)",
        "SELECT a.s FROM a JOIN b ON (a.i IS NOT DISTINCT FROM b.f)",
        "SELECT a.s FROM a JOIN b ON NOT (a.i IS DISTINCT FROM b.f)",
        "SELECT a.s FROM a JOIN b ON NOT (a.i <> b.f)",
        "SELECT a.s FROM a JOIN b ON a.i IN (b.f)",
        "SELECT a.s FROM a, c, b WHERE a.i = b.f AND b.d = c.f",
        "SELECT a.s FROM a, b WHERE (a.i = b.f AND a.s = 1) OR (a.i = b.f AND b.s = 2)",
        "SELECT s FROM a JOIN (SELECT f AS i FROM b) x USING (i)",
        "SELECT s FROM a NATURAL JOIN (SELECT f AS i FROM b) x",
        "SELECT s FROM a WHERE i IN (SELECT f FROM b)",
        "SELECT s FROM a WHERE i NOT IN (SELECT f FROM b)",
        "SELECT s FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.f = a.i)",
        "SELECT (SELECT count(*) FROM b WHERE b.f = a.i) FROM a",
        "SELECT i FROM a INTERSECT SELECT f FROM b",
        "SELECT i FROM a EXCEPT SELECT f FROM b",
        "SELECT a.s FROM a JOIN b ON a.d = b.g",
        "SELECT a.s FROM a JOIN b ON (a.d IS NOT DISTINCT FROM b.f)",
        "SELECT s FROM a JOIN (SELECT f AS d FROM b) x USING (d)",
        "SELECT s FROM a WHERE d IN (SELECT f FROM b)",
        "SELECT s FROM a WHERE f NOT IN (SELECT d FROM b)",
        "SELECT (SELECT count(*) FROM b WHERE b.f = a.d) FROM a",
        "SELECT d FROM a INTERSECT SELECT f FROM b",
    ] {
        let plan = physical_plan(&context, query).await;
        let is_slow = plan.contains("NestedLoopJoin") || plan.contains("CrossJoin");
        assert!(plan.contains("HashJoinExec") && !is_slow, "{query}\n{plan}");
    }
}

#[tokio::test]
async fn lossless_comparisons_are_left_alone() {
    let (ours, native) = (with_tables(exact()), with_tables(native()));
    #[rustfmt::skip]
    let conditions = [
        "i = s", "s < f", "f >= g", "s = d", "f > 5", "g IN (1, 2, 3, 4, 5)", "s BETWEEN 1.5 AND f", "text = '1'",
        "i = NULL", "NULLIF(s, f) > 1", "CASE s WHEN 1.5 THEN true END", "s IN (SELECT f FROM b)",
        "s > ALL (SELECT f FROM b)", "i < arrow_cast(s, 'UInt64')", "coalesce(f, s, 0) > 1", "coalesce(d, i) > 1",
    ];
    for condition in conditions {
        let query = format!("SELECT s FROM a WHERE {condition}");
        assert_eq!(physical_plan(&ours, &query).await, physical_plan(&native, &query).await);
    }
}

fn row_groups_read(plan: &Arc<dyn ExecutionPlan>) -> usize {
    let own =
        plan.metrics().and_then(|metrics| metrics.sum_by_name("row_groups_pruned_statistics"));
    match own {
        Some(MetricValue::PruningMetrics { pruning_metrics, .. }) => pruning_metrics.matched(),
        _ => plan.children().into_iter().map(row_groups_read).sum(),
    }
}

#[tokio::test]
async fn a_filter_against_a_literal_skips_row_groups() {
    let folder = tempfile::tempdir().unwrap();
    let (path, batch) = (folder.path().join("numbers.parquet"), numbers());
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(10)).build();
    let mut writer =
        ArrowWriter::try_new(File::create(&path).unwrap(), batch.schema(), Some(properties))
            .unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    let context = exact();
    context
        .register_parquet("t", path.to_str().unwrap(), ParquetReadOptions::default())
        .await
        .unwrap();

    for (condition, rows, groups) in [
        ("i > 9007199254741082.0", 9, 1),
        ("9007199254740994.0 >= i", 3, 1),
        ("i = 9007199254740992.0", 1, 1),
        ("i = 1.5", 0, 0),
        ("i > 1e100", 0, 0),
        ("i < 1e100", 100, 10),
        ("i BETWEEN 9007199254741002.0 AND 9007199254741012.0", 11, 2),
        ("i IN (1.5, 9007199254740992.0, 9007199254741090.0)", 2, 2),
        ("i IN (1.0 + 0.5, pow(2.0, 53))", 1, 1),
        ("i = ANY([1.5, 9007199254740992.0])", 1, 1),
        ("i < pow(2.0, 53) + 4", 4, 1),
        ("exact_lt(i, 9007199254740996.0)", 4, 1),
        ("f < 9007199254740995", 2, 1),
        // Any row group may hold a NaN.
        ("f > 9007199254741185", 3, 10),
        ("d <= 0.3", 4, 1),
        ("d <= 0.35", 4, 1),
        ("d <= CAST(0.3 AS DOUBLE)", 4, 1),
        ("d = round(0.31, 1)", 1, 1),
        ("d IN (abs(0.1), CAST(9.9 AS FLOAT))", 2, 2),
        ("exact_le(d, 0.3)", 3, 1),
        ("g <= CAST('2.00000001' AS DECIMAL(9, 8))", 3, 1),
        ("g = CAST('2.00000001' AS DECIMAL(9, 8))", 0, 0),
        ("d BETWEEN 1.2 - 0.1 AND 1.2 + 0.1", 3, 1),
        ("d IN (0.1, 0.15, 9.9)", 2, 2),
        ("g < 2.1", 3, 1),
        ("f IN (9007199254740992, 9007199254740993)", 1, 1),
        // These are on a column that the engine converts to a float.
        ("v < 9007199254740996.0", 4, 1),
        ("v <= 9007199254740996.0", 5, 1),
        ("v = 9007199254741090.0", 1, 1),
        ("v > 9007199254741082.0", 9, 1),
        ("v = 1.5", 0, 0),
    ] {
        let union = "(SELECT i AS v, text FROM t UNION ALL SELECT NULL::DOUBLE, '')";
        let from = if condition.starts_with('v') { union } else { "t" };
        let query = format!("SELECT text FROM {from} WHERE {condition}");
        let frame = context.sql(&query).await.unwrap();
        let plan = frame.create_physical_plan().await.unwrap();
        let batches = collect(plan.clone(), context.task_ctx()).await.unwrap();
        let found = batches.iter().map(RecordBatch::num_rows).sum::<usize>();
        assert_eq!((found, row_groups_read(&plan)), (rows, groups), "{condition}");
    }
}
