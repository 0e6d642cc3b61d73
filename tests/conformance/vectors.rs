//! CPython's answers in `datasets/conformance_order.txt`, in every column type that holds them.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::collections::HashSet;
use std::sync::LazyLock;

use exactcmp::Branch;

use crate::support::check::{Rotation, check_verdicts};
use crate::support::column::Column;
use crate::support::kind::{FLOATS, I64, Kind, NARROW, WIDE, pairs_across, pairs_within};
use crate::support::oracle::{Relation, Value, Verdict, Width};

pub struct Line {
    pub value: Value,
    pub promoted: f64,
    orders: &'static [u8],
    branches: &'static [u8],
}

pub static GROUPS: LazyLock<Vec<Vec<Line>>> = LazyLock::new(|| {
    let text = include_str!("../../datasets/conformance_order.txt");
    text.split("\n\n").skip(1).map(|group| group.lines().map(Line::parse).collect()).collect()
});

impl Line {
    fn parse(line: &'static str) -> Self {
        let fields: Vec<&str> = line.split(' ').collect();
        let [kind, number, promoted, orders, branches] = fields[..] else {
            panic!("malformed vector: {line}");
        };
        let value = match kind {
            "f16" => Value::Float(number.parse().unwrap(), Width::F16),
            "f32" => Value::Float(number.parse().unwrap(), Width::F32),
            "f64" => Value::Float(number.parse().unwrap(), Width::F64),
            _ => {
                let (unscaled, exponent) = number.split_once('e').unwrap_or((number, "0"));
                Value::Scaled(unscaled.parse().unwrap(), exponent.parse().unwrap())
            }
        };
        let promoted = promoted.parse().unwrap();
        Self { value, promoted, orders: orders.as_bytes(), branches: branches.as_bytes() }
    }

    /// Against line `other` of its group.
    pub fn verdict(&self, group: &[Line], other: usize) -> Verdict {
        let relation = match self.orders[other] {
            b'<' | b'(' => Relation::Ordered(Less),
            b'=' => Relation::Ordered(Equal),
            b'>' | b')' => Relation::Ordered(Greater),
            _ => Relation::Nan(self.value.is_nan().cmp(&group[other].value.is_nan())),
        };
        let branch = char::from(self.branches[other]).to_digit(10);
        Verdict {
            relation,
            rounded: b"()".contains(&self.orders[other]),
            branch: branch.map(|index| Branch::ALL[index as usize]),
        }
    }
}

/// The lines of a group that `kind` can hold, each with its number.
fn held(kind: Kind, group: &[Line]) -> Vec<(usize, Value)> {
    let held = |(index, line): (usize, &Line)| Some((index, kind.hold(&line.value)?));
    group.iter().enumerate().filter_map(held).collect()
}

fn check_columns(pairs: Vec<(Kind, Kind)>) {
    for (left_kind, right_kind) in pairs {
        let (mut left, mut right, mut verdicts) = (vec![], vec![], vec![]);
        for group in GROUPS.iter() {
            let right_values = held(right_kind, group);
            for (i, a) in held(left_kind, group) {
                for (j, b) in &right_values {
                    left.push(a.clone());
                    right.push(b.clone());
                    verdicts.push(group[i].verdict(group, *j));
                }
            }
        }
        assert!(verdicts.len() >= 20, "few vectors for {left_kind:?} and {right_kind:?}");
        check_verdicts(&Column::of(left_kind, &left), &Column::of(right_kind, &right), &verdicts);
    }
}

fn check_scalars(pairs: Vec<(Kind, Kind)>) {
    let mut rotation = Rotation::default();
    for (column_kind, scalar_kind) in pairs {
        for group in GROUPS.iter() {
            let (rows, values): (Vec<_>, Vec<_>) = held(column_kind, group).into_iter().unzip();
            if rows.is_empty() {
                continue;
            }
            let column = Column::of(column_kind, &values);
            for (j, value) in held(scalar_kind, group) {
                let verdicts: Vec<_> = rows.iter().map(|&i| group[i].verdict(group, j)).collect();
                let scalar = Column::of(scalar_kind, &[value]).scalar(0);
                rotation.check_verdicts(&column, &scalar, &verdicts);
            }
        }
    }
}

#[test]
fn the_oracle_of_the_other_tests_agrees_with_cpython() {
    let mut branches = HashSet::new();
    for group in GROUPS.iter() {
        for a in group {
            let promoted = a.value.promoted();
            assert!(promoted == a.promoted || a.value.is_nan(), "{:?}: {promoted}", a.value);
            for (j, b) in group.iter().enumerate() {
                let verdict = Verdict::of(Some(&a.value), Some(&b.value));
                assert_eq!(verdict, a.verdict(group, j), "{:?} and {:?}", a.value, b.value);
                branches.extend(verdict.branch.map(|branch| branch.name()));
            }
        }
    }
    assert_eq!(branches.len(), Branch::ALL.len());
}

#[test]
fn narrow_columns() {
    check_columns(pairs_within(&NARROW));
}

#[test]
fn narrow_columns_against_narrow_scalars() {
    check_scalars(pairs_across(&NARROW, &NARROW));
}

#[test]
fn wide_columns() {
    check_columns(pairs_across(&WIDE, &FLOATS));
    check_columns(pairs_across(&WIDE, &[I64]));
}

#[test]
fn columns_against_scalars_of_any_size() {
    check_scalars(pairs_across(&[NARROW, WIDE].concat(), &[Kind::BigDecimal]));
}

#[test]
fn wide_columns_against_float_scalars() {
    check_scalars(pairs_across(&WIDE, &FLOATS));
}
