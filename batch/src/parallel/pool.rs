//! A parallel map over items that are all in memory, on a rayon pool.

use std::hint::spin_loop;
use std::mem::transmute;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use exactcmp::internal::checkpoint;
use rayon::ThreadPool;
use rayon::prelude::*;

/// Calls `work` on each item, and returns the results in order.
///
/// The work runs on the rayon pool that the caller is already in, or else on `pool`, or else on the
/// calling thread alone. Rayon's global pool is never started, because a forked child would inherit
/// it without its threads.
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
        (None, Some(pool)) => map_with_caller(pool, items, step),
        (None, None) => items.into_iter().map(step).collect(),
    }
}

/// Maps the items from a thread outside `pool`. The calling thread takes items too, so no time is
/// lost while the pool's threads wake up.
fn map_with_caller<T: Send, R: Send>(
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

/// How many times the caller polls for the helper threads to finish before it sleeps. This lasts
/// about as long as a helper's last item can take.
const SPINS: usize = 2000;

type Job<'a> = &'a (dyn Fn() + Sync);

/// Runs `job` on the calling thread, and on up to `helpers` threads of the pool if they start
/// before the caller has finished. A rayon scope would also wait for the helpers that have not
/// started, and would sleep while it waits, which takes longer than a short job.
fn with_helpers(pool: &ThreadPool, helpers: usize, job: Job) {
    struct JobGuard(Arc<RwLock<Option<Job<'static>>>>);

    impl Drop for JobGuard {
        fn drop(&mut self) {
            let spun =
                (0..SPINS).find_map(|_| self.0.try_write().inspect_err(|_| spin_loop()).ok());
            *spun.unwrap_or_else(|| self.0.write().unwrap_or_else(PoisonError::into_inner)) = None;
        }
    }

    // SAFETY: a helper holds the lock while it uses the job, and dropping the guard takes the job
    // out of the lock before this function returns or unwinds.
    let guard =
        JobGuard(Arc::new(RwLock::new(Some(unsafe { transmute::<Job, Job<'static>>(job) }))));
    let panicked = Arc::new(Mutex::new(None));
    for _ in 0..helpers {
        let (open, panicked) = (guard.0.clone(), panicked.clone());
        pool.spawn(move || {
            if let Ok(Some(job)) = open.read().as_deref()
                && let Err(panic) = catch_unwind(AssertUnwindSafe(job))
            {
                *panicked.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }
        });
    }
    job();
    drop(guard);
    if let Some(panic) = panicked.lock().unwrap_or_else(PoisonError::into_inner).take() {
        resume_unwind(panic);
    }
}
