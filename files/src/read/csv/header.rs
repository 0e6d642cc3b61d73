//! Finds a text table's delimiter and header from its first lines, or a sheet's header.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use exactcmp::Number;

use super::records::Records;
use crate::read::chunks::{MAX_LINE_BYTES, count_line_ends, line_too_long};
use crate::read::names::{distinctive, simplified};
use crate::read::separators::is_line_end;
use crate::read::text::is_null_word;

/// The delimiters to try. When they fit equally well the last one wins, so a table of one column is
/// not split at its decimal commas.
pub const DELIMITERS: [u8; 4] = [b',', b';', b'|', b'\t'];
const SAMPLE_BYTES: u64 = 256 << 10;
pub const SAMPLE_RECORDS: usize = 1000;
/// The most lines that are taken for a title above the header, if they could also be rows.
pub const MAX_TITLE_LINES: usize = 20;

/// Where a table starts in its text, and what divides its cells.
#[derive(Clone, Copy)]
pub struct TableStart {
    pub delimiter: u8,
    /// The header's line, or the first row's if there is no header.
    pub line: u64,
    /// Where that line starts in the sample.
    pub offset: usize,
}

/// What matters about a record in judging whether it is the header.
struct Candidate {
    start: TableStart,
    /// The record's cells, normalised by [`simplified`].
    cells: Vec<String>,
    /// The number of cells, without the blank ones at the end.
    filled_width: usize,
    /// The number of cells that are not blank.
    filled: usize,
    /// For each cell, whether it is a word rather than a number or a null.
    is_word: Vec<bool>,
    is_comment: bool,
    /// Whether the first cell looks like a sentence or a setting (`key=value`) rather than a name.
    is_phrase: bool,
    /// Whether the record is as wide as most records are.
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

/// Finds the delimiter and the header line. It looks first for a line that holds the column `names`
/// that the user typed, and otherwise goes by the shape of the lines.
pub fn detect(
    sample: &[u8],
    delimiters: &[u8],
    names: &[&str],
    notes: &mut Vec<String>,
) -> Result<TableStart> {
    let reading = |&delimiter| candidates(sample, TableStart { delimiter, line: 1, offset: 0 });
    let readings: Vec<_> = delimiters.iter().map(reading).collect();
    if let Some(start) = by_names(&readings, names) {
        return Ok(start);
    }
    check_is_text(sample)?;
    by_shape(&readings, notes)
}

/// Finds the header's line among a sheet's rows, which are already split into cells. The rows must
/// have the same width, and none may be blank.
pub fn among_rows(
    rows: impl Iterator<Item = (u64, Vec<String>)>,
    names: &[&str],
    notes: &mut Vec<String>,
) -> Result<u64> {
    let candidate = |(line, cells): (u64, Vec<String>)| Candidate {
        fits: true,
        ..Candidate::new(TableStart { delimiter: b'\t', line, offset: 0 }, &cells)
    };
    let readings = [rows.map(candidate).collect()];
    Ok(by_names(&readings, names).map_or_else(|| by_shape(&readings, notes), Ok)?.line)
}

/// Finds the record that contains the most of `names`, if any contains one. `readings` holds the
/// sample's records as split at each possible delimiter.
fn by_names(readings: &[Vec<Candidate>], names: &[&str]) -> Option<TableStart> {
    let names = distinctive(names);
    let found =
        |record: &Candidate| names.iter().filter(|name| record.cells.contains(name)).count();
    // A single match is not enough if the record looks like data and has a plausible header above
    // it: the name may just be a value in that row.
    let is_header = |record: &&Candidate| match found(record) {
        1 if !record.has_only_names() => {
            !readings.iter().flatten().any(|above| above.could_be_header_of(record))
        }
        names => names > 0,
    };
    let header = readings.iter().flatten().filter(is_header).max_by_key(|record| {
        let is_plain = !record.is_comment && record.is_all_words();
        let is_titled = record.filled == 1 && record.cells.len() > 1;
        (
            found(record),
            record.fits && !is_titled,
            is_plain,
            Reverse(record.start.line),
            record.cells.len(),
        )
    });
    header.map(|header| header.start)
}

/// Chooses the delimiter that makes the sample look most like a table, and finds that table's
/// header.
fn by_shape(readings: &[Vec<Candidate>], notes: &mut Vec<String>) -> Result<TableStart> {
    let tables = readings.iter().map(|records| (without_titles(records), records));
    let likeliest = tables.filter(|(table, _)| !table.is_empty()).max_by_key(|(table, _)| {
        let (header, width) = (table[0], table[0].cells.len());
        // Commas between digits alone may be decimal commas.
        let is_divided = width > 1 && (header.words() > 0 || header.start.delimiter != b',');
        (is_divided, header.words() > 0, width > 1, table.len(), width)
    });
    // With no record at all, start at line 1, and let the reader report what is wrong.
    let Some((table, records)) = likeliest else {
        return Ok(TableStart { delimiter: b',', line: 1, offset: 0 });
    };
    let start = checked_header(&table)?;
    // This guess can be wrong, so add a note whenever it skips a line that is not a comment.
    if records.iter().any(|record| record.start.line < start.line && !record.is_comment) {
        let (line, advice) = (start.line, "if it is not, pass --header-line");
        notes.push(format!("line {line} is taken as the header; {advice}"));
    }
    Ok(start)
}

/// Finds the delimiter of a table that is known to start on `line`.
pub fn starting_on(sample: &[u8], delimiters: &[u8], line: u64) -> Result<TableStart> {
    check_is_text(sample)?;
    let line_ends = (0..sample.len())
        .filter(|&at| is_line_end(&sample[at]) && !sample[at..].starts_with(b"\r\n"));
    let offset = [0].into_iter().chain(line_ends.map(|end| end + 1)).nth(line as usize - 1);
    let offset = offset.with_context(|| format!("the file's first 256 KiB have no line {line}"))?;
    let starts: Vec<_> =
        delimiters.iter().map(|&delimiter| TableStart { delimiter, line, offset }).collect();
    let likeliest = starts.iter().copied().max_by_key(|&start| {
        let records = candidates(sample, start);
        let width = records.first().map_or(0, |first| first.cells.len());
        (width > 1, records.iter().filter(|record| record.cells.len() == width).count(), width)
    });
    Ok(likeliest.unwrap_or(starts[0]))
}

fn check_is_text(sample: &[u8]) -> Result<()> {
    ensure!(
        !sample.iter().take_while(|byte| !is_line_end(byte)).any(|&byte| byte == 0),
        "the file is not Parquet, Arrow IPC or text; UTF-16 text needs a byte order mark"
    );
    Ok(())
}

/// Splits the sample into records, and leaves out the blank ones. It stops at the first record that
/// cannot be parsed with this delimiter.
fn candidates(sample: &[u8], from: TableStart) -> Vec<Candidate> {
    let mut records = Records::new(&sample[from.offset..], from.delimiter, from.line);
    let mut all = Vec::new();
    while all.len() < SAMPLE_RECORDS && records.advance().unwrap_or(false) {
        if records.filled_width() == 0 {
            continue;
        }
        let texts: Vec<_> = records.cells().map(String::from_utf8_lossy).collect();
        let offset = sample.len() - records.rest().0.len() - records.raw().len();
        all.push(Candidate::new(TableStart { line: records.line(), offset, ..from }, &texts));
    }

    let mut by_width: BTreeMap<usize, (usize, usize)> = BTreeMap::new();
    for record in all.iter().filter(|record| !record.is_comment || record.cells.len() > 1) {
        let (rows, filled_width) = by_width.entry(record.cells.len()).or_default();
        (*rows, *filled_width) = (*rows + 1, record.filled_width.max(*filled_width));
    }
    // A short table may have fewer rows than title lines, so a few lines of one cell must not
    // decide its width.
    if all.last().is_some_and(|last| last.cells.len() > 1) {
        by_width.retain(|&width, &mut (rows, _)| width > 1 || rows > MAX_TITLE_LINES);
    }
    let (width, (_, filled_width)) =
        by_width.into_iter().max_by_key(|&(_, (rows, _))| rows).unwrap_or((1, (0, 1)));
    // A trailing delimiter may be on the header only, or on every row except the header.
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
    fn new(start: TableStart, texts: &[impl AsRef<str>]) -> Self {
        let texts = texts.iter().map(AsRef::as_ref);
        let first = texts.clone().next().unwrap_or_default();
        Self {
            start,
            cells: texts.clone().map(simplified).collect(),
            filled_width: texts
                .clone()
                .rposition(|cell| !cell.trim_ascii().is_empty())
                .map_or(0, |last| last + 1),
            filled: texts.clone().filter(|cell| !cell.trim().is_empty()).count(),
            is_word: texts.map(is_word).collect(),
            is_comment: first.starts_with('#'),
            is_phrase: first.trim_ascii().contains([' ', '=', ':']),
            fits: false,
        }
    }

    /// Counts this record's blank cells that are above filled cells of `lower`, as happens where a
    /// title spans a group of columns. The first cell is not counted, because pandas leaves the
    /// index's name blank.
    fn gaps_over(&self, lower: &Self) -> usize {
        let pairs = self.cells.iter().zip(&lower.cells).skip(1);
        pairs.filter(|(upper, lower)| upper.is_empty() && !lower.is_empty()).count()
    }

    fn words(&self) -> usize {
        self.is_word.iter().filter(|&&is_word| is_word).count()
    }

    fn is_all_words(&self) -> bool {
        self.words() == self.filled
    }

    /// Whether this could be the header of the table that `row` is in.
    fn could_be_header_of(&self, row: &Self) -> bool {
        self.start.delimiter == row.start.delimiter
            && self.start.line < row.start.line
            && self.words() == row.cells.len()
    }

    /// Whether each cell could name a column: a word, a year, or pandas' 0, 1, 2.
    fn has_only_names(&self) -> bool {
        let cells = self.cells.iter().zip(&self.is_word);
        let labels = cells
            .filter(|(cell, is_word)| !**is_word && cell.contains(|c: char| c.is_ascii_digit()))
            .map(|(cell, _)| cell.parse::<usize>().ok());
        labels.clone().enumerate().all(|(index, label)| label == Some(index))
            || labels.clone().all(|label| matches!(label, Some(1900..=2100)))
    }

    /// Whether one of this record's words is above a column of numbers in `rows`.
    fn is_above_numbers(&self, rows: &[&Self]) -> bool {
        (0..self.cells.len()).filter(|&at| self.is_word[at]).any(|at| {
            let cells = rows.iter().filter_map(|row| Some((row.cells.get(at)?, row.is_word[at])));
            cells.clone().all(|(_, is_word)| !is_word)
                && cells.clone().any(|(cell, _)| cell.contains(|c: char| c.is_ascii_digit()))
        })
    }

    /// Whether this record is as likely to be the header as `upper`, the record right above it.
    fn is_as_likely_a_header_as(&self, upper: &Self, rows: &[&Self]) -> bool {
        let heads_numbers = self.is_all_words()
            && self.filled >= upper.filled
            && self.cells != upper.cells
            && rows.first().is_some_and(|row| row.words() == 0)
            && self.is_above_numbers(rows);
        // Blank cells at the start of the header belong to the columns of a pandas index.
        let index_width = upper.cells.iter().take_while(|cell| cell.is_empty()).count();
        let spanned = upper.gaps_over(self).saturating_sub(index_width.saturating_sub(1));
        heads_numbers || (spanned > 1 && self.words() > 0 && self.has_only_names())
    }

    /// Whether this record is the header and the records `above` it are titles, even though they
    /// are as wide as the table's rows.
    fn is_below_titles(&self, above: &[&Self], rows: &[&Self]) -> bool {
        let heads_numbers = self.is_all_words() && self.is_above_numbers(rows);
        let is_title = |title: &&Self| {
            // A spreadsheet pads its titles to the table's width. pandas leaves a first name blank.
            let is_padded = !title.cells[0].is_empty() && title.filled_width < self.filled_width;
            let is_phrase = title.filled_width == 1 && title.is_phrase;
            let is_of_groups = title.gaps_over(self) > 0 && title.filled < self.filled;
            (is_padded && 2 * title.filled <= self.filled)
                || (heads_numbers && (is_padded || is_of_groups || is_phrase || title.is_comment))
        };
        let has_gap = |upper: &Self, lower: &Self| lower.start.line > upper.start.line + 1;
        let is_set_apart = heads_numbers
            && above[1..].iter().all(|title| title.is_all_words())
            && has_gap(above[above.len() - 1], self)
            && !has_gap(self, rows[0]);
        self.words() > 0 && self.has_only_names() && (above.iter().all(is_title) || is_set_apart)
    }
}

/// Drops the title lines. Returns the header, followed by the records that have the table's width.
fn without_titles(records: &[Candidate]) -> Vec<&Candidate> {
    let mut table: Vec<_> = records.iter().filter(|record| record.fits).collect();
    let header = (1..table.len().min(MAX_TITLE_LINES))
        .rfind(|&at| table[at].is_below_titles(&table[..at], &table[at + 1..]));
    table.drain(..header.unwrap_or(0));

    // A line of names right above the data is the header even if its width is wrong. Keeping it
    // lets the reader report the mismatch.
    let wrong_width = records.iter().take_while(|record| !record.fits).last();
    if let Some(wrong_width) = wrong_width.filter(|it| it.cells.len() > 1 && it.is_all_words())
        && table.first().is_some_and(|first| !first.has_only_names())
    {
        table.insert(0, wrong_width);
    }
    table
}

/// Returns where the table's first record starts, or an error if that record may not be the header.
fn checked_header(table: &[&Candidate]) -> Result<TableStart> {
    let (header, rows) = (table[0], &table[1..]);
    let line = header.start.line;
    if let [second, below @ ..] = rows
        && second.is_as_likely_a_header_as(header, below)
    {
        let next = second.start.line;
        bail!(
            "line {line} and line {next} both look like the header; pass --header-line with the right one"
        );
    }
    ensure!(
        header.has_only_names() || header.is_above_numbers(&rows[..rows.len().min(1)]),
        "line {line} looks like a row of data, not a header; pass --header-line 0 if the file has \
         no header, or --header-line {line} if that line is the header"
    );
    Ok(header.start)
}
