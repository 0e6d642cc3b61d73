//! Clips a column of 64-bit integers, times or floats in one pass.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::{ArrowNativeType, Buffer};
use rayon::prelude::*;

use super::Limit;
use super::edges::{Edge, Edges};
use crate::Result;
use crate::column::operand::Operand;
use crate::column::{Kind, Native};
use crate::exec::context::{Context, Grain};
use crate::exec::one_pass::one_pass;
use crate::exec::simd::vectorize;
use crate::ops::cast::whole_part;

/// `None` if the types need the general way, or if some row's bounds leave no value.
pub(super) fn clip(
    edges: &Edges,
    numbers: &ArrayRef,
    limits: &[Limit; 2],
    scalars: &[Option<Edge>; 2],
) -> Result<Option<ArrayRef>> {
    let words = Words { edges, numbers, limits, scalars };
    match edges.target.as_ref().map(|target| target.kind) {
        _ if edges.day().is_some() => Ok(None),
        Some(Kind::I64) => words.run([i64::MIN, i64::MAX], whole_bounds),
        Some(Kind::U64) => words.run([0, u64::MAX], |_, _, _| None),
        Some(Kind::F64) => words.run([f64::NEG_INFINITY, f64::INFINITY], |_, _, _| None),
        _ => Ok(None),
    }
}

/// Moves float bounds inward, or gives `None` if it cannot for some row.
type FromFloats<T> = fn(Context, &[f64], bool) -> Option<Vec<T>>;

/// Rows whose bounds are converted at a time, so few that those stay in the cache.
const STRETCH: usize = 2048;

enum Bound<'a, T> {
    Scalar(T),
    Rows(&'a [T]),
    /// With the way to move them inward, and whether this is the low bound.
    Floats(&'a [f64], FromFloats<T>, bool),
}

impl<T: Copy> Bound<'_, T> {
    fn rows(&self, context: Context, rows: Range<usize>) -> Option<Cow<'_, [T]>> {
        Some(match *self {
            Self::Scalar(value) => vec![value; rows.len()].into(),
            Self::Rows(values) => values[rows].into(),
            Self::Floats(floats, inward, is_low) => inward(context, &floats[rows], is_low)?.into(),
        })
    }
}

struct Words<'a> {
    edges: &'a Edges<'a>,
    numbers: &'a ArrayRef,
    limits: &'a [Limit; 2],
    scalars: &'a [Option<Edge>; 2],
}

impl Words<'_> {
    fn run<T: Native + ArrowNativeType>(
        &self,
        extremes: [T; 2],
        from_floats: FromFloats<T>,
    ) -> Result<Option<ArrayRef>> {
        let (context, column) = (self.edges.context, Operand::new(self.numbers)?);
        let Some(values) = T::unwrap(&column.leaves[0].values) else { return Ok(None) };
        let given = [Operand::new(&self.limits[0].values)?, Operand::new(&self.limits[1].values)?];
        let mut bounds = Vec::new();
        for (side, given) in given.iter().enumerate() {
            bounds.extend(match &self.scalars[side] {
                Some(Edge::At(edge)) => self
                    .edges
                    .written(&edge.to_scalar().into_inner())?
                    .map(|it| Bound::Scalar(it.to_data().buffer::<T>(0)[0])),
                Some(_) => Some(Bound::Scalar(extremes[side])),
                None => self.of_rows(given, column.leaves[0].scale, side == 0, from_floats),
            });
        }
        let clipped = match &bounds[..] {
            &[Bound::Scalar(low), Bound::Scalar(high)] => {
                one_pass(context, values, |value| clamped(value, low, high))
            }
            [low, high] => by_rows(context, values, [low, high]),
            _ => None,
        };
        let Some(clipped) = clipped else { return Ok(None) };
        let data = self.numbers.to_data().into_builder().buffers(vec![Buffer::from_vec(clipped)]);
        Ok(Some(make_array(data.build()?)))
    }

    /// A column of bounds as `T`, if that is quick to get.
    fn of_rows<'a, T: Native>(
        &self,
        given: &'a Operand,
        scale: i8,
        is_low: bool,
        from_floats: FromFloats<T>,
    ) -> Option<Bound<'a, T>> {
        let is_any_word_held = !self.edges.own.is_decimal();
        let leaf = given.plain().filter(|leaf| leaf.scale == scale && is_any_word_held)?;
        given.nulls(given.len()).is_none().then_some(())?;
        match T::unwrap(&leaf.values) {
            Some(same) => Some(Bound::Rows(same)),
            None => Some(Bound::Floats(given.as_slice()?, from_floats, is_low)),
        }
    }
}

fn whole_bounds(context: Context, floats: &[f64], is_low: bool) -> Option<Vec<i64>> {
    let convert = |whole: f64| (whole_part(whole), whole.abs() < (1_u64 << 63) as f64);
    match is_low {
        true => one_pass(context, floats, |float| convert(float.ceil())),
        false => one_pass(context, floats, |float| convert(float.floor())),
    }
}

/// The clipped value, and whether the bounds leave any. A NaN passes every test.
#[inline(always)]
fn clamped<T: PartialOrd + Copy>(value: T, low: T, high: T) -> (T, bool) {
    let raised = if value < low { low } else { value };
    (if raised > high { high } else { raised }, !low.gt(&high))
}

fn by_rows<T: Native + ArrowNativeType>(
    context: Context,
    values: &[T],
    bounds: [&Bound<T>; 2],
) -> Option<Vec<T>> {
    let clip_stretch = |(index, out): (usize, &mut [T])| {
        let rows = index * STRETCH..index * STRETCH + out.len();
        let [low, high] = bounds.map(|bound| bound.rows(context, rows.clone()));
        let (values, low, high) = (&values[rows], &*low?, &*high?);
        let are_good = vectorize!(context.token, |_| {
            let mut are_good = true;
            for (((out, &value), &low), &high) in out.iter_mut().zip(values).zip(low).zip(high) {
                let (result, is_good) = clamped(value, low, high);
                (*out, are_good) = (result, are_good & is_good);
            }
            are_good
        });
        are_good.then_some(())
    };
    let mut clipped = vec![T::default(); values.len()];
    match context.splits(values.len(), Grain::Coarse) {
        true => clipped.par_chunks_mut(STRETCH).enumerate().try_for_each(clip_stretch),
        false => clipped.chunks_mut(STRETCH).enumerate().try_for_each(clip_stretch),
    }?;
    Some(clipped)
}
