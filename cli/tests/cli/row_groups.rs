//! Skipping row groups never loses a row.

use std::sync::Arc;

use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tempfile::NamedTempFile;

use crate::support::*;

const OPERATORS: [&str; 8] = ["eq", "ne", "lt", "le", "gt", "ge", "distinct", "not_distinct"];
const HIGH: f64 = (1u64 << 63) as f64;

fn in_groups_of_two(rows: &RecordBatch) -> NamedTempFile {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(2)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties)).unwrap();
    writer.write(rows).unwrap();
    file(writer.into_inner().unwrap())
}

/// Every value here is exactly a float64, so Rust's operators are the oracle.
fn holds(operator: &str, a: Option<f64>, b: Option<f64>, nan: &str) -> bool {
    let (Some(a), Some(b)) = (a, b) else {
        return operator == if a == b { "not_distinct" } else { "distinct" };
    };
    let [a, b] = [a, b].map(|x| if x.is_nan() && nan == "greatest" { f64::INFINITY } else { x });
    match operator {
        "eq" | "not_distinct" => a == b,
        "ne" | "distinct" => a != b,
        "lt" => a < b,
        "le" => a <= b,
        "gt" => a > b,
        _ => a >= b,
    }
}

#[test]
fn against_a_plain_scan() {
    const ROWS: usize = 60;
    let mut random = StdRng::seed_from_u64(6);
    let mut draw = |values: &[f64]| -> Vec<Option<f64>> {
        (0..ROWS)
            .map(|_| values.choose(&mut random).copied().filter(|_| random.random_bool(0.7)))
            .collect()
    };
    let columns = [
        ("i", draw(&[-2.0, 0.0, 1.0, 2.0, -HIGH])),
        ("u", draw(&[0.0, 1.0, 2.0, HIGH])),
        ("f", draw(&[-0.0, 0.0, 1.5, -2.0, HIGH, f64::NAN, -f64::NAN])),
        ("d", draw(&[-2.0, 0.0, 1.5, 2.0])),
        ("text", draw(&[0.0, 2.0, 10.0])),
    ];
    let values = |index: usize| columns[index].1.iter().copied();
    let tenths = Decimal128Array::from_iter(values(3).map(|x| x.map(|x| (x * 10.0) as i128)));
    let texts = values(4).map(|x| x.map_or("NA".to_owned(), |x| x.to_string()));
    let source = in_groups_of_two(&table([
        ("row", Arc::new(Int32Array::from_iter_values(0..ROWS as i32))),
        ("i", Arc::new(Int64Array::from_iter(values(0).map(|x| x.map(|x| x as i64))))),
        ("u", Arc::new(UInt64Array::from_iter(values(1).map(|x| x.map(|x| x as u64))))),
        ("f", Arc::new(Float64Array::from_iter(values(2)))),
        ("d", Arc::new(tenths.with_precision_and_scale(30, 1).unwrap())),
        ("text", Arc::new(StringArray::from_iter_values(texts))),
    ]));
    let literals = ["-0.0", "1.5", "2", "9223372036854775808", "nan"];
    let literals = literals.map(|text| (text, vec![text.parse().ok(); ROWS]));
    let rights: Vec<_> = columns.iter().chain(&literals).collect();

    for _ in 0..160 {
        let (left, right) =
            (columns.choose(&mut random).unwrap(), rights.choose(&mut random).unwrap());
        let operator = OPERATORS.choose(&mut random).unwrap();
        let nan = ["ieee", "greatest"].choose(&mut random).unwrap();
        let condition =
            format!("{} {operator} {} --nan {nan} --type text=integer", left.0, right.0);
        let text = filter(&source, &condition);
        let kept =
            text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap());
        let expected = (0..ROWS).filter(|&row| holds(operator, left.1[row], right.1[row], nan));
        assert_eq!(kept.collect::<Vec<usize>>(), expected.collect::<Vec<_>>(), "{condition}");
    }
}

#[test]
fn groups_are_skipped_at_exact_bounds() {
    let ids = [0, 1, 2, 3, 1 << 53, (1 << 53) + 1];
    let source = in_groups_of_two(&table([("id", Arc::new(Int64Array::from_iter_values(ids)))]));
    let cases =
        [("gt 1.5", 4, 1), ("gt 9007199254740992.0", 1, 2), ("eq 1.5", 0, 3), ("lt 1e100", 6, 0)];
    for (condition, kept, skipped) in cases {
        let (_, counts) = filter_into(&source, &format!("id {condition}"), ".csv");
        let found = ["rows", "kept", "row_groups_skipped"].map(|key| counts[key].clone());
        assert_eq!(found, [6, kept, skipped], "{condition}");
    }
}

#[test]
fn statistics_do_not_count_null_words() {
    let source = in_groups_of_two(&table([
        ("a", Arc::new(Int64Array::from(vec![None]))),
        ("b", Arc::new(StringArray::from(vec!["NA"]))),
    ]));
    assert_eq!(filter(source, "a not_distinct b --type b=integer"), "a,b\n,NA\n");
}
