//! Inputs after public bug reports on other tools' filters, sets, joins, searches and casts.

use arrow_array::cast::AsArray;
use arrow_array::*;
use arrow_schema::DataType;
use exactcmp::{Bound, JoinKind, Operator, Side};

fn pairs(left: &dyn Array, right: &dyn Array) -> Vec<(i64, i64)> {
    let (left, right) = exactcmp::join_indices(&[left], &[right], JoinKind::Inner).unwrap();
    left.iter().flatten().zip(right.iter().flatten()).collect()
}

#[test]
fn lance_9317_a_fractional_bound_on_integers() {
    let bound = exactcmp::bound(Operator::Gt, &1.5.into(), &DataType::Int64).unwrap();
    let Bound::Compare(Operator::Gt, scalar) = bound else { panic!("{bound:?}") };
    assert_eq!(scalar.into_inner().as_primitive(), &Int64Array::from(vec![1]));
}

#[test]
fn pandas_61676_signed_among_unsigned() {
    let column = Int64Array::from(vec![1378774140726870442, 1378774140726870528]);
    let values = UInt64Array::from(vec![1378774140726870528]);
    assert_eq!(exactcmp::isin(&column, &values).unwrap(), vec![false, true].into());
}

#[test]
fn polars_17771_integers_among_fractions() {
    let (column, values) = (Int64Array::from(vec![1, 2, 3, 4]), Float64Array::from(vec![2.0, 2.5]));
    assert_eq!(exactcmp::isin(&column, &values).unwrap(), vec![false, true, false, false].into());
}

#[test]
fn clickhouse_21794_unsigned_joined_with_signed() {
    let (left, right) =
        (UInt64Array::from_iter_values(0..=9), Int64Array::from_iter_values(-1..=8));
    assert_eq!(pairs(&left, &right), (0..9).map(|row| (row, row + 1)).collect::<Vec<_>>());
    assert_eq!(pairs(&UInt64Array::from(vec![u64::MAX]), &right), []);
}

#[test]
fn pandas_68372_an_integer_joined_with_its_rounding() {
    let float = Float64Array::from(vec![9007199254740992.0]);
    assert_eq!(pairs(&Int64Array::from(vec![(1 << 53) + 1]), &float), []);
}

#[test]
fn datafusion_22490_the_two_zeros_joined() {
    assert_eq!(pairs(&Float64Array::from(vec![0.0]), &Float64Array::from(vec![-0.0])), [(0, 0)]);
}

#[test]
fn dask_4574_equal_keys_share_a_partition() {
    assert_eq!(exactcmp::hash(&Int64Array::from(vec![7])).unwrap().values(), &[7]);
    assert_eq!(exactcmp::hash(&Float64Array::from(vec![7.0])).unwrap().values(), &[7]);
}

#[test]
fn numpy_29727_a_signed_value_in_unsigned_rows() {
    let sorted = UInt64Array::from_iter_values(1 << 62..(1 << 62) + 100);
    let value = Int64Array::from(vec![(1 << 62) + 25]);
    assert_eq!(exactcmp::searchsorted(&sorted, &value, Side::Left).unwrap().values(), &[25]);
}

#[test]
fn arrow_35563_a_large_integer_that_a_float_holds() {
    let result = exactcmp::cast(&Int64Array::from(vec![1 << 54]), &DataType::Float64).unwrap();
    assert_eq!(result.as_primitive(), &Float64Array::from(vec![18014398509481984.0]));
}
