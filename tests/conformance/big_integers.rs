//! The 128-bit and big-integer columns: their layout, their builders and malformed ones.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_schema::Field;
use exactcmp::wide;
use num_bigint::BigInt;

use crate::errors::assert_refused;
use crate::support::check::check;
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F32, F64, I64, Kind, structure};
use crate::support::oracle::Value;

fn from_parts(signs: Vec<Option<i8>>, digits: ArrayRef) -> ArrayRef {
    let signs = Arc::new(Int8Array::from(signs));
    structure(vec![("bigint_v1_sign", signs), ("bigint_v1_digits", digits)])
}

fn cells<T: Into<BigInt>>(values: impl IntoIterator<Item = Option<T>>) -> Vec<Option<Value>> {
    values.into_iter().map(|value| value.map(Value::int)).collect()
}

/// Against each type's values nearest to its own, as columns and as scalars.
fn check_against_neighbours(column: &Column) {
    let mut generator = Generator::new(70);
    let anchors: Vec<_> = column.cells.iter().map(|c| c.clone().unwrap_or(Value::int(0))).collect();
    for kind in [F64, F32, I64, Kind::Decimal(256, 2), Kind::BigInt] {
        let other = Column::of(kind, &generator.all_near(kind, &anchors));
        check(column, &other);
        check(column, &other.scalar(1));
        check(&column.scalar(1), &other);
    }
}

#[test]
fn both_sides_of_every_wide_boundary() {
    let largest_float = ((BigInt::from(1) << 53) - 1) << 971;
    let powers = [63, 64, 127, 128, 255, 256, 1023, 1024].map(|power| BigInt::from(1) << power);
    let edges = powers.into_iter().chain([largest_float]);
    let around = |edge: BigInt| [&edge - 1, &edge + 1, 1 - &edge, -1 - &edge, -&edge, edge];
    let values: Vec<Value> = edges.flat_map(around).map(Value::int).collect();
    for kind in [Kind::Int(128), Kind::UInt(128), Kind::Decimal(256, 0), Kind::BigInt] {
        let held: Vec<Value> = values.iter().filter_map(|value| kind.hold(value)).collect();
        check_against_neighbours(&Column::of(kind, &held));
    }
}

#[test]
fn integers_of_20_000_bits() {
    let huge = Generator::new(71).magnitude(20_000);
    let values = [&huge + 1, huge.clone(), -&huge, 7.into(), &huge - 1].map(Value::int);
    let column = Column::of(Kind::BigInt, &values);
    check_against_neighbours(&column);
    let floats = [f64::MAX, f64::INFINITY, f64::MIN, f64::NAN, -1.0].map(Value::f64);
    check(&column, &Column::of(F64, &floats));
}

/// The leading word ties with the float, so the answer is in one digit far below it.
#[test]
fn a_single_low_bit_breaks_the_tie() {
    let float = BigInt::from((1_u64 << 53) - 1) << 900;
    let values: Vec<_> =
        (0..900).map(|bit| Value::int(&float + (BigInt::from(1) << bit))).collect();
    let floats = vec![Value::f64(Value::int(float).promoted()); values.len()];
    check(&Column::of(Kind::BigInt, &values), &Column::of(F64, &floats));
}

#[test]
fn the_128_bit_layout_is_little_endian_bytes_in_a_named_field() {
    let signed = [Some(i128::MIN), Some(-2), None, Some(i128::MAX)];
    let unsigned = [Some(1 << 127), Some(u128::MAX - 1), None, Some(u128::MAX >> 1)];
    let rows = unsigned.into_iter().map(|value| value.map(u128::to_le_bytes));
    let bytes = FixedSizeBinaryArray::try_from_sparse_iter_with_size(rows, 16).unwrap();
    let wrapped = wide::int128_from_bytes(bytes.clone()).unwrap();
    let unsigned_wrapped = wide::uint128_from_bytes(bytes.clone()).unwrap();

    for (name, array, cells) in [
        ("int128", wide::int128(signed), cells(signed)),
        ("int128", wrapped.clone(), cells(signed)),
        ("uint128", wide::uint128(unsigned), cells(unsigned)),
        ("uint128", unsigned_wrapped, cells(unsigned)),
    ] {
        assert_eq!(array.as_struct().column_names(), [name]);
        let stored = array.as_struct().column(0).as_fixed_size_binary();
        assert!([0, 1, 3].into_iter().all(|row| stored.value(row) == bytes.value(row)));
        check_against_neighbours(&Column::new(array, cells));
    }
    let shared = wrapped.as_struct().column(0).as_fixed_size_binary();
    assert_eq!(shared.value_data().as_ptr(), bytes.value_data().as_ptr());
}

#[test]
fn the_bytes_of_128_bit_integers_need_no_alignment() {
    let values = [i128::MIN, (1 << 100) + 1, -1];
    let padded = std::iter::once(0).chain(values.into_iter().flat_map(i128::to_le_bytes));
    let unaligned = arrow_buffer::Buffer::from_vec(padded.collect::<Vec<u8>>()).slice(1);
    let array = wide::int128_from_bytes(FixedSizeBinaryArray::new(16, unaligned, None)).unwrap();
    check_against_neighbours(&Column::new(array, cells(values.map(Some))));
}

#[test]
fn bytes_of_another_width_are_refused() {
    for wrap in [wide::int128_from_bytes, wide::uint128_from_bytes] {
        let message = wrap(FixedSizeBinaryArray::new_null(8, 2)).unwrap_err().to_string();
        assert!(message.contains("16") && message.contains('8'), "{message}");
    }
}

#[test]
fn builders_write_format_version_1() {
    let values = [Some(-258), Some(1 << 64), None, Some(0_i128)].map(|row| row.map(BigInt::from));
    let texts = [Some("-258"), Some(" +18_446_744_073_709_551_616 "), None, Some("-0")];
    for array in [wide::bigint(values.clone()), wide::bigint_from_text(texts).unwrap()] {
        let parts = array.as_struct();
        assert_eq!(parts.column_names(), ["bigint_v1_sign", "bigint_v1_digits"]);
        let signs = parts.column(0).as_primitive::<types::Int8Type>();
        assert_eq!([0, 1, 3].map(|row| signs.value(row)), [-1, 1, 0]);
        let digits = parts.column(1).as_binary::<i64>();
        assert_eq!(digits.value(0), [2, 1]);
        assert_eq!(digits.value(1), [0, 0, 0, 0, 0, 0, 0, 0, 1]);
        check_against_neighbours(&Column::new(array, cells(values.clone())));
    }
}

#[test]
fn text_that_is_not_an_integer_is_refused_by_name() {
    for text in ["1.5", "1e3", "nan", "0x1f", "--4", "1__0"] {
        let message = wide::bigint_from_text([Some("1"), Some(text)]).unwrap_err().to_string();
        assert!(message.contains(text), "{message}");
    }
    assert!(wide::bigint_from_text([Some("")]).is_err());
}

#[test]
fn leading_zero_digits_and_signed_zeros_are_read_for_their_value() {
    let padded = |digits: &[u8], len: usize| [digits, &vec![0; len - digits.len()]].concat();
    let rows: [(i8, Vec<u8>, i128); 8] = [
        (1, padded(&[7], 9), 7),
        (-1, padded(&[1, 0, 0, 0, 0, 0, 0, 0, 1], 200), -(1 << 64) - 1),
        (1, padded(&[1, 0, 0, 0, 0, 0, 32], 17), (1 << 53) + 1),
        (-1, vec![], 0),
        (1, vec![], 0),
        (-1, vec![0; 300], 0),
        (0, vec![0; 3], 0),
        (0, vec![], 0),
    ];
    let digits = || rows.iter().map(|row| &row.1);
    let encodings: [ArrayRef; 3] = [
        Arc::new(LargeBinaryArray::from_iter_values(digits())),
        Arc::new(BinaryArray::from_iter_values(digits())),
        Arc::new(BinaryViewArray::from_iter_values(digits())),
    ];
    for digits in encodings {
        let array = from_parts(rows.iter().map(|row| Some(row.0)).collect(), digits);
        let column = Column::new(array, cells(rows.iter().map(|row| Some(row.2))));
        check_against_neighbours(&column);
        check_against_neighbours(&column.slice(2, 5));
    }
}

#[test]
fn fields_may_be_declared_nullable_or_not() {
    let column = Column::of(Kind::BigInt, &[Value::int(u128::MAX), Value::int(-1)]);
    for nullable in [false, true] {
        let (fields, children, nulls) = column.array.as_struct().clone().into_parts();
        let fields = fields.iter().map(|f| Field::new(f.name(), f.data_type().clone(), nullable));
        let array = Arc::new(StructArray::new(fields.collect(), children, nulls));
        check_against_neighbours(&Column::new(array, column.cells.clone()));
    }
}

const MALFORMED: [(Option<i8>, Option<&[u8]>); 5] = [
    (Some(2), Some(&[1])),
    (Some(i8::MIN), Some(&[])),
    (Some(0), Some(&[0, 1, 0])),
    (None, Some(&[1])),
    (Some(1), None),
];

/// Ones, but for `row`.
fn with_malformed_row(rows: usize, row: usize, parts: (Option<i8>, Option<&[u8]>)) -> ArrayRef {
    let (mut signs, mut digits) = (vec![Some(1); rows], vec![Some(&[1_u8][..]); rows]);
    (signs[row], digits[row]) = parts;
    from_parts(signs, Arc::new(LargeBinaryArray::from(digits)))
}

#[test]
fn a_malformed_row_is_an_error_that_names_it() {
    for parts in MALFORMED {
        for (rows, row) in [(80, 77), (9000, 8765)] {
            let array = with_malformed_row(rows, row, parts);
            let place = format!("row {row}");
            assert_refused(&array, &Float64Array::from(vec![f64::NAN; rows]), &[&place]);
            assert_refused(&array, &Int64Array::new_scalar(1), &[&place]);
            assert!(exactcmp::promote(&array).unwrap_err().to_string().contains(&place));
            assert!(exactcmp::Number::from_row(&array, row).is_err());
        }
        let scalar = Scalar::new(with_malformed_row(1, 0, parts));
        assert_refused(&scalar, &Float64Array::from(vec![1.0; 2]), &["row 0"]);
    }
}

#[test]
fn a_malformed_row_beneath_a_null_or_outside_the_slice_is_ignored() {
    for parts in MALFORMED {
        let array = with_malformed_row(3, 0, parts);
        let (fields, children, _) = array.as_struct().clone().into_parts();
        let hidden = StructArray::new(fields, children, Some(vec![false, true, true].into()));
        check_against_neighbours(&Column::new(Arc::new(hidden), cells([None, Some(1), Some(1)])));
        check_against_neighbours(&Column::new(array.slice(1, 2), cells([Some(1), Some(1)])));
    }
}
