//! Against a decimal, a float counts as what it prints as. The oracle is Rust's own printer.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Int64Array, StringArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::prelude::SessionContext;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::support::*;

/// A number with 40 digits on each side of its point, so that the texts sort as the magnitudes do.
fn padded(text: &str) -> String {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    format!("{whole:0>40}.{fraction:0<40}")
}

/// What the float nearest to `text` prints as, once it is moved by so many floats.
fn printed(text: &str, float: &DataType, steps: i32) -> String {
    let (value, shortest, bits) = if *float == DataType::Float32 {
        let x = f32::from_bits(text.parse::<f32>().unwrap().to_bits().strict_add_signed(steps));
        (x.into(), x.to_string(), 24)
    } else {
        let x = text.parse::<f64>().unwrap().to_bits().strict_add_signed(steps.into());
        (f64::from_bits(x), f64::from_bits(x).to_string(), 53)
    };
    // Halfway between two shortest forms Rust takes the greater, and Python the even one.
    let places = shortest.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let even = format!("{value:.places$}");
    let is_tie = padded(&format!("{value:.40}")) == padded(&format!("{even}5"));
    if value >= 2_f64.powi(bits) || is_tie { even } else { shortest }
}

fn with_scale(digits: &str, scale: usize) -> String {
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    format!("{whole}.{fraction}")
}

/// Decimals of every length, and those beside the powers of two where the fast conversion changes
/// its number of places.
fn decimals(random: &mut StdRng, precision: usize, scale: usize) -> Vec<String> {
    let mut digits = vec!["9".repeat(precision), "1".to_owned()];
    for _ in 0..120 {
        let length = random.random_range(1..=precision);
        let mut text: String = (0..length).map(|_| random.random_range('1'..='9')).collect();
        text += &"0".repeat(random.random_range(0..=precision - length));
        digits.push(text);
    }
    let edges = [19, 24, 49, 53].into_iter().flat_map(|bits| (1_u64 << bits) - 1..(1 << bits) + 2);
    digits.extend(edges.map(|it| it.to_string()).filter(|it| it.len() <= precision));
    digits.iter().map(|digits| with_scale(digits, scale)).collect()
}

async fn ids(context: &SessionContext, query: &str) -> Vec<usize> {
    let mut ids: Vec<_> = rows(context, query).await.iter().map(|it| it.parse().unwrap()).collect();
    ids.sort();
    ids
}

#[tokio::test]
async fn filters_joins_bounds_and_conversions_agree_with_the_printer() {
    use DataType::{Decimal32, Decimal64, Decimal128, Decimal256, Float32, Float64};
    let mut random = StdRng::seed_from_u64(21);
    #[rustfmt::skip]
    let types = [
        (Decimal32(7, 2), 7, 2), (Decimal64(15, 15), 15, 15), (Decimal128(15, 2), 15, 2),
        (Decimal128(16, 0), 16, 0), (Decimal128(38, 25), 38, 25), (Decimal256(60, 30), 60, 30),
    ];
    for ((decimal, precision, scale), float) in
        types.iter().flat_map(|decimal| [(decimal, Float32), (decimal, Float64)])
    {
        let d = decimals(&mut random, *precision, *scale);
        let steps = [0, 0, 0, 1, -1].into_iter().cycle();
        let x: Vec<_> = d.iter().zip(steps).map(|(d, steps)| printed(d, &float, steps)).collect();
        for (sign, is_negative) in [("", false), ("-", true)] {
            let column = |texts: &[String], to| {
                let texts = texts.iter().map(|text| format!("{sign}{text}"));
                cast(&StringArray::from_iter_values(texts), to).unwrap()
            };
            let k: ArrayRef = Arc::new(Int64Array::from_iter_values(0..d.len() as i64));
            let context = exact();
            let batch = table([("k", k), ("d", column(&d, decimal)), ("x", column(&x, &float))]);
            context.register_batch("t", batch).unwrap();
            let order = |i: usize, j: usize| {
                let order = padded(&d[i]).cmp(&padded(&x[j]));
                if is_negative { order.reverse() } else { order }
            };
            let is_among = |i| (0..x.len()).any(|j| order(i, j).is_eq());
            let check = async |condition: &str, holds: &dyn Fn(usize) -> bool| {
                let expected: Vec<_> = (0..d.len()).filter(|&row| holds(row)).collect();
                let found = ids(&context, &format!("SELECT k FROM t WHERE {condition}")).await;
                assert_eq!(found, expected, "{condition}, for {decimal} and {float}");
            };
            check("d IN (SELECT x FROM t)", &is_among).await;
            check("d NOT IN (SELECT x FROM t)", &|i| !is_among(i)).await;
            check("d IN (x, 0)", &|i| order(i, i).is_eq()).await;
            let (less, equal) = (Ordering::Less, Ordering::Equal);
            for (operator, orders) in [("=", &[equal][..]), ("<", &[less]), ("<=", &[less, equal])]
            {
                let holds = |order| orders.contains(&order);
                check(&format!("d {operator} x"), &|i| holds(order(i, i))).await;
                for row in [0, 3, 4, 5] {
                    let constant = format!("arrow_cast('{sign}{}', '{float}')", x[row]);
                    check(&format!("d {operator} {constant}"), &|i| holds(order(i, row))).await;
                    let constant = format!("arrow_cast('{sign}{}', '{decimal}')", d[row]);
                    check(&format!("{constant} {operator} x"), &|j| holds(order(row, j))).await;
                }
            }
        }
    }
}

#[tokio::test]
async fn the_functions_go_by_the_binary_value_in_every_position() {
    let context = exact();
    let create =
        "CREATE TABLE t (d DECIMAL(9, 2), x DOUBLE) AS VALUES ('19.99', '19.99'), ('0.5', '0.5')";
    rows(&context, create).await;
    for (query, expected) in [
        ("t WHERE d = x", "2"),
        ("t WHERE exact_eq(d, x)", "1"),
        ("t WHERE d = x AND NOT exact_eq(d, x)", "1"),
        ("t WHERE NOT exact_ne(d, x)", "1"),
        ("t WHERE exact_gt(d, 19.99)", "1"),
        ("t WHERE exact_eq(x, CAST('19.99' AS DECIMAL(4, 2)))", "0"),
        ("t a JOIN t b ON a.d = b.x", "2"),
        ("t a JOIN t b ON exact_eq(a.d, b.x)", "1"),
        ("t a JOIN t b ON exact_not_distinct(a.d, b.x)", "1"),
        ("t a JOIN t b ON NOT exact_distinct(a.d, b.x)", "1"),
    ] {
        let found = rows(&context, &format!("SELECT count(*) FROM {query}")).await;
        assert_eq!(found, [expected], "{query}");
    }
}

#[tokio::test]
async fn parameters_and_prepared_statements_follow_the_rule_for_literals() {
    let context = exact();
    rows(&context, "CREATE TABLE t (d DECIMAL(9, 2), g FLOAT) AS VALUES ('0.07', '0.07')").await;
    for column in ["d", "g"] {
        let query = format!("SELECT 1 FROM t WHERE {column} = $1");
        let frame = context.sql(&query).await.unwrap();
        let frame = frame.with_param_values(vec![ScalarValue::from(0.07)]).unwrap();
        assert_eq!(rows_of(frame).await.unwrap(), ["1"], "{query}");
        for condition in
            ["= $1", "BETWEEN $1 AND 0.06 + 0.01", "= 0.07 AND $1 > 0", "BETWEEN $1 AND $1"]
        {
            let prepare =
                format!("PREPARE p(DOUBLE) AS SELECT 1 FROM t WHERE {column} {condition}");
            rows(&context, &prepare).await;
            assert_eq!(rows(&context, "EXECUTE p(0.07)").await, ["1"], "{prepare}");
            rows(&context, "DEALLOCATE p").await;
        }
    }
}
