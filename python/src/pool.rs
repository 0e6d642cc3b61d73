//! A thread pool that survives `fork`.
//!
//! A child process inherits rayon's global pool without its threads, and waits on it for ever. So
//! we keep our own, and start another whenever the process ID has changed.

use std::process;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);

/// `None` if no thread can be started. Takes `Python` because a fork happens under the GIL, and so
/// never while the lock is held.
pub fn current(_: Python) -> Option<&'static ThreadPool> {
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if slot.is_none_or(|(owner, _)| owner != process::id()) {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("exactcmp-{index}"));
        // Never dropped: the parent's pool could only be torn down by its missing threads.
        *slot = Some((process::id(), Box::leak(Box::new(builder.build().ok()?))));
    }
    slot.map(|(_, pool)| pool)
}

/// The core keeps this many rows on the calling thread, whatever the work.
pub const SERIAL_ROWS: usize = 1 << 13;

/// Runs work of the core's on this many rows, without the GIL.
pub fn install<R: Send>(py: Python, rows: usize, work: impl FnOnce() -> R + Send) -> R {
    let pool = if rows > SERIAL_ROWS { current(py) } else { None };
    py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })
}

/// Maps the items in order. The caller works too, so no time passes while the pool wakes up.
pub fn share<T: Send, R: Send>(
    pool: &ThreadPool,
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let helpers = pool.current_num_threads().min(items.len()).saturating_sub(1);
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        while let Some((item, result)) = next() {
            *result = Some(work(item));
        }
    };
    pool.in_place_scope(|scope| {
        (0..helpers).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
    results.into_iter().flatten().collect()
}
