//! Groups Arrow's types into classes whose values can be compared with each other.

use arrow_schema::DataType;
use exactcmp::internal::plain_type;
use exactcmp_batch::layouts::is_bytes;

/// Values of different classes are never equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Number,
    Bytes,
    Boolean,
    /// A date, or a timestamp without a time zone.
    WallClock,
    /// A timestamp with a time zone.
    Instant,
    Time,
    Duration,
    Nested,
    Other,
}

impl Class {
    pub fn of(data_type: &DataType) -> Self {
        match plain_type(data_type) {
            number if exactcmp::is_numeric(number) => Self::Number,
            bytes if is_bytes(bytes) => Self::Bytes,
            DataType::Boolean => Self::Boolean,
            DataType::Date32 | DataType::Date64 | DataType::Timestamp(_, None) => Self::WallClock,
            DataType::Timestamp(..) => Self::Instant,
            DataType::Time32(_) | DataType::Time64(_) => Self::Time,
            DataType::Duration(_) => Self::Duration,
            DataType::Union(..) => Self::Other,
            nested if nested.is_nested() => Self::Nested,
            _ => Self::Other,
        }
    }
}
