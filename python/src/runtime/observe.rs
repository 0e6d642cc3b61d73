//! Lets the watch see the calls of NumPy's ufuncs and dispatched functions.
//!
//! An array's operators call a ufunc directly, and `__array_function__` knows a function by its
//! identity, so neither can be replaced with a wrapper. But each such object holds the address of
//! the C function that calls it (PEP 590), and that can be swapped and put back.
//!
//! Where that address is kept comes from CPython's private layout of a type, which only this module
//! reads. It tries that on a known object first, and observes nothing if the trial fails.

use std::ffi::{c_char, c_ulong, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

use pyo3::exceptions::PyTypeError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

/// `Py_TPFLAGS_HAVE_VECTORCALL` and `PY_VECTORCALL_ARGUMENTS_OFFSET`, in the stable ABI from 3.12.
const HAS_VECTORCALL: c_ulong = 1 << 11;
const ARGUMENTS_OFFSET: usize = 1 << (usize::BITS - 1);

/// CPython's `vectorcallfunc`, through which a thread may be unwound.
type Vectorcall = unsafe extern "C-unwind" fn(
    *mut PyObject,
    *const *mut PyObject,
    usize,
    *mut PyObject,
) -> *mut PyObject;

/// The start of `PyTypeObject`, which the stable ABI hides.
#[repr(C)]
struct TypeHead {
    base: ffi::PyVarObject,
    name: *const c_char,
    basic_size: isize,
    item_size: isize,
    dealloc: *const c_void,
    vectorcall_offset: isize,
}

struct Observed {
    function: Py<PyAny>,
    original: Vectorcall,
    observer: Option<Py<PyAny>>,
}

impl Observed {
    fn is(&self, function: *mut PyObject) -> bool {
        self.function.as_ptr() == function
    }
}

/// Entries stay, so a call that is under way always finds its own. No Python runs under the lock.
static OBSERVED: Mutex<Vec<Observed>> = Mutex::new(Vec::new());

fn observed() -> MutexGuard<'static, Vec<Observed>> {
    OBSERVED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has `observer(result, *args, **kwargs)` follow each call that returns. `None` undoes it.
#[pyfunction]
pub fn observe_calls(function: &Bound<'_, PyAny>, observer: Option<Py<PyAny>>) -> PyResult<()> {
    static HAS_PASSED: AtomicBool = AtomicBool::new(false);
    if !HAS_PASSED.load(Relaxed) {
        try_on_a_known_call(function.py())?;
        HAS_PASSED.store(true, Relaxed);
    }
    set_observer(function, observer)
}

/// Observes `partial(abs)(-7)`, and then stops.
fn try_on_a_known_call(py: Python) -> PyResult<()> {
    let partial = py.import("functools")?.getattr("partial")?;
    let known = partial.call1((py.import("builtins")?.getattr("abs")?,))?;
    // The observer is `record(result, argument)`.
    let seen = PyDict::new(py);
    set_observer(&known, Some(seen.getattr("__setitem__")?.unbind()))?;
    let while_observed = known.call1((-7,));
    set_observer(&known, None)?;
    let results = (while_observed?, known.call1((-8,))?).into_pyobject(py)?;
    match results.eq((7, 8))? && seen.items().eq([(7, -7)])? {
        true => Ok(()),
        false => Err(refusal()),
    }
}

fn refusal() -> PyErr {
    PyTypeError::new_err("its calls cannot be observed in this Python")
}

fn set_observer(function: &Bound<'_, PyAny>, observer: Option<Py<PyAny>>) -> PyResult<()> {
    let instance_bytes: isize = function.get_type().getattr("__basicsize__")?.extract()?;
    let class = function.get_type().as_type_ptr();
    // SAFETY: the flag promises a slot at this offset in each instance, and the GIL guards it.
    let slot = unsafe {
        if ffi::PyType_GetFlags(class) & HAS_VECTORCALL == 0 {
            return Err(refusal());
        }
        // In another layout these would be other fields, and the slot must not be touched.
        let TypeHead { basic_size, vectorcall_offset: offset, .. } = *class.cast::<TypeHead>();
        let inside = size_of::<PyObject>() as isize..=instance_bytes - size_of::<usize>() as isize;
        if basic_size != instance_bytes || !inside.contains(&offset) {
            return Err(refusal());
        }
        let address = function.as_ptr().byte_offset(offset);
        &mut *address.cast::<Option<Vectorcall>>()
    };
    let current = slot.ok_or_else(refusal)?;
    let mut all = observed();
    let known = all.iter().position(|each| function.is(&each.function));
    let at = known.unwrap_or_else(|| {
        all.push(Observed {
            function: function.clone().unbind(),
            original: current,
            observer: None,
        });
        all.len() - 1
    });
    *slot = Some(match observer {
        Some(_) => call_and_tell,
        None => all[at].original,
    });
    let previous = mem::replace(&mut all[at].observer, observer);
    drop(all);
    drop(previous);
    Ok(())
}

/// Calls the original, and then its observer.
///
/// At exit, CPython ends a daemon thread by unwinding its stack from wherever it next asks for the
/// GIL, which can be inside either call. So this frame holds nothing that needs dropping, and does
/// not stop an unwind. The helpers, which do both, return before each call starts.
unsafe extern "C-unwind" fn call_and_tell(
    function: *mut PyObject,
    arguments: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: the arguments go on as they came, the GIL is held, and `Py_DecRef` accepts null.
    unsafe {
        let result = original_of(function)(function, arguments, count, names);
        if result.is_null() {
            return result;
        }
        let tell = bind_observer(function, result, arguments, count, names);
        let told = if tell.is_null() { tell } else { ffi::PyObject_CallNoArgs(tell) };
        ffi::Py_DecRef(tell);
        ffi::Py_DecRef(if told.is_null() { result } else { told });
        if told.is_null() { told } else { result }
    }
}

#[inline(never)]
extern "C" fn original_of(function: *mut PyObject) -> Vectorcall {
    let original = observed().iter().find(|each| each.is(function)).map(|each| each.original);
    original.expect("only an observed function's slot leads here")
}

/// Returns the observer with the call's result and arguments bound to it, or null after an error.
#[inline(never)]
unsafe extern "C" fn bind_observer(
    function: *mut PyObject,
    result: *mut PyObject,
    arguments: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    static PARTIAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let bind = |py| -> PyResult<Bound<PyAny>> {
        let all = observed();
        let observer =
            all.iter().find(|each| each.is(function)).and_then(|it| it.observer.as_ref());
        let Some(observer) = observer.map(|observer| observer.bind(py).clone()) else {
            // The observer was removed during the call. `tuple()` does nothing.
            return Ok(py.get_type::<PyTuple>().into_any());
        };
        drop(all);
        // SAFETY: the caller holds the result, the positional arguments, and after them one
        // argument for each name.
        let (result, argument) = unsafe {
            (Bound::from_borrowed_ptr(py, result), |at| {
                Bound::from_borrowed_ptr(py, *arguments.add(at))
            })
        };
        let count = count & !ARGUMENTS_OFFSET;
        let mut positional = vec![observer, result];
        positional.extend((0..count).map(argument));
        let keywords = PyDict::new(py);
        // SAFETY: `names` is null or a borrowed tuple.
        if let Some(names) = unsafe { Bound::from_borrowed_ptr_or_opt(py, names) } {
            for (at, name) in names.try_iter()?.enumerate() {
                keywords.set_item(name?, argument(count + at))?;
            }
        }
        let partial = PARTIAL.import(py, "functools", "partial")?;
        partial.call(PyTuple::new(py, positional)?, Some(&keywords))
    };
    // SAFETY: the caller holds the GIL.
    let py = unsafe { Python::assume_attached() };
    bind(py).map(Bound::into_ptr).unwrap_or_else(|error| {
        error.restore(py);
        ptr::null_mut()
    })
}
