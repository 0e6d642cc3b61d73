//! The comparisons as a Polars expression plugin, which runs on Polars' threads without the GIL.
//!
//! This speaks version 0.1 of the plugin ABI directly: `pyo3-polars` needs an older pyo3, and
//! would link all of Polars for the sake of four functions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::{ptr, slice};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field};
use exactcmp::Threading;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::between::between;
use crate::column::Column;
use crate::compare::compare;
use crate::errors::{to_python, without_panics};
use crate::from_arrow::from_polars_chunks;
use crate::isclose::isclose;
use crate::scalar_text;
use crate::to_arrow::PolarsChunk;

/// Batches up to this long come from an engine that already keeps every core busy.
const LONGEST_BATCH: usize = 1 << 19;

/// A Series on its way in or out. The receiver moves the arrays out, then calls `release`.
#[repr(C)]
pub struct Series {
    field: *mut FFI_ArrowSchema,
    arrays: *mut *mut FFI_ArrowArray,
    len: usize,
    release: Option<unsafe extern "C" fn(*mut Series)>,
    private_data: *mut c_void,
}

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

/// Describes the result.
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
    if let Some(schema) = report(|| Request::parse(kwargs)?.field(first.name().unwrap_or(""))) {
        // SAFETY: `out` points to an empty schema.
        unsafe { out.write(schema) };
    }
}

/// Compares one batch.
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
        let inputs: Vec<_> = inputs.iter_mut().map(|series| unsafe { import(series) }).collect();
        let (names, columns): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let request = Request::parse(kwargs)?;
        let chunks = request.run(columns.into_iter().collect::<PyResult<_>>()?)?;
        Ok(export(request.field(&names[0])?, &chunks))
    });
    if let Some(series) = result {
        // SAFETY: `out` points to an empty series.
        unsafe { out.write(series) };
    }
}

/// Polars takes a result that was never written for a failure, and asks for the message.
fn report<T>(work: impl FnOnce() -> PyResult<T>) -> Option<T> {
    let remember = |error: PyErr| {
        let message = Python::attach(|py| error.value(py).to_string());
        LAST_ERROR.set(CString::new(message.replace('\0', " ")).unwrap_or_default())
    };
    without_panics(work).map_err(remember).ok()
}

/// `operation` and its options, and each operand that is a scalar, under the operand's name.
struct Request(BTreeMap<String, String>);

impl Request {
    fn parse(kwargs: &[u8]) -> PyResult<Self> {
        let request = serde_pickle::from_slice(kwargs, Default::default());
        request.map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// Branches go out as their codes.
    fn field(&self, name: &str) -> PyResult<FFI_ArrowSchema> {
        let data_type = match self.get("operation") {
            "compare" | "classify" => DataType::Int8,
            _ => DataType::Boolean,
        };
        Field::new(name, data_type, true).try_into().map_err(to_python)
    }

    fn run(&self, mut columns: Vec<Column>) -> PyResult<Vec<ArrayRef>> {
        // A literal or an aggregate arrives as one row, however long the batch is.
        if columns.iter().any(|column| column.rows() != 1) {
            columns.iter_mut().for_each(|column| column.is_scalar = column.rows() == 1);
        }
        let mut columns = columns.into_iter();
        let mut operand = |name: &str| {
            let found =
                self.0.get(name).map_or_else(|| columns.next(), |text| scalar_text::read(text));
            found.ok_or_else(|| PyValueError::new_err("an operand is missing"))
        };
        let nan = self.get("nan");
        let pending = match self.get("operation") {
            "between" => between(
                &operand("a")?,
                &operand("low")?,
                &operand("high")?,
                self.get("closed"),
                nan,
            ),
            "isclose" => isclose(
                &operand("left")?,
                &operand("right")?,
                &operand("rel_tol")?,
                &operand("abs_tol")?,
            ),
            other => {
                compare(other, &operand("left")?, &operand("right")?, nan, self.get("strategy"))
            }
        }?;
        let chunks = pending.run_here(if pending.rows > LONGEST_BATCH {
            Threading::Auto
        } else {
            Threading::Single
        })?;
        chunks.iter().map(|chunk| PolarsChunk::new(chunk).map(PolarsChunk::into_array)).collect()
    }
}

/// The series' name and rows.
///
/// # Safety
/// `series` must be live. It is released.
unsafe fn import(series: &mut Series) -> (String, PyResult<Column>) {
    // SAFETY: a live series has a field and `len` arrays, which are ours to move out.
    unsafe {
        let arrays =
            slice::from_raw_parts(series.arrays, series.len).iter().map(|&array| array.read());
        let field = &*series.field;
        let imported =
            (field.name().unwrap_or("").to_string(), from_polars_chunks(field, arrays.collect()));
        if let Some(release) = series.release {
            release(series);
        }
        imported
    }
}

struct Exported {
    field: FFI_ArrowSchema,
    /// The receiver takes these over without telling us, so we free only their storage.
    arrays: Vec<FFI_ArrowArray>,
    pointers: Vec<*mut FFI_ArrowArray>,
}

fn export(field: FFI_ArrowSchema, chunks: &[ArrayRef]) -> Series {
    let mut arrays: Vec<_> =
        chunks.iter().map(|chunk| FFI_ArrowArray::new(&chunk.to_data())).collect();
    let pointers = arrays.iter_mut().map(ptr::from_mut).collect();
    let owner = Box::leak(Box::new(Exported { field, arrays, pointers }));
    Series {
        field: &raw mut owner.field,
        arrays: owner.pointers.as_mut_ptr(),
        len: chunks.len(),
        release: Some(release),
        private_data: ptr::from_mut(owner).cast(),
    }
}

unsafe extern "C" fn release(series: *mut Series) {
    // SAFETY: Polars calls this once, on a series that `export` made.
    let owner = unsafe {
        (*series).release = None;
        Box::from_raw((*series).private_data.cast::<Exported>())
    };
    owner.arrays.into_iter().for_each(std::mem::forget);
}
