//! What a caller asks of a file.

use std::sync::Arc;

use super::text::{Reading, Style, TextType};
use super::{Extent, Format, Monitor, Source};

/// Few enough that a batch and its temporaries stay in cache.
const BATCH_ROWS: usize = 16_384;
const BATCH_CELLS: usize = 1 << 18;

/// Whether some row could match, given the extent of each column's values.
pub type Sieve = Box<dyn Fn(&dyn Fn(usize) -> Extent) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Request {
    /// Indices into the source's fields.
    pub columns: Vec<(usize, Reading)>,
    /// In a text file, adds a last column with each row as it is written.
    pub raw_rows: bool,
    /// Lets more threads run further ahead.
    pub results_are_small: bool,
    pub sieve: Option<Sieve>,
    /// Lets a CSV file's mixed columns come in the forms of `read_plainly`.
    pub takes_plain: bool,
}

/// A request, with all that a reader's threads need to carry it out.
pub struct Plan {
    pub columns: Vec<Planned>,
    pub raw_rows: bool,
    pub sieve: Option<Sieve>,
    pub takes_plain: bool,
    pub batch_rows: usize,
    pub monitor: Arc<dyn Monitor>,
}

pub struct Planned {
    pub index: usize,
    pub name: String,
    pub is_untyped: bool,
    pub style: Style,
}

impl Plan {
    pub fn new(request: Request, source: &Source) -> Self {
        let planned = |&(index, reading): &(usize, Reading)| {
            let (field, text_type) = (&source.fields[index], source.text_types[index]);
            let reading = match (reading, text_type) {
                (Reading::Verbatim, _) | (_, None) => reading,
                (_, Some(TextType::Text)) => Reading::Words,
                (_, Some(_)) => Reading::Numbers,
            };
            // Spreadsheets write semicolons in just those locales where 1.234 is over a thousand.
            let doubts_points = source.format == Format::Csv(b';') && source.decimal_mark.is_none();
            let style =
                Style { reading, text_type, decimal_mark: source.decimal_mark, doubts_points };
            Planned {
                index,
                name: field.name.clone(),
                is_untyped: field.data_type.is_none(),
                style,
            }
        };
        Self {
            columns: request.columns.iter().map(planned).collect(),
            raw_rows: request.raw_rows,
            sieve: request.sieve,
            takes_plain: request.takes_plain,
            batch_rows: (BATCH_CELLS / request.columns.len().max(1)).clamp(64, BATCH_ROWS),
            monitor: source.monitor.clone(),
        }
    }
}
