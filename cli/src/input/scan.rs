//! Decodes a file's pieces on several threads, and hands on the results in order.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::{Context, Result, anyhow};
use exactcmp_tables::Batch;

use super::text::Doubts;
use crate::output;

/// Takes a piece's batches. An error tells the piece to stop.
pub type Sink<'a> = &'a mut dyn FnMut(Rows) -> Result<()>;
pub type Piece = Box<dyn FnOnce(Sink) -> Result<()> + Send>;
pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

#[derive(Default)]
pub struct Rows {
    pub batch: Batch,
    pub notes: Notes,
    /// The batch's first row in its file, from 1, where that is known before the rows above are.
    pub first_row: Option<u64>,
}

/// What a reader saw besides rows.
#[derive(Default)]
pub struct Notes {
    pub blank_rows: u64,
    pub skipped_rows: u64,
    pub skipped_row_groups: u64,
    /// For each column.
    pub doubts: Vec<Doubts>,
}

impl Notes {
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
    Result(Option<T>, Notes),
    Failure(anyhow::Error),
    EndOfPiece,
    EndOfFile,
}

/// The results of a file's batches. An error about the file as a whole comes after the last.
pub struct Scan<T> {
    name: String,
    queue: Receiver<Receiver<Message<T>>>,
    current: Option<Receiver<Message<T>>>,
    is_over: bool,
    pub notes: Notes,
}

impl<T: Send + 'static> Scan<T> {
    /// Notes each column whose cells were judged without some of their digits.
    pub fn tell_of_lost_digits(&self) {
        for cell in self.notes.doubts.iter().filter_map(|column| column.lost_digits.as_ref()) {
            let advice = "to read every digit, pass --type COLUMN=decimal";
            output::tell("note", &format!("{}: {cell}, the nearest float64; {advice}", self.name));
        }
    }

    pub(super) fn start(
        name: String,
        pieces: Pieces,
        results_are_small: bool,
        work: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        // Each thread holds a page of each column, so their number bounds the memory.
        let (most_threads, results_ahead) = if results_are_small { (8, 256) } else { (2, 4) };
        let threads = thread::available_parallelism().map_or(1, usize::from).min(most_threads);
        let (enqueue, queue) = sync_channel(2 * threads);
        let shared = Arc::new((Mutex::new(pieces.fuse()), work));
        for _ in 0..threads {
            let (shared, enqueue) = (shared.clone(), enqueue.clone());
            thread::spawn(move || {
                let (pieces, work) = &*shared;
                while let Ok(mut pieces) = pieces.lock() {
                    let (results, receiver) = sync_channel(results_ahead);
                    let piece = enqueue.send(receiver).ok().and_then(|()| pieces.next());
                    drop(pieces);
                    let last = match piece.map(|piece| decode(piece?, work, &results)) {
                        Some(Ok(())) => Message::EndOfPiece,
                        Some(Err(error)) => Message::Failure(error),
                        None => Message::EndOfFile,
                    };
                    let goes_on = matches!(last, Message::EndOfPiece);
                    if results.send(last).is_err() || !goes_on {
                        break;
                    }
                }
            });
        }
        Self { name, queue, current: None, is_over: false, notes: Notes::default() }
    }

    fn advance(&mut self) -> Result<Option<T>> {
        loop {
            if self.current.is_none() {
                self.current = self.queue.recv().ok();
            }
            let message = self.current.as_ref().and_then(|results| results.recv().ok());
            match message.context("a thread stopped before its rows were read")? {
                Message::Result(result, notes) => {
                    self.notes.add(notes);
                    if result.is_some() {
                        return Ok(result);
                    }
                }
                Message::Failure(error) => return Err(error),
                Message::EndOfPiece => self.current = None,
                Message::EndOfFile => return Doubts::settle(&self.notes.doubts).map(|()| None),
            }
        }
    }
}

fn decode<T>(
    piece: Piece,
    work: &impl Fn(Batch) -> Result<T>,
    results: &SyncSender<Message<T>>,
) -> Result<()> {
    piece(&mut |Rows { batch, notes, first_row }| {
        let result = (batch.rows > 0).then(|| work(batch)).transpose();
        // The core numbers rows from the start of the batch.
        let result = result.map_err(|error| match first_row {
            Some(row) => error.context(format!("in the batch that starts at row {row}")),
            None => error,
        })?;
        results.send(Message::Result(result, notes)).map_err(|_| anyhow!("the scan was abandoned"))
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
