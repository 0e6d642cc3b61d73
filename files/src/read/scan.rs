//! Decodes a file's pieces on several threads, and hands on the results in order.

use anyhow::{Context, Result};
use exactcmp_batch::Batch;
use exactcmp_batch::parallel::{Emit, Limits, Stream};

use super::text::Doubts;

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

/// The results of a file's batches. An error about the file as a whole comes after the last.
///
/// Once it has run to its end, it holds nothing of the file open.
pub struct Scan<T> {
    name: String,
    /// Each batch's result, if it has rows, and what else its reader saw.
    results: Stream<(Option<T>, Observed)>,
    is_over: bool,
    pub observed: Observed,
}

impl<T: Send + 'static> Scan<T> {
    pub(super) fn start(
        name: String,
        pieces: Pieces,
        results_are_small: bool,
        work: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Self> {
        // Each thread holds a page of each column, so their number bounds the memory.
        let (most_threads, results_ahead) = if results_are_small { (8, 256) } else { (2, 4) };
        let limits = Limits { most_threads, results_ahead };
        let results = Stream::spawn(pieces, limits, move |piece, emit| decode(piece, &work, emit));
        let results = results.with_context(|| name.clone())?;
        Ok(Self { name, results, is_over: false, observed: Observed::default() })
    }

    fn advance(&mut self) -> Result<Option<T>> {
        while let Some((result, observed)) = self.results.next_result()? {
            self.observed.add(observed);
            if result.is_some() {
                return Ok(result);
            }
        }
        Doubts::settle(&self.observed.doubts).map(|()| None)
    }
}

fn decode<T>(
    piece: Piece,
    work: &impl Fn(Batch) -> Result<T>,
    emit: Emit<(Option<T>, Observed)>,
) -> Result<()> {
    piece(&mut |Rows { batch, observed, first_row }| {
        batch.require_room()?;
        let result = (batch.rows > 0).then(|| work(batch)).transpose();
        // The core numbers rows from the start of the batch.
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
