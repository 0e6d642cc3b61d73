//! Seeded near-ties for every pair of types, against exact rationals.

use std::cmp::Ordering;

use exactcmp::{Branch, NanRule};

use crate::support::check::{Rotation, check};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F64, I64, Kind, NARROW, U64, WIDE, pairs_across, pairs_within};
use crate::support::oracle::Verdict;

fn check_columns(seed: u64, pairs: Vec<(Kind, Kind)>, rows: usize) {
    let mut generator = Generator::new(seed);
    for (left, right) in pairs {
        let (left, right) = generator.columns(left, right, rows);
        check(&left, &right);
    }
}

fn check_scalars(seed: u64, pairs: Vec<(Kind, Kind)>, scalars_per_pair: usize) {
    let mut generator = Generator::new(seed);
    let mut rotation = Rotation::default();
    for (column_kind, scalar_kind) in pairs {
        let (_, values) = generator.near_ties(column_kind, scalar_kind, scalars_per_pair);
        let scalars = Column::of(scalar_kind, &values);
        for (row, value) in values.iter().enumerate() {
            let column = generator.surrounding(column_kind, value);
            rotation.check(&column, &scalars.scalar(row));
            if row == 0 {
                rotation.check(&column.scalar(0), &scalars.scalar(row));
            }
        }
    }
}

#[test]
fn the_generator_reaches_the_hard_cases() {
    let (floats, integers) = Generator::new(0).columns(F64, I64, 1000);
    let verdicts = floats.verdicts(&integers);
    let count = |test: &dyn Fn(&Verdict) -> bool| verdicts.iter().filter(|row| test(row)).count();
    for order in [Ordering::Less, Ordering::Equal, Ordering::Greater] {
        let slow = |row: &Verdict| row.branch == Some(Branch::EqualExponent);
        assert!(count(&|row| slow(row) && row.compare(NanRule::Ieee) == Some(order)) > 30);
    }
    assert!(count(&|row| row.rounded) > 50);
    assert!(count(&|row| row.compare(NanRule::Ieee).is_none()) > 10);
}

#[test]
fn narrow_columns() {
    check_columns(1, pairs_within(&NARROW), 500);
}

#[test]
fn float64_against_64_bit_integers_in_depth() {
    check_columns(2, vec![(F64, I64), (F64, U64)], 20_000);
}

#[test]
fn narrow_scalars() {
    check_scalars(3, pairs_across(&NARROW, &NARROW), 44);
}

#[test]
fn wide_columns_against_narrow_ones() {
    check_columns(4, pairs_across(&WIDE, &NARROW), 200);
}

#[test]
fn wide_columns_against_each_other() {
    check_columns(5, pairs_within(&WIDE), 200);
}

#[test]
fn wide_columns_or_scalars() {
    check_scalars(6, pairs_across(&NARROW, &WIDE), 22);
    check_scalars(7, pairs_across(&WIDE, &[NARROW, WIDE].concat()), 22);
}
