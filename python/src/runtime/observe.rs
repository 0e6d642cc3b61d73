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
use pyo3::ffi::{self, PyObject, vectorcallfunc};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// `Py_TPFLAGS_HAVE_VECTORCALL` and `PY_VECTORCALL_ARGUMENTS_OFFSET`, in the stable ABI from 3.12.
const HAS_VECTORCALL: c_ulong = 1 << 11;
const ARGUMENTS_OFFSET: usize = 1 << (usize::BITS - 1);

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
    original: vectorcallfunc,
    observer: Option<Py<PyAny>>,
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
        &mut *address.cast::<Option<vectorcallfunc>>()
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

unsafe extern "C" fn call_and_tell(
    function: *mut PyObject,
    arguments: *const *mut PyObject,
    count: usize,
    names: *mut PyObject,
) -> *mut PyObject {
    Python::attach(|py| {
        let (original, observer) = observed()
            .iter()
            .find(|each| each.function.as_ptr() == function)
            .map(|each| (each.original, each.observer.as_ref().map(|o| o.clone_ref(py))))
            .expect("only an observed function's slot leads here");
        // SAFETY: the arguments go on as they came.
        let result = unsafe { original(function, arguments, count, names) };
        let Some(observer) = observer.filter(|_| !result.is_null()) else {
            return result;
        };
        // SAFETY: the result is a new reference, and `names` is null or a borrowed tuple.
        let (result, names) = unsafe {
            (Bound::from_owned_ptr(py, result), Bound::from_borrowed_ptr_or_opt(py, names))
        };
        // SAFETY: the caller holds the positional arguments, and after them one for each name.
        let argument = |at: usize| unsafe { Bound::from_borrowed_ptr(py, *arguments.add(at)) };
        let count = count & !ARGUMENTS_OFFSET;
        match tell(observer.bind(py), &result, argument, count, names) {
            Ok(()) => result.into_ptr(),
            Err(error) => {
                drop(result);
                error.restore(py);
                ptr::null_mut()
            }
        }
    })
}

fn tell<'py>(
    observer: &Bound<'py, PyAny>,
    result: &Bound<'py, PyAny>,
    argument: impl Fn(usize) -> Bound<'py, PyAny>,
    count: usize,
    names: Option<Bound<'py, PyAny>>,
) -> PyResult<()> {
    let py = observer.py();
    let mut positional = vec![result.clone()];
    positional.extend((0..count).map(&argument));
    let keywords = PyDict::new(py);
    if let Some(names) = names {
        for (at, name) in names.try_iter()?.enumerate() {
            keywords.set_item(name?, argument(count + at))?;
        }
    }
    observer.call(PyTuple::new(py, positional)?, Some(&keywords))?;
    Ok(())
}
