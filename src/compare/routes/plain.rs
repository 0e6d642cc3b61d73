//! Pairs that the CPU compares exactly itself, once the narrower side is widened.

use half::f16;

use super::Comparison;
use crate::column::Kind;
use crate::exec::bitmaps::Bitmaps;
use crate::exec::context::Grain;
use crate::exec::sweep::sweep;
use crate::exec::tiles::{Block, Lane, Tiles, tiles};
use crate::options::predicate::{Predicate, Relation};
use crate::options::{NanRule, Token};

/// Both sides are integers of up to 64 bits, or each is a float or an integer of up to 32.
pub(super) fn run(comparison: Comparison) -> Bitmaps {
    let sides = [comparison.left.kind(), comparison.right.kind()];
    let widest = |bits: fn(Kind) -> u32| bits(sides[0]).max(bits(sides[1]));
    if sides == [Kind::F16; 2] {
        return run_as::<f16, f16>(comparison);
    }
    if sides.iter().any(|kind| kind.precision().is_some()) {
        return match widest(|kind| kind.bits() << u32::from(kind.precision().is_none())) {
            ..=32 => run_as::<f32, f32>(comparison),
            _ => run_as::<f64, f64>(comparison),
        };
    }
    if sides.iter().all(|kind| kind.is_unsigned()) {
        return match widest(Kind::bits) {
            8 => run_as::<u8, u8>(comparison),
            16 => run_as::<u16, u16>(comparison),
            32 => run_as::<u32, u32>(comparison),
            _ => run_as::<u64, u64>(comparison),
        };
    }
    match widest(|kind| kind.bits() << u32::from(kind.is_unsigned())) {
        8 => run_as::<i8, i8>(comparison),
        16 => run_as::<i16, i16>(comparison),
        32 => run_as::<i32, i32>(comparison),
        64 => run_as::<i64, i64>(comparison),
        _ if sides[0] == Kind::U64 => comparison.swapped(run),
        _ => run_as::<i64, u64>(comparison),
    }
}

pub(super) fn run_as<A: Lane + Relate<B>, B: Lane>(comparison: Comparison) -> Bitmaps {
    let token = comparison.context.token;
    comparison.fill(Grain::Coarse, &|rows, out| {
        let (mut left, mut right) =
            (Tiles::<A>::new(token, comparison.left), Tiles::<B>::new(token, comparison.right));
        for (rows, words) in tiles(rows) {
            let (left, right) = (left.get(rows.clone()), right.get(rows));
            for (&predicate, out) in comparison.predicates.iter().zip(out.iter_mut()) {
                A::relate(token, predicate, left, right, &mut out[words.clone()]);
            }
        }
    })
}

pub(super) trait Relate<B>: Sized {
    fn relate(
        token: Token,
        predicate: Predicate,
        left: &[Block<Self>],
        right: &[Block<B>],
        out: &mut [u64],
    );
}

macro_rules! relate {
    ($($left:ty, $right:ty;)* |$token:ident, $predicate:ident, $a:ident, $b:ident, $out:ident| $body:block) => {$(
        impl Relate<$right> for $left {
            fn relate($token: Token, $predicate: Predicate, $a: &[Block<Self>], $b: &[Block<$right>], $out: &mut [u64]) {
                $body
            }
        }
    )*};
}

relate! {
    i8, i8; i16, i16; i32, i32; i64, i64; i128, i128; u8, u8; u16, u16; u32, u32; u64, u64;
    |token, predicate, left, right, out| {
        let less = |left, right, out: &mut _| sweep(token, left, right, out, |a: Self, b: Self| a < b);
        match predicate.relation {
            Relation::Eq => sweep(token, left, right, out, |a, b| a == b),
            Relation::Lt | Relation::GtEq => less(left, right, out),
            Relation::Gt | Relation::LtEq => less(right, left, out),
        }
        finish_total(predicate, out);
    }
}

relate! {
    i64, u64;
    |token, predicate, left, right, out| {
        match predicate.relation {
            Relation::Eq => sweep(token, left, right, out, |a, b| (a >= 0) & (a.cast_unsigned() == b)),
            Relation::Lt | Relation::GtEq => sweep(token, left, right, out, |a, b| (a < 0) | (a.cast_unsigned() < b)),
            Relation::Gt | Relation::LtEq => sweep(token, left, right, out, |a, b| (a >= 0) & (a.cast_unsigned() > b)),
        }
        finish_total(predicate, out);
    }
}

relate! {
    f16, f16; f32, f32; f64, f64;
    |token, predicate, left, right, out| {
        let (left, right) = match predicate.relation {
            Relation::Gt | Relation::GtEq => (right, left),
            _ => (left, right),
        };
        match (predicate.nan, predicate.relation) {
            (NanRule::Ieee, Relation::Eq) => sweep_keys(token, left, right, out, |a, b| a == b),
            (NanRule::Ieee, Relation::Lt | Relation::Gt) => sweep_keys(token, left, right, out, |a, b| a < b),
            (NanRule::Ieee, _) => sweep_keys(token, left, right, out, |a, b| a <= b),
            (_, Relation::Eq) => sweep_keys(token, left, right, out, |a, b| (a == b) | (a.is_nan() & b.is_nan())),
            (_, Relation::Lt | Relation::Gt) => sweep_keys(token, left, right, out, |a, b| !((a >= b) | a.is_nan())),
            (_, _) => sweep_keys(token, left, right, out, |a, b| (a <= b) | b.is_nan()),
        }
        predicate.finish(out);
    }
}

/// A float, with a key that the processor orders as it does the float.
trait Keyed: Copy {
    type Key;

    fn key(self) -> Self::Key;
}

macro_rules! keyed {
    ($($float:ty => $key:ty, |$value:ident| $body:expr;)*) => {$(
        impl Keyed for $float {
            type Key = $key;

            #[inline(always)]
            fn key(self) -> $key {
                let $value = self;
                $body
            }
        }
    )*};
}

keyed! {
    f32 => f32, |value| value;
    f64 => f64, |value| value;
    // The bits of a magnitude are in its order, which is far cheaper to keep than its value.
    f16 => f32, |value| {
        let (bits, magnitude) = (u32::from(value.to_bits()), i32::from(value.to_bits() & 0x7fff));
        let key = if magnitude > 0x7c00 { f32::NAN } else { magnitude as f32 };
        f32::from_bits(key.to_bits() | bits >> 15 << 31)
    };
}

#[inline(always)]
fn sweep_keys<T: Keyed>(
    token: Token,
    left: &[Block<T>],
    right: &[Block<T>],
    out: &mut [u64],
    holds: impl Fn(T::Key, T::Key) -> bool,
) {
    sweep(
        token,
        left,
        right,
        out,
        #[inline(always)]
        |a, b| holds(a.key(), b.key()),
    );
}

/// Integers are totally ordered, so `<=` and `>=` were computed as their opposites.
pub(super) fn finish_total(predicate: Predicate, out: &mut [u64]) {
    let opposite = matches!(predicate.relation, Relation::LtEq | Relation::GtEq);
    Predicate { negated: predicate.negated ^ opposite, ..predicate }.finish(out);
}
