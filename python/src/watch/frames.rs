//! Everything that the watch takes from CPython's private layouts.
//!
//! No public interface shows the operands of an instruction, so they are read from the frame's
//! stack. Python code first tries that on a known frame, and starts no watch if it fails.
//!
//! Python 3.11 has one trace function for each thread. Ours goes in front of a debugger's or
//! coverage's, passes every event on, and leaves what `sys.gettrace()` returns as it is.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

/// The start of `PyFrameObject`.
#[repr(C)]
pub struct Frame {
    base: PyObject,
    back: *mut Frame,
    /// `_PyInterpreterFrame`: a few words of header, then the variables, then the stack.
    words: *const usize,
    trace: *mut PyObject,
    pub line: c_int,
    /// Any value but 0 means yes. We set it to `OURS` in a library's frame, to pass over it quickly.
    pub traces_lines: u8,
    /// Python sets this to 1. We set it to `OURS`, and so know who asked for the events.
    pub traces_opcodes: u8,
}

pub const OURS: u8 = 2;
static HEADER_WORDS: AtomicUsize = AtomicUsize::new(0);

/// Measures a frame's header. The caller's first variable must hold `marker`, and it needs 16.
#[pyfunction]
pub fn find_variables(marker: &Bound<PyAny>) -> bool {
    // SAFETY: the caller's frame is at least this long. No word of it is followed as a pointer.
    let found = unsafe {
        let words = (*ffi::PyEval_GetFrame().cast::<Frame>()).words;
        (0..16).find(|&at| *words.add(at) & !1 == marker.as_ptr() as usize)
    };
    found.inspect(|&at| HEADER_WORDS.store(at, Relaxed)).is_some()
}

/// The object in a variable or a stack entry. Since 3.14, an entry's lowest bit marks a borrowed
/// reference, and both low bits a small integer that is no object.
///
/// # Safety
/// The frame must be stopped at an instruction before which that slot is in use.
pub unsafe fn slot(py: Python<'_>, frame: *mut Frame, at: usize) -> Option<Bound<'_, PyAny>> {
    let word = unsafe { *(*frame).words.add(HEADER_WORDS.load(Relaxed) + at) };
    let address = if word & 3 == 3 { 0 } else { word & !1 };
    unsafe { Bound::from_borrowed_ptr_or_opt(py, address as *mut PyObject) }
}

/// The code object of a frame of Python 3.11, and the index of its current instruction.
///
/// # Safety
/// The frame must be running.
pub unsafe fn position(frame: *mut Frame) -> (*mut PyObject, usize) {
    const INSTRUCTIONS_AT: usize = 184;
    let (code, instruction) = unsafe { (*(*frame).words.add(4), *(*frame).words.add(7)) };
    (code as *mut PyObject, instruction.wrapping_sub(code + INSTRUCTIONS_AT) / 2)
}

pub type TraceFunction =
    unsafe extern "C-unwind" fn(*mut PyObject, *mut Frame, c_int, *mut PyObject) -> c_int;

/// The start of Python 3.11's `PyThreadState`.
#[repr(C)]
struct Thread {
    previous: *mut Thread,
    next: *mut Thread,
    interpreter: usize,
    counters: [c_int; 5],
    is_in_tracer: c_int,
    event: c_int,
    uses_tracing: *mut u8,
    /// The profile function and the trace function, and then the first argument of each.
    functions: [Option<TraceFunction>; 2],
    arguments: [*mut PyObject; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Profile,
    Trace,
}

/// The functions that ours stand in front of, by thread.
static BEHIND: Mutex<BTreeMap<(usize, Hook), TraceFunction>> = Mutex::new(BTreeMap::new());

/// The function that ours stands in front of in this thread.
pub fn behind(hook: Hook) -> Option<TraceFunction> {
    // SAFETY: only a trace function calls this, and it holds the GIL.
    let thread = unsafe { ffi::PyThreadState_Get() } as usize;
    BEHIND.lock().unwrap_or_else(PoisonError::into_inner).get(&(thread, hook)).copied()
}

/// Puts `ours` in front or takes it away: as every thread's tracer, or as this thread's profiler.
///
/// # Safety
/// This must be Python 3.11, and the GIL must be held.
pub unsafe fn set_in_front(hook: Hook, ours: TraceFunction, is_wanted: bool) {
    let mut others = BEHIND.lock().unwrap_or_else(PoisonError::into_inner);
    let mut at = unsafe { ffi::PyThreadState_Get() }.cast::<Thread>();
    while hook == Hook::Trace && !unsafe { (*at).previous }.is_null() {
        at = unsafe { (*at).previous };
    }
    while let Some(thread) = unsafe { at.as_mut() } {
        let (key, function) = ((at as usize, hook), &mut thread.functions[hook as usize]);
        match (function.is_some_and(|it| it as usize == ours as usize), is_wanted) {
            (true, false) => *function = others.remove(&key),
            (false, true) => match function.replace(ours) {
                Some(other) => _ = others.insert(key, other),
                None => _ = others.remove(&key),
            },
            _ => {}
        }
        let is_traced = thread.is_in_tracer == 0 && thread.functions.iter().any(Option::is_some);
        unsafe { *thread.uses_tracing = if is_traced { 255 } else { 0 } };
        at = if hook == Hook::Trace { thread.next } else { std::ptr::null_mut() };
    }
}
