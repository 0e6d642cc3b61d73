//! What is refused, and what the message says.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum, Float64Array, Int64Array, Scalar, new_null_array};
use arrow_schema::{DataType, IntervalUnit, TimeUnit, UnionFields, UnionMode};
use exactcmp::Options;

use crate::support::check::Question;
use crate::support::kind::{NARROW, WIDE, field};

#[track_caller]
pub fn assert_refused(left: &dyn Datum, right: &dyn Datum, mentions: &[&str]) {
    for question in Question::all() {
        for (left, right) in [(left, right), (right, left)] {
            let Err(error) = question.ask(Options::new(), left, right) else {
                panic!("{question:?} accepted {:?} and {:?}", left.get(), right.get());
            };
            let message = error.to_string();
            assert!(mentions.iter().all(|word| message.contains(word)), "{mentions:?}: {message}");
        }
    }
}

fn not_numbers() -> Vec<DataType> {
    let members = [field("number", &DataType::Int64), field("text", &DataType::Utf8)];
    vec![
        DataType::Utf8,
        DataType::Utf8View,
        DataType::Boolean,
        DataType::Time64(TimeUnit::Nanosecond),
        DataType::Interval(IntervalUnit::YearMonth),
        DataType::Binary,
        DataType::FixedSizeBinary(16),
        DataType::List(field("item", &DataType::Int64)),
        DataType::Struct([field("value", &DataType::Int64)].into()),
        DataType::Struct([field("int128", &DataType::FixedSizeBinary(8))].into()),
        DataType::Struct([field("bigint_v1_sign", &DataType::Int8)].into()),
        DataType::Dictionary(Box::new(DataType::Int8), Box::new(DataType::Utf8)),
        DataType::Union((0..).zip(members).collect::<UnionFields>(), UnionMode::Dense),
    ]
}

#[test]
fn what_is_not_a_number_is_refused_with_both_type_names() {
    for data_type in not_numbers() {
        assert!(!exactcmp::is_numeric(&data_type), "{data_type}");
        let name = data_type.to_string();
        for rows in [0, 1, 3] {
            let other = new_null_array(&data_type, rows);
            assert_refused(&Float64Array::from(vec![1.0; rows]), &other, &["Float64", &name]);
            assert_refused(&Int64Array::new_scalar(1), &other, &["Int64", &name]);
            assert_refused(&new_null_array(&DataType::Null, rows), &other, &["Null", &name]);
            assert_refused(&other, &other, &[&name]);
            let message = exactcmp::promote(&other).unwrap_err().to_string();
            assert!(message.contains("is not a number"), "{name}: {message}");
        }
        let scalar = Scalar::new(new_null_array(&data_type, 1));
        assert_refused(&Float64Array::from(vec![1.0, 2.0]), &scalar, &["Float64", &name]);
    }
}

#[test]
fn every_tested_type_is_numeric() {
    for kind in [NARROW, WIDE].concat() {
        assert!(exactcmp::is_numeric(kind.array(&[], None).data_type()), "{kind:?}");
    }
    assert!(exactcmp::is_numeric(&DataType::Null));
}

#[test]
fn unequal_lengths_are_refused_with_both_lengths() {
    let floats: ArrayRef = Arc::new(Float64Array::from(vec![1.0; 73]));
    assert_refused(&floats, &Int64Array::from(vec![1; 95]), &["73", "95"]);
    assert_refused(&floats, &new_null_array(&DataType::Null, 95), &["73", "95"]);
}

#[test]
fn an_array_of_one_row_or_none_does_not_broadcast() {
    let floats = Float64Array::from(vec![1.0; 73]);
    assert_refused(&floats, &Int64Array::from(vec![1]), &["73", "1"]);
    assert_refused(&floats, &Int64Array::from(vec![1; 0]), &["73", "0"]);
}

#[test]
fn a_scalar_without_exactly_one_row_is_refused() {
    struct ClaimsToBeScalar(Int64Array);
    impl Datum for ClaimsToBeScalar {
        fn get(&self) -> (&dyn Array, bool) {
            (&self.0, true)
        }
    }
    let floats = Float64Array::from(vec![1.0; 3]);
    assert_refused(&floats, &ClaimsToBeScalar(vec![1; 0].into()), &["scalar"]);
    assert_refused(&floats, &ClaimsToBeScalar(vec![1; 2].into()), &["scalar"]);
}
