//! DuckDB's vectors as Arrow arrays over the same memory.

use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, FixedSizeBinaryArray, NullArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use exactcmp::wide;
use libduckdb_sys as ffi;
use num_bigint::{BigInt, Sign};

use crate::Result;
use crate::types::LogicalType;

/// # Safety
/// The vector must be flat, have this many rows, and outlive the array and all that shares its
/// buffers.
pub unsafe fn column(vector: ffi::duckdb_vector, rows: usize) -> Result<ArrayRef> {
    // SAFETY: each arm reads the layout that DuckDB documents for its type.
    unsafe {
        let logical = LogicalType::owning(ffi::duckdb_vector_get_column_type(vector));
        let validity = NonNull::new(ffi::duckdb_vector_get_validity(vector).cast());
        let nulls = validity.map(|words| {
            NullBuffer::new(BooleanBuffer::new(borrowed(words, rows.div_ceil(8)), 0, rows))
        });
        let Some(data) = NonNull::new(ffi::duckdb_vector_get_data(vector).cast()) else {
            return Ok(Arc::new(NullArray::new(rows)));
        };
        let flat = Flat { data, rows, nulls: nulls.filter(|nulls| nulls.null_count() > 0) };
        Ok(match logical.id() {
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_TINYINT => flat.plain::<Int8Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT => flat.plain::<Int16Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_INTEGER => flat.plain::<Int32Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGINT => flat.plain::<Int64Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_UTINYINT => flat.plain::<UInt8Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_USMALLINT => flat.plain::<UInt16Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_UINTEGER => flat.plain::<UInt32Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_UBIGINT => flat.plain::<UInt64Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_FLOAT => flat.plain::<Float32Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE => flat.plain::<Float64Type>(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT => wide::int128_from_bytes(flat.sixteens()?)?,
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_UHUGEINT => wide::uint128_from_bytes(flat.sixteens()?)?,
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGNUM => flat.bignums(),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL => flat.decimals(&logical),
            ffi::DUCKDB_TYPE_DUCKDB_TYPE_SQLNULL => Arc::new(NullArray::new(rows)),
            _ => return Err(format!("{} is not a number", logical.name()).into()),
        })
    }
}

/// Three bytes of header and the big-endian magnitude, all inverted if the number is negative.
pub fn bignum(bytes: &[u8]) -> BigInt {
    let is_negative = bytes.first().is_some_and(|first| first & 0x80 == 0);
    let (sign, flip) = if is_negative { (Sign::Minus, 0xff) } else { (Sign::Plus, 0) };
    BigInt::from_bytes_be(sign, &bytes.iter().skip(3).map(|byte| byte ^ flip).collect::<Vec<_>>())
}

unsafe fn borrowed(start: NonNull<u8>, bytes: usize) -> Buffer {
    // SAFETY: as for `column`.
    unsafe { Buffer::from_custom_allocation(start, bytes, Arc::new(())) }
}

/// Each method is unsafe unless the rows have the layout that it reads.
struct Flat {
    data: NonNull<u8>,
    rows: usize,
    nulls: Option<NullBuffer>,
}

impl Flat {
    /// DuckDB aligns less strictly than Rust does, so some vectors are copied.
    unsafe fn values<T: ArrowNativeType>(&self) -> ScalarBuffer<T> {
        let bytes = unsafe { borrowed(self.data, self.rows * size_of::<T>()) };
        match self.data.cast::<T>().is_aligned() {
            true => bytes.into(),
            false => Buffer::from(bytes.as_slice()).into(),
        }
    }

    unsafe fn plain<T: ArrowPrimitiveType>(self) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(unsafe { self.values() }, self.nulls))
    }

    unsafe fn sixteens(self) -> Result<FixedSizeBinaryArray> {
        let bytes = unsafe { self.values::<i128>() }.into_inner();
        Ok(FixedSizeBinaryArray::try_new(16, bytes, self.nulls)?)
    }

    unsafe fn decimals(self, logical: &LogicalType) -> ArrayRef {
        fn array<T: DecimalType>(
            values: ScalarBuffer<T::Native>,
            nulls: Option<NullBuffer>,
            (digits, scale): (u8, i8),
        ) -> ArrayRef {
            let data_type: DataType = T::TYPE_CONSTRUCTOR(digits, scale);
            Arc::new(PrimitiveArray::<T>::new(values, nulls).with_data_type(data_type))
        }
        let (digits, scale, stored) = logical.decimal();
        let shape = (digits, scale);
        unsafe {
            match stored {
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT => {
                    let widened = self.values::<i16>().iter().map(|&n| i32::from(n)).collect();
                    array::<Decimal32Type>(widened, self.nulls, shape)
                }
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_INTEGER => {
                    array::<Decimal32Type>(self.values(), self.nulls, shape)
                }
                ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGINT => {
                    array::<Decimal64Type>(self.values(), self.nulls, shape)
                }
                _ => array::<Decimal128Type>(self.values(), self.nulls, shape),
            }
        }
    }

    /// A null row's string may point anywhere.
    unsafe fn bignums(self) -> ArrayRef {
        let is_valid = |row| self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        let number = |row| unsafe {
            let string = self.data.cast::<ffi::duckdb_string_t>().add(row).as_ptr();
            let length = ffi::duckdb_string_t_length(*string) as usize;
            bignum(slice::from_raw_parts(ffi::duckdb_string_t_data(string).cast(), length))
        };
        wide::bigint((0..self.rows).map(|row| is_valid(row).then(|| number(row))))
    }
}
