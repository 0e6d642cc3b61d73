//! Splits text into records, with the line numbers, limits and checks that `csv_core` leaves out.

use std::io::BufRead;

use anyhow::{Result, anyhow, ensure};
use csv_core::{ReadRecordResult, ReaderBuilder};

pub const MAX_LINE_BYTES: usize = 64 << 20;
const MAX_CELLS: usize = 1_000_000;

pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Counts LF, CRLF and a lone CR once each.
pub fn count_line_ends(text: &[u8]) -> u64 {
    let ends = text.iter().filter(|byte| is_line_end(byte)).count();
    let pairs = text.windows(2).filter(|pair| pair == b"\r\n").count();
    (ends - pairs) as u64
}

pub fn line_too_long(line: u64) -> anyhow::Error {
    anyhow!(
        "line {line} is longer than the limit of {} MiB, or opens a quote that is not closed",
        MAX_LINE_BYTES >> 20
    )
}

/// A cursor over records: `advance` moves it, and the other methods read the current record.
pub struct Records<R> {
    input: R,
    parser: csv_core::Reader,
    delimiter: u8,
    /// The record as the file has it, with its line end.
    raw: Vec<u8>,
    /// The unquoted cells, end to end, and where each ends. Both have spare room.
    text: Vec<u8>,
    ends: Vec<usize>,
    width: usize,
    line: u64,
    next_line: u64,
    after_carriage_return: bool,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R, delimiter: u8) -> Self {
        Self {
            input,
            parser: ReaderBuilder::new().delimiter(delimiter).build(),
            delimiter,
            raw: Vec::new(),
            text: vec![0; 1024],
            ends: vec![0; 64],
            width: 0,
            line: 0,
            next_line: 1,
            after_carriage_return: false,
        }
    }

    /// The line on which the record starts, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn cell(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start..self.ends[index]]
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.width).map(|index| self.cell(index))
    }

    /// The width without the blank cells at the end.
    pub fn filled_width(&self) -> usize {
        (0..self.width)
            .rfind(|&index| !self.cell(index).trim_ascii().is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Moves to the next record that is not blank. Gives false at the end of the input.
    pub fn advance(&mut self) -> Result<bool> {
        while self.skip_line_ends()? {
            self.read_record()?;
            if self.filled_width() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The parser would skip empty lines itself, but not tell on which line the record then starts.
    fn skip_line_ends(&mut self) -> Result<bool> {
        while let Some(&byte) = self.input.fill_buf()?.first() {
            if !is_line_end(&byte) {
                return Ok(true);
            }
            self.next_line += u64::from(byte == b'\r' || !self.after_carriage_return);
            self.after_carriage_return = byte == b'\r';
            self.input.consume(1);
        }
        Ok(false)
    }

    fn read_record(&mut self) -> Result<()> {
        self.line = self.next_line;
        self.raw.clear();
        self.width = 0;
        let mut text_length = 0;
        loop {
            let buffered = self.input.fill_buf()?;
            // A line end in place of the end of input finishes any record but one in open quotes.
            let at_end = buffered.is_empty();
            let input = if at_end { b"\n" } else { buffered };
            let (result, read, written, cells) = self.parser.read_record(
                input,
                &mut self.text[text_length..],
                &mut self.ends[self.width..],
            );
            self.raw.extend_from_slice(&input[..read]);
            if !at_end {
                self.input.consume(read);
            }
            text_length += written;
            self.width += cells;

            if self.raw.len() > MAX_LINE_BYTES + 1 {
                return Err(line_too_long(self.line));
            }
            ensure!(
                self.width <= MAX_CELLS,
                "line {} has more than the limit of {MAX_CELLS} cells",
                self.line
            );
            match result {
                ReadRecordResult::Record | ReadRecordResult::End => return self.count_lines(),
                ReadRecordResult::OutputFull => self.text.resize(self.text.len() * 2, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(self.ends.len() * 2, 0),
                ReadRecordResult::InputEmpty => {
                    ensure!(!at_end, "line {} opens a quote that is never closed", self.line);
                }
            }
        }
    }

    fn count_lines(&mut self) -> Result<()> {
        self.after_carriage_return = self.raw.last() == Some(&b'\r');
        let before_line_end = &self.raw[..self.raw.len() - 1];
        if !before_line_end.contains(&b'\n') && !before_line_end.contains(&b'\r') {
            self.next_line += 1;
            return Ok(());
        }
        self.next_line += count_line_ends(&self.raw);
        ensure!(
            quotes_end_their_cells(&self.raw, self.delimiter),
            "line {} has a stray quote, which would make one row of lines {0} to {}",
            self.line,
            self.next_line - 1
        );
        Ok(())
    }
}

/// Whether each quoted cell ends at its closing quote. If not, in a record of several lines, two
/// unrelated quotes have most likely paired up and swallowed the rows between them.
fn quotes_end_their_cells(raw: &[u8], delimiter: u8) -> bool {
    #[derive(Clone, Copy)]
    enum State {
        CellStart,
        Bare,
        Quoted,
        AfterQuote,
    }
    let mut state = State::CellStart;
    for &byte in raw {
        state = match (state, byte) {
            (State::Quoted, b'"') => State::AfterQuote,
            (State::Quoted, _) | (State::CellStart | State::AfterQuote, b'"') => State::Quoted,
            _ if byte == delimiter || is_line_end(&byte) => State::CellStart,
            (State::AfterQuote, b' ') => State::AfterQuote,
            (State::AfterQuote, _) => return false,
            _ => State::Bare,
        };
    }
    true
}
