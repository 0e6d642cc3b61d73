//! A cast keeps each value that the target holds, and no other.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int64Type};
use arrow_array::*;
use arrow_schema::{ArrowError, DataType};
use exactcmp::{Number, cast, cast_or_null};
use num_bigint::BigInt;
use num_traits::Signed;

use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{Kind, NARROW, pairs_across, structure};
use crate::support::machine::engines;
use crate::support::oracle::Value;
use crate::support::samples::{SAMPLES, kinds, read};

fn holds(kind: Kind, value: &Value) -> bool {
    let Some(exact) = value.exact() else { return matches!(kind, Kind::Float(_)) };
    let unscaled = exact.times_ten_to(-kind.exponent()).to_integer();
    match kind {
        Kind::Float(width) => Value::f64(exact.nearest(width)).order(value).is_eq(),
        Kind::BigDecimal => true,
        Kind::Decimal(bits, _) => {
            let digits = [9, 18, 38, 76][bits.ilog2() as usize - 5];
            unscaled.is_some_and(|unscaled| unscaled.abs() < BigInt::from(10).pow(digits))
        }
        _ => unscaled.is_some_and(|whole| kind.hold(&Value::int(whole)).is_some()),
    }
}

pub fn check_cast(column: &Column, kind: Kind) {
    let to = kind.array(&[], None).data_type().clone();
    let label = format!("{} to {to}", column.array.data_type());
    let kept: Vec<_> =
        column.cells.iter().map(|cell| cell.as_ref().filter(|value| holds(kind, value))).collect();
    let mut checked = None;
    for options in engines() {
        let result = options.cast_or_null(&column.array, &to).unwrap();
        if checked.as_ref() == Some(&result) {
            continue;
        }
        assert_eq!((result.data_type(), result.len()), (&to, column.len()), "{label}");
        for (row, expected) in kept.iter().enumerate() {
            let actual = read(&result, row);
            let is_right = match (&actual, expected) {
                (Some(actual), Some(expected)) => actual.order(expected).is_eq(),
                _ => actual.is_none() && expected.is_none(),
            };
            assert!(is_right, "{label}, {options:?}: {:?} gave {actual:?}", column.cells[row]);
        }
        checked = Some(result);
    }
    let lost = (0..column.len()).find(|&row| column.cells[row].is_some() && kept[row].is_none());
    match (cast(&column.array, &to), lost) {
        (Ok(result), None) => assert_eq!(result.nulls(), checked.unwrap().nulls(), "{label}"),
        (Err(ArrowError::CastError(message)), Some(row)) => {
            assert!(message.starts_with(&format!("row {row} is ")), "{label}: {message}");
        }
        (result, lost) => panic!("{label} gave {result:?}, and the first loss is {lost:?}"),
    }
}

#[test]
fn every_type_and_encoding_to_every_type() {
    for sample in SAMPLES.iter() {
        kinds().into_iter().for_each(|kind| check_cast(&sample.column, kind));
    }
}

#[test]
fn values_at_and_beside_those_of_the_target() {
    let mut generator = Generator::new(510);
    for (from, to) in pairs_across(&kinds(), &kinds()) {
        let rows = if NARROW.contains(&from) && NARROW.contains(&to) { 200 } else { 40 };
        check_cast(&generator.columns(from, to, rows).0, to);
    }
}

#[test]
fn a_decimal_must_fit_its_declared_precision() {
    let floats = Float64Array::from(vec![99.75, -99.75, 100.0, -100.0, 0.125]);
    let expected = Decimal128Array::from(vec![Some(9975), Some(-9975), None, None, None]);
    let expected = expected.with_precision_and_scale(4, 2).unwrap();
    assert_eq!(cast_or_null(&floats, expected.data_type()).unwrap().as_primitive(), &expected);
}

#[test]
fn the_result_has_the_layout_of_big_integers_that_was_asked_for() {
    let digits: [ArrayRef; 2] =
        [new_empty_array(&DataType::Binary), new_empty_array(&DataType::BinaryView)];
    for digits in digits {
        let signs = new_empty_array(&DataType::Int8);
        let to = structure(vec![("bigint_v1_sign", signs), ("bigint_v1_digits", digits)]);
        let result = cast(&Int64Array::from(vec![-300]), to.data_type()).unwrap();
        assert_eq!(result.data_type(), to.data_type());
        assert_eq!(Number::from_row(&result, 0).unwrap(), Some((-300).into()));
    }
}

#[test]
fn zero_keeps_its_sign_between_floats() {
    let result = cast(&Float64Array::from(vec![-0.0]), &DataType::Float32).unwrap();
    assert_eq!(result.as_primitive::<Float32Type>().value(0).to_bits(), (-0.0_f32).to_bits());
}

#[test]
fn huge_exponents_are_never_written_out() {
    let values =
        [(1, i64::MAX), (-7, i64::MIN), (1, 999_999_999), (1, -999_999_999), (0, i64::MAX)];
    let values = values.map(|(digits, power)| Value::Scaled(digits.into(), power));
    let column = Kind::BigDecimal.array(&values, None);
    for kind in kinds() {
        let result = cast_or_null(&column, kind.array(&[], None).data_type());
        match kind {
            Kind::BigInt => assert!(result.unwrap_err().to_string().contains("row 0 is")),
            Kind::BigDecimal => assert_eq!(result.unwrap().null_count(), 0),
            _ => assert_eq!(result.unwrap().null_count(), 4, "{kind:?}"),
        }
    }
    let zero = cast(&column.slice(4, 1), &DataType::Int64).unwrap();
    assert_eq!(zero.as_primitive::<Int64Type>().values(), &[0]);
}

#[test]
fn errors_name_the_cause() {
    let ids = Int64Array::from(vec![None, Some(1), Some((1 << 53) + 1), Some(i64::MAX)]);
    let encoded = DataType::Dictionary(DataType::Int8.into(), DataType::Int64.into());
    for (to, cause) in [
        (DataType::Float64, "row 2 is 9007199254740993, which Float64 cannot hold"),
        (DataType::Utf8, "Utf8 is not a number"),
        (DataType::Decimal128(39, 0), "must be from 1 to 38"),
        (DataType::Decimal32(0, 0), "must be from 1 to 9"),
        (encoded, "not one plain type"),
    ] {
        let message = cast(&ids, &to).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let error = cast(&StringArray::from(vec!["1"]), &DataType::Int64).unwrap_err();
    assert!(error.to_string().contains("cannot cast Utf8 to Int64"), "{error}");
}
