//! Numbers from text and back, against CPython's answers in `datasets/conformance_text.txt`.

use arrow_schema::ArrowError;
use exactcmp::Number;

use crate::entry_points::number;
use crate::support::generate::Generator;
use crate::support::kind::{NARROW, WIDE};

/// The text, how it reads as a number, and how it reads as a decimal.
pub fn vectors() -> impl Iterator<Item = [&'static str; 3]> {
    let lines = include_str!("../../datasets/conformance_text.txt").lines();
    let rows = lines.filter(|line| !line.starts_with('#'));
    rows.map(|line| line.split('|').collect::<Vec<_>>().try_into().unwrap())
}

fn assert_reads_as_cpython(column: usize, read: fn(&str) -> Result<Number, ArrowError>) {
    let mut differences = vec![];
    for row in vectors() {
        let actual = match read(row[0]) {
            Ok(number) => number.to_string(),
            Err(ArrowError::ParseError(message)) if message.contains(row[0].trim()) => "!".into(),
            Err(error) => format!("the error {error:?}"),
        };
        if actual != row[column] {
            differences.push(format!("{:?} gave {actual}, not {}", row[0], row[column]));
        }
    }
    assert!(vectors().count() > 300);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn numbers_read_and_print_as_python_int_and_float() {
    assert_reads_as_cpython(1, str::parse);
}

#[test]
fn decimals_read_and_print_as_python_decimal() {
    assert_reads_as_cpython(2, Number::parse_decimal);
}

#[test]
fn ten_thousand_digits_are_read_and_more_are_refused() {
    let longest = "9".repeat(10_000);
    let expected = Number::from(num_bigint::BigInt::from(10).pow(10_000) - 1_u8);
    for read in [str::parse::<Number>, Number::parse_decimal] {
        assert!(read(&longest).unwrap() == expected);
        for too_long in ["9".repeat(10_001), "9".repeat(5_000_000)] {
            let message = read(&too_long).unwrap_err().to_string();
            assert!(message.len() < 500, "the message repeats the whole input");
            assert!(message.replace(',', "").contains("10000"), "{message}");
        }
    }
}

#[test]
fn an_exponent_too_large_to_store_is_refused_in_a_decimal_and_saturates_in_a_float() {
    let exponent = "9".repeat(30);
    assert!(Number::parse_decimal(&format!("1e{exponent}")).is_err());
    assert_eq!(format!("1e{exponent}").parse::<Number>().unwrap().to_string(), "inf");
    assert_eq!(format!("1e-{exponent}").parse::<Number>().unwrap().to_string(), "0.0");
}

#[test]
fn a_row_comes_out_of_a_column_and_goes_back_as_a_scalar_unchanged() {
    let mut generator = Generator::new(110);
    for kind in [NARROW, WIDE].concat() {
        let (column, _) = generator.nullable_columns(kind, kind, 60);
        let column = column.slice(3, 50);
        for (row, cell) in column.cells.iter().enumerate() {
            let actual = Number::from_row(&column.array, row).unwrap();
            let expected = cell.as_ref().map(|value| number(value).to_string());
            assert_eq!(actual.as_ref().map(Number::to_string), expected, "{kind:?}");
            if let Some(actual) = actual {
                let back = Number::from_row(&actual.to_scalar().into_inner(), 0).unwrap();
                assert_eq!(back.as_ref().map(Number::to_string), expected, "{kind:?}");
            }
        }
        let error = Number::from_row(&column.array, 50).unwrap_err();
        assert!(error.to_string().contains("50"), "{error}");
    }
}
