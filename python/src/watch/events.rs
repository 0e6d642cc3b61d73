//! Connects the tracer to CPython's events: those of `sys.monitoring`, or in Python 3.11 those of a
//! trace function.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;

use super::classes::handler;
use super::frames::{self, Frame, Hook, OURS};
use super::tracer::{WANTS_PAUSE, abandon, at_instruction, forget, with_code};
use crate::import::objects::decimal_type;

static IS_ON: AtomicBool = AtomicBool::new(false);

/// The callback for `sys.monitoring`'s INSTRUCTION event. `disable` is its DISABLE.
#[pyfunction]
pub fn on_instruction<'py>(
    disable: Bound<'py, PyAny>,
    code: &Bound<'py, PyAny>,
    offset: usize,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    // SAFETY: the GIL is held.
    let frame = unsafe { ffi::PyEval_GetFrame() }.cast();
    let is_needed = IS_ON.load(Relaxed) && at_instruction(code.as_ptr(), frame, offset / 2)?;
    Ok((!is_needed).then_some(disable))
}

/// The callback for `sys.monitoring`'s RAISE event.
#[pyfunction]
pub fn on_raise(_code: &Bound<PyAny>, _offset: usize, _error: &Bound<PyAny>) {
    // SAFETY: the GIL is held.
    abandon(unsafe { ffi::PyEval_GetFrame() }.cast());
}

/// Python 3.11's trace function. It asks for instructions only on lines with a site that is on.
unsafe extern "C-unwind" fn trace(
    other: *mut PyObject,
    frame: *mut Frame,
    event: c_int,
    argument: *mut PyObject,
) -> c_int {
    const EXCEPTION: c_int = 1;
    const LINE: c_int = 2;
    const RETURN: c_int = 3;
    const OPCODE: c_int = 7;
    // SAFETY: CPython calls this with the GIL, and a running frame.
    unsafe {
        let (code, at) = frames::position(frame);
        let (line, wanted_by) = ((*frame).line, (*frame).traces_opcodes);
        let outcome = match event {
            OPCODE => at_instruction(code, frame, at).map(|_| pause_if_wanted()),
            EXCEPTION => {
                abandon(frame);
                Ok(())
            }
            _ if wanted_by == 1 => Ok(()),
            LINE if (*frame).traces_lines == OURS => Ok(()),
            RETURN => {
                (*frame).traces_opcodes = 0;
                Ok(())
            }
            _ => with_code(code, frame, |code| {
                // A generator goes on in the middle of a line.
                let is_on = event != LINE || code.is_on_at(line);
                let has_sites = code.has_sites();
                (*frame).traces_opcodes = if is_on && has_sites { OURS } else { 0 };
                if (*frame).traces_lines != 0 {
                    (*frame).traces_lines = if has_sites { 1 } else { OURS };
                }
            }),
        };
        if let Err(error) = outcome {
            Python::attach(|py| error.restore(py));
            return -1;
        }
        if other.is_null() || (event == OPCODE && wanted_by == OURS) {
            return 0;
        }
        frames::behind(Hook::Trace).map_or(0, |function| function(other, frame, event, argument))
    }
}

/// A profile function for one event only, which comes after a tracer or a thread was started.
unsafe extern "C-unwind" fn retrace(
    other: *mut PyObject,
    frame: *mut Frame,
    event: c_int,
    argument: *mut PyObject,
) -> c_int {
    let behind = frames::behind(Hook::Profile);
    // SAFETY: only Python 3.11 calls this, with the GIL.
    unsafe {
        frames::set_in_front(Hook::Profile, retrace, false);
        frames::set_in_front(Hook::Trace, trace, IS_ON.load(Relaxed));
        behind.map_or(0, |function| function(other, frame, event, argument))
    }
}

/// The audit hook, which hears of a new process, tracer or thread just before it starts.
#[pyfunction]
pub fn on_audit(py: Python, event: &str, arguments: &Bound<PyAny>) {
    match event {
        _ if !IS_ON.load(Relaxed) => {}
        "subprocess.Popen" | "os.posix_spawn" | "os.exec" | "os.system" => {
            // Arguments that cannot be read are about to get the program's own error.
            _ = handler(py).and_then(|it| it.call_method1("child_starts", (arguments,)));
        }
        "sys.settrace" | "_thread.start_new_thread" if py.version_info() < (3, 12) => {
            // SAFETY: this is Python 3.11.
            unsafe { frames::set_in_front(Hook::Profile, retrace, true) };
        }
        _ => {}
    }
}

/// Takes Python 3.11's tracer away until the main thread's next instruction has run. While a tracer
/// is set, that version holds one more reference to an object whose built-in method it calls.
fn pause_if_wanted() {
    extern "C" fn resume(_: *mut c_void) -> c_int {
        // SAFETY: as below.
        unsafe { frames::set_in_front(Hook::Trace, trace, IS_ON.load(Relaxed)) };
        0
    }
    // SAFETY: only Python 3.11 calls this, and both run with the GIL.
    unsafe {
        if WANTS_PAUSE.load(Relaxed)
            && WANTS_PAUSE.swap(false, Relaxed)
            && ffi::Py_AddPendingCall(Some(resume), std::ptr::null_mut()) == 0
        {
            frames::set_in_front(Hook::Trace, trace, false);
        }
    }
}

/// Starts or stops following.
#[pyfunction]
pub fn set_tracing(py: Python, is_on: bool) -> PyResult<()> {
    // This import would fail in a frame that has no built-ins, such as a named tuple's.
    decimal_type(py)?;
    IS_ON.store(is_on, Relaxed);
    if py.version_info() < (3, 12) {
        // SAFETY: the package needs Python 3.11 or later.
        unsafe { frames::set_in_front(Hook::Trace, trace, is_on) };
    }
    forget();
    Ok(())
}

/// In Python 3.11, asks for the instructions of a frame that is in the middle of a line, or stops.
#[pyfunction]
pub fn follow_frame(frame: &Bound<PyAny>, is_on: bool) {
    // SAFETY: the caller passes a frame, and only Python 3.11 calls this.
    let frame = unsafe { &mut *frame.as_ptr().cast::<Frame>() };
    frame.traces_lines = frame.traces_lines.min(1);
    if frame.traces_opcodes != 1 {
        frame.traces_opcodes = if is_on { OURS } else { 0 };
    }
}
