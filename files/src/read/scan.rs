//! Decodes a file's pieces on several threads, and hands on the results in order.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use arrow_schema::ArrowError;
use exactcmp_tables::Batch;

use super::Monitor;
use super::text::Doubts;

/// How long the caller waits for rows before it asks its monitor again.
const PATIENCE: Duration = Duration::from_millis(100);

/// Takes a piece's batches. An error tells the piece to stop.
pub type Sink<'a> = &'a mut dyn FnMut(Rows) -> Result<()>;
pub type Piece = Box<dyn FnOnce(Sink) -> Result<()> + Send>;
pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

#[derive(Default)]
pub struct Rows {
    pub batch: Batch,
    pub observed: Observed,
    /// The batch's first row in its file, from 1, where that is known before the rows above are.
    pub first_row: Option<u64>,
}

/// What a reader saw besides rows.
#[derive(Default)]
pub struct Observed {
    pub blank_rows: u64,
    pub skipped_rows: u64,
    pub skipped_row_groups: u64,
    /// For each column.
    pub(super) doubts: Vec<Doubts>,
}

impl Observed {
    fn add(&mut self, later: Self) {
        self.blank_rows += later.blank_rows;
        self.skipped_rows += later.skipped_rows;
        self.skipped_row_groups += later.skipped_row_groups;
        self.doubts.resize_with(self.doubts.len().max(later.doubts.len()), Doubts::default);
        self.doubts.iter_mut().zip(later.doubts).for_each(|(all, later)| all.add(later));
    }
}

/// Ends are announced, so that a thread that dies cannot pass for the end of the file.
enum Message<T> {
    Result(Option<T>, Observed),
    Failure(anyhow::Error),
    Panic(Box<dyn Any + Send>),
    EndOfPiece,
    EndOfFile,
}

/// The results of a file's batches. An error about the file as a whole comes after the last.
///
/// Once it has run to its end, it holds nothing of the file open.
pub struct Scan<T> {
    name: String,
    monitor: Arc<dyn Monitor>,
    workers: Vec<JoinHandle<()>>,
    queue: Receiver<Receiver<Message<T>>>,
    current: Option<Receiver<Message<T>>>,
    is_over: bool,
    pub observed: Observed,
}

impl<T: Send + 'static> Scan<T> {
    pub(super) fn start(
        name: String,
        monitor: Arc<dyn Monitor>,
        pieces: Pieces,
        results_are_small: bool,
        work: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        // Each thread holds a page of each column, so their number bounds the memory.
        let (most_threads, results_ahead) = if results_are_small { (8, 256) } else { (2, 4) };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(most_threads);
        let (enqueue, queue) = sync_channel(2 * threads);
        let shared = Arc::new((Mutex::new(pieces.fuse()), work));
        let spawn = |_| {
            let (shared, enqueue) = (shared.clone(), enqueue.clone());
            thread::Builder::new().spawn(move || {
                let (pieces, work) = &*shared;
                while let Ok(mut pieces) = pieces.lock() {
                    let (results, receiver) = sync_channel(results_ahead);
                    let step = AssertUnwindSafe(|| {
                        let piece = enqueue.send(receiver).ok().and_then(|()| pieces.next());
                        drop(pieces);
                        piece.map(|piece| decode(piece?, work, &results))
                    });
                    let last = match catch_unwind(step) {
                        Ok(Some(Ok(()))) => Message::EndOfPiece,
                        Ok(Some(Err(error))) => Message::Failure(error),
                        Ok(None) => Message::EndOfFile,
                        Err(panic) => Message::Panic(panic),
                    };
                    let goes_on = matches!(last, Message::EndOfPiece);
                    if results.send(last).is_err() || !goes_on {
                        break;
                    }
                }
            })
        };
        // Any one thread can read the whole file.
        let workers = (0..threads).map(spawn).map_while(Result::ok).collect();
        Self {
            name,
            monitor,
            workers,
            queue,
            current: None,
            is_over: false,
            observed: Observed::default(),
        }
    }

    fn receive<M>(&self, receiver: &Receiver<M>) -> Result<M> {
        loop {
            self.monitor.may_go_on()?;
            match receiver.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                result => return result.ok().context("a thread stopped before its rows were read"),
            }
        }
    }

    fn advance(&mut self) -> Result<Option<T>> {
        if self.workers.is_empty() {
            let cause = "cannot start a thread: out of memory, or at the limit on processes";
            return Err(ArrowError::MemoryError(cause.to_owned()).into());
        }
        loop {
            let Some(results) = &self.current else {
                self.current = Some(self.receive(&self.queue)?);
                continue;
            };
            match self.receive(results)? {
                Message::Result(result, observed) => {
                    self.observed.add(observed);
                    if result.is_some() {
                        return Ok(result);
                    }
                }
                Message::Failure(error) => return Err(error),
                Message::Panic(panic) => resume_unwind(panic),
                Message::EndOfPiece => self.current = None,
                Message::EndOfFile => {
                    // They share the file. None can block: each has one last message, and room for it.
                    for worker in self.workers.drain(..) {
                        worker.join().unwrap_or_else(|panic| resume_unwind(panic));
                    }
                    return Doubts::settle(&self.observed.doubts).map(|()| None);
                }
            }
        }
    }
}

fn decode<T>(
    piece: Piece,
    work: &impl Fn(Batch) -> Result<T>,
    results: &SyncSender<Message<T>>,
) -> Result<()> {
    piece(&mut |Rows { batch, observed, first_row }| {
        batch.require_room()?;
        let result = (batch.rows > 0).then(|| work(batch)).transpose();
        // The core numbers rows from the start of the batch.
        let result = result.map_err(|error| match first_row {
            Some(row) => error.context(format!("in the batch that starts at row {row}")),
            None => error,
        })?;
        results
            .send(Message::Result(result, observed))
            .map_err(|_| anyhow!("the scan was abandoned"))
    })
}

impl<T: Send + 'static> Iterator for Scan<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over {
            return None;
        }
        let next = self.advance().with_context(|| self.name.clone()).transpose();
        self.is_over = !matches!(next, Some(Ok(_)));
        next
    }
}
