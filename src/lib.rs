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
//! [`Options`] sets the NaN rule and how the work is done. [`mod@slice`] and [`pair`] need no
//! Arrow arrays, and [`wide`] builds columns of integers that Arrow has no type for.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(target_endian = "big")]
compile_error!("exactcmp reads wide integers as little-endian limbs");

mod arrays;
mod bitmaps;
mod bound;
mod builder;
mod cast;
mod classify;
mod column;
mod context;
mod encoded;
mod hash;
mod join;
mod kernel;
mod keys;
mod map;
mod names;
mod nearest;
mod number;
mod one_pass;
mod operand;
mod operators;
mod options;
pub mod pair;
mod predicate;
mod routes;
mod search;
mod set;
mod simd;
pub mod slice;
mod slow_path;
mod tiles;
pub mod wide;

pub use arrays::promote;
pub use bound::{Bound, bound};
pub use builder::ColumnBuilder;
pub use cast::{cast, cast_or_null};
pub use classify::Branch;
pub use hash::hash;
pub use join::{JoinKind, join_indices};
pub use keys::key;
pub use number::Number;
pub use operand::is_numeric;
pub use operators::*;
pub use options::{Isa, NanRule, Options, Strategy, Threading};
pub use predicate::Operator;
pub use search::{Side, searchsorted};
pub use set::{ValueSet, isin};

type Result<T> = std::result::Result<T, arrow_schema::ArrowError>;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct GuideExamples;
