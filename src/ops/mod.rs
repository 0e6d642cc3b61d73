//! The sixth layer: the public operations. Each checks its input, and builds its result.

mod arrays;
mod asof;
mod bound;
pub(crate) mod bytes;
mod cast;
mod clip;
mod close;
mod hash;
mod join;
mod keys;
mod operators;
pub mod pair;
mod printed;
mod promote;
mod search;
mod set;
pub mod slice;
mod times;

pub use arrays::{count_branches, order_masks};
pub use asof::{Direction, asof_indices, asof_unit};
pub use bound::{Bound, bound};
pub use cast::{cast, cast_or_null};
pub use clip::clip;
pub use close::isclose;
pub use hash::hash;
pub use join::{JoinKind, join_indices, join_indices_if};
pub use keys::key;
pub use operators::{
    classify, compare, distinct, eq, eq_rounded, gt, gt_eq, lt, lt_eq, neq, not_distinct,
};
pub use printed::{compare_printed, eq_printed, floats_unless_lost, lost_in_float};
pub use promote::{promote, promote_to_float32};
pub use search::{Side, searchsorted};
pub use set::{ValueSet, isin};
