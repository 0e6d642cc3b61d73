//! `eq_rounded` and `promote` where rounding is hardest. The other modules ask `eq_rounded` too.

use exactcmp::{NanRule, pair};
use half::f16;
use num_bigint::BigInt;

use crate::support::check::{Question, check_question};
use crate::support::column::Column;
use crate::support::generate::{Generator, step};
use crate::support::kind::{F64, Kind, NARROW, WIDE};
use crate::support::oracle::{Rational, Value, Width, two_to};
use crate::vectors::GROUPS;

const WIDTHS: [Width; 3] = [Width::F16, Width::F32, Width::F64];

#[track_caller]
pub fn check_promote(column: &Column) {
    let promoted = exactcmp::promote(&column.array).unwrap();
    assert_eq!(promoted.len(), column.len());
    let bits = |float: f64| if float.is_nan() { f64::NAN } else { float }.to_bits();
    for (actual, cell) in promoted.iter().zip(&column.cells) {
        let expected = cell.as_ref().map(Value::promoted);
        assert!(actual.map(bits) == expected.map(bits), "{cell:?} gave {actual:?}");
    }
}

/// Points halfway between neighbouring floats, as `odd * 2^exponent`: above even and odd floats,
/// at both ends of a binade, among the subnormals, and where overflow begins.
fn midpoints(width: Width) -> Vec<(BigInt, i64)> {
    let precision = width.precision();
    let (first, last) = ((1_i64 << precision) + 1, (2_i64 << precision) - 1);
    let (lowest, highest) = (width.min_exponent() - 1, width.max_exponent() - precision - 1);
    let mut exponents = vec![lowest, lowest + 1, -precision - 3, -3, -1, 0, 1, highest];
    exponents.extend([31, 54, 63, 64, 100, 127, 128, 250].map(|bits| bits - precision - 1));
    exponents.retain(|exponent| (lowest..=highest).contains(exponent));
    let normal = exponents.iter().flat_map(|&e| [first, first + 2, last].map(|odd| (odd, e)));
    let subnormal = [1, 3, 5, first - 2].map(|odd| (odd, lowest));
    normal.chain(subnormal).map(|(odd, exponent)| (odd.into(), exponent)).collect()
}

/// The values of `kind` at and next to a midpoint, if it has any that near. In a type finer than
/// float64 the neighbours would land on the midpoint if they were rounded twice.
fn at_and_around(kind: Kind, odd: &BigInt, exponent: i64) -> Vec<Value> {
    let midpoint = Rational::whole(odd.clone()).times_two_to(exponent);
    if let Kind::Float(width) = kind {
        let nearest = midpoint.nearest(width);
        return [-1, 0, 1].map(|steps| Value::Float(step(nearest, width, steps), width)).to_vec();
    }
    let place = if kind == Kind::BigDecimal { exponent.min(0) - 30 } else { kind.exponent() };
    let unscaled = midpoint.times_ten_to(-place).round_ties_even();
    (-1..=1).filter_map(|steps| kind.hold(&Value::Scaled(&unscaled + steps, place))).collect()
}

#[test]
fn halfway_cases_in_every_type() {
    for width in WIDTHS {
        for kind in [NARROW, WIDE].concat() {
            let (mut floats, mut others) = (vec![], vec![]);
            for (odd, exponent) in midpoints(width) {
                for odd in [-&odd, odd] {
                    let float = |odd: BigInt| Rational::whole(odd).times_two_to(exponent);
                    let sides = [float(&odd - 1).nearest(width), float(&odd + 1).nearest(width)];
                    for other in at_and_around(kind, &odd, exponent) {
                        floats.extend(sides.map(|side| Value::Float(side, width)));
                        others.extend([other.clone(), other]);
                    }
                }
            }
            let floats = Column::of(Kind::Float(width), &floats);
            let others = Column::of(kind, &others);
            let check = |left: &Column, right: &Column| {
                let verdicts = left.verdicts(right);
                check_question(Question::EqRounded, NanRule::Ieee, (left, right), &verdicts);
            };
            check(&floats, &others);
            check(&others, &floats);
            for row in (0..floats.len()).step_by(7) {
                let start = row.saturating_sub(5);
                check(&floats.slice(start, row + 1 - start), &others.scalar(row));
                check(&others.slice(start, row + 1 - start), &floats.scalar(row));
            }
            check_promote(&others);
        }
    }
}

#[test]
fn ties_go_to_the_even_float() {
    let rounded = |float: f64, integer: i64| pair::eq_rounded(float, integer, NanRule::Ieee);
    let edge = 1_i64 << 53;
    assert!(rounded(edge as f64, edge + 1) && !rounded((edge + 2) as f64, edge + 1));
    assert!(rounded((edge + 4) as f64, edge + 3) && !rounded((edge + 2) as f64, edge + 3));
}

#[test]
fn rounding_is_done_once_and_not_through_a_wider_float() {
    let just_above_halfway = (1_i64 << 60) + (1 << 36) + 1;
    let (below, above) = (two_to(60) as f32, (two_to(60) + two_to(37)) as f32);
    assert!(pair::eq_rounded(above, just_above_halfway, NanRule::Ieee));
    assert!(!pair::eq_rounded(below, just_above_halfway, NanRule::Ieee));

    let just_above_halfway = 1.0 + two_to(-11) + two_to(-40);
    assert!(pair::eq_rounded(f16::ONE + f16::EPSILON, just_above_halfway, NanRule::Ieee));
    assert!(!pair::eq_rounded(f16::ONE, just_above_halfway, NanRule::Ieee));
}

#[test]
fn a_value_that_overflows_is_rounded_to_nothing() {
    assert!(pair::eq_rounded(f16::MAX, 65_519, NanRule::Ieee));
    assert!(!pair::eq_rounded(f16::MAX, 65_520, NanRule::Ieee));
    assert!(!pair::eq_rounded(f16::INFINITY, 65_520, NanRule::Ieee));
    assert!(!pair::eq_rounded(f32::INFINITY, f64::MAX, NanRule::Ieee));
}

#[test]
fn promote_agrees_with_cpython() {
    for kind in [NARROW, WIDE].concat() {
        let lines = GROUPS.iter().flatten().filter(|line| !line.value.is_nan());
        let held = lines.filter_map(|line| Some((kind.hold(&line.value)?, line.promoted)));
        let (values, expected): (Vec<Value>, Vec<f64>) = held.unzip();
        let promoted = exactcmp::promote(&kind.array(&values, None)).unwrap();
        assert_eq!(promoted.values(), &expected, "{kind:?}");
    }
}

#[test]
fn promote_gives_the_nearest_float64_and_keeps_nulls() {
    let mut generator = Generator::new(100);
    let scales = [-128, -23, -22, 1, 22, 23, 38].map(|scale| Kind::Decimal(128, scale));
    for kind in [NARROW, WIDE].concat().into_iter().chain(scales) {
        let (column, _) = generator.nullable_columns(kind, F64, 1100);
        check_promote(&column.slice(3, 1090));
        check_promote(&column.slice(0, 0));
    }
}
