//! Turns failures into Python's exceptions.

use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_schema::ArrowError;
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

use crate::runtime::interrupt::{Stopped, is_main_thread, watching};

/// How an error asks for the unit of a number that meets a time.
pub const UNIT_OPTION: &str = r#"unit="s", "ms", "us" or "ns""#;

pub fn to_python(error: ArrowError) -> PyErr {
    match error {
        ArrowError::MemoryError(message) => PyMemoryError::new_err(message),
        ArrowError::InvalidArgumentError(message)
        | ArrowError::CastError(message)
        | ArrowError::ParseError(message) => PyValueError::new_err(
            message
                .replace("into numbers first", "into numbers first, with xc.parse")
                .replace("Options::with_unit", UNIT_OPTION),
        ),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// If a message advises an option of the command, adds how a Python user can run the command.
pub fn for_python(message: String) -> String {
    match message.contains("pass --") {
        true => message + " (to the command, python -m exactcmp)",
        false => message,
    }
}

/// Converts an error from reading a file or making a report. An exception that came from Python,
/// such as `KeyboardInterrupt`, is passed on. An error from the system becomes `OSError` or
/// `MemoryError`, and any other becomes `ValueError`.
pub fn from_report(error: anyhow::Error) -> PyErr {
    let message = for_python(format!("{error:#}"));
    if let Some(ArrowError::MemoryError(cause)) = error.downcast_ref() {
        return PyMemoryError::new_err(cause.clone());
    }
    match error.downcast::<io::Error>() {
        Ok(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound
                    | ErrorKind::PermissionDenied
                    | ErrorKind::StorageFull
                    | ErrorKind::FileTooLarge
            ) =>
        {
            PyOSError::new_err((error.raw_os_error(), message))
        }
        Ok(error) if error.kind() == ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        Ok(error) => error.downcast().unwrap_or_else(|_| PyValueError::new_err(message)),
        Err(error) => error.downcast().unwrap_or_else(|_| PyValueError::new_err(message)),
    }
}

/// Runs an import, and turns a panic into `ValueError`, because Arrow panics on an array that
/// breaks its rules. `import` must run no code of ours, or our bugs would be blamed on the data.
pub fn importing<T>(import: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catching(import, |cause| PyValueError::new_err(format!("malformed Arrow data: {cause}")))
}

/// Runs our own work on data that has been checked. A panic becomes a `RuntimeError` that reports a
/// bug, and Ctrl-C can stop the work.
pub fn without_panics<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    watching(|| catching_panics(work))
}

/// Runs a report's work without the GIL, as `without_panics` does.
pub fn detached<R: Send>(
    py: Python,
    work: impl FnOnce() -> anyhow::Result<R> + Send,
) -> PyResult<R> {
    is_main_thread(py);
    py.detach(|| without_panics(|| work().map_err(from_report)))
}

/// Like `without_panics`, for work that is too brief for Ctrl-C to need to stop it.
pub fn catching_panics<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catching(work, |cause| {
        PyRuntimeError::new_err(format!("internal error, which is a bug in exactcmp: {cause}"))
    })
}

fn catching<T>(work: impl FnOnce() -> PyResult<T>, blame: fn(&str) -> PyErr) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        if panic.is::<Stopped>() {
            return Err(PyKeyboardInterrupt::new_err(()));
        }
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        Err(blame(cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown cause")))
    })
}
