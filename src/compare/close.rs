//! `math.isclose`'s rule. Floats settle the rows that are not near the limit, and exact arithmetic
//! the rest.

use super::nearest::nearest_tile;
use super::routes;
use crate::column::Column;
use crate::exec::bitmaps::{Bitmaps, first_bits};
use crate::exec::context::{Context, Grain};
use crate::exec::simd::{Simd, vectorize};
use crate::exec::tiles::{Block, TILE_ROWS, TILE_WORDS, tiles};
use crate::number::{Number, Precision, Rounding, are_close};
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator, Token};

/// Neither is negative or NaN.
pub(crate) struct Tolerance {
    pub relative: Number,
    pub absolute: Number,
}

/// One bitmap: the rows that are equal or close.
pub(crate) fn isclose(
    context: Context,
    nan: NanRule,
    tolerance: &Tolerance,
    [left, right]: [&Column; 2],
    len: usize,
) -> Bitmaps {
    let Tolerance { relative, absolute } = tolerance;
    let rough = [relative, absolute].map(|it| it.round(Precision::Double, Rounding::Nearest));
    let (token, equal) = (context.token, [Predicate::new(Operator::Eq, nan)]);
    context.fill(1, len, Grain::Fine, &|rows, [out, ..]| {
        let [mut a, mut b] = [[0.0; TILE_ROWS]; 2];
        let mut doubtful = [0; TILE_WORDS];
        for (rows, words) in tiles(rows) {
            let a = nearest_tile(token, left, rows.clone(), &mut a);
            let b = nearest_tile(token, right, rows.clone(), &mut b);
            let (out, doubtful) = (&mut out[words.clone()], &mut doubtful[..words.len()]);
            settle(token, [a, b], rough, out, doubtful);
            doubtful[words.len() - 1] &= first_bits(rows.len() - 64 * (words.len() - 1));
            if doubtful.iter().all(|&word| word == 0) {
                continue;
            }
            let [a, b] = [left, right].map(|side| match side.repeats {
                true => side.clone(),
                false => side.slice(rows.clone()),
            });
            let [same, ..] = routes::test(context.single_threaded(), &equal, &a, &b, rows.len());
            for (block, (word, doubtful)) in out.iter_mut().zip(doubtful).enumerate() {
                *word |= same[block];
                let mut open = *doubtful & !same[block];
                while open != 0 {
                    let bit = open.trailing_zeros() as usize;
                    let [a, b] = [&a, &b].map(|side| side.number(64 * block + bit));
                    *word |= u64::from(are_close(&a, &b, relative, absolute)) << bit;
                    open &= open - 1;
                }
            }
        }
    })
}

/// Sets the rows that are surely close, and those that may be.
///
/// Each value and tolerance is within 2^-53 of its float, relatively, or within 2^-1075 if that is
/// subnormal. So the true distance is within `2^-51 * size` of `distance`, and the true limit within
/// `2^-51 * limit` of `limit`, but for underflow, which the last term covers. NaN and overflow fail
/// both tests.
fn settle(
    token: Token,
    [left, right]: [&[Block<f64>]; 2],
    [relative, absolute]: [f64; 2],
    close: &mut [u64],
    doubtful: &mut [u64],
) {
    let larger = |a: f64, b: f64| if a > b { a } else { b };
    let underflow = f64::MIN_POSITIVE * (1.0 + relative);
    vectorize!(token, |simd| {
        for (((left, right), close), doubtful) in left.iter().zip(right).zip(close).zip(doubtful) {
            let (mut near, mut far) = ([0; 64], [0; 64]);
            for row in 0..64 {
                let (a, b) = (left[row], right[row]);
                let (distance, size) = ((a - b).abs(), larger(a.abs(), b.abs()));
                let limit = larger(relative * size, absolute);
                let error = (size + limit) * (4.0 * f64::EPSILON) + underflow;
                near[row] = u8::from(limit - distance > error).wrapping_neg();
                far[row] = u8::from(distance - limit > error).wrapping_neg();
            }
            *close = simd.pack_bytes(near);
            *doubtful = !(*close | simd.pack_bytes(far));
        }
    })
}
