//! The third layer: Arrow arrays taken apart into plain columns, and put together from values.

pub(crate) mod big;
mod builder;
mod kind;
pub(crate) mod operand;
mod plain;
mod scalars;
mod stored;
pub(crate) mod time;
mod types;
pub mod wide;

pub(crate) use big::BigColumn;
pub use builder::ColumnBuilder;
pub(crate) use kind::{Kind, to_i256};
pub use plain::Column;
pub(crate) use plain::{Native, Values};
pub use scalars::numbers_of;
pub use stored::stored;
pub use time::{is_time, time_as_number};
pub(crate) use types::refusal;
pub use types::{is_numeric, plain_type, type_name, type_named};
