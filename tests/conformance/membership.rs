//! `isin` and `key` agree with equality.

use std::collections::{HashMap, HashSet};

use arrow_array::{BooleanArray, Int64Array, StringArray};
use exactcmp::{Options, ValueSet, isin, key};
use num_bigint::BigInt;

use crate::support::check::NAN_RULES;
use crate::support::kind::{F64, Kind};
use crate::support::oracle::Value;
use crate::support::samples::{SAMPLES, settings};

#[test]
fn one_set_of_each_type_serves_columns_of_every_type() {
    let mut settings = settings();
    for values in SAMPLES.iter() {
        for (options, nan) in settings.by_ref().take(2) {
            let set = ValueSet::new(values.array(), options).unwrap();
            let members: HashSet<_> = values.keys(nan).into_iter().flatten().collect();
            for column in SAMPLES.iter() {
                let expected = column.ranks.iter().map(|rank| rank.map(|r| members.contains(&r)));
                assert_eq!(
                    set.contains(column.array()).unwrap(),
                    expected.collect::<BooleanArray>(),
                    "{} in {}, {options:?}",
                    column.array().data_type(),
                    values.array().data_type(),
                );
            }
        }
    }
}

#[test]
fn keys_are_equal_exactly_when_the_values_are() {
    for nan in NAN_RULES {
        let (mut by_rank, mut by_key) = (HashMap::new(), HashMap::new());
        for sample in SAMPLES.iter() {
            let keys = Options::new().with_nan(nan).key(sample.array()).unwrap();
            assert_eq!(keys.iter().len(), sample.ranks.len());
            for ((key, rank), cell) in keys.iter().zip(sample.keys(nan)).zip(&sample.column.cells) {
                let key = key.map(<[u8]>::to_vec);
                assert_eq!(key.is_some(), rank.is_some(), "{cell:?}");
                assert_eq!(*by_rank.entry(rank).or_insert(key.clone()), key, "{cell:?}");
                assert_eq!(*by_key.entry(key).or_insert(rank), rank, "{cell:?}");
            }
        }
    }
}

#[test]
fn trailing_zeros_and_huge_exponents() {
    for exponent in [0, -70, 999_999_999, i64::MIN + 200, i64::MAX] {
        let spelled = |zeros: u32| {
            Value::Scaled(BigInt::from(10).pow(zeros) * 3, exponent - i64::from(zeros))
        };
        let column = Kind::BigDecimal.array(&(0..200).map(spelled).collect::<Vec<_>>(), None);
        assert_eq!(key(&column).unwrap().iter().collect::<HashSet<_>>().len(), 1);
        assert_eq!(isin(&column, &column.slice(0, 1)).unwrap().true_count(), 200);
        let smaller = Kind::BigDecimal.array(&[Value::Scaled(3.into(), exponent - 1)], None);
        assert_eq!(isin(&column, &smaller).unwrap().true_count(), 0);
        let floats = F64.array(&[0.0, f64::INFINITY, 3.0].map(Value::f64), None);
        assert_eq!(isin(&floats, &column).unwrap(), vec![false, false, exponent == 0].into());
    }
}

#[test]
fn text_is_refused_on_either_side() {
    let (numbers, text) = (Int64Array::from(vec![1]), StringArray::from(vec!["1"]));
    for error in [isin(&numbers, &text), isin(&text, &numbers)].map(Result::unwrap_err) {
        assert!(error.to_string().contains("Utf8 is not a number"), "{error}");
    }
}
