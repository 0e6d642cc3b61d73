//! A side's keys as integers of the grid.

use std::borrow::Cow;
use std::ops::Range;

use num_bigint::{BigInt, BigUint};

use super::grid::Grid;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::exec::context::{Context, Grain};
use crate::exec::map::map;
use crate::options::Token;

/// The key at each place.
pub(super) enum Keys<'a, T> {
    Listed(Vec<T>),
    /// Converted a stretch at a time, so that the integers never leave the cache.
    Plain(&'a Column<'a>, Grid, Token),
}

impl<'a, T: Key> Keys<'a, T> {
    /// `order` has the row at each place, unless every row is at its own.
    pub(super) fn new(
        context: Context,
        grid: Grid,
        side: &'a Operand,
        order: Option<&[usize]>,
    ) -> Self {
        match (side.plain(), order) {
            (Some(column), None) => Self::Plain(column, grid, context.token),
            (None, None) => Self::Listed(T::of_rows(context, &grid, side)),
            (_, Some(order)) => {
                let keys = T::of_rows(context, &grid, side);
                Self::Listed(order.iter().map(|&row| keys[row].clone()).collect())
            }
        }
    }

    pub(super) fn at(&self, places: Range<usize>) -> Cow<'_, [T]> {
        match self {
            Self::Listed(keys) => keys[places].into(),
            Self::Plain(column, grid, token) => {
                T::of_column(*token, grid, &column.slice(places)).into()
            }
        }
    }

    /// The first of these places whose key is not before some value.
    pub(super) fn first_not(
        &self,
        mut places: Range<usize>,
        is_before: impl Fn(&T) -> bool,
    ) -> usize {
        while !places.is_empty() {
            let middle = places.start.midpoint(places.end);
            match is_before(&self.at(middle..middle + 1)[0]) {
                true => places.start = middle + 1,
                false => places.end = middle,
            }
        }
        places.start
    }
}

/// An integer type that holds the keys. A null or NaN gives any value.
pub(super) trait Key: Ord + Clone + Send + Sync {
    type Distance: Ord + Sync + TryFrom<BigUint>;

    fn distance(&self, other: &Self) -> Self::Distance;

    fn of_column(token: Token, grid: &Grid, column: &Column) -> Vec<Self>;

    fn of_rows(context: Context, grid: &Grid, side: &Operand) -> Vec<Self>;
}

macro_rules! fixed_width {
    ($($key:ty => $distance:ty),*) => {$(
        impl Key for $key {
            type Distance = $distance;

            #[inline]
            fn distance(&self, other: &Self) -> $distance {
                self.abs_diff(*other)
            }

            fn of_column(token: Token, grid: &Grid, column: &Column) -> Vec<Self> {
                let mut keys = vec![0; column.len()];
                grid.fill(token, column, &mut keys, |integer| integer as Self);
                keys
            }

            fn of_rows(context: Context, grid: &Grid, side: &Operand) -> Vec<Self> {
                let fill = |column: &Column, out: &mut [Self]| {
                    grid.fill(context.token, column, out, |integer| integer as Self);
                    None
                };
                map(context, side, Grain::of(side), &fill).0
            }
        }
    )*};
}

fixed_width!(i64 => u64, i128 => u128);

impl Key for BigInt {
    type Distance = BigUint;

    fn distance(&self, other: &Self) -> BigUint {
        (self - other).into_parts().1
    }

    fn of_column(_: Token, grid: &Grid, column: &Column) -> Vec<Self> {
        (0..column.len()).map(|row| grid.integer(&column.number(row))).collect()
    }

    fn of_rows(_: Context, grid: &Grid, side: &Operand) -> Vec<Self> {
        let integer = |row| side.number(row).map(|key| grid.integer(&key)).unwrap_or_default();
        (0..side.len()).map(integer).collect()
    }
}
