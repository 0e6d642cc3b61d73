//! The row-by-row functions as a Polars expression plugin, which runs on Polars' threads without the GIL.
//!
//! This speaks version 0.1 of the plugin ABI directly: `pyo3-polars` needs an older pyo3, and
//! would link all of Polars for the sake of four functions.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};
use std::slice;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::new_empty_array;
use pyo3::prelude::*;

use crate::export::arrow::PolarsChunk;
use crate::polars::request::Request;
use crate::polars::series::Series;
use crate::runtime::errors::{to_python, without_panics};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn _polars_plugin_get_version() -> u32 {
    1
}

#[unsafe(no_mangle)]
extern "C" fn _polars_plugin_get_last_error_message() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// Tells Polars the name and the type of the result.
#[unsafe(no_mangle)]
unsafe extern "C" fn _polars_plugin_field_compare(
    fields: *const FFI_ArrowSchema,
    _count: usize,
    out: *mut FFI_ArrowSchema,
    kwargs: *const u8,
    kwargs_len: usize,
) {
    // SAFETY: Polars passes a field for each argument, of which we give it at least one, and the
    // pickled keyword arguments.
    let (first, kwargs) = unsafe { (&*fields, slice::from_raw_parts(kwargs, kwargs_len)) };
    let schema = report(|| {
        let (request, name) = (Request::parse(kwargs)?, first.name().unwrap_or(""));
        if request.keeps_type() {
            let same = FFI_ArrowSchema::try_new(first.format(), Vec::new(), None);
            return same.and_then(|same| same.with_name(name)).map_err(to_python);
        }
        PolarsChunk::new(&new_empty_array(&request.output()?))?.field(name)
    });
    if let Some(schema) = schema {
        // SAFETY: `out` points to an empty schema.
        unsafe { out.write(schema) };
    }
}

/// Computes one batch. Saved plans call it by this name, whatever their operation.
#[unsafe(no_mangle)]
unsafe extern "C" fn _polars_plugin_compare(
    inputs: *mut Series,
    count: usize,
    kwargs: *const u8,
    kwargs_len: usize,
    out: *mut Series,
    _context: *const c_void,
) {
    // SAFETY: Polars passes `count` series, which are ours from now on, and the pickled arguments.
    let (inputs, kwargs) = unsafe {
        (slice::from_raw_parts_mut(inputs, count), slice::from_raw_parts(kwargs, kwargs_len))
    };
    let result = report(|| {
        // SAFETY: each is live, and is imported once. All are, before any error is raised.
        let inputs: Vec<_> = inputs.iter_mut().map(|series| unsafe { series.take() }).collect();
        let (names, columns): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let chunks = Request::parse(kwargs)?.run(columns.into_iter().collect::<PyResult<_>>()?)?;
        Series::new(&names[0], &chunks)
    });
    if let Some(series) = result {
        // SAFETY: `out` points to an empty series.
        unsafe { out.write(series) };
    }
}

/// Runs `work`. If it fails, this stores the message and returns `None`. The caller then writes no
/// result, which tells Polars to ask for the message.
fn report<T>(work: impl FnOnce() -> PyResult<T>) -> Option<T> {
    let remember = |error: PyErr| {
        let message = Python::attach(|py| error.value(py).to_string());
        LAST_ERROR.set(CString::new(message.replace('\0', " ")).unwrap_or_default())
    };
    without_panics(work).map_err(remember).ok()
}
