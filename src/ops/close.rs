//! Comparison within a tolerance.

use arrow_array::{BooleanArray, Datum};
use arrow_schema::{ArrowError, DataType};

use crate::Result;
use crate::compare::close::{self, Tolerance};
use crate::number::Number;
use crate::options::Options;

/// For each row, whether `|lhs - rhs| <= max(rel_tol * max(|lhs|, |rhs|), abs_tol)`.
///
/// That is the rule of Python's `math.isclose`, with nothing rounded on the way. An infinity is
/// close only to itself, and NaN to nothing.
///
/// ```
/// use arrow_array::{Float64Array, Int64Array};
///
/// let ids = Int64Array::from(vec![(1 << 60) + 1, (1 << 60) + 2]);
/// let float = Float64Array::new_scalar(2_f64.powi(60));
/// assert_eq!(exactcmp::isclose(&ids, &float, 0, 1)?, vec![true, false].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If a tolerance is negative or NaN, and as [`eq`](crate::eq) does.
pub fn isclose(
    lhs: &dyn Datum,
    rhs: &dyn Datum,
    rel_tol: impl Into<Number>,
    abs_tol: impl Into<Number>,
) -> Result<BooleanArray> {
    Options::new().isclose(lhs, rhs, rel_tol, abs_tol)
}

impl Options {
    /// [`isclose`] with these options. Under the `greatest` rule NaN is close to NaN.
    pub fn isclose(
        &self,
        lhs: &dyn Datum,
        rhs: &dyn Datum,
        rel_tol: impl Into<Number>,
        abs_tol: impl Into<Number>,
    ) -> Result<BooleanArray> {
        self.within(lhs, rhs, &Tolerance { relative: rel_tol.into(), absolute: abs_tol.into() })
    }

    fn within(&self, lhs: &dyn Datum, rhs: &dyn Datum, limits: &Tolerance) -> Result<BooleanArray> {
        for limit in [&limits.relative, &limits.absolute] {
            if limit.is_nan() || *limit < Number::from(0) {
                let cause = format!("a tolerance must be zero or more, not {}", limit.excerpt());
                return Err(ArrowError::InvalidArgumentError(cause));
            }
        }
        // The tolerances are numbers too, so times need a unit.
        let types = [lhs.get().0.data_type(), rhs.get().0.data_type(), &DataType::Float64];
        self.unit_for(&types)?;
        self.mask(lhs, rhs, &|context, left, right, len| {
            close::isclose(context, self.nan, limits, [left, right], len)
        })
    }
}
