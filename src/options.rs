//! What a comparison means for NaN, and how it runs.

use std::env;
use std::sync::OnceLock;

use arrow_schema::ArrowError;

use crate::names::named_enum;
use crate::simd::Token;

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

named_enum! {
    /// An instruction set, fastest first.
    ///
    /// ```
    /// assert!(exactcmp::Isa::Scalar.is_available());
    /// assert!(exactcmp::Isa::current()?.is_available());
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    #[non_exhaustive]
    pub enum Isa ("instruction set") {
        /// x86-64-v4.
        Avx512 = "avx512",
        /// x86-64-v3.
        Avx2 = "avx2",
        /// 64-bit Arm.
        Neon = "neon",
        /// Portable code.
        Scalar = "scalar",
    }
}

const ISA_VARIABLE: &str = "EXACTCMP_ISA";

impl Isa {
    /// Whether this CPU has the instruction set.
    pub fn is_available(self) -> bool {
        Token::new(self).is_some()
    }

    /// The one that `EXACTCMP_ISA` names, or else the best available. The variable is read once.
    ///
    /// # Errors
    /// If the variable names an instruction set that is unknown or that this CPU lacks.
    pub fn current() -> crate::Result<Self> {
        static CURRENT: OnceLock<Result<Isa, String>> = OnceLock::new();
        let current = CURRENT.get_or_init(|| {
            let Some(name) = env::var_os(ISA_VARIABLE).filter(|name| !name.is_empty()) else {
                return Ok(Self::available().next().unwrap_or(Self::Scalar));
            };
            let name = name.to_string_lossy();
            match name.parse::<Self>() {
                Ok(isa) if isa.is_available() => Ok(isa),
                Ok(isa) => Err(format!("{ISA_VARIABLE}: {}", isa.missing())),
                Err(_) => Err(format!(
                    "{ISA_VARIABLE}: unknown instruction set {name:?}: expected one of {}",
                    Self::ALL.map(Self::name).join(", ")
                )),
            }
        });
        current.clone().map_err(ArrowError::InvalidArgumentError)
    }

    fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|isa| isa.is_available())
    }

    pub(crate) fn missing(self) -> String {
        let available: Vec<_> = Self::available().map(Self::name).collect();
        format!("this CPU lacks {self}; it has {}", available.join(", "))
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
