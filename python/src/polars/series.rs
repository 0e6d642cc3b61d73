//! A Series in the form that Polars exchanges with its plugins.

use std::ffi::c_void;
use std::{ptr, slice};

use arrow_array::ArrayRef;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use pyo3::prelude::*;

use crate::column::Column;
use crate::export::arrow::PolarsChunk;
use crate::import::polars::from_polars_chunks;

/// Polars' C struct for a Series. Whoever receives it moves the arrays out, and then calls
/// `release`.
#[repr(C)]
pub struct Series {
    field: *mut FFI_ArrowSchema,
    arrays: *mut *mut FFI_ArrowArray,
    len: usize,
    release: Option<unsafe extern "C" fn(*mut Series)>,
    private_data: *mut c_void,
}

struct Exported {
    field: FFI_ArrowSchema,
    /// The receiver takes these over without telling us, so we free only their storage.
    arrays: Vec<FFI_ArrowArray>,
    pointers: Vec<*mut FFI_ArrowArray>,
}

impl Series {
    /// Exports the chunks as a Series. There must be at least one chunk.
    pub fn new(name: &str, chunks: &[ArrayRef]) -> PyResult<Self> {
        let chunks = chunks.iter().map(PolarsChunk::new).collect::<PyResult<Vec<_>>>()?;
        let field = chunks[0].field(name)?;
        let mut arrays: Vec<_> = chunks.iter().map(PolarsChunk::exported).collect();
        let pointers = arrays.iter_mut().map(ptr::from_mut).collect();
        let owner = Box::leak(Box::new(Exported { field, arrays, pointers }));
        Ok(Self {
            field: &raw mut owner.field,
            arrays: owner.pointers.as_mut_ptr(),
            len: chunks.len(),
            release: Some(release),
            private_data: ptr::from_mut(owner).cast(),
        })
    }

    /// Imports the Series, and returns its name and its rows.
    ///
    /// # Safety
    /// The series must be live. It is released.
    pub unsafe fn take(&mut self) -> (String, PyResult<Column>) {
        // SAFETY: a live series has a field and `len` arrays, which are ours to move out.
        unsafe {
            let arrays = slice::from_raw_parts(self.arrays, self.len).iter().map(|&one| one.read());
            let field = &*self.field;
            let name = field.name().unwrap_or("").to_string();
            let column = from_polars_chunks(field, arrays.collect());
            if let Some(release) = self.release {
                release(self);
            }
            (name, column)
        }
    }
}

unsafe extern "C" fn release(series: *mut Series) {
    // SAFETY: Polars calls this once, on a series that `new` made.
    let owner = unsafe {
        (*series).release = None;
        Box::from_raw((*series).private_data.cast::<Exported>())
    };
    owner.arrays.into_iter().for_each(std::mem::forget);
}
