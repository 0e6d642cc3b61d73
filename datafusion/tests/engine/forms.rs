//! Forms that the random queries do not reach.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, Int64Array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{JoinType, ScalarValue};
use datafusion::logical_expr::{Volatility, create_udf};
use datafusion::prelude::{SessionContext, col, lit};

use crate::support::*;

/// In row 0 the integer equals the float. In row 1 it is one more.
fn with_tables(context: SessionContext) -> SessionContext {
    for name in ["t", "u"] {
        let integers: ArrayRef = Arc::new(Int64Array::from(vec![P, P + 1]));
        let floats: ArrayRef = Arc::new(Float64Array::from(vec![P as f64; 2]));
        let batch = table([
            ("id", Arc::new(Int64Array::from(vec![0, 1])) as ArrayRef),
            ("i", integers.clone()),
            ("f", floats.clone()),
            ("a \"b\".c", integers),
            ("d.e f", floats),
        ]);
        context.register_batch(name, batch).unwrap();
    }
    context
}

#[tokio::test]
async fn each_form_keeps_the_equal_row_alone() {
    let (ours, native) = (with_tables(exact()), with_tables(native()));
    for context in [&ours, &native] {
        // The default dialect has no MATERIALIZED.
        rows(context, "SET datafusion.sql_parser.dialect = 'postgresql'").await;
    }
    for query in [
        r#"SELECT id FROM t WHERE "a ""b"".c" = "d.e f""#,
        r#"SELECT DISTINCT t.id FROM t JOIN u ON t."a ""b"".c" = u."d.e f""#,
        "SELECT id FROM t WHERE i = ANY(make_array(f, 1.5))",
        "SELECT id FROM t WHERE i = ANY(make_array(9007199254740992.0, 1))",
        "SELECT id FROM (SELECT id, i, make_array(f) AS floats FROM t) WHERE i = ANY(floats)",
        "SELECT id FROM t WHERE NOT (i <> ALL(make_array(f)))",
        "SELECT id FROM t WHERE NOT (i <> ALL(make_array(f, 9007199254740995)))",
        "SELECT id FROM t WHERE i <= ALL(make_array(f))",
        "SELECT id FROM t WHERE f >= ANY(make_array(i))",
        "SELECT id FROM t WHERE (i, 1) = (f, 1)",
        "SELECT id FROM t WHERE (i, 1) IN ((f, 1), (f, 2))",
        "SELECT id FROM t WHERE (i, id) IN (SELECT f, id FROM u)",
        "SELECT id FROM t WHERE i + 0 = abs(f)",
        "SELECT id FROM t WHERE i IN (pow(2.0, 53), 1.0 + 1.0)",
        "SELECT id FROM t WHERE NOT (i <> f)",
        r#"SELECT id FROM t WHERE NULLIF(arrow_cast(i, 'RunEndEncoded("run_ends": non-null Int32, "values": Int64)'), f) IS NOT DISTINCT FROM NULL"#,
        "SELECT id FROM t WHERE NULLIF(NULLIF(i, 0.5), 1.5) = f",
        "SELECT id FROM t WHERE NULLIF(i, 0.5) = ANY(SELECT f FROM u)",
        "SELECT id FROM t WHERE NULLIF(i, 0.5) <= ALL(SELECT f FROM u)",
        "SELECT id FROM t WHERE NULLIF(i, 0.5) = ANY([f])",
        "SELECT id FROM t WHERE f = ANY([NULLIF(i, 0.5)])",
        "SELECT id FROM t WHERE NULLIF(f, i) + 1 IS NULL",
        "SELECT id FROM t WHERE (SELECT max(id) FROM u WHERE t.i IN (u.f)) = 1",
        "SELECT id FROM t WHERE i = pow(2.0, 53)",
        "SELECT id FROM t GROUP BY id HAVING max(i) = max(f)",
        "SELECT id FROM t QUALIFY i = max(f) OVER ()",
        "SELECT count(*) FILTER (WHERE i = f) - 1 FROM t",
        "SELECT sum(CAST(i = f AS INT)) - 1 FROM t",
        "SELECT DISTINCT id FROM t, (SELECT 1 AS v UNION ALL SELECT f FROM u) WHERE i = v",
        "WITH m AS MATERIALIZED (SELECT 1 AS v UNION ALL SELECT f FROM u) SELECT DISTINCT id FROM t, m WHERE i = v",
        "WITH RECURSIVE r AS (SELECT 0 AS n UNION ALL SELECT n + 1 FROM r, t WHERE n = 0 AND id = 1 AND i = f) SELECT n FROM r",
        "SELECT id FROM (SELECT id, i FROM t INTERSECT ALL SELECT id, f FROM u)",
        "SELECT t.id FROM t LEFT SEMI JOIN u ON t.i = u.f",
    ] {
        assert_eq!(rows(&ours, query).await, ["0"], "{query}");
        assert_ne!(rows(&native, query).await, ["0"], "{query}");
    }
}

#[tokio::test]
async fn result_names_do_not_change() {
    let (ours, native) = (with_tables(exact()), with_tables(native()));
    for query in [
        "SELECT i = f, i < 1.5, i IN (1.5, 2), i BETWEEN f AND 1.5, NULLIF(f, i), CASE i WHEN f THEN 1 END FROM t",
        "SELECT i = f, count(i > f) FROM t GROUP BY i = f ORDER BY i = f",
        "SELECT i = f, grouping(i = f) FROM t GROUP BY ROLLUP (i = f)",
        "SELECT count(i = f) OVER (PARTITION BY i < f ORDER BY id) FROM t",
        "SELECT count(*) FILTER (WHERE i > 1.5), sum(id) FILTER (WHERE i = f) + 1, array_agg(id ORDER BY i < f) FROM t",
        "SELECT id, max(id) FILTER (WHERE i >= f) FROM t GROUP BY id HAVING max(id) FILTER (WHERE i >= f) >= 0 ORDER BY max(id) FILTER (WHERE i >= f)",
        "SELECT count(*) FILTER (WHERE i = f) OVER (), rank() OVER (ORDER BY i > f), sum(id) FILTER (WHERE i = f) OVER () AS n FROM t",
        "SELECT i > ALL (SELECT f FROM u), i IN (SELECT f FROM u) FROM t",
        "SELECT * FROM (SELECT i AS k, id FROM t) a JOIN (SELECT f AS k FROM u) b USING (k)",
    ] {
        let mut names = Vec::new();
        for context in [&ours, &native] {
            let batches = context.sql(query).await.unwrap().collect().await;
            let schema = batches.unwrap_or_else(|error| panic!("{query}: {error}"))[0].schema();
            names
                .push(schema.fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>());
        }
        assert_eq!(names[0], names[1], "{query}");
    }
}

#[tokio::test]
async fn null_if_keeps_the_type_that_a_query_was_planned_with() {
    let context = with_tables(exact());
    rows(&context, "UPDATE u SET f = NULLIF(id, 0.5)").await;
    for (query, expected) in [
        ("SELECT 7 / NULLIF(id + 1, 0.0) FROM t", &["3.5", "7.0"][..]),
        ("SELECT sum(id) / NULLIF(count(*), 0.0) FROM t", &["0.5"]),
        ("SELECT f FROM u", &["0.0", "1.0"]),
        ("VALUES (NULLIF(9007199254740994, 9007199254740992.0))", &["9007199254740994.0"]),
        (
            "SELECT id FROM (SELECT id, NULLIF(id, 0.0) AS n FROM t) x WHERE EXISTS (SELECT 1 FROM u WHERE u.f = x.n)",
            &["1"],
        ),
        (
            "WITH RECURSIVE r AS (SELECT NULLIF(id, 0.5) AS n FROM t WHERE id = 1 UNION ALL SELECT n + 1.5 FROM r WHERE n < 3) SELECT * FROM r",
            &["1.0", "2.5", "4.0"],
        ),
    ] {
        assert_eq!(rows(&context, query).await, expected, "{query}");
    }
}

#[tokio::test]
async fn an_as_of_join_that_would_round_is_refused() {
    let context = with_tables(exact());
    let join = |left| format!("SELECT t.id FROM t ASOF JOIN u MATCH_CONDITION ({left} >= u.f)");
    let message = try_rows(&context, &join("t.i")).await.unwrap_err().to_string();
    assert!(message.contains("MATCH_CONDITION"), "{message}");
    assert_eq!(rows(&context, &join("CAST(t.i AS DOUBLE)")).await, ["0", "1"]);
}

#[tokio::test]
async fn a_function_that_took_a_built_in_alias_keeps_it() {
    // Each session has its own order of functions.
    for _ in 0..20 {
        let (context, types) = (native(), vec![DataType::Float64; 2]);
        let constant = Arc::new(|_: &[_]| Ok(ScalarValue::from(-1.0).into()));
        context.register_udf(create_udf(
            "pow",
            types,
            DataType::Float64,
            Volatility::Immutable,
            constant,
        ));
        exactcmp_datafusion::make_exact(&context);
        assert_eq!(rows(&context, "SELECT pow(2.0, 3.0), power(2.0, 3.0)").await, ["-1.0,8.0"]);
    }
}

#[tokio::test]
async fn data_frames() {
    let context = with_tables(exact());
    let (t, u) = (context.table("t").await.unwrap(), context.table("u").await.unwrap());
    let only = |column: &str, frame: &datafusion::prelude::DataFrame| {
        frame.clone().select([col(column)]).unwrap()
    };
    let exact_eq = context.state().scalar_functions()["exact_eq"].clone();
    for frame in [
        t.clone().filter(col("i").eq(col("f"))),
        t.clone().filter(col("i").lt_eq(lit(P as f64))),
        t.clone().filter(exact_eq.call(vec![col("f"), col("i")])),
        t.clone().join(only("f", &u), JoinType::LeftSemi, &["i"], &["f"], None),
        t.clone().join_on(only("f", &u), JoinType::LeftSemi, [col("t.i").eq(col("u.f"))]),
        only("i", &t).intersect(only("f", &u)),
    ] {
        assert_eq!(rows_of(only("i", &frame.unwrap())).await.unwrap(), [P.to_string()]);
    }
}

#[tokio::test]
async fn parameters_views_and_writes() {
    let context = with_tables(exact());
    let query = context.sql("SELECT id FROM t WHERE i = $1").await.unwrap();
    assert_eq!(
        rows_of(query.with_param_values(vec![ScalarValue::from(P as f64)]).unwrap()).await.unwrap(),
        ["0"]
    );
    for statement in [
        "PREPARE above(DOUBLE) AS SELECT id FROM t WHERE i > $1",
        "CREATE VIEW v AS SELECT DISTINCT t.id, t.i > t.f FROM t JOIN u ON t.i = u.f",
        "CREATE TABLE copied AS SELECT NULLIF(f, i) AS n FROM t",
        "CREATE TABLE floats (n DOUBLE)",
        "INSERT INTO floats SELECT NULLIF(f, i) FROM t",
        "DELETE FROM u WHERE i = f",
    ] {
        rows(&context, statement).await;
    }
    assert_eq!(rows(&context, "SELECT * FROM v").await, ["0,false"]);
    assert!(physical_plan(&context, "SELECT * FROM v").await.contains("HashJoinExec"));
    let frame = context.sql("SELECT id FROM t WHERE i IN (f, 1.5)").await.unwrap();
    context.register_table("w", frame.into_view()).unwrap();
    assert_eq!(rows(&context, "SELECT * FROM w").await, ["0"]);
    assert_eq!(rows(&context, "EXECUTE above(9007199254740992.0)").await, ["1"]);
    assert_eq!(rows(&context, "SELECT * FROM copied").await, ["9007199254740992.0", "null"]);
    assert_eq!(rows(&context, "SELECT count(n) FROM floats").await, ["1"]);
    assert_eq!(rows(&context, "SELECT id FROM u").await, ["1"]);
}

#[tokio::test]
async fn a_session_keeps_what_it_had() {
    let context = with_tables(native());
    rows(&context, "SET datafusion.execution.batch_size = 77").await;
    exactcmp_datafusion::make_exact(&context);
    exactcmp_datafusion::make_exact(&context);
    assert_eq!(rows(&context, "SELECT id FROM t WHERE i = f").await, ["0"]);
    let state = context.state();
    assert_eq!(
        (state.config().batch_size(), state.session_id()),
        (77, context.session_id().as_str())
    );
    assert_eq!(state.analyzer().rules.len(), native().state().analyzer().rules.len() + 1);
}

#[tokio::test]
async fn the_functions_work_alone_and_refuse_other_types() {
    let context = with_tables(native());
    for function in exactcmp_datafusion::functions() {
        context.register_udf((*function).clone());
    }
    let query = "SELECT i = f, exact_eq(i, f), exact_lt(i, NULL), exact_distinct(NULL, f) FROM t WHERE id = 1";
    assert_eq!(rows(&context, query).await, ["true,false,null,true"]);
    let message =
        try_rows(&context, "SELECT exact_eq(i, 'x') FROM t").await.unwrap_err().to_string();
    assert!(message.contains("exact_eq cannot compare Int64 with Utf8"), "{message}");
}

#[tokio::test]
async fn the_reported_queries() {
    let query = "SELECT 1 > 1e100, CAST(1 AS DECIMAL(10, 0)) = 1e99, CAST('0.10' AS DECIMAL(3, 2)) = CAST(0.1 AS DOUBLE)";
    assert_eq!(rows(&exact(), query).await, ["false,false,true"]);
}

/// `docs/datafusion.md` lists these.
#[tokio::test]
async fn values_that_are_rounded_before_they_are_compared_stay_so() {
    let context = with_tables(exact());
    rows(&context, "CREATE VIEW v AS SELECT id FROM t WHERE i IN (f, 1.5)").await;
    assert_eq!(rows(&context, "SELECT id FROM v").await, ["0", "1"]);
    for statement in [
        "CREATE VIEW w AS SELECT coalesce(NULLIF(f, f), 9007199254740993) FROM t",
        "CREATE TABLE copied (x DOUBLE) AS SELECT i FROM t",
    ] {
        rows(&context, statement).await;
    }
    for query in [
        "SELECT * FROM w",
        "SELECT * FROM copied",
        "SELECT lag(f, 5, 9007199254740993) OVER () FROM t",
    ] {
        assert_eq!(rows(&context, query).await, ["9007199254740992.0"; 2], "{query}");
    }
    for condition in [
        "CAST(i AS DOUBLE) = f",
        "i * 1.0 = f",
        "i IN (f, '5')",
        "[i] IN ([f], [0.5])",
        "18446744073709551617 = 18446744073709551616",
    ] {
        assert_eq!(
            rows(&context, &format!("SELECT id FROM t WHERE {condition}")).await,
            ["0", "1"],
            "{condition}"
        );
    }
}
