//! Puts results into DuckDB's vectors.

use std::mem::MaybeUninit;
use std::slice;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrowPrimitiveType, BooleanArray, Int64Array, LargeBinaryArray};
use arrow_buffer::NullBuffer;
use exactcmp::internal::unpack_bits;
use libduckdb_sys as ffi;

/// A `duckdb_string_t` that holds its eight bytes itself.
#[repr(C)]
struct ShortBlob {
    length: u32,
    bytes: [u8; 8],
    padding: u32,
}

/// The result of one call, with room for its rows.
pub struct Output(ffi::duckdb_vector);

// SAFETY, throughout: the caller vouches for the type, and the vector has room for a chunk's rows.
impl Output {
    pub fn new(vector: ffi::duckdb_vector) -> Self {
        Self(vector)
    }

    /// # Safety
    /// The vector must be of BOOLEAN.
    pub unsafe fn booleans(mut self, answers: &BooleanArray) {
        unsafe {
            unpack_bits(answers.values(), self.rows(answers.len()));
            self.set_nulls(answers.nulls());
        }
    }

    /// # Safety
    /// The vector's rows must be of `T`.
    pub unsafe fn numbers<T: ArrowPrimitiveType>(mut self, numbers: &dyn Array) {
        let values = numbers.as_primitive::<T>().values();
        unsafe {
            for (out, &value) in self.rows(values.len()).iter_mut().zip(values) {
                out.write(value);
            }
            self.set_nulls(numbers.nulls());
        }
    }

    /// A row that is among `integers` is its eight bytes, which DuckDB hashes quickest. Any other
    /// is its key in `others`, made longer if it could be taken for those.
    ///
    /// # Safety
    /// The vector must be of BLOB.
    pub unsafe fn keys(mut self, integers: &Int64Array, others: Option<&LargeBinaryArray>) {
        unsafe {
            for (out, integer) in self.rows(integers.len()).iter_mut().zip(integers.values()) {
                out.write(ShortBlob { length: 8, bytes: integer.to_le_bytes(), padding: 0 });
            }
            let Some(others) = others else { return self.set_nulls(integers.nulls()) };
            let mut key = Vec::new();
            for row in (0..others.len()).filter(|&row| integers.is_null(row)) {
                others.value(row).clone_into(&mut key);
                key.extend((key.len() >= 8).then_some(0));
                let (start, length) = (key.as_ptr().cast(), key.len() as u64);
                ffi::duckdb_vector_assign_string_element_len(self.0, row as u64, start, length);
            }
            self.set_nulls(others.nulls());
        }
    }

    unsafe fn rows<T>(&mut self, count: usize) -> &mut [MaybeUninit<T>] {
        unsafe { slice::from_raw_parts_mut(ffi::duckdb_vector_get_data(self.0).cast(), count) }
    }

    unsafe fn set_nulls(self, nulls: Option<&NullBuffer>) {
        let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) else { return };
        unsafe {
            ffi::duckdb_vector_ensure_validity_writable(self.0);
            let words = ffi::duckdb_vector_get_validity(self.0);
            let words = slice::from_raw_parts_mut(words, nulls.len().div_ceil(64));
            for (out, word) in words.iter_mut().zip(nulls.inner().bit_chunks().iter_padded()) {
                *out = word;
            }
        }
    }
}
