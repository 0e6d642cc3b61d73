//! The Arrow side of every operation: checks operands, and handles nulls apart from values.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{Array, BooleanArray, Datum, DictionaryArray, Int8Array, StringArray};
use arrow_buffer::bit_chunk_iterator::BitChunks;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::ArrowError;

use crate::Result;
use crate::column::operand::Operand;
use crate::column::refusal;
use crate::compare::{classify, nearest, routes};
use crate::exec::bitmaps::{into_buffer, into_bytes};
use crate::exec::context::Context;
use crate::exec::encoded::{Query, evaluate};
use crate::options::predicate::Predicate;
use crate::options::{Branch, Operator, Options};

/// Each method fails as [`eq`](crate::eq) does.
impl Options {
    /// `lhs operator rhs` for each row. The type's own example shows it.
    pub fn apply(
        &self,
        operator: Operator,
        lhs: &dyn Datum,
        rhs: &dyn Datum,
    ) -> Result<BooleanArray> {
        let predicates = [Predicate::new(operator, self.nan)];
        let ([values], nulls) =
            self.run(operator.name(), lhs, rhs, &|context, left, right, len| {
                routes::test(context, &predicates, left, right, len)
            })?;
        Ok(match operator {
            Operator::Distinct => BooleanArray::new(nulls.distinct(&values, false), None),
            Operator::NotDistinct => BooleanArray::new(nulls.distinct(&values, true), None),
            _ => BooleanArray::new(values, nulls.either()),
        })
    }

    /// [`compare`](crate::compare) with these options.
    pub fn compare(&self, lhs: &dyn Datum, rhs: &dyn Datum) -> Result<Int8Array> {
        let ([at_most, at_least], nulls) = self.three_way(lhs, rhs)?;
        let signs = into_bytes([&at_most, &at_least], |[at_most, at_least]| {
            (at_least & !at_most) | ((at_most & !at_least) * 0xff)
        });
        Ok(Int8Array::new(signs.into(), nulls.either_or_not(&at_most | &at_least)))
    }

    /// The rows that are `<=`, and those that are `>=`.
    fn three_way(&self, lhs: &dyn Datum, rhs: &dyn Datum) -> Result<([BooleanBuffer; 2], Nulls)> {
        let predicates = Predicate::three_way(self.nan);
        self.run("with", lhs, rhs, &|context, left, right, len| {
            routes::test(context, &predicates, left, right, len)
        })
    }

    /// [`classify`](crate::classify) with these options.
    pub fn classify(&self, lhs: &dyn Datum, rhs: &dyn Datum) -> Result<DictionaryArray<Int8Type>> {
        let ([ones, twos, fours], nulls) = self.run("with", lhs, rhs, &classify::classify)?;
        let keys = into_bytes([&ones, &twos, &fours], |[ones, twos, fours]| {
            ones + 2 * twos + 4 * fours - (ones | twos | fours)
        });
        let keys = Int8Array::new(keys.into(), nulls.either_or_not(&(&ones | &twos) | &fours));
        DictionaryArray::try_new(
            keys,
            Arc::new(StringArray::from_iter_values(Branch::ALL.map(Branch::name))),
        )
    }

    /// [`eq_rounded`](crate::eq_rounded) with these options.
    pub fn eq_rounded(&self, lhs: &dyn Datum, rhs: &dyn Datum) -> Result<BooleanArray> {
        self.mask(lhs, rhs, &|context, left, right, len| {
            nearest::eq_rounded(context, self.nan, left, right, len)
        })
    }

    /// A query's one bitmap, with a null where either side has one.
    pub(super) fn mask(
        &self,
        lhs: &dyn Datum,
        rhs: &dyn Datum,
        query: Query,
    ) -> Result<BooleanArray> {
        let ([values], nulls) = self.run("with", lhs, rhs, query)?;
        Ok(BooleanArray::new(values, nulls.either()))
    }

    /// `between` stands between the two types in an error.
    fn run<const N: usize>(
        &self,
        between: &str,
        lhs: &dyn Datum,
        rhs: &dyn Datum,
        query: Query,
    ) -> Result<([BooleanBuffer; N], Nulls)> {
        let (mut left, mut right) = (lhs.get(), rhs.get());
        let counts = self.counts([left.0, right.0])?;
        if let Some(counts) = &counts {
            (left.0, right.0) = (counts[0].as_ref(), counts[1].as_ref());
        }
        let len = check(left, right).map_err(|cause| {
            let (left, right) = (left.0.data_type(), right.0.data_type());
            ArrowError::InvalidArgumentError(format!(
                "cannot compare {left} {between} {right}: {cause}"
            ))
        })?;
        let context = Context::new(self)?;
        let [left, right] = [left, right].map(|(array, is_scalar)| {
            Operand::new(array)
                .map(|operand| if is_scalar { operand.into_scalar() } else { operand })
        });
        let (left, right) = (left?, right?);
        Ok((evaluate(context, query, &left, &right, len), Nulls(left.nulls(len), right.nulls(len))))
    }
}

/// [`Options::compare`] as masks: the rows that are `<=`, and those that are `>=`. An unordered row
/// is in neither, and what they say of the nulls means nothing.
pub fn order_masks(
    options: &Options,
    lhs: &dyn Datum,
    rhs: &dyn Datum,
) -> Result<([BooleanBuffer; 2], Option<NullBuffer>)> {
    options.three_way(lhs, rhs).map(|(masks, nulls)| (masks, nulls.either()))
}

/// How many rows [`Options::classify`] gives each of [`Branch::ALL`].
pub fn count_branches(
    options: &Options,
    lhs: &dyn Datum,
    rhs: &dyn Datum,
) -> Result<[usize; Branch::ALL.len()]> {
    let (digits, nulls): ([_; 3], _) = options.run("with", lhs, rhs, &classify::classify)?;
    let valid = nulls
        .either()
        .map_or_else(|| BooleanBuffer::new_set(digits[0].len()), NullBuffer::into_inner);
    let by_value = digits.map(|ones| [!&ones, ones]);
    Ok(Branch::ALL.map(|branch| {
        let masks =
            by_value.iter().enumerate().map(|(at, it)| &it[(branch as usize + 1) >> at & 1]);
        masks.fold(valid.clone(), |rows, mask| &rows & mask).count_set_bits()
    }))
}

/// The number of rows, or why there is no comparing these two.
pub(super) fn check(
    left: (&dyn Array, bool),
    right: (&dyn Array, bool),
) -> std::result::Result<usize, String> {
    for (array, is_scalar) in [left, right] {
        if let Some(cause) = refusal(array.data_type()) {
            return Err(cause);
        }
        if is_scalar && array.len() != 1 {
            return Err(format!("a scalar must have one row, not {}", array.len()));
        }
    }
    match (left, right) {
        ((_, true), (column, _)) | ((column, _), (_, true)) => Ok(column.len()),
        ((left, _), (right, _)) if left.len() == right.len() => Ok(left.len()),
        ((left, _), (right, _)) => Err(format!(
            "the lengths differ, {} and {} rows; only a scalar is broadcast",
            left.len(),
            right.len()
        )),
    }
}

/// The nulls of the two sides.
struct Nulls(Option<NullBuffer>, Option<NullBuffer>);

impl Nulls {
    fn either(self) -> Option<NullBuffer> {
        NullBuffer::union(self.0.as_ref(), self.1.as_ref())
    }

    fn either_or_not(self, valid: BooleanBuffer) -> Option<NullBuffer> {
        let valid = Some(NullBuffer::new(valid)).filter(|valid| valid.null_count() > 0);
        NullBuffer::union(self.either().as_ref(), valid.as_ref())
    }

    /// `distinct` from the unequal rows or, if `negated`, `not_distinct` from the equal ones.
    fn distinct(self, values: &BooleanBuffer, negated: bool) -> BooleanBuffer {
        if matches!(self, Self(None, None)) {
            return values.clone();
        }
        let chunks =
            [&self.0, &self.1].map(|nulls| nulls.as_ref().map(|nulls| nulls.inner().bit_chunks()));
        let [mut left, mut right] =
            chunks.each_ref().map(|chunks| chunks.as_ref().map(BitChunks::iter_padded));
        let valid =
            |words: &mut Option<_>| words.as_mut().and_then(Iterator::next).unwrap_or(u64::MAX);
        let flip = u64::from(negated).wrapping_neg();
        let values_chunks = values.bit_chunks();
        let words = values_chunks.iter_padded().take(values.len().div_ceil(64)).map(|word| {
            let (left, right) = (valid(&mut left), valid(&mut right));
            ((left ^ right) | ((word ^ flip) & left)) ^ flip
        });
        into_buffer(words.collect(), values.len())
    }
}
