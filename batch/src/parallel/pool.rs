//! The map of items that are all in memory.

use std::hint::spin_loop;
use std::mem::transmute;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use exactcmp::internal::checkpoint;
use rayon::ThreadPool;
use rayon::prelude::*;

/// Uses the pool that the caller is a thread of, or else `pool`, or else the calling thread alone.
/// It never starts rayon's global pool, which a forked child would inherit without its threads.
pub fn map<T: Send, R: Send>(
    pool: Option<&ThreadPool>,
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let step = |item| {
        checkpoint();
        work(item)
    };
    match (rayon::current_thread_index(), pool) {
        (Some(_), _) => items.into_par_iter().map(step).collect(),
        (None, Some(pool)) => map_beside(pool, items, step),
        (None, None) => items.into_iter().map(step).collect(),
    }
}

/// The caller works too, so no time passes while the pool's threads wake up.
fn map_beside<T: Send, R: Send>(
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

/// The caller spins for about as long as a helper's last item can take, before it sleeps.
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
