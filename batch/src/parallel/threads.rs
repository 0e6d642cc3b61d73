//! Threads that wait a while for another job before they end.
//!
//! mimalloc sends each new thread to another part of its memory. With new threads for each file, a
//! loop over files would pass over the pages that it has just freed, and take twice the memory.

use std::sync::Mutex;
use std::sync::mpsc::{SendError, SyncSender, sync_channel};
use std::time::Duration;
use std::{io, mem, process, thread};

type Job = Box<dyn FnOnce() + Send>;

/// mimalloc keeps freed pages for about as long.
const WAITING_TIME: Duration = Duration::from_secs(4);

/// Each waiting thread's process, and the way to hand it a job. Nothing waits for this lock, since a
/// forked child may have inherited it locked.
static WAITING: Mutex<Vec<(u32, SyncSender<Job>)>> = Mutex::new(Vec::new());

/// Runs a job on a waiting thread, or else on a new one.
pub fn spawn(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut job: Job = Box::new(job);
    while let Some((owner, thread)) = WAITING.try_lock().ok().and_then(|mut all| all.pop()) {
        if owner != process::id() {
            // A fork has left the thread behind, perhaps with its channel locked.
            mem::forget(thread);
            continue;
        }
        match thread.send(job) {
            Ok(()) => return Ok(()),
            Err(SendError(refused)) => job = refused,
        }
    }
    let work = || std::iter::once(job).chain(std::iter::from_fn(next_job)).for_each(|job| job());
    thread::Builder::new().spawn(work).map(drop)
}

fn next_job() -> Option<Job> {
    // With no room in the channel, a job is either taken or handed back.
    let (sender, receiver) = sync_channel(0);
    WAITING.try_lock().ok()?.push((process::id(), sender));
    receiver.recv_timeout(WAITING_TIME).ok()
}
