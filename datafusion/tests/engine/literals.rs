//! A literal with a point is its digits against a decimal, and the nearest float against a float.

use datafusion::prelude::{SessionContext, col, lit};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::*;

/// The same numbers as a decimal, a float64 and a float32.
async fn with_table(context: SessionContext, texts: &[&str], as_decimal: bool) -> SessionContext {
    let values: Vec<_> = texts.iter().enumerate().map(|(n, x)| format!("({n}, '{x}')")).collect();
    let create = format!(
        "CREATE TABLE t AS SELECT id, x::DECIMAL(15, 2) AS d, x::DOUBLE AS f, x::FLOAT AS g \
         FROM (VALUES {}) v(id, x)",
        values.join(", ")
    );
    rows(&context, &create).await;
    let setting = format!("SET datafusion.sql_parser.parse_float_as_decimal = {as_decimal}");
    rows(&context, &setting).await;
    context
}

const RATES: [&str; 3] = ["0.05", "0.07", "-0.05"];

async fn ids(context: &SessionContext, condition: &str) -> String {
    rows(context, &format!("SELECT id FROM t WHERE {condition}")).await.concat()
}

#[tokio::test]
async fn every_form_finds_the_number_that_was_typed() {
    for as_decimal in [false, true] {
        let context = with_table(exact(), &RATES, as_decimal).await;
        for (form, expected) in [
            ("@ = 0.05", "0"),
            ("5e-2 <> @", "12"),
            ("@ >= 0.05", "01"),
            ("@ <= 0.07", "012"),
            ("@ < 0.055", "02"),
            ("@ = -0.05 AND @ = -(0.05)", "2"),
            ("NOT (@ <> 0.05)", "0"),
            ("(@ IS NOT DISTINCT FROM 0.07)", "1"),
            ("@ BETWEEN 0.05 AND 0.07", "01"),
            ("@ NOT BETWEEN 0.05 AND 0.07", "2"),
            ("0.05 BETWEEN @ AND @", "0"),
            ("@ IN (0.05, 0.07, 0.001, 3, NULL)", "01"),
            ("@ NOT IN (0.05, 0.07)", "2"),
            ("(@, id) IN ((0.05, 0), (0.07, 0))", "0"),
            ("@ = ANY([0.05, 0.07, 0.001])", "01"),
            ("array_has(make_array(@), 0.001)", ""),
            ("@ >= ALL([0.05, -0.05]) AND @ <= ANY([0.05, 0.01])", "0"),
            ("array_has(make_array(@), 0.07)", "1"),
            ("CASE @ WHEN 0.05 THEN false WHEN 0.07 THEN true END", "1"),
            ("NULLIF(@, 0.05) IS NULL", "0"),
            ("NULLIF(@, 0.05) = 0.07", "1"),
            ("0.07 IN (SELECT @ FROM t)", "012"),
            ("0.07 = ANY(SELECT @ FROM t)", "012"),
            ("(SELECT max(@) FROM t) = 0.07", "012"),
            ("EXISTS (SELECT 1 FROM t u WHERE u.id = t.id AND t.@ = 0.05)", "0"),
            ("id IN (SELECT a.id FROM t a JOIN t b ON a.id = b.id AND b.@ = 0.07)", "1"),
            ("@ < 1e300 AND @ <> 1e-60 AND @ > -1e30", "012"),
        ] {
            // The parser refuses a decimal so large.
            let form = if as_decimal { form.replace("1e300", "1e60") } else { form.to_owned() };
            for column in ["d", "f", "g"] {
                let condition = form.replace('@', column);
                assert_eq!(ids(&context, &condition).await, expected, "{condition}, {as_decimal}");
            }
        }
        for (form, expected) in [
            ("@ = CASE id WHEN 0 THEN 0.05 WHEN 1 THEN 0.07 ELSE 0 END", "01"),
            ("@ = (SELECT 0.07)", "1"),
            ("@ IN (SELECT 0.05 UNION SELECT 0.07)", "01"),
            ("@ = ANY(SELECT 0.07)", "1"),
            ("id IN (SELECT id FROM t JOIN (VALUES (0.05), (0.07)) v(x) ON @ = x)", "01"),
            ("id IN (SELECT id FROM t JOIN (VALUES (0.07)) v(@) USING (@))", "1"),
        ] {
            // These go by their type, and a float32 against a float64 is left to the engine.
            for (column, expected) in
                [("d", expected), ("f", expected), ("g", if as_decimal { expected } else { "" })]
            {
                let condition = form.replace('@', column);
                assert_eq!(ids(&context, &condition).await, expected, "{condition}, {as_decimal}");
            }
        }
        for (condition, expected) in [
            ("d BETWEEN 0.06 - 0.01 AND 0.06 + 0.01", "01"),
            ("d = 0.7 * 0.1 AND g = 0.7 * 0.1", "1"),
            ("d = 7 / 100.0 + 1 / 2", "1"),
            ("0.05 BETWEEN g AND d AND 0.05 BETWEEN d AND f", "0"),
            ("0.05 NOT IN (f, -d)", "1"),
            ("CASE 0.05 WHEN g THEN true WHEN -d THEN true END", "02"),
            ("d < 1.0 / 3", "012"),
            ("d = CAST(0.05 AS DOUBLE)", "0"),
            ("g = CAST(0.05 AS DOUBLE)", ""),
            ("f = CAST(0.05 AS DECIMAL(3, 2))", "0"),
            ("CAST(d AS DOUBLE) = 0.05", "0"),
            ("exact_eq(g, 0.05) OR NOT exact_ne(g, 0.05)", ""),
            ("exact_eq(d, 0.05)", if as_decimal { "0" } else { "" }),
            ("exact_eq(f, 0.05)", if as_decimal { "" } else { "0" }),
            ("f = 0.05000000000000000000001", "0"),
            // Without the setting, the parser has dropped the last digit of these.
            ("d = 0.05000000000000000000001", if as_decimal { "" } else { "0" }),
            ("id + 9007199254740992 = 9007199254740993.0", if as_decimal { "1" } else { "0" }),
        ] {
            assert_eq!(ids(&context, condition).await, expected, "{condition}, {as_decimal}");
        }
        rows(&context, "CREATE VIEW v AS SELECT id FROM t WHERE d = 0.05 AND g = 0.05").await;
        assert_eq!(rows(&context, "SELECT * FROM v").await, ["0"]);
    }
}

#[tokio::test]
async fn data_frames_follow_the_same_rule() {
    let table = with_table(exact(), &RATES, false).await.table("t").await.unwrap();
    for condition in [
        col("d").eq(lit(0.05)),
        col("d").eq(lit(0.05_f32)),
        col("g").eq(lit(0.05)),
        col("d").between(lit(0.06) - lit(0.01), lit(0.06)),
        col("d").in_list(vec![lit(0.05), lit(0.06)], false),
    ] {
        let frame = table.clone().filter(condition.clone()).unwrap().select([col("id")]).unwrap();
        assert_eq!(rows_of(frame).await.unwrap(), ["0"], "{condition}");
    }
}

#[tokio::test]
async fn where_no_float_rounds_an_exact_session_answers_as_a_plain_one() {
    let mut random = StdRng::seed_from_u64(11);
    let quarters = ["0.0", "0.25", "-0.25", "0.5", "1.0", "1.75", "2.0", "-3.5", "1024.25"];
    let cents = ["0.05", "0.07", "-0.05", "0.1", "0.3", "1.0", "19.99", "41629.96"];
    // Prices round as floats, but never to the same one.
    let cases = [(&quarters[..], &["id", "d", "f", "g"][..]), (&cents, &["d"]), (&cents, &["f"])];
    for ((texts, columns), as_decimal) in cases.into_iter().flat_map(|c| [(c, false), (c, true)]) {
        let ours = with_table(exact(), texts, as_decimal).await;
        let plain = with_table(native(), texts, as_decimal).await;
        for _ in 0..40 {
            let x = columns.choose(&mut random).unwrap();
            let [y, z] = [(); 2].map(|()| {
                let choices = if random.random_bool(0.8) { texts } else { columns };
                choices.choose(&mut random).unwrap()
            });
            let not = ["", "NOT"].choose(&mut random).unwrap();
            let operator = ["=", "<>", "<", "<=", ">", ">="].choose(&mut random).unwrap();
            let condition = match random.random_range(0..7) {
                0 => format!("{x} {operator} {y}"),
                1 => format!("{not} ({y} {operator} {x})"),
                2 => format!("{x} {not} BETWEEN {y} AND {z}"),
                3 => format!("{x} {not} IN ({y}, {z})"),
                4 => format!("CASE {x} WHEN {y} THEN true WHEN {z} THEN false END"),
                5 => format!("NULLIF({x}, {y}) {operator} {z}"),
                _ => format!("{x} {not} IN (SELECT {y} FROM t WHERE {x} {operator} {z})"),
            };
            let query = format!("SELECT id FROM t WHERE {condition}");
            assert_eq!(rows(&ours, &query).await, rows(&plain, &query).await, "{query}");
        }
    }
}
