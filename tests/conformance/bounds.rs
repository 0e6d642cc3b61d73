//! A bound is in the column's type, and selects the rows that the original condition does.

use arrow_schema::DataType;
use exactcmp::{Bound, Number, Operator, Options, bound};

use crate::entry_points::number;
use crate::support::check::NAN_RULES;
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F64, I64, Kind};
use crate::support::oracle::{Value, Verdict};
use crate::support::samples::{anchors, kinds, read};

/// `stand_in` is the value, or one that the oracle can write out and no row can tell from it.
fn check_bounds(column: &Column, data_type: &DataType, value: &Value, stand_in: &Value) {
    let against = |value: &Value| -> Vec<_> {
        column.cells.iter().map(|cell| Verdict::of(cell.as_ref(), Some(value))).collect()
    };
    let verdicts = against(stand_in);
    let mut last = (stand_in.clone(), verdicts.clone());
    for (operator, nan) in Operator::ALL.into_iter().flat_map(|o| NAN_RULES.map(|nan| (o, nan))) {
        let answers = |verdicts: &[Verdict], operator| -> Vec<_> {
            verdicts.iter().map(|verdict| verdict.apply(operator, nan)).collect()
        };
        let bound = Options::new().with_nan(nan).bound(operator, &number(value), data_type);
        let actual = match bound.unwrap() {
            Bound::Always(answer) => vec![Some(answer); column.len()],
            Bound::Compare(operator, scalar) => {
                let scalar = scalar.into_inner();
                assert_eq!(scalar.data_type(), column.array.data_type());
                let limit = read(&scalar, 0).expect("a bound is not null");
                if limit.order(&last.0).is_ne() {
                    last = (limit.clone(), against(&limit));
                }
                answers(&last.1, operator)
            }
        };
        assert_eq!(actual, answers(&verdicts, operator), "{data_type} {operator} {value:?}, {nan}");
    }
}

#[test]
fn every_type_against_values_of_every_type() {
    let mut generator = Generator::new(520);
    for kind in kinds() {
        let mut values = anchors();
        for other in [F64, I64, Kind::BigInt, Kind::BigDecimal] {
            values.extend(generator.near_ties(other, kind, 8).0);
        }
        for value in values {
            let column = generator.surrounding(kind, &value);
            check_bounds(&column, column.array.data_type(), &value, &value);
        }
    }
}

#[test]
fn huge_exponents_are_never_written_out() {
    let mut generator = Generator::new(521);
    for kind in kinds().into_iter().filter(|kind| ![Kind::BigInt, Kind::BigDecimal].contains(kind))
    {
        for (digits, power) in [(1, i64::MAX), (-1, 999_999_999), (1, i64::MIN), (-1, -999_999_999)]
        {
            let [value, stand_in] =
                [power, power.clamp(-400, 400)].map(|power| Value::Scaled(digits.into(), power));
            let column = generator.surrounding(kind, &stand_in);
            check_bounds(&column, column.array.data_type(), &value, &stand_in);
        }
    }
    let vast = Number::parse_decimal("1e999999999").unwrap();
    let error = bound(Operator::Lt, &vast, Kind::BigInt.array(&[], None).data_type()).unwrap_err();
    assert!(error.to_string().contains("more than the limit"), "{error}");
}

#[test]
fn an_encoded_type_is_bounded_in_the_type_of_its_values() {
    let value = Value::f64(2.5);
    let column = Generator::new(522).surrounding(I64, &value);
    for encoded in [column.runs(), column.dictionary(&[]), column.runs().dictionary(&[])] {
        check_bounds(&column, encoded.array.data_type(), &value, &value);
    }
}

#[test]
fn other_types_are_refused() {
    let mixed = Column::union(&[&Column::of(I64, &[]), &Column::of(F64, &[])], true);
    for data_type in [&DataType::Utf8, &DataType::Boolean, mixed.array.data_type()] {
        let error = bound(Operator::Lt, &1.into(), data_type).unwrap_err();
        assert!(error.to_string().contains(&format!("cannot bound {data_type}")), "{error}");
    }
}
