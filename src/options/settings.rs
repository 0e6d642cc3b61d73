//! What a comparison means for NaN, and how it runs.

use arrow_schema::TimeUnit;

use super::isa::Isa;
use super::names::named_enum;

named_enum! {
    /// Where NaN stands.
    ///
    /// ```
    /// use exactcmp::{NanRule, Operator, pair};
    ///
    /// assert!(!pair::apply(Operator::Gt, f64::NAN, 1, NanRule::Ieee));
    /// assert!(pair::apply(Operator::Gt, f64::NAN, 1, NanRule::Greatest));
    /// ```
    #[derive(Default)]
    pub enum NanRule ("NaN rule") {
        /// As in Python: every operator is false, except not-equal.
        #[default]
        Ieee = "ieee",
        /// As in Polars, DuckDB and Spark: all NaNs are equal, and greater than every number.
        Greatest = "greatest",
    }
}

named_enum! {
    /// How floats are compared with integers. Every strategy gives the same bits.
    ///
    /// ```
    /// assert_eq!("cascade".parse::<exactcmp::Strategy>()?, exactcmp::Strategy::Cascade);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    #[derive(Default)]
    pub enum Strategy ("strategy") {
        /// A fused, branch-free kernel wherever the values allow one, and the cascade elsewhere.
        #[default]
        Auto = "auto",
        /// CPython's branches in a SIMD pass, then bignums for the equal-exponent rows.
        Cascade = "cascade",
    }
}

named_enum! {
    /// Which threads do the work.
    ///
    /// ```
    /// use exactcmp::{Options, Threading};
    ///
    /// assert_eq!(Options::new().with_threading(Threading::Auto), Options::new());
    /// ```
    #[derive(Default)]
    pub enum Threading ("threading") {
        /// Large inputs are split over the caller's rayon pool; small ones stay on its thread.
        #[default]
        Auto = "auto",
        /// Only the calling thread.
        Single = "single",
    }
}

/// The settings of a comparison. The functions at the crate root use the defaults.
///
/// ```
/// use arrow_array::Float64Array;
/// use exactcmp::{Isa, NanRule, Operator, Options, Strategy, Threading};
///
/// let options = Options::new()
///     .with_nan(NanRule::Greatest)
///     .with_strategy(Strategy::Cascade)
///     .with_isa(Isa::Scalar)
///     .with_threading(Threading::Single);
/// let nan = Float64Array::from(vec![f64::NAN]);
/// assert!(options.apply(Operator::Eq, &nan, &nan)?.value(0));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Options {
    pub(crate) nan: NanRule,
    pub(crate) strategy: Strategy,
    pub(crate) isa: Option<Isa>,
    pub(crate) threading: Threading,
    pub(crate) unit: Option<TimeUnit>,
}

impl Options {
    /// The `ieee` NaN rule, the `auto` strategy, [`Isa::current`] and the caller's rayon pool.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where NaN stands.
    pub fn with_nan(self, nan: NanRule) -> Self {
        Self { nan, ..self }
    }

    /// Sets what a number counts where it meets a time: from 1970 in UTC, or against a duration from
    /// zero. Without it, that is an error.
    ///
    /// ```
    /// use arrow_array::{Float64Array, TimestampNanosecondArray};
    /// use exactcmp::{Operator, Options};
    ///
    /// let times = TimestampNanosecondArray::from(vec![1_700_000_000_499_999_999]);
    /// let seconds = Float64Array::from(vec![1_700_000_000.5]);
    /// let options = Options::new().with_unit(arrow_schema::TimeUnit::Second);
    /// assert!(options.apply(Operator::Lt, &times, &seconds)?.value(0));
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn with_unit(self, unit: impl Into<Option<TimeUnit>>) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// Sets how floats are compared with integers.
    pub fn with_strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Pins the instruction set, over `EXACTCMP_ISA`. One that the CPU lacks makes calls fail.
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Sets which threads do the work.
    pub fn with_threading(self, threading: Threading) -> Self {
        Self { threading, ..self }
    }
}
