//! Columns of integers that Arrow has no type for.
//!
//! Each is a struct that its field names identify, so it needs no metadata and survives Parquet
//! and Arrow IPC. `docs/formats.md` defines the layouts.

use std::borrow::Borrow;
use std::io::Write;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, LargeBinaryBuilder};
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, Int8Array, Int64Array, StructArray};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder};
use arrow_schema::{ArrowError, DataType, Field, Fields};
use num_bigint::{BigInt, Sign};

use crate::Result;
use crate::number::Number;

const INT128: &str = "int128";
const UINT128: &str = "uint128";
const SIGN: &str = "bigint_v1_sign";
const DIGITS: &str = "bigint_v1_digits";
const EXPONENT: &str = "bigint_v1_exponent";

/// A column of signed 128-bit integers.
///
/// ```
/// let column = exactcmp::wide::int128([Some(i128::MIN), None]);
/// let floats = arrow_array::Float64Array::from(vec![-(2_f64.powi(127)), 0.0]);
/// assert_eq!(exactcmp::eq(&column, &floats)?, vec![Some(true), None].into());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn int128(values: impl IntoIterator<Item = Option<i128>>) -> ArrayRef {
    collect_128(INT128, values.into_iter())
}

/// A column of unsigned 128-bit integers.
///
/// ```
/// let column = exactcmp::wide::uint128([Some(u128::MAX)]);
/// let floats = arrow_array::Float64Array::from(vec![2_f64.powi(128)]);
/// assert!(exactcmp::lt(&column, &floats)?.value(0));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn uint128(values: impl IntoIterator<Item = Option<u128>>) -> ArrayRef {
    collect_128(UINT128, values.into_iter().map(|value| value.map(u128::cast_signed)))
}

/// An [`int128`] column over 16 little-endian bytes a row, without copying them.
///
/// ```
/// let bytes = arrow_array::FixedSizeBinaryArray::try_from_iter([[0xff; 16]].into_iter())?;
/// assert_eq!(&exactcmp::wide::int128_from_bytes(bytes)?, &exactcmp::wide::int128([Some(-1)]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the rows are not 16 bytes wide.
pub fn int128_from_bytes(bytes: FixedSizeBinaryArray) -> Result<ArrayRef> {
    check_width(&bytes).map(|()| wrap_128(INT128, bytes))
}

/// A [`uint128`] column over 16 little-endian bytes a row, without copying them.
///
/// ```
/// use exactcmp::wide;
///
/// let bytes = arrow_array::FixedSizeBinaryArray::try_from_iter([[0xff; 16]].into_iter())?;
/// assert_eq!(&wide::uint128_from_bytes(bytes)?, &wide::uint128([Some(u128::MAX)]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// If the rows are not 16 bytes wide.
pub fn uint128_from_bytes(bytes: FixedSizeBinaryArray) -> Result<ArrayRef> {
    check_width(&bytes).map(|()| wrap_128(UINT128, bytes))
}

/// A column of integers of any size.
///
/// ```
/// let column = exactcmp::wide::bigint([Some(num_bigint::BigInt::from(10).pow(400))]);
/// let floats = arrow_array::Float64Array::from(vec![f64::MAX]);
/// assert!(exactcmp::gt(&column, &floats)?.value(0));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn bigint(values: impl IntoIterator<Item = Option<impl Borrow<BigInt>>>) -> ArrayRef {
    let mut builder = BigBuilder::default();
    for value in values {
        match value {
            Some(value) => builder.push(value.borrow(), 0),
            None => builder.push_null(),
        }
    }
    Arc::new(builder.finish())
}

/// A [`bigint`] column from text, read as Python's `int` reads it.
///
/// ```
/// use exactcmp::wide;
///
/// let column = wide::bigint_from_text([Some("-1_000"), None])?;
/// assert_eq!(&column, &wide::bigint([Some(num_bigint::BigInt::from(-1000)), None]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
///
/// # Errors
/// Names the first row that is not an integer, or that has more than 10,000 digits.
pub fn bigint_from_text(
    texts: impl IntoIterator<Item = Option<impl AsRef<str>>>,
) -> Result<ArrayRef> {
    let mut builder = BigBuilder::default();
    for (row, text) in texts.into_iter().enumerate() {
        match text.map(|text| Number::parse_integer(text.as_ref())) {
            Some(Ok(value)) => builder.push(&value, 0),
            Some(Err(fault)) => return Err(ArrowError::ParseError(format!("row {row}: {fault}"))),
            None => builder.push_null(),
        }
    }
    Ok(Arc::new(builder.finish()))
}

/// The type of an [`int128`] column, to [`cast`](crate::cast) to.
///
/// ```
/// assert_eq!(exactcmp::wide::int128([Some(1)]).data_type(), &exactcmp::wide::int128_type());
/// ```
pub fn int128_type() -> DataType {
    int128([]).data_type().clone()
}

/// The type of a [`uint128`] column.
///
/// ```
/// assert_ne!(exactcmp::wide::uint128_type(), exactcmp::wide::int128_type());
/// ```
pub fn uint128_type() -> DataType {
    uint128([]).data_type().clone()
}

/// The type of a [`bigint`] column.
///
/// ```
/// let floats = arrow_array::Float64Array::from(vec![f64::MAX]);
/// assert!(exactcmp::cast(&floats, &exactcmp::wide::bigint_type()).is_ok());
/// ```
pub fn bigint_type() -> DataType {
    BigBuilder::default().finish().data_type().clone()
}

fn collect_128(name: &str, values: impl Iterator<Item = Option<i128>>) -> ArrayRef {
    let mut nulls = NullBufferBuilder::new(values.size_hint().0);
    let values = values.inspect(|value| nulls.append(value.is_some()));
    let values = Buffer::from_vec(values.map(Option::unwrap_or_default).collect());
    wrap_128(name, FixedSizeBinaryArray::new(16, values, nulls.finish()))
}

fn check_width(bytes: &FixedSizeBinaryArray) -> Result<()> {
    match bytes.data_type() {
        DataType::FixedSizeBinary(16) => Ok(()),
        other => Err(ArrowError::InvalidArgumentError(format!(
            "a 128-bit integer column needs FixedSizeBinary(16), not {other}"
        ))),
    }
}

fn wrap_128(name: &str, bytes: FixedSizeBinaryArray) -> ArrayRef {
    let nulls = bytes.nulls().cloned();
    Arc::new(assemble(vec![(name, Arc::new(bytes))], nulls))
}

/// Fields are nullable because Parquet readers and dataframe libraries put nulls under nulls.
fn assemble(fields: Vec<(&str, ArrayRef)>, nulls: Option<NullBuffer>) -> StructArray {
    let (fields, arrays): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array))
        .unzip();
    StructArray::new(fields.into(), arrays, nulls)
}

pub(crate) enum Layout {
    Int128,
    UInt128,
    Big,
}

impl Layout {
    pub(crate) fn of(fields: &Fields) -> Option<Self> {
        use DataType::{Binary, BinaryView, FixedSizeBinary, Int8, Int64, LargeBinary};
        let field = |index: usize| fields.get(index).map(|f| (f.name().as_str(), f.data_type()));
        match [field(0), field(1), field(2), field(3)] {
            [Some((INT128, FixedSizeBinary(16))), None, ..] => Some(Self::Int128),
            [Some((UINT128, FixedSizeBinary(16))), None, ..] => Some(Self::UInt128),
            [
                Some((SIGN, Int8)),
                Some((DIGITS, Binary | LargeBinary | BinaryView)),
                None | Some((EXPONENT, Int64)),
                None,
            ] => Some(Self::Big),
            _ => None,
        }
    }
}

/// Fails if a row that is not null has a null field.
pub(crate) fn refuse_null_fields(array: &StructArray, what: &str) -> Result<()> {
    for (field, child) in array.fields().iter().zip(array.columns()) {
        let Some(nulls) = child.nulls().filter(|nulls| nulls.null_count() > 0) else { continue };
        let stray = match array.nulls() {
            Some(rows) => rows.inner() & &!nulls.inner(),
            None => !nulls.inner(),
        };
        if let Some(row) = stray.set_indices().next() {
            return Err(ArrowError::InvalidArgumentError(format!(
                "malformed {what} column: row {row} is not null, but its {} is",
                field.name()
            )));
        }
    }
    Ok(())
}

/// Writes the big-integer layout, with exponents only if one is not zero.
#[derive(Debug)]
pub(crate) struct BigBuilder {
    signs: Vec<i8>,
    digits: LargeBinaryBuilder,
    exponents: Vec<i64>,
    nulls: NullBufferBuilder,
}

impl Default for BigBuilder {
    fn default() -> Self {
        let (digits, nulls) = (LargeBinaryBuilder::with_capacity(0, 0), NullBufferBuilder::new(0));
        Self { signs: Vec::new(), digits, exponents: Vec::new(), nulls }
    }
}

impl BigBuilder {
    pub(crate) fn push(&mut self, value: &BigInt, exponent: i64) {
        if exponent != 0 {
            self.exponents.resize(self.signs.len(), 0);
            self.exponents.push(exponent);
        }
        self.signs.push(value.sign() as i8 - Sign::NoSign as i8);
        let mut left = value.bits().div_ceil(8) as usize;
        for word in value.iter_u64_digits() {
            self.digits.write_all(&word.to_le_bytes()[..left.min(8)]).expect("it is in memory");
            left = left.saturating_sub(8);
        }
        self.digits.append_value([]);
        self.nulls.append_non_null();
    }

    pub(crate) fn push_null(&mut self) {
        self.signs.push(0);
        self.digits.append_value([]);
        self.nulls.append_null();
    }

    pub(crate) fn finish(self) -> StructArray {
        let has_exponents = !self.exponents.is_empty();
        self.finish_with_exponents(has_exponents)
    }

    pub(crate) fn finish_with_exponents(mut self, has_exponents: bool) -> StructArray {
        let len = self.digits.len();
        let mut fields: Vec<(_, ArrayRef)> = vec![
            (SIGN, Arc::new(Int8Array::from(self.signs))),
            (DIGITS, Arc::new(self.digits.finish())),
        ];
        if has_exponents {
            self.exponents.resize(len, 0);
            fields.push((EXPONENT, Arc::new(Int64Array::from(self.exponents))));
        }
        assemble(fields, self.nulls.finish())
    }
}
