//! Lets Ctrl-C stop native work, which unwinds from its next checkpoint.
//!
//! Only the main thread learns of a signal. It has a pool to itself, so those threads can be
//! stopped with it and no other thread's call is touched.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

/// How often the main thread looks for signals. Looking takes the GIL, which another thread may be
/// slow to give up.
pub const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Unknown,
    Main,
    HelperOfMain,
    Other,
}

thread_local! {
    static ROLE: Cell<Role> = const { Cell::new(Role::Unknown) };
    /// While the main thread is in [`watching`], when it is next to look for signals.
    static NEXT_LOOK: Cell<Option<Instant>> = const { Cell::new(None) };
}

static IS_STOPPING: AtomicBool = AtomicBool::new(false);
/// What the signal's handler raised.
static RAISED: Mutex<Option<PyErr>> = Mutex::new(None);

/// The panic payload with which a stopped thread unwinds.
pub struct Stopped;

/// Whether this is Python's main thread. The first call on a thread also records its role, so call
/// this before any work that Ctrl-C should stop, even if the answer is not needed.
pub fn is_main_thread(py: Python) -> bool {
    let ask = || -> PyResult<bool> {
        let threading = py.import("threading")?;
        let main = threading.call_method0("main_thread")?.getattr("ident")?;
        main.eq(threading.call_method0("get_ident")?)
    };
    if ROLE.get() == Role::Unknown {
        exactcmp::internal::set_checkpoint(checkpoint);
        match ask() {
            Ok(is_main) => ROLE.set(if is_main { Role::Main } else { Role::Other }),
            // A signal's handler has run, and what it raised must not be lost.
            Err(error) => {
                stop(error);
                ROLE.set(Role::Main);
            }
        }
    }
    ROLE.get() == Role::Main
}

pub fn become_helper_of_main() {
    ROLE.set(Role::HelperOfMain);
}

/// Runs `work`, and lets its checkpoints look for signals. If a signal's handler raises an
/// exception meanwhile, that exception is returned in place of the work's result.
pub fn watching<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    if ROLE.get() != Role::Main || NEXT_LOOK.get().is_some() {
        return work();
    }
    NEXT_LOOK.set(Some(Instant::now() + INTERVAL));
    let result = work();
    NEXT_LOOK.set(None);
    if !IS_STOPPING.swap(false, Relaxed) {
        return result;
    }
    let raised = RAISED.lock().unwrap_or_else(PoisonError::into_inner).take();
    raised.map_or(result, Err)
}

fn stop(error: PyErr) {
    *RAISED.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
    IS_STOPPING.store(true, Relaxed);
}

/// Looks for signals if it is time to, and says whether this thread's work is to stop.
pub fn is_stopping() -> bool {
    let Some(next_look) = NEXT_LOOK.get() else {
        return ROLE.get() == Role::HelperOfMain && IS_STOPPING.load(Relaxed);
    };
    if !IS_STOPPING.load(Relaxed) && Instant::now() >= next_look {
        Python::attach(|py| py.check_signals()).unwrap_or_else(stop);
        NEXT_LOOK.set(Some(Instant::now() + INTERVAL));
    }
    IS_STOPPING.load(Relaxed)
}

pub fn checkpoint() {
    if is_stopping() {
        resume_unwind(Box::new(Stopped));
    }
}
