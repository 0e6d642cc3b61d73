//! Finds a text table's delimiter and header from its first lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use exactcmp::Number;

use super::records::Records;
use crate::input::chunks::{MAX_LINE_BYTES, count_line_ends, is_line_end, line_too_long};
use crate::input::names::{distinctive, simplified};
use crate::input::text::is_null_word;

/// On a tie the last wins, so a table of one column is not split at its decimal commas.
const DELIMITERS: [u8; 4] = [b',', b';', b'|', b'\t'];
const SAMPLE_BYTES: u64 = 256 << 10;
const SAMPLE_RECORDS: usize = 1000;
/// More rows of words than this, above the first number, are data.
const MAX_HEADER_ROWS: usize = 3;

#[derive(Clone, Copy)]
pub struct Layout {
    pub delimiter: u8,
    /// The header's line, or the first row's if there is no header.
    pub line: u64,
    /// Where that line starts in the sample.
    pub offset: usize,
}

/// What matters about a record in judging whether it is the header.
struct Candidate {
    layout: Layout,
    /// Simplified.
    cells: Vec<String>,
    filled_width: usize,
    filled: usize,
    words: usize,
    is_comment: bool,
    /// Whether it is as wide as most records are.
    fits: bool,
}

/// Reads whole lines from the start of the text.
pub fn read_sample(mut text: impl Read) -> Result<Vec<u8>> {
    let mut sample = Vec::new();
    text.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let line_start = sample.iter().rposition(is_line_end).map_or(0, |end| end + 1);
    loop {
        let searched = sample.len();
        if searched - line_start > MAX_LINE_BYTES {
            return Err(line_too_long(count_line_ends(&sample[..line_start]) + 1));
        }
        if text.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)? == 0 {
            return Ok(sample);
        }
        if let Some(end) = memchr::memchr2(b'\n', b'\r', &sample[searched..]) {
            let end = searched + end;
            sample.truncate(end + 1 + usize::from(sample[end..].starts_with(b"\r\n")));
            return Ok(sample);
        }
    }
}

/// The header is the record that has the most of `names`. If none has any, the table's shape decides.
pub fn detect(sample: &[u8], names: &[&str]) -> Result<Layout> {
    let readings =
        DELIMITERS.map(|delimiter| candidates(sample, Layout { delimiter, line: 1, offset: 0 }));
    let names = distinctive(names);
    let found =
        |record: &Candidate| names.iter().filter(|name| record.cells.contains(name)).count();
    let by_names =
        readings.iter().flatten().filter(|record| found(record) > 0).max_by_key(|record| {
            let is_plain = !record.is_comment && record.is_all_words();
            let is_titled = record.filled == 1 && record.cells.len() > 1;
            (
                found(record),
                record.fits && !is_titled,
                is_plain,
                Reverse(record.layout.line),
                record.cells.len(),
            )
        });
    if let Some(header) = by_names {
        return Ok(header.layout);
    }

    let tables = readings.iter().map(|records| without_titles(records));
    let likeliest = tables.filter(|table| !table.is_empty()).max_by_key(|table| {
        let (header, width) = (table[0], table[0].cells.len());
        // Undivided, every line is one word.
        let is_divided = width > 1 && (header.words > 0 || header.layout.delimiter != b',');
        (is_divided, header.words > 0, width > 1, table.len(), width)
    });
    check_is_text(sample)?;
    match likeliest {
        Some(table) => checked_header(&table),
        // Reading from the top then reports why there is no record.
        None => Ok(Layout { delimiter: b',', line: 1, offset: 0 }),
    }
}

/// The layout of a table that is known to start on `line`.
pub fn starting_on(sample: &[u8], line: u64) -> Result<Layout> {
    check_is_text(sample)?;
    let line_ends = (0..sample.len())
        .filter(|&at| is_line_end(&sample[at]) && !sample[at..].starts_with(b"\r\n"));
    let offset = [0].into_iter().chain(line_ends.map(|end| end + 1)).nth(line as usize - 1);
    let offset = offset.with_context(|| format!("the file's first 256 KiB have no line {line}"))?;
    let layouts = DELIMITERS.map(|delimiter| Layout { delimiter, line, offset });
    let likeliest = layouts.into_iter().max_by_key(|&layout| {
        let records = candidates(sample, layout);
        let width = records.first().map_or(0, |first| first.cells.len());
        (width > 1, records.iter().filter(|record| record.cells.len() == width).count(), width)
    });
    Ok(likeliest.unwrap_or(layouts[0]))
}

fn check_is_text(sample: &[u8]) -> Result<()> {
    ensure!(
        !sample.iter().take_while(|byte| !is_line_end(byte)).any(|&byte| byte == 0),
        "the file is not Parquet, Arrow IPC or text; UTF-16 text needs a byte order mark"
    );
    Ok(())
}

/// The records that are not blank, up to the first that cannot be split at this delimiter.
fn candidates(sample: &[u8], from: Layout) -> Vec<Candidate> {
    let mut records = Records::new(&sample[from.offset..], from.delimiter, from.line);
    let mut all = Vec::new();
    while all.len() < SAMPLE_RECORDS && records.advance().unwrap_or(false) {
        if records.filled_width() == 0 {
            continue;
        }
        let texts: Vec<_> = records.cells().map(String::from_utf8_lossy).collect();
        let offset = sample.len() - records.rest().0.len() - records.raw().len();
        all.push(Candidate {
            layout: Layout { line: records.line(), offset, ..from },
            cells: texts.iter().map(|cell| simplified(cell)).collect(),
            filled_width: records.filled_width(),
            filled: texts.iter().filter(|cell| !cell.trim().is_empty()).count(),
            words: texts.iter().filter(|cell| is_word(cell)).count(),
            is_comment: records.cell(0).starts_with(b"#"),
            fits: false,
        });
    }

    let mut by_width: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for record in all.iter().filter(|record| !record.is_comment || record.cells.len() > 1) {
        let (rows, filled_width) = by_width.entry(record.cells.len()).or_default();
        (*rows, *filled_width) = (*rows + 1, record.filled_width.max(*filled_width));
    }
    // A few rows may be outnumbered by the title lines above them.
    let last_width = all.last().map(|last| last.cells.len()).filter(|&width| width > 1);
    let commonest = by_width.into_iter().filter(|&(width, _)| width > 1 || last_width.is_none());
    let (width, (_, filled_width)) =
        commonest.max_by_key(|&(_, (rows, _))| rows).unwrap_or((1, (0, 1)));
    // A delimiter may end the header alone, or every row but the header.
    for record in &mut all {
        record.fits = record.cells.len() == width || record.filled_width == filled_width;
    }
    all
}

pub fn is_word(cell: &str) -> bool {
    let has_digits_alone =
        cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    let bare = cell.trim().trim_matches('"');
    !has_digits_alone && !is_null_word(bare.as_bytes()) && bare.parse::<Number>().is_err()
}

impl Candidate {
    fn is_all_words(&self) -> bool {
        self.words == self.filled
    }

    /// Whether this is a title or a comment above `next`, the following record of its width.
    fn introduces(&self, next: &Self, numbers_follow: bool) -> bool {
        // A spreadsheet pads its titles to the table's width. pandas leaves a first name blank.
        let is_padded = !self.cells[0].is_empty() && self.filled_width < next.filled_width;
        let is_set_apart = self.is_comment || next.layout.line > self.layout.line + 1;
        let is_sparse = is_padded && 2 * self.filled <= self.cells.len();
        (is_sparse && self.filled == 1 && self.cells.len() > 2)
            || (next.is_all_words() && (is_sparse || numbers_follow && (is_padded || is_set_apart)))
            || (next.is_all_words() && numbers_follow && self.cells.len() == 1)
    }
}

/// The records of the table's width, from the header on.
fn without_titles(records: &[Candidate]) -> Vec<&Candidate> {
    let table: Vec<_> = records.iter().filter(|record| record.fits).collect();
    // In a table that is mostly words, a row of words is no sign of a header.
    let rows_of_words = table.iter().filter(|record| record.is_all_words() && !record.is_comment);
    let has_numbers = table.last().is_some_and(|last| !last.is_all_words())
        && rows_of_words.count() <= MAX_HEADER_ROWS.max(table.len() / 100);
    let widest = table
        .iter()
        .filter(|record| record.is_all_words())
        .max_by_key(|r| (r.filled, Reverse(r.layout.line)));
    let is_title = |pair: &&[&Candidate]| {
        let is_above = |header: &&Candidate| header.layout.line > pair[0].layout.line;
        pair[0].introduces(pair[1], has_numbers)
            || widest.copied().filter(is_above).is_some_and(|header| {
                !pair[0].cells[0].is_empty() && 2 * pair[0].filled <= header.filled
            })
    };
    let titles = table.windows(2).take_while(is_title).count();
    table[titles..].to_vec()
}

/// The first record's layout, unless it may well not be the header.
fn checked_header(table: &[&Candidate]) -> Result<Layout> {
    let (header, rows) = (table[0], &table[1..]);
    let line = header.layout.line;
    let is_full = |row: &&&Candidate| row.words == row.cells.len() && row.cells != header.cells;
    let more_headers = rows.iter().take_while(is_full).count();
    let below = &rows[more_headers..];
    if (1..MAX_HEADER_ROWS).contains(&more_headers)
        && !below.is_empty()
        && below.iter().all(|row| !row.is_all_words())
        && header.cells.len() > 1
        && rows[0].cells.iter().zip(&below[0].cells).all(|(_, cell)| !is_word(cell))
    {
        let next = rows[0].layout.line;
        bail!(
            "line {line} and line {next} both look like the header; pass --header-line with the right one"
        );
    }

    let numbers = header
        .cells
        .iter()
        .filter(|cell| cell.contains(|c: char| c.is_ascii_digit()) && !is_word(cell));
    let labels: Vec<_> = numbers.map(|cell| cell.parse::<usize>().ok()).collect();
    let counts_from_zero = labels.iter().enumerate().all(|(index, &label)| label == Some(index));
    let are_years = labels.iter().all(|label| matches!(label, Some(1900..=2100)));
    let names_a_number = rows.first().is_some_and(|row| {
        let mut pairs = header.cells.iter().zip(&row.cells);
        pairs.any(|(name, cell)| is_word(name) && cell.parse::<Number>().is_ok())
    });
    ensure!(
        counts_from_zero || are_years || names_a_number,
        "line {line} looks like a row of data, not a header; pass --header-line 0 if the file has \
         no header, or --header-line {line} if this is it"
    );
    Ok(header.layout)
}
