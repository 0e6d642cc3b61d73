//! Shares work among threads, and takes its results in order.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread;

use anyhow::{Context, Result};
use exactcmp::internal::checkpoint;

/// Each holds an item and its copies, so their number bounds the memory.
const MOST_THREADS: usize = 8;

/// `items` and `take` run on the calling thread, which is the one that can be interrupted.
pub fn in_order<T: Send, R: Send>(
    items: impl Iterator<Item = Result<T>>,
    work: impl Fn(T) -> Result<R> + Sync,
    mut take: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let (jobs, queue) = channel::<(T, SyncSender<Result<R>>)>();
    let queue = Mutex::new(queue);
    let serve = || {
        while let Some((item, reply)) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
            drop(reply.send(work(item)));
        }
    };
    thread::scope(|scope| {
        let wanted = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        // Dropped before the scope ends, even by unwinding, which ends the threads.
        let (jobs, mut threads) = (jobs, 0);
        let mut waiting: VecDeque<Receiver<Result<R>>> = VecDeque::new();
        let mut take_until = |waiting: &mut VecDeque<Receiver<_>>, left: usize| {
            waiting.drain(..waiting.len().saturating_sub(left)).try_for_each(|reply| {
                take(reply.recv().context("a thread stopped before its work was done")??)
            })
        };
        for (count, item) in items.enumerate() {
            checkpoint();
            if (1..=wanted).contains(&count) {
                threads += usize::from(thread::Builder::new().spawn_scoped(scope, serve).is_ok());
            }
            let (reply, result) = sync_channel(1);
            match threads {
                0 => drop(reply.send(work(item?))),
                _ => drop(jobs.send((item?, reply))),
            }
            waiting.push_back(result);
            take_until(&mut waiting, threads + threads.min(1))?;
        }
        take_until(&mut waiting, 0)
    })
}
