//! A thread pool that survives `fork`.
//!
//! A child process inherits rayon's global pool without its threads, and waits on it for ever. So
//! we keep our own, and start another whenever the process ID has changed.

use std::hint::spin_loop;
use std::mem::transmute;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::without_panics;
use crate::interrupt;

/// One for all other threads, and one for the main thread, whose work Ctrl-C stops.
static POOLS: Mutex<[Option<(u32, &'static ThreadPool)>; 2]> = Mutex::new([None; 2]);

/// `None` if no thread can be started. Takes `Python` because a fork happens under the GIL, and so
/// never while the lock is held.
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

/// The core keeps this many rows on the calling thread, whatever the work.
pub const SERIAL_ROWS: usize = 1 << 13;

/// This many rows of work at the speed of memory are not worth waking a thread for.
pub const QUICK_SERIAL_ROWS: usize = (1 << 16) - 1;

/// The length of a piece of such work. Short ones let a helper that wakes late still take a share.
pub fn piece_rows(rows: usize) -> usize {
    if rows <= QUICK_SERIAL_ROWS {
        rows.max(1)
    } else {
        (rows / 4).next_power_of_two().min(1 << 16)
    }
}

/// Runs work of the core's on this many rows, without the GIL.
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

/// Outside a pool of ours the core would start rayon's own, which panics if it cannot.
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
    with_helpers(pool, helpers, &drain);
    results.into_iter().flatten().collect()
}

/// About as long as a helper's last piece can take.
const SPINS: usize = 2000;

type Job<'a> = &'a (dyn Fn() + Sync);

/// Runs `job` here, and on each helper that starts before that is done. A scope would wait for the
/// others too, and sleep while it waits, which takes longer than a short job.
fn with_helpers(pool: &ThreadPool, helpers: usize, job: Job) {
    struct Gate(Arc<RwLock<Option<Job<'static>>>>);

    impl Drop for Gate {
        fn drop(&mut self) {
            let spun =
                (0..SPINS).find_map(|_| self.0.try_write().inspect_err(|_| spin_loop()).ok());
            *spun.unwrap_or_else(|| self.0.write().unwrap_or_else(PoisonError::into_inner)) = None;
        }
    }

    // SAFETY: a helper holds the lock while it uses the job, and the gate empties the lock before
    // this returns or unwinds.
    let gate = Gate(Arc::new(RwLock::new(Some(unsafe { transmute::<Job, Job<'static>>(job) }))));
    let panicked = Arc::new(Mutex::new(None));
    for _ in 0..helpers {
        let (open, panicked) = (gate.0.clone(), panicked.clone());
        pool.spawn(move || {
            if let Ok(Some(job)) = open.read().as_deref()
                && let Err(panic) = catch_unwind(AssertUnwindSafe(job))
            {
                *panicked.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }
        });
    }
    job();
    drop(gate);
    if let Some(panic) = panicked.lock().unwrap_or_else(PoisonError::into_inner).take() {
        resume_unwind(panic);
    }
}
