//! As-of joins, against a search of every pair of rows.

use arrow_array::{Array, Float64Array, Int64Array};
use exactcmp::{Direction, asof_indices};

use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, U64, pairs_within};
use crate::support::machine::engines;
use crate::support::oracle::{Rational, Value};

const KINDS: [Kind; 8] =
    [F64, F32, F16, I64, U64, Kind::Decimal(64, 9), Kind::Decimal(128, 2), Kind::BigInt];

/// The partner among `right`, which has the rows of the key's group.
fn partner(
    key: &Rational,
    right: &[(usize, Rational)],
    direction: Direction,
    tolerance: Option<&Rational>,
) -> Option<i64> {
    let before = right.iter().rfind(|(_, other)| other.order(key).is_le());
    let after = right.iter().find(|(_, other)| other.order(key).is_ge());
    let nearer = |a: &&(usize, Rational), b: &&(usize, Rational)| {
        a.1.distance(key).order(&b.1.distance(key))
    };
    let (row, other) = match direction {
        Direction::Backward => before,
        Direction::Forward => after,
        Direction::Nearest => before.into_iter().chain(after).min_by(nearer),
        Direction::LastNearest => right.iter().rev().min_by(nearer),
    }?;
    tolerance.is_none_or(|limit| other.distance(key).order(limit).is_le()).then_some(*row as i64)
}

fn sorted(generator: &mut Generator, kind: Kind, mut values: Vec<Value>) -> Column {
    values.retain(|value| value.exact().is_some());
    values.sort_by(Value::order);
    generator.nullable(kind, &values)
}

fn check(generator: &mut Generator, sides: [&Column; 2], tolerance: Option<&Column>) {
    let count = 1 + generator.below(2);
    let groups = sides.map(|side| {
        Int64Array::from_iter_values((0..side.len()).map(|_| generator.below(count) as i64))
    });
    let by = [[&groups[0] as &dyn Array, &groups[1]]];
    let right_rows = |group: i64| -> Vec<(usize, Rational)> {
        let rows = (0..sides[1].len()).filter(|&row| groups[1].value(row) == group);
        rows.filter_map(|row| Some((row, sides[1].cells[row].as_ref()?.exact()?))).collect()
    };
    let right = [right_rows(0), right_rows(1)];
    let limit = tolerance.and_then(|it| it.cells[0].as_ref()?.exact());
    for direction in Direction::ALL {
        let rows = sides[0].cells.iter().zip(groups[0].values());
        let expected: Int64Array = rows
            .map(|(key, &group)| {
                partner(&key.as_ref()?.exact()?, &right[group as usize], direction, limit.as_ref())
            })
            .collect();
        for options in engines() {
            let [left, right] = sides.map(|side| side.array.as_ref());
            let tolerance = tolerance.map(|it| it.array.as_ref());
            let found = options.asof_indices(left, right, &by[..count - 1], direction, tolerance);
            assert_eq!(found.unwrap(), expected, "{direction:?} {left:?} {right:?} {tolerance:?}");
        }
    }
}

#[test]
fn keys_of_any_two_types() {
    let mut generator = Generator::new(92);
    for (a, b) in pairs_within(&KINDS) {
        let (left, right) = generator.near_ties(a, b, 24);
        let (left, right) = (sorted(&mut generator, a, left), sorted(&mut generator, b, right));
        check(&mut generator, [&left, &right], None);
        check(&mut generator, [&right, &left], Some(&Column::of(F64, &[Value::f64(0.75)])));
    }
}

/// Keys of one size take the quick ways, in 64 or 128 bits.
#[test]
fn keys_that_crowd_around_one_value() {
    let mut generator = Generator::new(93);
    let anchors =
        [Value::int((1_i64 << 60) + 1), Value::Scaled(1_700_000_000_123_456_789_i64.into(), -9)];
    for (a, b) in pairs_within(&[F64, I64, U64, Kind::Decimal(64, 9)]) {
        for anchor in &anchors {
            let [left, right] = [a, b].map(|kind| {
                let values = generator.all_near(kind, &vec![anchor.clone(); 70]);
                sorted(&mut generator, kind, values)
            });
            check(&mut generator, [&left, &right], None);
            check(&mut generator, [&right, &left], Some(&Column::of(I64, &[Value::int(1)])));
        }
    }
}

#[test]
fn unsorted_keys_are_refused_with_their_row() {
    let (sorted, unsorted) = (Float64Array::from(vec![1.0]), Int64Array::from(vec![1, 3, 2]));
    let error = asof_indices(&sorted, &unsorted, &[], Direction::Forward, None).unwrap_err();
    assert!(error.to_string().ends_with("the right keys are not sorted: row 2 is below row 1"));
}

/// Each task sees only some of the right keys, and the runs of equal ones cross its ends.
#[test]
fn many_rows_with_long_runs_of_equal_keys() {
    let left: Vec<i64> = (0..150_000).map(|row| row / 7).collect();
    let right: Vec<i64> = (0..300_000).map(|row| row / 10_000 * 600 + 50).collect();
    let floats = Float64Array::from_iter_values(right.iter().map(|&key| key as f64));
    let last_of = |key: i64| right.partition_point(|&other| other <= key) as i64 - 1;
    for direction in Direction::ALL {
        let expected = left.iter().map(|&key| {
            let before = Some(last_of(key)).filter(|&row| row >= 0);
            let after = Some(last_of(key - 1) + 1).filter(|&row| row < right.len() as i64);
            let distance = |&row: &i64| right[row as usize].abs_diff(key);
            let last_after = after.map(|row| last_of(right[row as usize]));
            match direction {
                Direction::Backward => before,
                Direction::Forward => after,
                Direction::Nearest => before.into_iter().chain(after).min_by_key(distance),
                Direction::LastNearest => last_after.into_iter().chain(before).min_by_key(distance),
            }
        });
        let found = asof_indices(&Int64Array::from(left.clone()), &floats, &[], direction, None);
        assert!(found.unwrap().iter().eq(expected), "{direction:?}");
    }
}
