//! `clip`, against bounds that the oracle moves inward.

use arrow_array::{Float64Array, Int64Array};

use crate::support::column::Column;
use crate::support::generate::{Generator, step};
use crate::support::kind::{F16, F32, F64, I64, Kind, U64, pairs_across};
use crate::support::machine::engines;
use crate::support::oracle::Value;
use crate::support::samples::read;

/// The value of this kind that is nearest to a finite bound, and within it.
fn inward(kind: Kind, bound: &Value, is_low: bool) -> Option<Value> {
    let exact = bound.exact()?;
    let Kind::Float(width) = kind else {
        let unscaled = exact.times_ten_to(-kind.exponent());
        let whole = if is_low { unscaled.ceiling() } else { unscaled.floor() };
        // Arrow's greatest precision is less than a decimal's bits can hold.
        let is_held = !matches!(kind, Kind::Decimal(bits, _) if whole.bits() + 6 > bits.into());
        return kind.hold(&Value::Scaled(whole, kind.exponent())).filter(|_| is_held);
    };
    let nearest = exact.nearest(width);
    let order = Value::Float(nearest, width).order(bound);
    let is_outside = if is_low { order.is_lt() } else { order.is_gt() };
    let steps = if is_low == nearest.is_sign_positive() { 1 } else { -1 };
    Some(Value::Float(if is_outside { step(nearest, width, steps) } else { nearest }, width))
}

/// The clipped value, if both bounds can move inward and leave a value.
fn clipped(kind: Kind, value: &Value, [low, high]: [&Value; 2]) -> Option<Value> {
    let (low, high) = (inward(kind, low, true)?, inward(kind, high, false)?);
    low.order(&high).is_le().then(|| match value {
        _ if value.order(&low).is_lt() => low,
        _ if value.order(&high).is_gt() && !value.is_nan() => high,
        _ => value.clone(),
    })
}

fn check(column: &Column, [low, high]: [&Column; 2], expected: &[Value]) {
    for options in engines() {
        let found = options.clip(&column.array, Some(low), Some(high)).unwrap();
        assert_eq!(found.data_type(), column.array.data_type());
        for (row, expected) in expected.iter().enumerate() {
            let (found, is_valid) = (read(&found, row), column.cells[row].is_some());
            let is_right =
                found.as_ref().map(|it| it.order(expected).is_eq()) == is_valid.then_some(true);
            assert!(is_right, "row {row} of {:?} is {found:?}, not {expected:?}", column.array);
        }
    }
}

#[test]
fn columns_and_bounds_of_any_two_types() {
    let mut generator = Generator::new(94);
    let kinds =
        [F64, F32, F16, I64, U64, Kind::Int(8), Kind::Decimal(64, 9), Kind::Decimal(128, 2)];
    for (kind, other) in pairs_across(&kinds, &kinds) {
        let (values, near) = generator.near_ties(kind, other, 200);
        let (mut kept, mut expected) = ([const { Vec::new() }; 3], Vec::new());
        for (row, value) in values.iter().enumerate() {
            let mut bounds = [&near[row], &near[generator.below(near.len())]];
            bounds.sort_by(|a, b| a.order(b));
            if let Some(answer) = clipped(kind, value, bounds) {
                expected.push(answer);
                for (column, cell) in kept.iter_mut().zip([value, bounds[0], bounds[1]]) {
                    column.push(cell.clone());
                }
            }
        }
        assert!(expected.len() >= 5, "{kind:?} within {other:?}");
        let column = generator.nullable(kind, &kept[0]);
        let [low, high] = [1, 2].map(|side| Column::of(other, &kept[side]));
        check(&column, [&low, &high], &expected);
        for row in 0..5 {
            let bounds = [&kept[1][row], &kept[2][row]];
            let expected: Vec<_> =
                kept[0].iter().filter_map(|it| clipped(kind, it, bounds)).collect();
            check(&column, [&low.scalar(row), &high.scalar(row)], &expected);
        }
    }
}

#[test]
fn bounds_that_leave_no_value_are_refused_with_their_row() {
    let [low, high] = [[0.5, 1.25], [1.5, 1.75]].map(|it| Float64Array::from(it.to_vec()));
    let error = exactcmp::clip(&Int64Array::from(vec![7, 7]), Some(&low), Some(&high)).unwrap_err();
    let cause = "row 1 cannot be clipped: no value of Int64 is at least 1.25 and at most 1.75";
    assert!(error.to_string().ends_with(cause), "{error}");
}
