//! Nulls, slices, and lengths around the 64-row word and the 1,024-row tile.

use std::sync::Arc;

use arrow_array::NullArray;

use crate::support::check::{Rotation, check, check_verdicts};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, NARROW, U64, WIDE};

/// One pair for each way that rows are loaded and compared.
const PAIRS: [(Kind, Kind); 12] = [
    (F64, I64),
    (F32, U64),
    (F16, Kind::Int(8)),
    (F64, Kind::UInt(32)),
    (F32, F64),
    (I64, U64),
    (Kind::Int(16), Kind::UInt(8)),
    (F64, Kind::Int(128)),
    (F64, Kind::Decimal(64, 2)),
    (F32, Kind::Decimal(256, 0)),
    (F64, Kind::BigInt),
    (I64, Kind::Decimal(128, 2)),
];

fn null_type(rows: usize) -> Column {
    Column::new(Arc::new(NullArray::new(rows)), vec![None; rows])
}

#[test]
fn every_length_up_to_two_words_and_around_tiles() {
    let mut generator = Generator::new(10);
    let (mut rotation, mut scalar_rotation) = (Rotation::default(), Rotation::default());
    for (left, right) in PAIRS {
        let (left, right) = generator.columns(left, right, 2049);
        let verdicts = left.verdicts(&right);
        let scalar = right.scalar(0);
        let scalar_verdicts = left.verdicts(&scalar);
        for len in (0..=130).chain([959, 960, 1023, 1024, 1025, 1088, 1089, 2047, 2048, 2049]) {
            let (a, b) = (left.array.slice(0, len), right.array.slice(0, len));
            rotation.check_verdicts(&a, &b, &verdicts[..len]);
            scalar_rotation.check_verdicts(&a, &scalar, &scalar_verdicts[..len]);
        }
    }
}

#[test]
fn each_side_sliced_at_its_own_offset() {
    let mut generator = Generator::new(11);
    let mut rotation = Rotation::default();
    for (left_kind, right_kind) in PAIRS {
        let (a, b) = generator.near_ties(left_kind, right_kind, 1200);
        let left = generator.nullable(left_kind, &a);
        for shift in [0, 3] {
            // The same rows, starting `shift` rows earlier in their buffers.
            let right = generator.nullable(right_kind, &b[shift..]);
            let verdicts = left.slice(shift, right.len()).verdicts(&right);
            for offset in 0..=66 {
                let len = if offset % 16 == 1 { 1025 } else { [1, 63, 64, 65, 129][offset % 5] };
                let a = left.array.slice(offset + shift, len);
                let b = right.array.slice(offset, len);
                rotation.check_verdicts(&a, &b, &verdicts[offset..][..len]);
            }
        }
    }
}

#[test]
fn nulls_on_either_side_hide_the_values_beneath() {
    let mut generator = Generator::new(12);
    for (left, right) in PAIRS {
        let (a, b) = generator.near_ties(left, right, 70);
        let some_null = generator.nullable(left, &a);
        check(&some_null, &generator.nullable(right, &b));
        check(&some_null, &Column::of(right, &b));
        check(&some_null, &Column::with_nulls(right, &b, |_| true));
        check(&some_null, &Column::with_nulls(right, &b, |_| false));
    }
}

#[test]
fn null_scalars_and_nulls_against_scalars() {
    let mut generator = Generator::new(13);
    for (left, right) in PAIRS {
        let (a, b) = generator.near_ties(left, right, 70);
        let left = Column::with_nulls(left, &a, |row| row % 3 != 0);
        let right = Column::with_nulls(right, &b, |row| row % 2 != 0);
        for row in [0, 1] {
            check(&left.slice(3, 66), &right.scalar(row));
            check(&left.scalar(row), &right.slice(3, 66));
            check(&left.scalar(0), &right.scalar(row));
        }
    }
}

#[test]
fn the_null_type_against_every_type() {
    let mut generator = Generator::new(14);
    let nulls = null_type(70);
    for kind in [NARROW, WIDE].concat() {
        let (column, _) = generator.nullable_columns(kind, kind, 70);
        check(&nulls, &column);
        check(&nulls.scalar(0), &column);
        check(&nulls, &column.scalar(5));
    }
    check(&nulls, &nulls);
    check(&nulls, &nulls.scalar(0));
    check(&nulls.scalar(0), &nulls.scalar(0));
}

#[test]
fn empty_arrays_give_empty_results() {
    let (floats, _) = Generator::new(15).columns(F64, F64, 1);
    for kind in [NARROW, WIDE].concat() {
        let empty = Column::of(kind, &[]);
        check_verdicts(&empty, &empty, &[]);
        check_verdicts(&empty, &floats.slice(1, 0), &[]);
        check_verdicts(&empty, &floats.scalar(0), &[]);
        check_verdicts(&empty, &null_type(0), &[]);
    }
}
