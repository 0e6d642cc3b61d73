//! Comparison of two single values.

use std::cmp::Ordering;

use crate::compare::kernel::branch_of;
use crate::number::{Number, Rounding, Size};
use crate::options::predicate::Predicate;
use crate::options::{Branch, NanRule, Operator};

/// Whether `left operator right` holds.
///
/// ```
/// use exactcmp::{NanRule, Operator, pair};
///
/// assert!(pair::apply(Operator::Lt, u64::MAX, u64::MAX as f64, NanRule::Ieee));
/// ```
pub fn apply(
    operator: Operator,
    left: impl Into<Number>,
    right: impl Into<Number>,
    nan: NanRule,
) -> bool {
    Predicate::new(operator, nan).holds(compare(left, right, nan))
}

/// How the values compare, or `None` if they are unordered.
///
/// ```
/// use exactcmp::{NanRule, pair};
///
/// assert_eq!(pair::compare(-0.0, 0, NanRule::Ieee), Some(std::cmp::Ordering::Equal));
/// assert_eq!(pair::compare(f64::NAN, 0, NanRule::Ieee), None);
/// ```
pub fn compare(
    left: impl Into<Number>,
    right: impl Into<Number>,
    nan: NanRule,
) -> Option<Ordering> {
    left.into().order(&right.into(), nan)
}

/// The branch that decides, or `None` if both values are floats or neither is.
///
/// ```
/// use exactcmp::{Branch, pair};
///
/// assert_eq!(pair::classify(1e18, 10_i64.pow(18)), Some(Branch::EqualExponent));
/// ```
pub fn classify(left: impl Into<Number>, right: impl Into<Number>) -> Option<Branch> {
    let (left, right) = (left.into(), right.into());
    match (left.float(), right.float()) {
        (Some(_), None) => Some(branch_of(Size::of(&left), Size::of(&right))),
        (None, Some(_)) => Some(branch_of(Size::of(&right), Size::of(&left))),
        _ => None,
    }
}

/// Whether the values are equal or rounded, as [`eq_rounded`](crate::eq_rounded) defines it.
///
/// ```
/// use exactcmp::{NanRule, pair};
///
/// assert!(pair::eq_rounded(0.1_f32, 0.1_f64, NanRule::Ieee));
/// ```
pub fn eq_rounded(left: impl Into<Number>, right: impl Into<Number>, nan: NanRule) -> bool {
    let (left, right) = (left.into(), right.into());
    // Asking both ways is harmless: the wider of two floats is nearest only if it is equal.
    let is_nearest = |float: &Number, other: &Number| {
        float.float().is_some_and(|(value, precision)| {
            value.is_finite() && other.round(precision, Rounding::Nearest) == value
        })
    };
    left.order(&right, nan) == Some(Ordering::Equal)
        || is_nearest(&left, &right)
        || is_nearest(&right, &left)
}
