//! A parallel map over items that arrive one by one, with bounded memory and ordered results.

use std::any::Any;
use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use arrow_schema::ArrowError;
use exactcmp::internal::checkpoint;

use super::threads;

/// How long the caller waits for a result before it looks for an interruption again.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The callback through which a worker delivers each of an item's results. It returns an error once
/// the stream has been dropped, and the worker should then stop.
pub type Emit<'a, R> = &'a mut dyn FnMut(R) -> Result<()>;

/// Bounds a stream's memory: each thread holds one item and that item's waiting results.
#[derive(Clone, Copy)]
pub struct Limits {
    pub most_threads: usize,
    /// How many of one item's results may wait for the caller.
    pub results_ahead: usize,
}

impl Limits {
    pub fn threads(self) -> usize {
        thread::available_parallelism().map_or(1, usize::from).min(self.most_threads)
    }
}

/// What a worker thread sends to the caller. The end of an item and the end of all items are
/// explicit messages, so that a thread that dies is not mistaken for the end of the input.
enum Message<R> {
    Result(R),
    Failure(anyhow::Error),
    Panic(Box<dyn Any + Send>),
    EndOfItem,
    EndOfItems,
}

/// The results of some items, in order. Dropping the stream tells its threads to stop, but does not
/// wait for them, since one may be blocked reading a pipe.
pub struct Stream<R> {
    /// A receiver for each item that has been started, in the items' order.
    started: Receiver<Receiver<Message<R>>>,
    current: Option<Receiver<Message<R>>>,
    /// Is disconnected once the spawned threads have dropped all that they held.
    working: Option<Receiver<Infallible>>,
}

impl<R: Send> Stream<R> {
    /// Starts threads that pull from `items` and call `work` on each. `work` may emit any number of
    /// results for an item.
    pub fn spawn<T: 'static>(
        items: impl Iterator<Item = Result<T>> + Send + 'static,
        limits: Limits,
        work: impl Fn(T, Emit<R>) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self>
    where
        R: 'static,
    {
        let (mut stream, serve) = Self::new(items, limits, work);
        let (is_working, working) = channel();
        stream.working = Some(working);
        let spawn = |_| {
            let (serve, is_working) = (serve.clone(), is_working.clone());
            threads::spawn(move || {
                serve();
                drop(serve);
                drop(is_working);
            })
            .ok()
        };
        // Any one thread can do all the work, so it is enough that the first starts.
        if (0..limits.threads()).map_while(spawn).count() == 0 {
            let cause = "cannot start a thread: out of memory, or at the limit on processes";
            return Err(ArrowError::MemoryError(cause.to_owned()).into());
        }
        Ok(stream)
    }

    /// Returns a stream that has no threads yet, and the loop that each of its threads must run.
    fn new<T>(
        items: impl Iterator<Item = Result<T>> + Send,
        limits: Limits,
        work: impl Fn(T, Emit<R>) -> Result<()> + Send + Sync,
    ) -> (Self, impl Fn() + Clone + Send) {
        let (announce, started) = sync_channel(2 * limits.threads());
        let shared = Arc::new((Mutex::new(items.fuse()), work));
        let serve = move || {
            let (items, work) = &*shared;
            while let Ok(mut items) = items.lock() {
                let (results, receiver) = sync_channel(limits.results_ahead);
                let step = AssertUnwindSafe(|| {
                    // The receiver is queued and the item is taken under the same lock, so the
                    // receivers are in the items' order.
                    let item = announce.send(receiver).ok().and_then(|()| items.next());
                    drop(items);
                    item.map(|item| work(item?, &mut |result| send(&results, result)))
                });
                let last = match catch_unwind(step) {
                    Ok(Some(Ok(()))) => Message::EndOfItem,
                    Ok(Some(Err(error))) => Message::Failure(error),
                    Ok(None) => Message::EndOfItems,
                    Err(panic) => Message::Panic(panic),
                };
                let goes_on = matches!(last, Message::EndOfItem);
                if results.send(last).is_err() || !goes_on {
                    break;
                }
            }
        };
        (Self { started, current: None, working: None }, serve)
    }

    /// Returns the next result, or `None` after the last. Do not call this again after `None` or an
    /// error.
    ///
    /// By the time this returns `None`, the threads have dropped the iterator and every item, so
    /// any file that those held open is closed.
    pub fn next_result(&mut self) -> Result<Option<R>> {
        loop {
            let Some(results) = &self.current else {
                self.current = Some(receive(&self.started)?);
                continue;
            };
            match receive(results)? {
                Message::Result(result) => return Ok(Some(result)),
                Message::Failure(error) => return Err(error),
                Message::Panic(panic) => resume_unwind(panic),
                Message::EndOfItem => self.current = None,
                Message::EndOfItems => {
                    // No thread can block now: each has one last message, and room for it.
                    _ = self.working.take().map(|working| working.recv());
                    return Ok(None);
                }
            }
        }
    }
}

fn send<R>(results: &SyncSender<Message<R>>, result: R) -> Result<()> {
    results.send(Message::Result(result)).map_err(|_| anyhow!("the results are no longer wanted"))
}

fn receive<M>(receiver: &Receiver<M>) -> Result<M> {
    loop {
        checkpoint();
        match receiver.recv_timeout(POLL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            message => return message.ok().context("a thread stopped before its work was done"),
        }
    }
}

/// Like a [`Stream`], but `work` may borrow from the caller, and each result is passed to `take`.
/// `items` and `take` run on the calling thread. So does the work on the first item, which means
/// that a table of one batch starts no thread.
pub fn in_order<T: Send, R: Send>(
    mut items: impl Iterator<Item = Result<T>>,
    work: impl Fn(T) -> Result<R> + Sync,
    mut take: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    // Each item sends two messages: its result, and `EndOfItem`.
    let limits = Limits { most_threads: 8, results_ahead: 2 };
    let Some(first) = items.next() else { return Ok(()) };
    checkpoint();
    take(work(first?)?)?;
    let Some(second) = items.next() else { return Ok(()) };
    thread::scope(|scope| {
        // `queue` and `stream` are dropped before the scope ends, even during a panic. Dropping
        // them is what makes the threads exit.
        let (queue, queued) = channel();
        let (mut stream, serve) =
            Stream::new(queued.into_iter(), limits, |item, emit| emit(work(item)?));
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, serve.clone()).ok();
        let (threads, mut waiting) = ((0..limits.threads()).map_while(spawn).count(), 0);
        drop(serve);
        for item in std::iter::once(second).chain(items) {
            checkpoint();
            if threads == 0 {
                take(work(item?)?)?;
                continue;
            }
            // A failed item is queued like any other, so that an earlier item's error comes first.
            let is_last = item.is_err();
            drop(queue.send(item));
            waiting += 1;
            if is_last {
                break;
            }
            if waiting > threads + 1 {
                waiting -= 1;
                stream.next_result()?.map_or(Ok(()), &mut take)?;
            }
        }
        (0..waiting).try_for_each(|_| stream.next_result()?.map_or(Ok(()), &mut take))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;

    use anyhow::ensure;

    use super::*;

    #[test]
    fn results_keep_their_order_and_few_items_are_read_ahead() {
        let (read, mut taken) = (AtomicUsize::new(0), Vec::new());
        let items = (0..500).inspect(|_| _ = read.fetch_add(1, SeqCst)).map(Ok);
        let slow_when_even = |item: usize| {
            thread::sleep(Duration::from_micros(if item.is_multiple_of(2) { 200 } else { 0 }));
            Ok(item)
        };
        let take = |item| {
            ensure!(read.load(SeqCst) <= item + 10, "it read too far ahead");
            taken.push(item);
            Ok(())
        };
        in_order(items, slow_when_even, take).unwrap();
        assert_eq!(taken, Vec::from_iter(0..500));
    }

    #[test]
    fn an_error_in_the_work_comes_before_that_of_a_later_item() {
        let items = [Ok(0), Ok(1), Err(anyhow!("reading"))].into_iter();
        let work = |item| if item == 0 { Ok(()) } else { Err(anyhow!("working")) };
        assert_eq!(in_order(items, work, Ok).unwrap_err().to_string(), "working");
    }

    #[test]
    fn the_first_failure_ends_endless_work() {
        let fail = |item: u64| if item < 50 { Ok(item) } else { Err(anyhow!("item {item}")) };
        let error = in_order((0..).map(Ok), fail, |_| Ok(())).unwrap_err();
        assert_eq!(error.to_string(), "item 50");
    }

    #[test]
    fn a_panic_reaches_the_caller() {
        let work = |item: u64| if item == 9 { panic!("our bug") } else { Ok(()) };
        let panic = catch_unwind(|| in_order((0..).map(Ok), work, Ok)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"our bug"));
    }

    #[test]
    fn an_item_may_have_many_results() {
        let limits = Limits { most_threads: 4, results_ahead: 1 };
        let count_to = |end: u32, emit: Emit<u32>| (0..end).try_for_each(emit);
        let mut stream = Stream::spawn([3, 0, 2].map(Ok).into_iter(), limits, count_to).unwrap();
        let results: Vec<_> = std::iter::from_fn(|| stream.next_result().unwrap()).collect();
        assert_eq!(results, [0, 1, 2, 0, 1]);
    }
}
