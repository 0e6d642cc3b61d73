//! Decodes a file's pieces on several threads, and hands on the results in order.

use anyhow::{Context, Result};
use exactcmp_batch::Batch;
use exactcmp_batch::parallel::{Emit, Limits, Stream};

use super::text::Ambiguities;

/// Receives the batches of a piece. If it returns an error, the piece should stop.
pub type Sink<'a> = &'a mut dyn FnMut(DecodedBatch) -> Result<()>;
/// The work of decoding one part of a file, such as a row group or a chunk of lines.
pub type Piece = Box<dyn FnOnce(Sink) -> Result<()> + Send>;
pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

#[derive(Default)]
pub struct DecodedBatch {
    pub batch: Batch,
    pub observed: Observed,
    /// The number of the batch's first row in its file, from 1. It is known only for formats that
    /// can tell it without decoding the earlier rows.
    pub first_row: Option<u64>,
}

/// What a reader found besides the rows that it returned.
#[derive(Default)]
pub struct Observed {
    pub blank_rows: u64,
    pub skipped_rows: u64,
    pub skipped_row_groups: u64,
    /// The ambiguous cells found in each column.
    pub(super) ambiguities: Vec<Ambiguities>,
}

impl Observed {
    fn add(&mut self, later: Self) {
        self.blank_rows += later.blank_rows;
        self.skipped_rows += later.skipped_rows;
        self.skipped_row_groups += later.skipped_row_groups;
        self.ambiguities
            .resize_with(self.ambiguities.len().max(later.ambiguities.len()), Ambiguities::default);
        self.ambiguities.iter_mut().zip(later.ambiguities).for_each(|(all, later)| all.add(later));
    }
}

/// An iterator over the results of a file's batches. An error that only the whole file can reveal,
/// such as an ambiguous decimal mark, comes after the last result.
///
/// Once the iterator has reached its end, it no longer holds the file open.
pub struct Scan<T> {
    name: String,
    /// Each batch's result, if it has rows, and what else its reader saw.
    results: Stream<(Option<T>, Observed)>,
    is_over: bool,
    pub observed: Observed,
    /// About how much of the stored file the threads hold, if the request limited that.
    pub held_bytes: usize,
}

impl<T: Send + 'static> Scan<T> {
    pub(super) fn start(
        name: String,
        pieces: Pieces,
        limits: Limits,
        held_bytes: usize,
        work: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        let results = Stream::spawn(pieces, limits, move |piece, emit| decode(piece, &work, emit));
        let results = results.with_context(|| name.clone())?;
        Ok(Self { name, results, is_over: false, observed: Observed::default(), held_bytes })
    }

    fn advance(&mut self) -> Result<Option<T>> {
        while let Some((result, observed)) = self.results.next_result()? {
            self.observed.add(observed);
            if result.is_some() {
                return Ok(result);
            }
        }
        Ambiguities::check(&self.observed.ambiguities).map(|()| None)
    }
}

fn decode<T>(
    piece: Piece,
    work: &impl Fn(Batch) -> Result<T>,
    emit: Emit<(Option<T>, Observed)>,
) -> Result<()> {
    piece(&mut |DecodedBatch { batch, observed, first_row }| {
        batch.require_room()?;
        let result = (batch.rows > 0).then(|| work(batch)).transpose();
        // The core's errors count rows from the start of the batch, so say where that is.
        let result = result.map_err(|error| match first_row {
            Some(row) => error.context(format!("in the batch that starts at row {row}")),
            None => error,
        })?;
        emit((result, observed))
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
