//! Turns failures into Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_schema::ArrowError;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

pub fn to_python(error: ArrowError) -> PyErr {
    match error {
        ArrowError::MemoryError(message) => PyMemoryError::new_err(message),
        ArrowError::InvalidArgumentError(message)
        | ArrowError::CastError(message)
        | ArrowError::ParseError(message) => PyValueError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// A report's failure may be Python's own, such as an interrupt.
pub fn from_report(error: anyhow::Error) -> PyErr {
    error.downcast().unwrap_or_else(|error| PyValueError::new_err(format!("{error:#}")))
}

/// Arrow panics on arrays that break its rules, and another library may hand us one.
pub fn without_panics<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
        Err(PyValueError::new_err(format!("malformed Arrow data: {cause}")))
    })
}
