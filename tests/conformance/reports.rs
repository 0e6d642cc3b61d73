//! Inputs after public bug reports against other tools, each named for its report.

use arrow_array::*;
use exactcmp::{Number, Operator};
use num_bigint::BigInt;

use crate::support::machine::engines;

#[track_caller]
fn assert_gives(left: &dyn Datum, operator: Operator, right: &dyn Datum, expected: &[bool]) {
    for options in engines() {
        let actual = options.apply(operator, left, right).unwrap();
        assert_eq!(actual, BooleanArray::from(expected.to_vec()), "{options:?}");
    }
}

#[test]
fn numpy_9733_an_integer_just_above_1e16() {
    let integers = Int64Array::from(vec![10_i64.pow(16) + 1, 10_i64.pow(16)]);
    assert_gives(&integers, Operator::Eq, &Float64Array::from(vec![1e16; 2]), &[false, true]);
    assert_gives(&integers, Operator::Eq, &Float64Array::new_scalar(1e16), &[false, true]);
}

#[test]
fn numpy_32071_an_integer_just_above_2_to_the_53() {
    let integers = Int64Array::from(vec![(1 << 53) + 1, 1 << 53]);
    let floats = Float64Array::from(vec![9007199254740992.0; 2]);
    assert_gives(&integers, Operator::Eq, &floats, &[false, true]);
    assert_gives(&integers, Operator::Gt, &floats, &[true, false]);
}

#[test]
fn cudf_12072_integers_near_the_largest_int64() {
    let integers = Int64Array::from(vec![i64::MAX - 9, i64::MAX]);
    assert_gives(&integers, Operator::Eq, &Int64Array::new_scalar(i64::MAX), &[false, true]);
    let unsigned = UInt64Array::new_scalar(i64::MAX as u64);
    assert_gives(&integers, Operator::Eq, &unsigned, &[false, true]);
}

#[test]
fn polars_11736_integers_below_a_fraction() {
    let integers = Int64Array::from(vec![1, 1, 2, 2]);
    let fraction = Float64Array::new_scalar(1.5);
    assert_gives(&integers, Operator::Lt, &fraction, &[true, true, false, false]);
}

#[test]
fn arrow_36719_a_timestamp_above_a_float32() {
    let integers = Int64Array::from(vec![1_700_000_000]);
    assert_gives(&integers, Operator::Gt, &Float32Array::new_scalar(1.5), &[true]);
}

#[test]
fn datafusion_11252_a_float_beyond_the_integer_type() {
    let integers = Int64Array::from(vec![1]);
    assert_gives(&integers, Operator::Gt, &Float64Array::new_scalar(1e100), &[false]);
}

#[test]
fn cupy_8709_an_integer_beyond_the_float_type() {
    let huge = Number::from(BigInt::from(10).pow(1024)).to_scalar();
    let floats = Float64Array::from(vec![1.0, f64::MAX, f64::INFINITY]);
    assert_gives(&floats, Operator::Lt, &huge, &[true, true, false]);
}

#[test]
fn datafusion_14272_a_float_beyond_the_decimal_type() {
    let one = Decimal128Array::from(vec![1]).with_precision_and_scale(1, 0).unwrap();
    assert_gives(&one, Operator::Eq, &Float64Array::new_scalar(1e99), &[false]);
    assert_gives(&one, Operator::Eq, &Float64Array::from(vec![1e99]), &[false]);
    let decimal = Number::parse_decimal("1e99").unwrap().to_scalar();
    assert_gives(&one, Operator::Eq, &decimal, &[false]);
}
