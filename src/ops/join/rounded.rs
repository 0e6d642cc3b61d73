//! Counts the partners that a row would gain by rounding, without listing the pairs.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Int64Array};

use super::columns::{exact_pair, row_keys};
use super::matches::Matches;
use crate::Result;
use crate::column::Column;
use crate::column::operand::Operand;
use crate::compare::nearest::nearest;
use crate::exec::context::{Context, Grain};
use crate::exec::map::map;
use crate::number::Precision;
use crate::ops::keys::{Keys, float_words};
use crate::options::{NanRule, Options};

pub(super) fn count(
    options: &Options,
    left: &[&dyn Array],
    right: &[&dyn Array],
) -> Result<(Int64Array, Int64Array)> {
    let (context, nan) = (Context::new(options)?, options.nan);
    let exact =
        row_keys(options, left, right, &|left, right| exact_pair(context, nan, left, right))?;
    let rounded =
        row_keys(options, left, right, &|left, right| rounded_pair(context, nan, left, right))?;
    let gained = |ours: usize, theirs: usize| {
        let matches = |keys: &[Keys; 2]| Matches::new(context, &keys[ours], keys[theirs].clone());
        let (exact, rounded) = (matches(&exact), matches(&rounded));
        // Equal values that overflow the float, as only mixed columns have, match exactly alone.
        let gain = |(rounded, exact): (usize, usize)| rounded.saturating_sub(exact) as i64;
        Int64Array::from_iter_values(rounded.counts().zip(exact.counts()).map(gain))
    };
    Ok((gained(0, 1), gained(1, 0)))
}

fn rounded_pair(
    context: Context,
    nan: NanRule,
    left: &dyn Array,
    right: &dyn Array,
) -> Result<[ArrayRef; 2]> {
    let sides = [Operand::new(left)?, Operand::new(right)?];
    let widest_float = |side: &Operand| side.leaves.iter().filter_map(Column::precision).max();
    match sides.iter().filter_map(widest_float).min() {
        Some(precision) => Ok(sides.map(|side| rounded_keys(context, nan, &side, precision))),
        None => exact_pair(context, nan, left, right),
    }
}

fn rounded_keys(context: Context, nan: NanRule, side: &Operand, precision: Precision) -> ArrayRef {
    let floats = map(context, side, Grain::Fine, &|column, out| {
        nearest(context.token, column, precision, 0..out.len(), out);
        // Nothing finite is rounded to an infinity.
        let mut kept = vec![u64::MAX; out.len().div_ceil(64)];
        for row in (0..out.len()).filter(|&row| out[row].is_infinite()) {
            kept[row / 64] &= !(u64::from(column.head(row).is_some()) << (row % 64));
        }
        Some(kept)
    });
    let (words, nulls) = float_words(floats, nan);
    Arc::new(Int64Array::new(words.into(), nulls))
}
