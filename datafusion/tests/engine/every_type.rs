//! The types and values that SQLite lacks. The values are listed in their true order.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Float64Array, Int64Array, StringArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;

use crate::support::*;

/// Ascending. The letters are the types that hold each: Int8, Int64, UInt64, Float16, Float32,
/// Float64, Decimal128(38, 0), Decimal128(38, 25), Decimal64(10, 2) and Decimal256(76, 25).
#[rustfmt::skip]
const VALUES: [(&str, &str); 18] = [
    ("-inf", "hsd"),
    ("-9223372036854775808", "isdWB"),
    ("-1", "bihsdWFMB"),
    ("0", "biuhsdWFMB"),
    ("0.1", "FMB"),
    ("0.1000000000000000055511151231257827021181583404541015625", "d"),
    ("0.100000001490116119384765625", "sd"),
    ("0.5", "hsdFMB"),
    ("2048", "iuhsdWFMB"),
    ("2049", "iusdWFMB"),
    ("9007199254740992", "iusdWB"),
    ("9007199254740993", "iuWB"),
    ("9223372036854775807", "iuWB"),
    ("9223372036854775808", "usdWB"),
    ("18446744073709551615", "uWB"),
    ("18446744073709551616", "sdWB"),
    ("99999999999999999999999999999999999999", "WB"),
    ("NaN", "hsd"),
];

#[rustfmt::skip]
fn types() -> [(char, DataType); 11] {
    use DataType::*;
    [
        ('b', Int8), ('i', Int64), ('u', UInt64), ('h', Float16), ('s', Float32), ('d', Float64),
        ('W', Decimal128(38, 0)), ('F', Decimal128(38, 25)), ('M', Decimal64(10, 2)), ('B', Decimal256(76, 25)),
        ('i', Dictionary(Int8.into(), Int64.into())),
    ]
}

/// The column of all the values that a type holds, and their ranks.
fn column(letter: char, data_type: &DataType) -> (ArrayRef, Vec<i64>) {
    let ranks = (0..VALUES.len()).filter(|&rank| VALUES[rank].1.contains(letter));
    let texts = StringArray::from_iter_values(ranks.clone().map(|rank| VALUES[rank].0));
    let values = match data_type {
        DataType::Float16 => cast(&texts, &DataType::Float64).unwrap(),
        DataType::Dictionary(_, values) => cast(&texts, values).unwrap(),
        _ => Arc::new(texts),
    };
    let values = cast(&values, data_type).unwrap();
    assert_eq!(values.null_count(), 0);
    (values, ranks.map(|rank| rank as i64).collect())
}

/// The ranks of two values under SQL's operators. Against a decimal, the float64 and the float32
/// that are nearest to 0.1 count as 0.1.
fn as_printed((a, left): (i64, char), (b, right): (i64, char)) -> Ordering {
    let rank = |rank, own, other| match (rank, own) {
        (5, 'd') | (6, 's') if "WFMB".contains(other) => 4,
        _ => rank,
    };
    rank(a, left, right).cmp(&rank(b, right, left))
}

#[tokio::test]
async fn operators_functions_joins_and_bounds() {
    let context = exact();
    let mut ranks = Vec::new();
    for (index, (letter, data_type)) in types().iter().enumerate() {
        let (values, order) = column(*letter, data_type);
        let batch =
            table([("v", values), ("r", Arc::new(Int64Array::from(order.clone())) as ArrayRef)]);
        context.register_batch(format!("t{index}"), batch).unwrap();
        ranks.push(order);
    }
    for (left, right) in
        (0..ranks.len()).flat_map(|left| (0..=left).map(move |right| (left, right)))
    {
        let pairs = || ranks[left].iter().flat_map(|&a| ranks[right].iter().map(move |&b| (a, b)));
        let sorted = |rows: &mut dyn Iterator<Item = String>| {
            let mut rows: Vec<_> = rows.collect();
            rows.sort();
            rows
        };
        let tables = format!("t{left} a, t{right} b");
        let query = format!(
            "SELECT a.r, b.r, exact_lt(a.v, b.v), exact_le(a.v, b.v), exact_eq(a.v, b.v), exact_ne(a.v, b.v), \
             exact_ge(a.v, b.v), exact_gt(a.v, b.v), exact_distinct(a.v, b.v), exact_not_distinct(a.v, b.v) FROM {tables}"
        );
        let expected = sorted(&mut pairs().map(|(a, b)| {
            format!(
                "{a},{b},{},{},{},{},{},{},{},{}",
                a < b,
                a <= b,
                a == b,
                a != b,
                a >= b,
                a > b,
                a != b,
                a == b
            )
        }));
        assert_eq!(rows(&context, &query).await, expected, "{query}");

        let compared = |a, b| as_printed((a, types()[left].0), (b, types()[right].0));
        for (condition, order) in [("=", Ordering::Equal), ("<", Ordering::Less)] {
            let query = format!("SELECT a.r, b.r FROM {tables} WHERE a.v {condition} b.v");
            let expected = sorted(
                &mut pairs()
                    .filter(|&(a, b)| compared(a, b) == order)
                    .map(|(a, b)| format!("{a},{b}")),
            );
            assert_eq!(rows(&context, &query).await, expected, "{query}");
        }
        let query = format!("SELECT r FROM t{left} WHERE v NOT IN (SELECT v FROM t{right})");
        let expected = sorted(
            &mut ranks[left]
                .iter()
                .filter(|&&a| ranks[right].iter().all(|&b| compared(a, b).is_ne()))
                .map(i64::to_string),
        );
        assert_eq!(rows(&context, &query).await, expected, "{query}");
    }

    for (rank, (text, letters)) in VALUES.iter().enumerate() {
        let (letter, data_type) = types()
            .into_iter()
            .rev()
            .skip(1)
            .find(|(letter, _)| letters.contains(*letter))
            .unwrap();
        let (literal, letter) = match letters.contains('d') {
            true => (format!("CAST('{text}' AS DOUBLE)"), 'd'),
            false => (format!("arrow_cast('{text}', '{data_type}')"), letter),
        };
        for (index, ranks) in ranks.iter().enumerate() {
            let query =
                format!("SELECT r, v < {literal}, v = {literal}, {literal} < v FROM t{index}");
            let rank = rank as i64;
            let mut expected: Vec<_> = ranks
                .iter()
                .map(|&r| (r, as_printed((r, types()[index].0), (rank, letter))))
                .map(|(r, it)| format!("{r},{},{},{}", it.is_lt(), it.is_eq(), it.is_gt()))
                .collect();
            expected.sort();
            assert_eq!(rows(&context, &query).await, expected, "{query}");
        }
    }
}

#[tokio::test]
async fn nan_of_either_sign_is_greatest_and_zero_has_no_sign() {
    let context = exact();
    let floats = Float64Array::from(vec![-f64::NAN, f64::NAN, -0.0]);
    let batch = table([
        ("f", Arc::new(floats) as ArrayRef),
        ("i", Arc::new(Int64Array::from(vec![0; 3])) as ArrayRef),
    ]);
    context.register_batch("t", batch).unwrap();
    for (condition, count) in [
        ("i < f", 2),
        ("i = f", 1),
        ("f BETWEEN i AND 100", 1),
        ("f NOT BETWEEN i AND 100", 2),
        ("NULLIF(f, i) IS NULL", 1),
        ("CASE f WHEN i THEN true END", 1),
        ("f > 9007199254740993", 2),
        ("f <= 9007199254740993", 1),
        ("f IN (0, 1, 2, 3, 4, 9007199254740993)", 1),
        ("f IN (CAST('NaN' AS DOUBLE), 9007199254740993)", 2),
        ("f = ANY([CAST('NaN' AS DOUBLE), 9007199254740993])", 2),
        ("f = ANY([0, 9007199254740993])", 1),
        ("f IN (SELECT i FROM t)", 1),
        ("f NOT IN (SELECT i FROM t)", 2),
        ("exact_eq(f, CAST('NaN' AS DOUBLE))", 2),
        ("exact_gt(f, 1.0)", 2),
        ("i < CAST('NaN' AS DOUBLE)", 3),
    ] {
        assert_eq!(
            rows(&context, &format!("SELECT 1 FROM t WHERE {condition}")).await.len(),
            count,
            "{condition}"
        );
    }
}
