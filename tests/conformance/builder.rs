//! `ColumnBuilder`: no cell is rounded, whatever comes before or after it.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::{ColumnBuilder, Number, wide};

use crate::entry_points::number;
use crate::support::check::Rotation;
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F64, I64, Kind, NARROW, U64, WIDE, pairs_across};
use crate::text::vectors;

/// An empty text stands for a null.
fn from_texts(texts: &[&str]) -> ArrayRef {
    let mut builder = ColumnBuilder::new();
    for text in texts {
        match *text {
            "" => builder.push_null(),
            text => builder.push_text(text).unwrap(),
        }
    }
    assert_eq!(builder.len(), texts.len());
    builder.finish()
}

fn printed(array: &ArrayRef) -> Vec<String> {
    let cell = |row| Number::from_row(array, row).unwrap().map(|number| number.to_string());
    (0..array.len()).map(|row| cell(row).unwrap_or_default()).collect()
}

#[test]
fn cells_of_one_kind_give_a_plain_array() {
    let big = wide::bigint_from_text([Some("1")]).unwrap().data_type().clone();
    for (texts, data_type) in [
        (&["", "1", "-9223372036854775808", ""][..], DataType::Int64),
        (&["1", "", "18446744073709551615", "0"], DataType::UInt64),
        (&["", "1.5", "nan", "-0.0", "-inf"], DataType::Float64),
        (&["-1", "", "18446744073709551615"], big.clone()),
        (&["18446744073709551616", "", "7"], big),
        (&["", ""], DataType::Null),
        (&[], DataType::Null),
    ] {
        let array = from_texts(texts);
        assert_eq!(array.data_type(), &data_type, "{texts:?}");
        assert_eq!(printed(&array), texts);
    }
}

#[test]
fn an_integer_that_no_float_holds_makes_a_union_wherever_it_comes() {
    for position in [0, 1, 2000] {
        let mut texts = vec!["0.5"; 2001];
        texts[position] = "9007199254740993";
        texts[7] = "";
        let array = from_texts(&texts);
        assert!(matches!(array.data_type(), DataType::Union(..)));
        assert_eq!(printed(&array), texts);
    }
}

#[test]
fn text_cells_read_as_in_cpython_and_a_refused_one_adds_no_row() {
    let mut builder = ColumnBuilder::new();
    let mut expected = vec![];
    for [text, number, _] in vectors() {
        assert_eq!(builder.push_text(text).is_ok(), number != "!", "{text:?}");
        expected.extend((number != "!").then_some(number));
    }
    assert_eq!(printed(&builder.finish()), expected);
}

#[test]
fn any_mix_of_cells_keeps_its_values_and_finish_starts_afresh() {
    let mut generator = Generator::new(120);
    let mut rotation = Rotation::default();
    let mut builder = ColumnBuilder::with_capacity(3);
    for (first, second) in pairs_across(&[F64, I64, U64, Kind::BigInt], &[NARROW, WIDE].concat()) {
        let (a, b) = generator.near_ties(first, second, 70);
        let switch = generator.below(70);
        let cell = |row: usize| match generator.below(5) {
            0 => None,
            1 | 2 if row >= switch => Some(b[row].clone()),
            _ => Some(a[row].clone()),
        };
        let cells: Vec<_> = (0..70).map(cell).collect();
        for cell in &cells {
            match cell {
                Some(value) => builder.push(number(value)),
                None => builder.push_null(),
            }
        }
        let column = Column::new(builder.finish(), cells);
        assert_eq!(builder.len(), 0);
        rotation.check(&column, &Column::of(first, &a));
        rotation.check(&column, &Column::of(second, &b));
    }
}
