//! Comparison of plain slices. Either side may be a single value, which stands for every row.
//!
//! Every function fails if two slices differ in length, or the instruction set is not available.

use std::cmp::Ordering;

use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;

use crate::Result;
use crate::column::{Column, Native};
use crate::compare::{nearest, routes};
use crate::exec::bitmaps::{Bitmaps, bit, into_buffer};
use crate::exec::context::Context;
use crate::exec::encoded::Query;
use crate::options::predicate::Predicate;
use crate::options::{Branch, Operator, Options};

/// `f16`, `f32`, `f64`, and the integers from 8 to 128 bits. Also Arrow's `i256`.
pub trait Element: Native {}

impl<T: Native> Element for T {}

/// An [`Element`], or a reference to a slice, array or vector of them.
pub trait Side: sealed::AsColumn {}

impl<T: sealed::AsColumn> Side for T {}

mod sealed {
    use super::{Column, Element};

    pub trait AsColumn {
        fn as_column(&self) -> Column<'_>;
    }

    impl<T: Element> AsColumn for T {
        fn as_column(&self) -> Column<'_> {
            Column::new(std::slice::from_ref(self)).repeated()
        }
    }

    impl AsColumn for Column<'_> {
        fn as_column(&self) -> Column<'_> {
            self.clone()
        }
    }

    impl<T: Element> AsColumn for &[T] {
        fn as_column(&self) -> Column<'_> {
            Column::new(*self)
        }
    }

    impl<T: Element, const N: usize> AsColumn for &[T; N] {
        fn as_column(&self) -> Column<'_> {
            Column::new(self.as_slice())
        }
    }

    impl<T: Element> AsColumn for &Vec<T> {
        fn as_column(&self) -> Column<'_> {
            Column::new(self.as_slice())
        }
    }
}

/// A bit for each row: whether `left operator right` holds.
///
/// ```
/// use exactcmp::{Operator, Options, slice};
///
/// let below = slice::apply(Operator::Lt, &[1, 1, 2, 2], 1.5, &Options::new())?;
/// assert_eq!(below.iter().collect::<Vec<_>>(), [true, true, false, false]);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn apply(
    operator: Operator,
    left: impl Side,
    right: impl Side,
    options: &Options,
) -> Result<BooleanBuffer> {
    let predicates = [Predicate::new(operator, options.nan)];
    let test = |context, left: &Column, right: &Column, len| {
        routes::test(context, &predicates, left, right, len)
    };
    let ([words, ..], len) = run(left.as_column(), right.as_column(), options, &test)?;
    Ok(into_buffer(words, len))
}

/// How each row compares, or `None` where it is unordered.
///
/// ```
/// use exactcmp::{Options, slice};
///
/// let order = slice::compare(&[-1_i64], &[u64::MAX], &Options::new())?;
/// assert_eq!(order, [Some(std::cmp::Ordering::Less)]);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn compare(
    left: impl Side,
    right: impl Side,
    options: &Options,
) -> Result<Vec<Option<Ordering>>> {
    let predicates = Predicate::three_way(options.nan);
    let test = |context, left: &Column, right: &Column, len| {
        routes::test(context, &predicates, left, right, len)
    };
    let ([at_most, at_least, _], len) = run(left.as_column(), right.as_column(), options, &test)?;
    let rows = (0..len).map(|row| (bit(&at_most, row), bit(&at_least, row)));
    Ok(rows
        .map(|(at_most, at_least)| (at_most | at_least).then_some(at_least.cmp(&at_most)))
        .collect())
}

/// Each row's branch, or `None` if both sides are floats or neither is.
///
/// ```
/// use exactcmp::{Branch, Options, slice};
///
/// let branches = slice::classify(&[f64::NAN, -1.0], 7, &Options::new())?;
/// assert_eq!(branches, [Some(Branch::NonFinite), Some(Branch::Sign)]);
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn classify(
    left: impl Side,
    right: impl Side,
    options: &Options,
) -> Result<Vec<Option<Branch>>> {
    let (digits, len) =
        run(left.as_column(), right.as_column(), options, &crate::compare::classify::classify)?;
    let code = |row| digits.iter().rfold(0, |code, words| 2 * code + usize::from(bit(words, row)));
    Ok((0..len).map(|row| Some(Branch::ALL[code(row).checked_sub(1)?])).collect())
}

/// A bit for each row: whether it is equal or rounded, as [`eq_rounded`](crate::eq_rounded)
/// defines it.
///
/// ```
/// use exactcmp::{Options, slice};
///
/// assert!(slice::eq_rounded(&[u128::MAX], &[u128::MAX as f64], &Options::new())?.value(0));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn eq_rounded(left: impl Side, right: impl Side, options: &Options) -> Result<BooleanBuffer> {
    let test = |context, left: &Column, right: &Column, len| {
        nearest::eq_rounded(context, options.nan, left, right, len)
    };
    let ([words, ..], len) = run(left.as_column(), right.as_column(), options, &test)?;
    Ok(into_buffer(words, len))
}

fn run(left: Column, right: Column, options: &Options, query: Query) -> Result<(Bitmaps, usize)> {
    if !left.repeats && !right.repeats && left.len() != right.len() {
        let describe =
            |column: &Column| format!("{} {:?} values", column.len(), column.kind()).to_lowercase();
        return Err(ArrowError::InvalidArgumentError(format!(
            "cannot compare {} with {}: slices must have the same length",
            describe(&left),
            describe(&right)
        )));
    }
    let len = if left.repeats { right.len() } else { left.len() };
    Ok((query(Context::new(options)?, &left, &right, len), len))
}
