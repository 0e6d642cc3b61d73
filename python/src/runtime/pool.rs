//! A thread pool that survives `fork`.
//!
//! A child process inherits rayon's global pool without its threads, and waits on it for ever. So
//! we keep our own, and start another whenever the process ID has changed.

use std::process;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::runtime::errors::without_panics;
use crate::runtime::interrupt;

/// Two pools, each with the ID of the process that started it. The second serves Python's main
/// thread, so that Ctrl-C can stop its work alone. The first serves all other threads.
static POOLS: Mutex<[Option<(u32, &'static ThreadPool)>; 2]> = Mutex::new([None; 2]);

/// Returns the calling thread's pool, starting it if needed, or `None` if no thread can be started.
/// It takes `Python` to prove that the GIL is held: a fork happens under the GIL, and so never
/// while `POOLS` is locked.
pub fn current(py: Python) -> Option<&'static ThreadPool> {
    let is_main = interrupt::is_main_thread(py);
    let slot = &mut POOLS.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(is_main)];
    if slot.is_none_or(|(owner, _)| owner != process::id()) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("exactcmp-{index}"));
        let builder = builder.start_handler(move |_| {
            if is_main {
                interrupt::become_helper_of_main();
            }
        });
        // Never dropped: the parent's pool could only be torn down by its missing threads.
        *slot = Some((process::id(), Box::leak(Box::new(builder.build().ok()?))));
    }
    slot.map(|(_, pool)| pool)
}

/// The core does any work on up to this many rows on the calling thread.
pub const SERIAL_ROWS: usize = 1 << 13;

/// Quick work, which runs at the speed of memory, is not worth waking a thread for up to this many
/// rows.
pub const QUICK_SERIAL_ROWS: usize = (1 << 16) - 1;

/// Returns how many rows of quick work to give a thread at a time. Short pieces let a thread that
/// wakes late still take a share.
pub fn piece_rows(rows: usize) -> usize {
    if rows <= QUICK_SERIAL_ROWS {
        rows.max(1)
    } else {
        (rows / 4).next_power_of_two().min(1 << 16)
    }
}

/// Runs `work`, which calls the core, without the GIL. It runs in our pool if `rows` is large
/// enough for the core to use threads.
pub fn install<R: Send>(
    py: Python,
    rows: usize,
    work: impl FnOnce() -> PyResult<R> + Send,
) -> PyResult<R> {
    let pool = if rows > SERIAL_ROWS { Some(required(py)?) } else { None };
    py.detach(|| {
        without_panics(|| match pool {
            Some(pool) => wait_for(pool, work),
            None => work(),
        })
    })
}

/// Like `current`, but fails if there is no pool. Outside our pool the core would start rayon's
/// global one, which panics if it cannot start its threads.
pub fn required(py: Python) -> PyResult<&'static ThreadPool> {
    let cause = "cannot start a thread: out of memory, or at the limit on processes";
    current(py).ok_or_else(|| PyMemoryError::new_err(cause))
}

/// Like `ThreadPool::install`, but the caller looks for signals while it waits.
pub fn wait_for<R: Send>(pool: &ThreadPool, work: impl FnOnce() -> R + Send) -> R {
    let (sender, receiver) = channel();
    let result = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work())));
        loop {
            match receiver.recv_timeout(interrupt::INTERVAL) {
                Err(RecvTimeoutError::Timeout) => _ = interrupt::is_stopping(),
                result => return result,
            }
        }
    });
    result.expect("the scope passes on the unwinding of work that sent nothing")
}
