//! Exact comparison of numeric Arrow columns.
//!
//! A value is the rational number that it stores, and two values compare as those numbers do,
//! whatever their types. These are CPython's answers. The operators have the signatures of
//! `arrow::compute::kernels::cmp`, but need no cast first:
//!
//! ```
//! use arrow_array::{BooleanArray, Float64Array, Int64Array};
//!
//! let ids = Int64Array::from(vec![9007199254740992, 9007199254740993]);
//! let floats = Float64Array::from(vec![9007199254740992.0; 2]);
//! assert_eq!(exactcmp::eq(&ids, &floats)?, BooleanArray::from(vec![true, false]));
//! # Ok::<(), arrow_schema::ArrowError>(())
//! ```
//!
//! Timestamps, dates and durations compare with each other in any units, and with numbers through
//! [`Options::with_unit`].
//!
//! [`Options`] sets the NaN rule and how the work is done. [`mod@slice`] and [`pair`] need no
//! Arrow arrays, and [`wide`] builds columns of integers that Arrow has no type for.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("exactcmp reads wide integers as little-endian limbs");

// The layers. Each imports only from those above it.
mod options;

mod number;

mod column;

mod exec;

mod compare;

mod ops;

pub use column::{ColumnBuilder, is_numeric, is_time, time_as_number, wide};
pub use number::Number;
pub use ops::{
    Bound, Direction, JoinKind, Side, ValueSet, asof_indices, bound, cast, cast_or_null, classify,
    clip, compare, distinct, eq, eq_rounded, gt, gt_eq, hash, isclose, isin, join_indices, key, lt,
    lt_eq, neq, not_distinct, pair, promote, searchsorted, slice,
};
pub use options::{Branch, Isa, NanRule, Operator, Options, Strategy, Threading};

/// For the other crates of this project, which pin this one's version. Not a public API.
#[doc(hidden)]
pub mod internal {
    pub use crate::column::time::{common_unit, nanoseconds_in, unit_named, viewed};
    pub use crate::column::{
        Column as PlainColumn, numbers_of, plain_type, stored, type_name, type_named,
    };
    pub use crate::exec::bitmaps::unpack_bits;
    pub use crate::exec::limits::{Room, checkpoint, plain_bytes, require_room, set_checkpoint};
    pub use crate::exec::simd::{prefetch, vectorized};
    pub use crate::number::{
        Precision, Ratio, SAFE_DIGITS, all_digits, as_written, float_rounding_to, prints_as,
    };
    pub use crate::ops::bytes::apply_into_bytes;
    pub use crate::ops::{
        asof_unit, compare_printed, count_branches, eq_printed, floats_unless_lost,
        join_indices_if, lost_in_float, order_masks, promote_to_float32,
    };
    pub use crate::options::{mirrored, operator_word};
}

type Result<T> = std::result::Result<T, arrow_schema::ArrowError>;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct GuideExamples;
