//! Binary search for values of one type in a sorted column of another.

use std::ops::Range;

use arrow_array::{Array, Int64Array};
use arrow_schema::ArrowError;

use crate::Result;
use crate::column::operand::Operand;
use crate::column::{Column, refusal};
use crate::compare::routes;
use crate::exec::bitmaps::bit;
use crate::exec::context::{Context, Grain};
use crate::exec::map::map;
use crate::options::names::named_enum;
use crate::options::predicate::Predicate;
use crate::options::{NanRule, Operator, Options};

named_enum! {
    /// Where a value goes among the rows that equal it.
    ///
    /// ```
    /// assert_eq!("right".parse::<exactcmp::Side>()?, exactcmp::Side::Right);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub enum Side ("side") {
        /// Before them.
        Left = "left",
        /// After them.
        Right = "right",
    }
}

/// For each of `values`, the row of `sorted` before which to insert it. A null gives a null.
///
/// `sorted` must ascend with NaN last, which is not checked. It may have nulls at either end.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let ids = Int64Array::from_iter_values((1 << 60) - 2..(1 << 60) + 2);
/// let floats = Float64Array::from(vec![2_f64.powi(60)]);
/// assert_eq!(exactcmp::searchsorted(&ids, &floats, exactcmp::Side::Left)?.value(0), 2);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If a side is not numeric or is malformed, or `sorted` has a null between two numbers.
pub fn searchsorted(sorted: &dyn Array, values: &dyn Array, side: Side) -> Result<Int64Array> {
    Options::new().searchsorted(sorted, values, side)
}

impl Options {
    /// [`searchsorted`] with these options. NaN is last under both rules.
    pub fn searchsorted(
        &self,
        sorted: &dyn Array,
        values: &dyn Array,
        side: Side,
    ) -> Result<Int64Array> {
        if let Some([sorted, values]) = self.counts([sorted, values])? {
            return self.searchsorted(&sorted, &values, side);
        }
        let types = [sorted.data_type(), values.data_type()];
        let refused = |cause| {
            let message = format!("cannot search {} for {}: {cause}", types[0], types[1]);
            ArrowError::InvalidArgumentError(message)
        };
        if let Some(cause) = types.into_iter().find_map(refusal) {
            return Err(refused(cause));
        }
        let (sorted, values) = (Operand::new(sorted)?, Operand::new(values)?);
        let operator = if side == Side::Left { Operator::Lt } else { Operator::LtEq };
        let context = Context::new(self)?;
        let search = Search {
            context: context.single_threaded(),
            rows: rows_with_numbers(&sorted).map_err(refused)?,
            sorted: &sorted,
            is_before: Predicate::new(operator, NanRule::Greatest),
        };
        let (places, nulls) = map(context, &values, Grain::Fine, &|values, out| {
            let mut places = vec![search.rows.start; out.len()];
            search.run(values, &mut places);
            out.iter_mut().zip(places).for_each(|(out, place)| *out = place as i64);
            None
        });
        Ok(Int64Array::new(places.into(), nulls))
    }
}

fn rows_with_numbers(sorted: &Operand) -> std::result::Result<Range<usize>, String> {
    let Some(nulls) = sorted.nulls(sorted.len()) else { return Ok(0..sorted.len()) };
    let mut runs = nulls.valid_slices();
    match (runs.next().unwrap_or_default(), runs.next()) {
        ((start, end), None) => Ok(start..end),
        ((_, end), _) => Err(format!("it is not sorted: row {end} is a null between numbers")),
    }
}

struct Search<'a> {
    context: Context,
    sorted: &'a Operand<'a>,
    rows: Range<usize>,
    is_before: Predicate,
}

impl Search<'_> {
    /// All the values take each halving together: their cache misses overlap, and one call of a
    /// comparison kernel decides them all, with no branch to mispredict.
    fn run(&self, values: &Column, places: &mut [usize]) {
        let (mut width, mut probes) = (self.rows.len(), places.to_vec());
        while width > 0 {
            // Each answer is within `place..=place + width`.
            let step = width.div_ceil(2);
            probes.iter_mut().zip(&*places).for_each(|(probe, place)| *probe = place + step - 1);
            let before = self.are_before(&probes, values);
            for (places, word) in places.chunks_mut(64).zip(before) {
                for (index, place) in places.iter_mut().enumerate() {
                    *place += step * usize::from(bit(&[word], index));
                }
            }
            width -= step;
        }
    }

    fn are_before(&self, probes: &[usize], values: &Column) -> Vec<u64> {
        if let Some(leaf) = self.sorted.plain() {
            let (probed, len) = (leaf.pick(probes), probes.len());
            let [words, ..] = routes::test(self.context, &[self.is_before], &probed, values, len);
            return words;
        }
        let mut words = vec![0; probes.len().div_ceil(64)];
        for (row, &probe) in probes.iter().enumerate() {
            let (probed, value) = (self.sorted.number(probe), values.number(row));
            let order = probed.and_then(|probed| probed.order(&value, NanRule::Greatest));
            let is_before = self.is_before.holds(order);
            words[row / 64] |= u64::from(is_before) << (row % 64);
        }
        words
    }
}
