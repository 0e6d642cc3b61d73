//! Splits text into records, with the line numbers, limits and checks that `csv_core` leaves out.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};
use memchr::{memchr, memchr2, memchr3};

use crate::read::chunks::{count_line_ends, quoted_length};
use crate::read::separators::BYTE_ORDER_MARK;

const MAX_CELLS: usize = 1_000_000;

/// A cursor over records: `advance` moves it, and the other methods read the current record.
pub struct Records<'a> {
    rest: &'a [u8],
    delimiter: u8,
    /// Whether the text has any quote. If not, records are split directly, without `parser`.
    has_quotes: bool,
    parser: Box<csv_core::Reader>,
    /// The record as the file has it, with its line end.
    raw: &'a [u8],
    /// Each cell's byte range in `raw`, or in `unquoted` if the text has quotes.
    cells: Vec<Range<usize>>,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    line: u64,
    next_line: u64,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, first_line: u64) -> Self {
        Self {
            rest: text,
            delimiter,
            has_quotes: memchr(b'"', text).is_some(),
            parser: Box::new(ReaderBuilder::new().delimiter(delimiter).build()),
            raw: b"",
            cells: Vec::new(),
            unquoted: vec![0; 1024],
            ends: vec![0; 64],
            line: 0,
            next_line: first_line,
        }
    }

    /// The line on which the record starts, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn raw(&self) -> &'a [u8] {
        self.raw
    }

    /// The text after the record, and the line on which it starts.
    pub fn rest(&self) -> (&'a [u8], u64) {
        (self.rest, self.next_line)
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The text of one cell. An index past the record's end gives an empty cell.
    #[inline]
    pub fn cell(&self, index: usize) -> &[u8] {
        let text = if self.has_quotes { &self.unquoted } else { self.raw };
        self.cells.get(index).map_or(b"", |range| &text[range.clone()])
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width()).map(|index| self.cell(index))
    }

    /// For each cell, whether it is an empty string (`""`) rather than a null. In a record where
    /// every cell is quoted, even a number, `""` is a null: that is how such writers write one.
    ///
    /// The list may be empty, which means that no cell is an empty string.
    #[inline]
    pub fn empty_strings(&self) -> Vec<bool> {
        if !(self.has_quotes && self.cells.iter().any(Range::is_empty)) || self.delimiter == b' ' {
            return Vec::new();
        }
        let are_quoted = self.are_quoted();
        let is_number = |cell: &[u8]| fast_float2::parse::<f64, _>(cell).is_ok();
        if !are_quoted.contains(&false) && self.cells().any(is_number) {
            return Vec::new();
        }
        self.cells
            .iter()
            .zip(are_quoted)
            .map(|(cell, is_quoted)| is_quoted && cell.is_empty())
            .collect()
    }

    /// The width without the blank cells at the end.
    #[inline]
    pub fn filled_width(&self) -> usize {
        let last = (0..self.width()).rfind(|&index| !self.cell(index).trim_ascii().is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Moves to the next record, which may be blank. Gives false at the end of the text.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        // Files that were joined end to end have byte order marks in the middle.
        self.rest = self.rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(self.rest);
        if self.rest.is_empty() {
            return Ok(false);
        }
        self.line = self.next_line;
        self.next_line += 1;
        self.cells.clear();
        let length = if self.has_quotes { self.split_quoted()? } else { self.split_plain()? };
        let line_end = match self.rest[length..] {
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        (self.raw, self.rest) = self.rest.split_at(length + line_end);
        if self.delimiter == b' ' {
            self.drop_padding();
        }
        Ok(true)
    }

    /// Tidies a record that was split at spaces. A run of spaces counts as one delimiter, and a
    /// leading `#` is joined to the word after it.
    fn drop_padding(&mut self) {
        let mut are_quoted = self.are_quoted().into_iter();
        self.cells.retain(|cell| are_quoted.next().unwrap_or(false) || !cell.is_empty());
        if self.width() > 1 && self.cell(0) == b"#" {
            self.cells[1].start = self.cells[0].start;
            self.cells.remove(0);
        }
    }

    /// Whether the line starts with `#`, and has no delimiter but spaces.
    #[inline]
    pub fn is_comment(&self) -> bool {
        self.cell(0).starts_with(b"#") && (self.width() == 1 || self.delimiter == b' ')
    }

    /// For each cell of the raw record, whether it starts with a quoted string. The list is empty
    /// if the text has no quotes.
    fn are_quoted(&self) -> Vec<bool> {
        let mut rest = self.has_quotes.then_some(self.raw);
        let pieces = std::iter::from_fn(|| {
            let (piece, quoted) = (rest?, quoted_length(rest?).unwrap_or(0));
            rest = memchr(self.delimiter, &piece[quoted..]).map(|end| &piece[quoted + end + 1..]);
            Some(quoted > 0)
        });
        pieces.collect()
    }

    /// Splits the next record of a text that has no quotes. Returns its length without its line
    /// end.
    #[inline]
    fn split_plain(&mut self) -> Result<usize> {
        let mut start = 0;
        loop {
            let found = memchr3(self.delimiter, b'\n', b'\r', &self.rest[start..]);
            let end = found.map_or(self.rest.len(), |length| start + length);
            self.cells.push(start..end);
            if self.rest.get(end) != Some(&self.delimiter) {
                return Ok(end);
            }
            self.check_cells(self.cells.len() + 1)?;
            start = end + 1;
        }
    }

    fn split_quoted(&mut self) -> Result<usize> {
        // `csv_core` would skip an empty line without reporting it.
        if matches!(self.rest[0], b'\r' | b'\n') {
            return Ok(0);
        }
        let (mut length, mut written, mut width) = (0, 0, 0);
        loop {
            // At the end of the text, feed the parser a line end. That finishes the record unless a
            // quote is still open.
            let at_end = length == self.rest.len();
            let input = if at_end { b"\n" } else { &self.rest[length..] };
            let (result, read, bytes, cells) = self.parser.read_record(
                input,
                &mut self.unquoted[written..],
                &mut self.ends[width..],
            );
            length += if at_end { 0 } else { read };
            (written, width) = (written + bytes, width + cells);
            self.check_cells(width)?;
            match result {
                ReadRecordResult::Record | ReadRecordResult::End => {
                    length -= usize::from(!at_end);
                    break;
                }
                ReadRecordResult::OutputFull => self.unquoted.resize(self.unquoted.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::InputEmpty => {
                    ensure!(!at_end, "line {} opens a quote that is never closed", self.line);
                }
            }
        }
        let starts = [0].iter().chain(&self.ends);
        self.cells.extend(starts.zip(&self.ends[..width]).map(|(&start, &end)| start..end));

        let record = &self.rest[..length];
        if memchr2(b'\n', b'\r', record).is_some() {
            self.next_line += count_line_ends(record);
        }
        if written + width < length + 1 {
            self.restore_stray_quotes(record, written)?;
        }
        Ok(length)
    }

    /// Restores the original text of each cell that goes on after its closing quote. The parser
    /// drops such quotes, and would make 12 of `"1"2`.
    fn restore_stray_quotes(&mut self, mut record: &[u8], mut written: usize) -> Result<()> {
        for cell in &mut self.cells {
            let quoted = quoted_length(record).unwrap_or(0);
            let after = record[quoted..].iter().take_while(|&&byte| byte != self.delimiter).count();
            let (text, rest) = record.split_at(quoted + after);
            record = rest.get(1..).unwrap_or_default();
            if quoted == 0 || text[quoted..].trim_ascii().is_empty() {
                continue;
            }
            // Most likely two unrelated quotes have paired up, and swallowed the rows between them.
            if self.next_line > self.line + 1 {
                let (first, last) = (self.line, self.next_line - 1);
                bail!(
                    "line {first} has a stray quote, which would make one row of lines {first} to {last}"
                );
            }
            *cell = written..written + text.len();
            self.unquoted.resize(self.unquoted.len().max(cell.end), 0);
            self.unquoted[cell.clone()].copy_from_slice(text);
            written = cell.end;
        }
        Ok(())
    }

    #[inline]
    fn check_cells(&self, cells: usize) -> Result<()> {
        ensure!(
            cells <= MAX_CELLS,
            "line {} has more than the limit of {MAX_CELLS} cells",
            self.line
        );
        Ok(())
    }
}
