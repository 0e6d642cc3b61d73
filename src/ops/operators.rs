//! The operations with default options, under the names of `arrow::compute::kernels::cmp`.

use arrow_array::types::Int8Type;
use arrow_array::{BooleanArray, Datum, DictionaryArray, Int8Array};

use crate::Result;
use crate::options::{Operator, Options};

macro_rules! operators {
    ($($name:ident, $operator:ident, $meaning:literal, $answers:literal;)*) => {$(
        #[doc = concat!("For each row, exactly: ", $meaning, ".")]
        ///
        /// ```
        /// use arrow_array::{Float64Array, Int64Array};
        ///
        /// let ids = Int64Array::from(vec![(1 << 60) - 1, 1 << 60, (1 << 60) + 1]);
        /// let float = Float64Array::new_scalar(2_f64.powi(60));
        #[doc = concat!("assert_eq!(exactcmp::", stringify!($name), "(&ids, &float)?, vec![", $answers, "].into());")]
        /// # Ok::<(), arrow_schema::ArrowError>(())
        /// ```
        ///
        /// # Errors
        /// If a side is not numeric or is malformed, two columns differ in length, or the pinned
        /// instruction set is not available.
        pub fn $name(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<BooleanArray> {
            Options::new().apply(Operator::$operator, lhs, rhs)
        }
    )*};
}

operators! {
    eq, Eq, "`lhs == rhs`", "false, true, false";
    neq, NotEq, "`lhs != rhs`", "true, false, true";
    lt, Lt, "`lhs < rhs`", "true, false, false";
    lt_eq, LtEq, "`lhs <= rhs`", "true, true, false";
    gt, Gt, "`lhs > rhs`", "false, false, true";
    gt_eq, GtEq, "`lhs >= rhs`", "false, true, true";
    distinct, Distinct, "`lhs != rhs`, where a null differs from a value but not from a null", "true, false, true";
    not_distinct, NotDistinct, "`lhs == rhs`, where a null equals a null and nothing else", "false, true, false";
}

/// For each row -1, 0 or 1 as `lhs` is less than, equal to or greater than `rhs`. Null where a
/// side is null or the row is unordered. Fails as [`eq`] does.
///
/// ```
/// use arrow_array::{Float64Array, Int8Array, UInt64Array};
///
/// let floats = Float64Array::from(vec![2_f64.powi(64), f64::NAN]);
/// let order = exactcmp::compare(&floats, &UInt64Array::new_scalar(u64::MAX))?;
/// assert_eq!(order, Int8Array::from(vec![Some(1), None]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn compare(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<Int8Array> {
    Options::new().compare(lhs, rhs)
}

/// Each row's [`Branch`](crate::Branch): the keys index `Branch::ALL`, and the values are the
/// names. Fails as [`eq`] does.
///
/// A row is null where a side is null, where both are floats and where neither is. A decimal that
/// is a whole number counts as that integer. Any other is `non_finite`, `sign`, `exponent` or
/// `equal_exponent`, by the `frexp` exponent of its exact value.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
/// use exactcmp::Branch;
///
/// let branches = exactcmp::classify(&Float64Array::from(vec![0.5]), &Int64Array::from(vec![-1]))?;
/// assert_eq!(branches.key(0).map(|key| Branch::ALL[key]), Some(Branch::Sign));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn classify(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<DictionaryArray<Int8Type>> {
    Options::new().classify(lhs, rhs)
}

/// For each row, whether the sides are equal or one is the other rounded. Fails as [`eq`] does.
///
/// Rounded means that the float is finite, and is what the other side becomes when converted to
/// the float's own type, to nearest with ties to even. Of two floats, the narrower is "the float".
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let ids = Int64Array::from(vec![(1 << 60) + 1, (1 << 60) + 200]);
/// let float = Float64Array::new_scalar(2_f64.powi(60));
/// assert_eq!(exactcmp::eq_rounded(&ids, &float)?, vec![true, false].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn eq_rounded(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<BooleanArray> {
    Options::new().eq_rounded(lhs, rhs)
}
