//! Brings two columns of any types to one form: numbers, which compare exactly, and bytes.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, BooleanArray, Decimal128Array, LargeBinaryArray, NullArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_cast::cast;
use arrow_cast::parse::{string_to_datetime, string_to_time_nanoseconds};
use arrow_schema::{DataType, TimeUnit};
use exactcmp::internal::plain_type;

use super::nested;
use super::outcome::Outcome;
use crate::layouts::{is_bytes, plain, validity};
use crate::{Cells, Field, Text, engine, texts};

const SECOND: i128 = 1_000_000_000;

/// Values of different classes are never equal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Number,
    Bytes,
    Boolean,
    /// A date, or a timestamp without a time zone.
    WallClock,
    Instant,
    Time,
    Duration,
    Nested,
    Other,
}

impl Class {
    fn of(data_type: &DataType) -> Self {
        match data_type {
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

/// How two columns are compared.
pub struct Pairing {
    /// `None` if their classes differ.
    class: Option<Class>,
    /// The type that an untyped side is read as.
    stored: DataType,
    has_untyped_side: bool,
}

/// A cell that is not null is in one of the two arrays.
pub struct Comparable {
    pub numbers: ArrayRef,
    pub bytes: Option<LargeBinaryArray>,
}

impl Pairing {
    pub fn new(left: &Field, right: &Field) -> Self {
        Self::of_types([left, right].map(|field| field.data_type.as_ref()))
    }

    pub fn of_types(types: [Option<&DataType>; 2]) -> Self {
        let objects = Field::objects_type();
        if types.contains(&Some(&objects)) {
            // Objects are numbers or words, so they can match a column of either.
            let fits = |t: &DataType| {
                *t == objects || matches!(Class::of(plain_type(t)), Class::Number | Class::Bytes)
            };
            let class = types.into_iter().flatten().all(fits).then_some(Class::Number);
            return Self { class, stored: DataType::Null, has_untyped_side: false };
        }
        let mut stored = types.into_iter().flatten().map(plain_type).filter(|t| !t.is_null());
        let first = stored.next().unwrap_or(&DataType::Null);
        let class = Some(Class::of(first)).filter(|&class| stored.all(|t| Class::of(t) == class));
        Self { class, stored: first.clone(), has_untyped_side: types.contains(&None) }
    }

    pub fn can_match(&self) -> bool {
        self.class.is_some()
    }

    /// As keys they would go by their JSON, which unequal values can share.
    pub fn is_nested(&self) -> bool {
        self.class == Some(Class::Nested) && !self.has_untyped_side
    }

    /// A text file cannot tell an empty string from a null.
    pub fn is_empty_null(&self) -> bool {
        self.has_untyped_side
    }

    pub fn outcome(&self, cells: [&Cells; 2]) -> Result<Outcome> {
        let [left, right] = cells.map(Cells::present);
        let nothing = BooleanBuffer::new_unset(left.len());
        let (same, close) = match self.class {
            None => (nothing.clone(), nothing),
            Some(_) if self.is_nested() => {
                (nested::same(&cells[0].values, &cells[1].values, equal_parts)?, nothing)
            }
            Some(_) => self.same_and_close(cells)?,
        };
        let equal = &same | &!&(&left | &right);
        let unequal = !&equal;
        Ok(Outcome {
            rounded: &close & &unequal,
            null_against_value: &(&left ^ &right) & &unequal,
            equal,
        })
    }

    fn same_and_close(&self, cells: [&Cells; 2]) -> Result<(BooleanBuffer, BooleanBuffer)> {
        let (left, right) = (self.comparable(cells[0])?, self.comparable(cells[1])?);
        let mut same =
            is_true(engine().apply(exactcmp::Operator::Eq, &left.numbers, &right.numbers)?);
        let close = if same.count_set_bits() == same.len() {
            same.clone()
        } else {
            is_true(engine().eq_rounded(&left.numbers, &right.numbers)?)
        };
        if let (Some(left), Some(right)) = (&left.bytes, &right.bytes) {
            let same_bytes = BooleanBuffer::collect_bool(same.len(), |row| {
                left.is_valid(row) && right.is_valid(row) && left.value(row) == right.value(row)
            });
            same = &same | &same_bytes;
        }
        Ok((same, close))
    }

    pub fn comparable(&self, cells: &Cells) -> Result<Comparable> {
        if let Some(text) = &cells.text {
            return self.read_text(cells, text);
        }
        let values = plain(&cells.values)?;
        let numbers = match Class::of(values.data_type()) {
            Class::Number => values,
            Class::Boolean => cast(&values, &DataType::UInt8)?,
            Class::WallClock | Class::Instant | Class::Time => nanoseconds(&values)?,
            Class::Duration if !self.has_untyped_side => nanoseconds(&values)?,
            _ => return Ok(Comparable::of_bytes(texts::as_text(&values)?)),
        };
        Ok(Comparable { numbers, bytes: None })
    }

    /// Reads cells as the other side's type. Those that are not of it stay bytes.
    fn read_text(&self, cells: &Cells, text: &Text) -> Result<Comparable> {
        let parsed = |parse: &dyn Fn(&str) -> Option<i128>| -> ArrayRef {
            let cells = text.written.iter().map(|cell| parse(str::from_utf8(cell?).ok()?.trim()));
            Arc::new(whole(cells.collect()))
        };
        let numbers = match self.class {
            Some(Class::Number) => cells.values.clone(),
            Some(Class::Boolean) => parsed(&|cell| match cell.to_ascii_lowercase().as_str() {
                "true" | "t" | "1" => Some(1),
                "false" | "f" | "0" => Some(0),
                _ => None,
            }),
            Some(Class::Time) => {
                parsed(&|cell| Some(string_to_time_nanoseconds(cell).ok()?.into()))
            }
            Some(Class::WallClock | Class::Instant) => {
                let zone: Tz = match &self.stored {
                    DataType::Timestamp(_, Some(zone)) => zone.parse()?,
                    _ => "+00:00".parse()?,
                };
                parsed(&|cell| {
                    let time = string_to_datetime(&zone, cell).ok()?;
                    let fraction = i128::from(time.timestamp_subsec_nanos());
                    Some(i128::from(time.timestamp()) * SECOND + fraction)
                })
            }
            // "NA" stays here too: against strings it is either that string or a null.
            _ => return Ok(Comparable::of_bytes(text.written.clone())),
        };
        let rest = &(&cells.present() & &!&validity(&numbers)) & &validity(&text.written);
        let (offsets, bytes, _) = text.written.clone().into_parts();
        let bytes = (rest.count_set_bits() > 0)
            .then(|| LargeBinaryArray::new(offsets, bytes, Some(NullBuffer::new(rest))));
        Ok(Comparable { numbers, bytes })
    }
}

impl Comparable {
    fn of_bytes(bytes: LargeBinaryArray) -> Self {
        Self { numbers: Arc::new(NullArray::new(bytes.len())), bytes: Some(bytes) }
    }
}

fn equal_parts(left: ArrayRef, right: ArrayRef) -> Result<BooleanBuffer> {
    let pairing = Pairing::of_types([Some(left.data_type()), Some(right.data_type())]);
    Ok(pairing.outcome([&left.into(), &right.into()])?.equal)
}

fn is_true(answers: BooleanArray) -> BooleanBuffer {
    answers.values() & &validity(&answers)
}

fn whole(values: Decimal128Array) -> Decimal128Array {
    values.with_data_type(DataType::Decimal128(38, 0))
}

/// In 128 bits, no unit overflows.
fn nanoseconds(values: &ArrayRef) -> Result<ArrayRef> {
    use DataType::{Date32, Duration, Time32, Time64, Timestamp};
    let tick = match values.data_type() {
        Date32 => 86_400 * SECOND,
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => match unit {
            TimeUnit::Second => SECOND,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        },
        _ => 1_000_000,
    };
    let ticks = match values.data_type() {
        Date32 | Time32(_) => cast(&cast(values, &DataType::Int32)?, &DataType::Int64)?,
        _ => cast(values, &DataType::Int64)?,
    };
    Ok(Arc::new(whole(ticks.as_primitive::<Int64Type>().unary(|ticks| i128::from(ticks) * tick))))
}
