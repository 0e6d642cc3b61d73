//! Describes which columns a scan should read, and how.

use std::sync::Arc;

use arrow_schema::TimeUnit;

use super::text::{Needless, Reading, TextStyle, TextType};
use super::{ColumnStats, Format, Monitor, Source};

/// The most rows in a batch: few enough that the batch and its temporaries stay in cache.
const BATCH_ROWS: usize = 16_384;
/// The most rows in a batch that is only kept, whose fixed cost then matters more than the cache.
const KEPT_BATCH_ROWS: usize = 65_536;
const BATCH_CELLS: usize = 1 << 18;

/// Decides whether a row group could hold a matching row, given a way to get each column's
/// statistics. Row groups that could not are skipped.
pub type RowGroupFilter = Box<dyn Fn(&dyn Fn(usize) -> ColumnStats) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Request {
    /// The columns to read: each one's index in the source's fields, and how to read its text.
    pub columns: Vec<(usize, Reading)>,
    /// Whether to add a last column that holds each row as it is written. This is for text files
    /// only.
    pub raw_rows: bool,
    /// Whether each batch's result takes little memory. If so, the scan uses more threads and lets
    /// them run further ahead of the caller.
    pub results_are_small: bool,
    /// The most memory that the reader's threads should hold of the file as it is stored. Fewer
    /// threads run if they would hold more, but at least one.
    pub memory: Option<usize>,
    /// Whether the batches are kept, and not worked on.
    pub keeps_batches: bool,
    pub row_group_filter: Option<RowGroupFilter>,
    pub needless: Needless,
}

/// A request, with all that a reader's threads need to carry it out.
pub struct Plan {
    pub columns: Vec<PlannedColumn>,
    pub raw_rows: bool,
    pub row_group_filter: Option<RowGroupFilter>,
    pub needless: Needless,
    pub batch_rows: usize,
    /// What the statistics of times are to count.
    pub unit: Option<TimeUnit>,
    pub monitor: Arc<dyn Monitor>,
}

pub struct PlannedColumn {
    pub index: usize,
    pub name: String,
    pub is_untyped: bool,
    pub style: TextStyle,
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
            let points_are_ambiguous =
                source.format == Format::Csv(b';') && source.decimal_mark.is_none();
            let style = TextStyle {
                reading,
                text_type,
                decimal_mark: source.decimal_mark,
                points_are_ambiguous,
                unit: source.unit,
                other_has_zone: source.literal_has_zone,
            };
            PlannedColumn {
                index,
                name: field.name.clone(),
                is_untyped: field.data_type.is_none() || text_type.is_some(),
                style,
            }
        };
        let most_rows = if request.keeps_batches { KEPT_BATCH_ROWS } else { BATCH_ROWS };
        Self {
            columns: request.columns.iter().map(planned).collect(),
            raw_rows: request.raw_rows,
            row_group_filter: request.row_group_filter,
            needless: request.needless,
            batch_rows: (BATCH_CELLS / request.columns.len().max(1)).clamp(64, most_rows),
            monitor: source.monitor.clone(),
            unit: source.unit,
        }
    }
}
