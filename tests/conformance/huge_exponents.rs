//! Decimals whose digits could never be written out. A test here that expanded one would not end.

use std::cmp::Ordering::{Equal, Greater, Less};

use exactcmp::{NanRule, Number, pair};

use crate::entry_points::{check_pair, number};
use crate::support::check::{Rotation, check_verdicts};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F64, Kind, NARROW, WIDE};
use crate::support::oracle::{Relation, Value, Verdict};

/// Each is paired with a stand-in for the oracle: the generated values lie between 10^-324 and
/// 10^311, so they cannot tell an exponent of 400 from any larger one.
fn extremes() -> Vec<(Value, Value)> {
    let exponents = [999_999_999, -999_999_999, 1 << 32, -(1 << 32), i64::MAX, i64::MIN];
    let with_stand_in = |unscaled: i64, exponent: i64| {
        let [real, stand_in] = [exponent, exponent.clamp(-400, 400)];
        (Value::Scaled(unscaled.into(), real), Value::Scaled(unscaled.into(), stand_in))
    };
    exponents.iter().flat_map(|&e| [1, -12_345, 0].map(|u| with_stand_in(u, e))).collect()
}

#[test]
fn as_scalars_against_every_type() {
    let mut generator = Generator::new(80);
    let mut rotation = Rotation::default();
    for kind in [NARROW, WIDE].concat() {
        let (column, _) = generator.nullable_columns(kind, kind, 70);
        for (real, stand_in) in extremes() {
            let verdicts = column.verdicts(&Column::of(Kind::BigDecimal, &[stand_in]).scalar(0));
            rotation.check_verdicts(&column, &number(&real).to_scalar(), &verdicts);
        }
    }
}

#[test]
fn as_columns_and_pairs() {
    let (real, stand_ins): (Vec<_>, Vec<_>) = extremes().into_iter().unzip();
    let array = Kind::BigDecimal.array(&real, None);
    let stand_in_column = Column::of(Kind::BigDecimal, &stand_ins);
    let mut generator = Generator::new(81);
    for kind in [NARROW, WIDE].concat() {
        let values: Vec<_> = real.iter().map(|_| generator.value(kind)).collect();
        let other = Column::of(kind, &values);
        let verdicts = stand_in_column.verdicts(&other);
        check_verdicts(&array, &other, &verdicts);
        for ((a, b), verdict) in real.iter().zip(&values).zip(verdicts) {
            check_pair(number(a), number(b), verdict);
        }
    }
    let promoted: Vec<f64> = stand_ins.iter().map(Value::promoted).collect();
    assert_eq!(exactcmp::promote(&array).unwrap().values(), &promoted);
}

#[test]
fn against_each_other() {
    for (a, b, order) in [
        ("1e999999999", "10e999999998", Equal),
        ("1e999999999", "9999999999999999999999e999999977", Greater),
        ("1e999999999", "1e999999998", Greater),
        ("-1e999999999", "-1e-999999999", Less),
        ("1e-999999999", "1001e-1000000002", Less),
        ("1e-999999999", "0e999999999", Greater),
        ("0e-999999999", "0e999999999", Equal),
    ] {
        let [a, b] = [a, b].map(|text| Number::parse_decimal(text).unwrap());
        let verdict = Verdict { relation: Relation::Ordered(order), rounded: false, branch: None };
        check_verdicts(&a.to_scalar().into_inner(), &b.to_scalar(), &[verdict]);
        check_verdicts(&a.to_scalar().into_inner(), &b.to_scalar().into_inner(), &[verdict]);
        check_pair(a, b, verdict);
    }
    let [greatest, least] = [i64::MAX, i64::MIN].map(|e| Number::decimal(99.into(), e));
    assert_eq!(pair::compare(greatest, least, NanRule::Ieee), Some(Greater));
}

#[test]
fn many_digits_may_cancel_a_large_exponent() {
    let power = num_bigint::BigInt::from(10).pow(5000);
    let values = [&power - 1, &power + 1, power].map(|digits| Value::Scaled(digits, -5000));
    let decimals = Column::of(Kind::BigDecimal, &values);
    let ones = Column::of(F64, &[1.0; 3].map(Value::f64));
    check_verdicts(&decimals, &ones, &decimals.verdicts(&ones));
}
