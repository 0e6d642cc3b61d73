//! Hashes never change: they are CPython's, as stored in `datasets/conformance_hash.txt`.

use arrow_array::{Array, Int64Array, StringArray};

use crate::support::column::Column;
use crate::support::kind::{F64, Kind};
use crate::support::machine::engines;
use crate::support::oracle::{Value, Width};
use crate::support::samples::{SAMPLES, kinds};

fn vectors() -> Vec<(Value, i64)> {
    let parse = |line: &str| {
        let [kind, number, hash] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("malformed vector: {line}");
        };
        let (unscaled, exponent) = number.split_once('e').unwrap_or((number, "0"));
        let value = match kind {
            "f16" => Value::Float(number.parse().unwrap(), Width::F16),
            "f32" => Value::Float(number.parse().unwrap(), Width::F32),
            "f64" => Value::Float(number.parse().unwrap(), Width::F64),
            _ => Value::Scaled(unscaled.parse().unwrap(), exponent.parse().unwrap()),
        };
        (value, hash.parse().unwrap())
    };
    let lines = include_str!("../../datasets/conformance_hash.txt").lines();
    lines.filter(|line| !line.starts_with('#')).map(parse).collect()
}

fn can_be_written_out(value: &Value) -> bool {
    !matches!(value, Value::Scaled(_, exponent) if exponent.abs() > 1000)
}

fn assert_hashes(array: &dyn Array, expected: Int64Array) {
    for options in engines() {
        assert_eq!(options.hash(array).unwrap(), expected, "{} {options:?}", array.data_type());
    }
}

pub fn check_hashes(column: &Column) {
    let expected = column.cells.iter().map(|cell| cell.as_ref().map(Value::python_hash));
    assert_hashes(&column.array, expected.collect());
}

#[test]
fn the_oracle_agrees_with_cpython() {
    for (value, hash) in vectors().iter().filter(|(value, _)| can_be_written_out(value)) {
        assert_eq!(value.python_hash(), *hash, "{value:?}");
    }
}

#[test]
fn the_stored_vectors_in_every_type_that_holds_them() {
    let vectors = vectors();
    for kind in kinds() {
        let (values, hashes): (Vec<_>, Vec<_>) = vectors
            .iter()
            .filter(|(value, _)| kind == Kind::BigDecimal || can_be_written_out(value))
            .filter_map(|(value, hash)| Some((kind.hold(value)?, *hash)))
            .unzip();
        assert!(!values.is_empty(), "no vectors for {kind:?}");
        assert_hashes(&kind.array(&values, None), hashes.into());
    }
}

#[test]
fn every_type_and_encoding() {
    SAMPLES.iter().for_each(|sample| check_hashes(&sample.column));
}

#[test]
fn floats_with_every_exponent() {
    let fractions = [0, 0x8000_0000_0000_0001, (1 << 52) - 1];
    let bits = (0..2048_u64).flat_map(|field| fractions.map(|fraction| field << 52 | fraction));
    let values: Vec<_> = bits.map(|bits| Value::f64(f64::from_bits(bits))).collect();
    check_hashes(&Column::of(F64, &values));
}

#[test]
fn text_is_refused() {
    let error = exactcmp::hash(&StringArray::from(vec!["1"])).unwrap_err();
    assert!(error.to_string().contains("Utf8 is not a number"), "{error}");
}
