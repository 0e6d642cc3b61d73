//! `isclose`, against the same rule in exact rationals.

use std::cmp::Ordering::Equal;

use arrow_array::{BooleanArray, Float64Array};

use crate::support::generate::Generator;
use crate::support::kind::{NARROW, WIDE, pairs_within};
use crate::support::machine::engines;
use crate::support::oracle::{Value, two_to};

fn is_close(left: &Value, right: &Value, relative: f64, absolute: f64) -> bool {
    let limit = |float| Value::f64(float).exact().unwrap();
    match (left.exact(), right.exact()) {
        (Some(a), Some(b)) => a.is_close(&b, &limit(relative), &limit(absolute)),
        _ => !left.is_nan() && !right.is_nan() && left.order(right) == Equal,
    }
}

#[test]
fn near_ties_of_every_pair_of_types() {
    let limits = [(0.0, 0.0), (two_to(-53), 0.0), (0.0, 1.0), (1e-9, 0.01), (two_to(-11), 0.0)];
    let mut generator = Generator::new(14);
    for (turn, (left, right)) in pairs_within(&[NARROW, WIDE].concat()).into_iter().enumerate() {
        let (left, right) = generator.nullable_columns(left, right, 70);
        let (relative, absolute) = limits[turn % limits.len()];
        let answer = |(a, b): (&Option<Value>, &Option<Value>)| {
            Some(is_close(a.as_ref()?, b.as_ref()?, relative, absolute))
        };
        let expected: BooleanArray = left.cells.iter().zip(&right.cells).map(answer).collect();
        for engine in engines() {
            let found = engine.isclose(&left.array, &right.array, relative, absolute).unwrap();
            assert!(found == expected, "{:?} against {:?}", left.cells, right.cells);
        }
    }
}

#[test]
fn a_scalar_against_rows_on_several_threads() {
    let column = Float64Array::from_iter_values((0..20_000).map(f64::from));
    let expected: BooleanArray = (0..20_000).map(|n| Some((7_000..=13_000).contains(&n))).collect();
    for engine in engines() {
        let found = engine.isclose(&Float64Array::new_scalar(1e4), &column, 0, 3000).unwrap();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_tolerance_below_zero_is_refused() {
    let none = Float64Array::new_null(0);
    for limit in [-1.0, f64::NAN] {
        assert!(exactcmp::isclose(&none, &none, limit, 0).is_err());
        assert!(exactcmp::isclose(&none, &none, 0, limit).is_err());
    }
}
