//! A conversion that the engine makes on its own fails where it loses a value.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Int64Array, ListArray, StructArray};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::planner::TypePlanner;
use datafusion::prelude::{SessionContext, cast, coalesce, col};
use datafusion::sql::sqlparser::ast::DataType as SqlType;

use crate::support::*;

/// Each number of `lossy` is lost in the other types, and each of `fits` is not.
async fn with_tables(context: SessionContext) -> SessionContext {
    let columns =
        "(id BIGINT, n INT, d DECIMAL(38, 2), y DOUBLE, x DOUBLE, f FLOAT, price DECIMAL(9, 2))";
    for (name, cells) in [
        ("lossy", "'9007199254740993', '16777217', '12345678901234567.89', '0.30000000000000004'"),
        ("fits", "'9007199254740994', '16777218', '19.99', '0.5'"),
    ] {
        let create = format!("CREATE TABLE {name} {columns} AS VALUES ({cells}, NULL, NULL, NULL)");
        rows(&context, &create).await;
    }
    rows(&context, "CREATE TABLE target (v DOUBLE)").await;
    context
}

async fn message(context: &SessionContext, query: &str) -> String {
    let error = try_rows(context, query).await.expect_err(query).to_string();
    error.split_once("exactcmp: ").unwrap_or_else(|| panic!("{query}: {error}")).1.to_owned()
}

#[tokio::test]
async fn the_message_has_the_value_the_place_and_a_cast_that_works() {
    let context = with_tables(exact()).await;
    let id = "9007199254740993 would be rounded to 9007199254740992";
    #[rustfmt::skip]
    let cases = [
        ("SELECT coalesce(x, @) FROM lossy", "id", id, "coalesce(x, id)", "DOUBLE"),
        ("SELECT greatest(@, 0.5) FROM lossy", "id + 0", id, "greatest(id + 0, 0.5)", "DOUBLE"),
        ("SELECT CASE WHEN id > 0.5 THEN @ ELSE x END FROM lossy", "id", id, "CASE WHEN id > 0.5 THEN id ELSE x END", "DOUBLE"),
        ("SELECT x FROM lossy UNION SELECT @ FROM lossy", "id", id, "UNION", "DOUBLE"),
        ("SELECT coalesce(x, @) FROM (SELECT x, id AS \"Id\" FROM lossy)", "\"Id\"", id, "coalesce(x, \"Id\")", "DOUBLE"),
        ("SELECT NULLIF(@, 0.5) FROM lossy", "id", id, "nullif(id, 0.5)", "DOUBLE"),
        ("VALUES (0.5), (@)", "9007199254740993", id, "VALUES", "DOUBLE"),
        ("INSERT INTO target SELECT @ AS a FROM lossy", "id + 0", id, "INSERT INTO target", "DOUBLE"),
        ("SELECT coalesce(f, @) FROM lossy", "n", "16777217 would be rounded to 16777216", "coalesce(f, n)", "FLOAT"),
        ("SELECT nvl(price, @) FROM lossy", "y", "0.30000000000000004 would be rounded to 0.3", "nvl(price, y)", "DECIMAL(30, 15)"),
        ("SELECT coalesce(price, @) FROM fits", "y / 3.0", "0.16666666666666666 would be rounded to 0.166666666666667", "coalesce(price, y / 3.0)", "DECIMAL(30, 15)"),
        ("SELECT 1 FROM fits WHERE id IN (greatest(@, 0.5), 7)", "9007199254740993", id, "greatest(9007199254740993, 0.5)", "DOUBLE"),
        ("UPDATE lossy SET x = @", "d", "12345678901234567.89 would be rounded to 12345678901234568", "UPDATE lossy", "DOUBLE"),
    ];
    for (query, value, loss, place, to) in cases {
        let cast = format!("CAST({value} AS {to})");
        let expected = format!("{loss} in {place}. If rounding is meant, write {cast}");
        assert_eq!(message(&context, &query.replace('@', value)).await, expected);
        rows(&context, &query.replace('@', &cast)).await;
    }
}

#[tokio::test]
async fn a_lost_value_fails_and_one_that_fits_gives_the_plain_result() {
    let (ours, plain) = (with_tables(exact()).await, with_tables(native()).await);
    for query in [
        "SELECT ifnull(x, id) FROM @",
        "SELECT coalesce(id, x), coalesce(x, random() * NULL, id) FROM @",
        "SELECT coalesce(x, arrow_cast(id, 'Dictionary(Int8, Int64)')) FROM @",
        "SELECT coalesce(x, (SELECT max(id) FROM @)) FROM @",
        "SELECT nvl2(x, x, id) FROM @",
        "SELECT nullif(id, 0.5) FROM @",
        "SELECT greatest(id, x), 1 FROM @",
        "SELECT greatest(id, 9007199254740992e0) FROM @",
        "SELECT least(id, 1e30, x) FROM @",
        "SELECT least(y, price) FROM @",
        "SELECT CASE n WHEN 0 THEN price ELSE y END FROM @",
        "SELECT sum(coalesce(x, id)) FROM @",
        "SELECT coalesce(x, id), count(*) FROM @ GROUP BY ROLLUP (coalesce(x, id))",
        "SELECT max(coalesce(x, id)) OVER () FROM @",
        "SELECT a.n FROM @ a JOIN @ b ON coalesce(a.x, a.id) = b.id",
        "SELECT n FROM @ WHERE n > 0 AND coalesce(x, id) > 0",
        "SELECT [id, x] FROM @",
        "SELECT [[id], [x]] FROM @",
        "SELECT array_append([x], id) FROM @",
        "SELECT [id] || [x] FROM @",
        "SELECT array_position([y], id) FROM @",
        "SELECT array_replace_n([y], y, id, 1) FROM @",
        "SELECT array_has_any([id], [y]) FROM @",
        "SELECT map_extract(MAP {0.5: 1}, id) FROM @",
        "SELECT [id] = [y] FROM @",
        "SELECT (id, 0) <= (y, 0) FROM @",
        "SELECT y FROM @ UNION ALL SELECT price FROM @",
        "SELECT id AS v FROM @ UNION ALL BY NAME SELECT x AS v FROM @",
        "(SELECT id FROM @ LIMIT 1) UNION ALL SELECT x FROM @",
        "SELECT [id] FROM @ UNION ALL SELECT [x] FROM @",
        "SELECT {'a': id, 'b': 'text'} FROM @ UNION ALL SELECT {'a': x, 'b': 'text'} FROM @",
        "SELECT MAP {'a': id} FROM @ UNION ALL SELECT MAP {'a': x} FROM @",
        "INSERT INTO target SELECT d FROM @",
        "UPDATE @ SET f = n",
    ] {
        let (lossy, fits) = (query.replace('@', "lossy"), query.replace('@', "fits"));
        assert!(message(&ours, &lossy).await.contains("would be rounded"), "{lossy}");
        assert_eq!(rows(&ours, &fits).await, rows(&plain, &fits).await, "{fits}");
        let mut columns = Vec::new();
        for context in [&ours, &plain] {
            let schema = context.sql(&fits).await.unwrap().collect().await.unwrap()[0].schema();
            let column = |field: &FieldRef| (field.name().clone(), field.data_type().clone());
            columns.push(schema.fields().iter().map(column).collect::<Vec<_>>());
        }
        assert_eq!(columns[0], columns[1], "{fits}");
    }
}

#[tokio::test]
async fn what_is_not_chosen_or_is_asked_for_gives_the_plain_result() {
    let (ours, plain) = (with_tables(exact()).await, with_tables(native()).await);
    for query in [
        "SELECT coalesce(y, id), coalesce(y, 9007199254740993), nvl2(id, y, id) FROM lossy",
        "SELECT CASE WHEN n < 0 THEN id ELSE y END FROM lossy",
        "SELECT least(id, y), least(id, 9007199254740992e0), greatest(y, n::DECIMAL(9)) FROM lossy",
        "SELECT greatest(9007199254740993, 1e30)",
        "SELECT coalesce(price, 0.30000000000000004), coalesce(price, 1.0 / 3) FROM lossy",
        "SELECT id + y, power(id, y), atan2(id, y), array_distance([id], [y]) FROM lossy",
        "SELECT avg(id), corr(id, y) FROM lossy",
        "SELECT coalesce(x, id::DOUBLE) AS a, coalesce(x, TRY_CAST(id AS DOUBLE)) FROM lossy",
        "VALUES (CAST(9007199254740993 AS DOUBLE PRECISION)), (9007199254740993::FLOAT8), (0.5)",
        "VALUES (CAST(random() * 0 + 1.0 / 3 AS DECIMAL(30, 15))), (CAST(1 AS DECIMAL(5, 2)))",
        "INSERT INTO target VALUES (CAST(9007199254740993 AS DOUBLE))",
        "INSERT INTO target VALUES (arrow_cast(9007199254740993, 'Float64'))",
        "INSERT INTO lossy (price, n, f) SELECT y, y AS a, y AS b FROM lossy",
        "INSERT INTO lossy (price) VALUES (random() * 0 + 1.0 / 3)",
        "UPDATE lossy SET x = id WHERE id IS NULL",
        "UPDATE lossy SET f = CAST(n AS REAL), price = y",
        "SELECT * FROM lossy",
        "SET datafusion.sql_parser.parse_float_as_decimal = true",
        "INSERT INTO target VALUES (0.12345678901234567890123)",
        "INSERT INTO target SELECT 0.12345678901234567890123",
        "SELECT * FROM target",
    ] {
        assert_eq!(rows(&ours, query).await, rows(&plain, query).await, "{query}");
    }
}

#[tokio::test]
async fn rows_that_another_condition_rejects_do_not_count() {
    let context = exact();
    let rows_of_t =
        "(1, 9007199254740993, NULL), (NULL, 9007199254740993, NULL), (2, 5, NULL), (2, 1, 7)";
    rows(&context, &format!("CREATE TABLE t (k INT, id BIGINT, x DOUBLE) AS VALUES {rows_of_t}"))
        .await;
    for query in [
        "SELECT id FROM t WHERE k = 2 AND coalesce(x, id) = 5",
        "SELECT id FROM t WHERE greatest(x, id) < 6 AND k > 1",
        "SELECT id FROM (SELECT id, coalesce(x, id) AS v FROM t WHERE k = 2) WHERE v < 6",
        "SELECT v::INT FROM (SELECT id AS v FROM t WHERE k = 2 UNION SELECT x FROM t) WHERE v = 5",
    ] {
        assert_eq!(rows(&context, query).await, ["5"], "{query}");
    }
}

#[tokio::test]
async fn a_filter_on_converted_integers_gives_the_plain_rows() {
    let (ours, plain) = (exact(), native());
    let integers = "VALUES (-9223372036854775808), (-2), (-1), (0), (1), (2), (NULL)";
    for operator in ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IN"] {
        for bound in
            ["-1.5", "-1.0", "0.0", "1.5", "-9223372036854775808.0", "1e30", "'NaN'::DOUBLE"]
        {
            let query = format!(
                "SELECT v FROM ({integers} UNION ALL VALUES (0.5)) t(v) WHERE v {operator} ({bound})"
            );
            assert_eq!(rows(&ours, &query).await, rows(&plain, &query).await, "{query}");
        }
    }
}

#[tokio::test]
async fn a_float_becomes_the_decimal_that_it_prints_as() {
    let context = with_tables(exact()).await;
    let query = "SELECT coalesce(price, 1234567.9), coalesce(price, y + 1234567.4), \
                 coalesce(price, CAST(d AS FLOAT)) FROM fits";
    let expected = "1234567.900000000000000,1234567.900000000000000,19.9900000";
    assert_eq!(rows(&context, query).await, [expected]);
    // The engine's own error, for a float that is too large to round.
    let error = try_rows(&context, "SELECT coalesce(price, y * 1e30) FROM fits").await.unwrap_err();
    assert!(error.to_string().contains("Cast error"), "{error}");
}

#[tokio::test]
async fn values_under_a_null_or_outside_a_slice_do_not_count() {
    let ids: ArrayRef = Arc::new(Int64Array::from(vec![P + 1, P + 1, 5]));
    let (item, nulls) =
        (Field::new("a", DataType::Int64, true), NullBuffer::from(&[true, false, true]));
    let offsets = OffsetBuffer::from_lengths([1; 3]);
    let lists = ListArray::new(item.clone().into(), offsets, ids.clone(), Some(nulls.clone()));
    let structs = StructArray::new(vec![item].into(), vec![ids], Some(nulls));
    let batch = table([("l", Array::slice(&lists, 1, 2)), ("s", Array::slice(&structs, 1, 2))]);
    let context = exact();
    context.register_batch("t", batch).unwrap();
    let query = "SELECT l, s FROM t UNION ALL SELECT [0.5], {'a': 0.5}";
    assert_eq!(rows(&context, query).await, ["[0.5],{a: 0.5}", "[5.0],{a: 5.0}", "null,null"]);
}

#[tokio::test]
async fn prepared_statements_are_checked_and_their_casts_obeyed() {
    let context = with_tables(exact()).await;
    for statement in [
        "INSERT INTO target SELECT @ FROM fits",
        "SELECT coalesce(x, @) FROM fits",
        "UPDATE fits SET y = @",
    ] {
        rows(&context, &format!("PREPARE p(BIGINT) AS {}", statement.replace('@', "$1 + 0"))).await;
        let with_cast = statement.replace('@', "CAST($1 + 0 AS DOUBLE)");
        rows(&context, &format!("PREPARE q(BIGINT) AS {with_cast}")).await;
        assert!(
            message(&context, "EXECUTE p(9007199254740993)").await.starts_with("9007199254740993")
        );
        for next in ["EXECUTE p(5)", "EXECUTE q(9007199254740993)", "DEALLOCATE p", "DEALLOCATE q"]
        {
            rows(&context, next).await;
        }
    }
}

#[tokio::test]
async fn views_are_checked_and_their_casts_obeyed() {
    let (ours, plain) = (with_tables(exact()).await, with_tables(native()).await);
    for query in [
        "SELECT coalesce(x, @) FROM TABLE",
        "SELECT NULLIF(@, y) FROM TABLE",
        "SELECT sum(greatest(x, @)) FROM TABLE GROUP BY least(y, @)",
        "SELECT CASE WHEN n > 0 THEN @ ELSE x END FROM TABLE",
        "SELECT n FROM TABLE WHERE y < (SELECT array_max([x, @]) FROM TABLE)",
        "SELECT @ AS v, n FROM TABLE UNION SELECT y, id FROM TABLE",
    ] {
        let cast = "CAST(id AS DOUBLE)";
        for (value, table) in [("id", "lossy"), ("id", "fits"), (cast, "lossy")] {
            let query = query.replace('@', value).replace("TABLE", table);
            for context in [&ours, &plain] {
                rows(context, &format!("CREATE OR REPLACE VIEW v AS {query}")).await;
                rows(context, "CREATE OR REPLACE VIEW w AS SELECT a.* FROM v AS a").await;
            }
            for read in ["SELECT v.* FROM v", "SELECT * FROM w"] {
                if (value, table) == ("id", "lossy") {
                    assert!(message(&ours, read).await.starts_with("9007199254740993"), "{query}");
                } else {
                    assert_eq!(rows(&ours, read).await, rows(&plain, read).await, "{query}");
                }
            }
        }
    }
    assert_eq!(rows(&ours, "WITH v AS (SELECT 1) SELECT * FROM v").await, ["1"]);
}

#[tokio::test]
async fn data_frames_are_checked_and_their_casts_obeyed() {
    let context = with_tables(exact()).await;
    let lossy = context.table("lossy").await.unwrap();
    let only = |value| lossy.clone().select(vec![value]).unwrap();
    let rounded = cast(col("id"), DataType::Float64);
    for frame in
        [only(coalesce(vec![col("x"), col("id")])), only(col("x")).union(only(col("id"))).unwrap()]
    {
        assert!(
            rows_of(frame).await.unwrap_err().to_string().contains("exactcmp: 9007199254740993")
        );
    }
    let frame = only(coalesce(vec![col("x"), rounded.clone()]));
    context.register_table("v", frame.into_view()).unwrap();
    assert_eq!(rows(&context, "SELECT * FROM v").await, ["9007199254740992.0"]);
    only(rounded.alias("v")).write_table("target", DataFrameWriteOptions::new()).await.unwrap();
    assert_eq!(rows(&context, "SELECT v FROM target").await, ["9007199254740992.0"]);
}

#[tokio::test]
async fn type_names_keep_their_meaning() {
    #[derive(Debug)]
    struct RealIsDouble;
    impl TypePlanner for RealIsDouble {
        fn plan_type_field(&self, name: &SqlType) -> Result<Option<FieldRef>> {
            Ok((*name == SqlType::Real).then(|| Field::new("", DataType::Float64, true).into()))
        }
    }
    let [ours, plain] = [(); 2].map(|()| {
        let state = SessionStateBuilder::new_with_default_features();
        SessionContext::from(state.with_type_planner(Arc::new(RealIsDouble)).build())
    });
    exactcmp_datafusion::make_exact(&ours);
    #[rustfmt::skip]
    let names = [
        "REAL", "FLOAT", "FLOAT(53)", "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE(5)", "DOUBLE[]", "DECIMAL",
        "NUMERIC(38)", "DECIMAL(39, 2)", "DECIMAL(20, -2)", "DECIMAL(0)", "DECIMAL(77)", "DECIMAL(2, 3)",
    ];
    for name in names {
        let query =
            format!("SELECT arrow_typeof(v), v FROM (VALUES (9007199254740993::{name})) t(v)");
        let (found, expected) = (try_rows(&ours, &query).await, try_rows(&plain, &query).await);
        assert_eq!(found.ok(), expected.ok(), "{name}");
    }
}
