//! The nearest float to each value: what promotion computes, and what "rounded" is measured by.

use std::ops::Range;

use super::routes::{self, exact_power_of_ten};
use crate::column::{Column, Kind, Values};
use crate::exec::bitmaps::Bitmaps;
use crate::exec::context::{Context, Grain};
use crate::exec::map::each;
use crate::exec::simd::vectorize;
use crate::exec::sweep::sweep;
use crate::exec::tiles::{Block, Lane, TILE_ROWS, TILE_WORDS, Tiles, tiles};
use crate::number::{Precision, Rounding, Truncated};
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator, Token};

/// Fills `out` with the nearest `f64` to each row from `start` on. An overflow gives an infinity.
pub(crate) fn nearest_doubles(token: Token, column: &Column, start: usize, out: &mut [f64]) {
    let rows = start..start + out.len();
    match (&column.values, column.scale) {
        (Values::F64(values), _) => out.copy_from_slice(&values[rows]),
        (Values::I64(values), 0) => convert(
            token,
            &values[rows],
            out,
            |value| value as f64,
            |value| from_halves(value.cast_unsigned(), 1 << 63),
        ),
        (Values::U64(values), 0) => {
            convert(token, &values[rows], out, |value| value as f64, |value| from_halves(value, 0))
        }
        (_, 0) if column.kind().bits() <= 32 => f64::widen(token, &column.values, start, out),
        _ if divide_short_decimals(token, column, rows.clone(), out) => {}
        _ => {
            let power_of_ten = exact_power_of_ten(column.scale);
            for (row, out) in rows.zip(out) {
                *out = quickly(column, row, power_of_ten).unwrap_or_else(|| {
                    column.number(row).round(Precision::Double, Rounding::Nearest)
                });
            }
        }
    }
}

/// Fills `out` if floats hold the unscaled values and the power of ten, and says whether they do.
/// Each quotient is then rounded once.
fn divide_short_decimals(
    token: Token,
    column: &Column,
    rows: Range<usize>,
    out: &mut [f64],
) -> bool {
    let Some(power_of_ten) = exact_power_of_ten(column.scale).filter(|_| column.scale > 0) else {
        return false;
    };
    match &column.values {
        Values::I128(values) => each(&values[rows], out, |value| {
            i64::try_from(value).map_or(f64::INFINITY, |value| value as f64)
        }),
        Values::I256(_) => return false,
        _ => nearest_doubles(token, &column.slice(rows).with_scale(0), 0, out),
    }
    vectorize!(token, |_| {
        let mut are_short = true;
        for value in out {
            are_short &= value.abs() < (1_u64 << 53) as f64;
            *value /= power_of_ten;
        }
        are_short
    })
}

/// Only AVX-512 has the `direct` conversion in vectors.
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn convert<T: Copy>(
    token: Token,
    values: &[T],
    out: &mut [f64],
    direct: impl Fn(T) -> f64,
    by_halves: impl Fn(T) -> f64,
) {
    vectorize!(token, |_| each(values, out, by_halves), avx512: each(values, out, direct))
}

/// Each half is made a float exactly, so their sum is rounded once. `bias` makes the word unsigned.
#[inline(always)]
fn from_halves(word: u64, bias: u64) -> f64 {
    let (high, low) = (0x453 << 52 | (word ^ bias) >> 32, 0x433 << 52 | word & 0xffff_ffff);
    let excess = ((1_u128 << 84) + (1 << 52) + u128::from(bias)) as f64;
    f64::from_bits(high) - excess + f64::from_bits(low)
}

/// The nearest `f64` to each row of a tile, borrowed if the column has them. The last block is padded.
pub(crate) fn nearest_tile<'a>(
    token: Token,
    column: &'a Column,
    rows: Range<usize>,
    buffer: &'a mut [f64; TILE_ROWS],
) -> &'a [Block<f64>] {
    match &column.values {
        _ if column.repeats => {
            nearest_doubles(token, column, 0, &mut buffer[..1]);
            let first = buffer[0];
            buffer.fill(first);
        }
        Values::F64(values) if rows.len().is_multiple_of(64) => return values[rows].as_chunks().0,
        _ => nearest_doubles(token, column, rows.start, &mut buffer[..rows.len()]),
    }
    &buffer.as_chunks().0[..rows.len().div_ceil(64)]
}

/// The nearest `f64` to a row, if its head tells.
#[inline]
fn quickly(column: &Column, row: usize, power_of_ten: Option<f64>) -> Option<f64> {
    let head = column.head(row)?;
    if head.sign == 0 {
        return Some(0.0);
    }
    let round = |sticky| Truncated::new(head, sticky).round(Precision::Double, Rounding::Nearest);
    if head.exponent == 0 {
        // Later digits matter only when the eleven bits after the significand are a tie.
        (head.bit_length <= 64 || head.leading & 0x7ff != 0x400).then(|| round(false))
    } else {
        // A quotient of two exact floats is rounded once.
        let power_of_ten = power_of_ten.filter(|_| column.scale != 0 && head.bit_length <= 53)?;
        Some(round(false) / power_of_ten)
    }
}

/// Like [`nearest_doubles`], in any precision and for a tile of rows.
pub(crate) fn nearest(
    token: Token,
    column: &Column,
    precision: Precision,
    rows: Range<usize>,
    out: &mut [f64],
) {
    nearest_doubles(token, column, rows.start, &mut out[..rows.len()]);
    if precision == Precision::Double {
        return;
    }
    // Below this, the double is the value itself.
    let exact_below = match column.precision() {
        None if column.is_integer() => (1_u64 << 53) as f64,
        _ => 0.0,
    };
    let is_float = column.precision().is_some();
    for (row, out) in rows.zip(out) {
        // The value is between the neighbours of its nearest double. If they round alike, so
        // does it; if not, rounding the double again could go the wrong way.
        *out = if is_float
            || out.abs() < exact_below
            || precision.narrow(out.next_down()) == precision.narrow(out.next_up())
        {
            precision.narrow(*out)
        } else {
            column.number(row).round(precision, Rounding::Nearest)
        };
    }
}

/// One bitmap: the rows that are equal, or whose float is the nearest to the other side.
pub(crate) fn eq_rounded(
    context: Context,
    nan: NanRule,
    left: &Column,
    right: &Column,
    len: usize,
) -> Bitmaps {
    let equal =
        |left, right| routes::test(context, &[Predicate::new(Operator::Eq, nan)], left, right, len);
    let (floats, precision, others) = match (left.precision(), right.precision()) {
        (Some(narrow), wide) if wide.is_none_or(|wide| narrow < wide) => (left, narrow, right),
        (wide, Some(narrow)) if wide.is_none_or(|wide| narrow < wide) => (right, narrow, left),
        _ => return equal(left, right),
    };
    if others.repeats {
        let rounded = others.number(0).round(precision, Rounding::Nearest);
        let rounded = rounded.is_finite().then(|| precision.scalar(rounded));
        return routes::test(
            context,
            &[Predicate::new(Operator::Eq, nan)],
            floats,
            rounded.as_ref().unwrap_or(others),
            len,
        );
    }
    let (token, both_floats) = (context.token, others.precision().is_some());
    match (others.kind(), others.scale, precision) {
        (Kind::I64, 0, Precision::Double) => {
            let by_halves = |value: i64| from_halves(value.cast_unsigned(), 1 << 63);
            return eq_converted(context, floats, others, len, |value| value as f64, by_halves);
        }
        (Kind::U64, 0, Precision::Double) => {
            let by_halves = |value| from_halves(value, 0);
            return eq_converted(context, floats, others, len, |value| value as f64, by_halves);
        }
        _ => {}
    }
    context.fill(1, len, Grain::Fine, &|rows, [out, ..]| {
        let (mut floats, mut wider) =
            (Tiles::<f64>::new(token, floats), Tiles::<f64>::new(token, others));
        let (mut rounded, mut unrounded) = ([0.0; TILE_ROWS], [0; TILE_WORDS]);
        for (rows, words) in tiles(rows) {
            nearest(token, others, precision, rows.clone(), &mut rounded);
            let (floats, out) = (floats.get(rows.clone()), &mut out[words]);
            let is_nearest = |float: f64, rounded| (float == rounded) & float.is_finite();
            sweep(token, floats, rounded.as_chunks().0, out, is_nearest);
            if both_floats {
                // Nothing rounds to NaN or an infinity, but another float can equal one.
                let nans_match = nan == NanRule::Greatest;
                let is_same = |a: f64, b: f64| (a == b) | (nans_match & a.is_nan() & b.is_nan());
                sweep(token, floats, wider.get(rows), &mut unrounded, is_same);
                out.iter_mut().zip(unrounded).for_each(|(word, same)| *word |= same);
            }
        }
    })
}

/// Doubles against 64-bit integers, in one pass. The conversions are those of [`convert`].
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn eq_converted<T: Lane>(
    context: Context,
    floats: &Column,
    integers: &Column,
    len: usize,
    direct: impl Fn(T) -> f64 + Sync,
    by_halves: impl Fn(T) -> f64 + Sync,
) -> Bitmaps {
    let token = context.token;
    context.fill(1, len, Grain::Coarse, &|rows, [out, ..]| {
        let (mut floats, mut integers) =
            (Tiles::<f64>::new(token, floats), Tiles::<T>::new(token, integers));
        for (rows, words) in tiles(rows) {
            let (left, right, out) =
                (floats.get(rows.clone()), integers.get(rows), &mut out[words]);
            match token {
                #[cfg(target_arch = "x86_64")]
                Token::Avx512(_) => sweep(token, left, right, out, |a, b| a == direct(b)),
                _ => sweep(token, left, right, out, |a, b| a == by_halves(b)),
            }
        }
    })
}
