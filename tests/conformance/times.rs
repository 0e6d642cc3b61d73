//! Timestamps, dates and durations, against numbers and against each other.

use arrow_array::{Date32Array, Float64Array, TimestampNanosecondArray, TimestampSecondArray};
use arrow_array::{DurationSecondArray, make_array};
use arrow_schema::{DataType, TimeUnit};
use exactcmp::{NanRule, Operator};

use crate::support::check::check;
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F32, F64, I64, Kind, U64};
use crate::support::machine::engines;

/// Each unit, with its decimal places in a second.
const UNITS: [(TimeUnit, i8); 4] = [
    (TimeUnit::Second, 0),
    (TimeUnit::Millisecond, 3),
    (TimeUnit::Microsecond, 6),
    (TimeUnit::Nanosecond, 9),
];

const TYPES: [fn(TimeUnit) -> DataType; 3] = [
    |unit| DataType::Timestamp(unit, None),
    |unit| DataType::Timestamp(unit, Some("+02:00".into())),
    DataType::Duration,
];

/// A column of 64-bit decimals with their unscaled values as the ticks of a time.
fn as_times(counts: &Column, time: DataType) -> Column {
    let data = counts.array.to_data().into_builder().data_type(time).build().unwrap();
    Column::new(make_array(data), counts.cells.clone())
}

#[test]
fn times_of_every_unit_against_numbers_of_every_unit() {
    let mut generator = Generator::new(90);
    for (turn, (own, own_places)) in UNITS.into_iter().enumerate() {
        for (unit, places) in UNITS {
            for other in [F64, F32, I64, U64, Kind::Decimal(128, 7), Kind::BigInt] {
                let counts = Kind::Decimal(64, own_places - places);
                let (counts, numbers) = generator.nullable_columns(counts, other, 150);
                let times = as_times(&counts, TYPES[turn % 3](own));
                for (left, right) in
                    [(&times, &numbers), (&numbers, &times), (&times, &numbers.scalar(0))]
                {
                    let verdicts = left.verdicts(right);
                    for (options, operator) in engines().into_iter().flat_map(|options| {
                        [Operator::Eq, Operator::Lt, Operator::LtEq].map(|it| (options, it))
                    }) {
                        let found = options.with_unit(unit).apply(operator, left, right).unwrap();
                        let expected =
                            verdicts.iter().map(|row| row.apply(operator, NanRule::Ieee));
                        assert!(
                            found.iter().eq(expected),
                            "{own:?} {operator:?} {other:?} in {unit:?}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn times_of_any_two_units() {
    let mut generator = Generator::new(91);
    for (turn, (own, own_places)) in UNITS.into_iter().enumerate() {
        for (other, places) in UNITS {
            let kinds = [own_places, places].map(|places| Kind::Decimal(64, places));
            let (left, right) = generator.nullable_columns(kinds[0], kinds[1], 150);
            let time = TYPES[turn % 3];
            let (left, right) = (as_times(&left, time(own)), as_times(&right, time(other)));
            check(&left, &right);
            check(&left, &right.scalar(0));
        }
    }
}

#[test]
fn the_year_2900_is_after_every_nanosecond() {
    let last = TimestampNanosecondArray::from(vec![i64::MAX, i64::MIN]);
    let seconds = TimestampSecondArray::from(vec![29_348_006_400; 2]);
    let days = Date32Array::from(vec![339_676; 2]);
    assert_eq!(exactcmp::gt(&seconds, &last).unwrap().true_count(), 2);
    assert_eq!(exactcmp::gt(&days, &last).unwrap().true_count(), 2);
    assert_eq!(exactcmp::eq(&days, &seconds).unwrap().true_count(), 2);
}

#[test]
fn times_that_have_no_order_are_refused() {
    let plain = TimestampSecondArray::from(vec![1]);
    let errors = [
        (exactcmp::eq(&plain, &Float64Array::from(vec![1.0])), "give Options::with_unit"),
        (exactcmp::eq(&plain, &plain.clone().with_timezone_utc()), "one time has a zone"),
        (exactcmp::eq(&plain, &DurationSecondArray::from(vec![1])), "a duration has no order"),
    ];
    for (result, cause) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
