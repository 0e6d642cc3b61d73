//! Cuts text into chunks of whole rows, so that each chunk can be parsed on a different thread.

use std::io::Read;
use std::mem;

use anyhow::{Result, anyhow};
use memchr::{memchr, memchr_iter, memrchr2};

use super::bytes::ByteStream;
use super::separators::for_each_block;

pub const MAX_LINE_BYTES: usize = 64 << 20;
pub const CHUNK_BYTES: usize = 512 << 10;
/// A wide table gets chunks of at least this many bytes for each column. Every column has a fixed
/// cost in every batch, and a batch needs enough rows to make up for it.
const BYTES_PER_COLUMN: usize = 256;

/// Counts LF, CRLF and a lone CR once each.
pub fn count_line_ends(text: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

pub fn line_too_long(line: u64) -> anyhow::Error {
    anyhow!(
        "line {line} is longer than the limit of {} MiB, or opens a quote that is not closed",
        MAX_LINE_BYTES >> 20
    )
}

pub struct TextChunk {
    pub text: Vec<u8>,
    pub first_line: u64,
}

pub struct TextChunks {
    text: ByteStream<'static>,
    /// The delimiter if the text is CSV, in which a line end inside quotes does not end a row.
    delimiter: Option<u8>,
    /// The start of a row whose end has not been read.
    unfinished: Vec<u8>,
    next_line: u64,
    chunk_bytes: usize,
}

impl TextChunks {
    pub fn new(text: ByteStream<'static>, delimiter: Option<u8>, first_line: u64) -> Self {
        Self {
            text,
            delimiter,
            unfinished: Vec::new(),
            next_line: first_line,
            chunk_bytes: CHUNK_BYTES,
        }
    }

    /// Makes the chunks long enough for this many columns.
    pub fn for_columns(self, columns: usize) -> Self {
        let chunk_bytes = (columns * BYTES_PER_COLUMN).clamp(CHUNK_BYTES, MAX_LINE_BYTES / 2);
        Self { chunk_bytes, ..self }
    }

    fn read(&mut self) -> Result<Option<TextChunk>> {
        let mut text = mem::take(&mut self.unfinished);
        loop {
            if text.len() > MAX_LINE_BYTES + 2 {
                return Err(line_too_long(self.next_line));
            }
            // Doubling the buffer keeps the total time spent searching one long row linear.
            let wanted = self.chunk_bytes.max(text.len()).min(MAX_LINE_BYTES + 3 - text.len());
            text.reserve(wanted);
            if self.text.by_ref().take(wanted as u64).read_to_end(&mut text)? < wanted {
                break;
            }
            // A CR at the very end may be half of a CRLF.
            let settled = text.strip_suffix(b"\r").unwrap_or(&text);
            if let Some(end) = end_of_last_row(settled, self.delimiter) {
                self.unfinished = text.split_off(end + 1);
                break;
            }
        }
        let first_line = self.next_line;
        self.next_line += count_line_ends(&text);
        Ok((!text.is_empty()).then_some(TextChunk { text, first_line }))
    }
}

impl Iterator for TextChunks {
    type Item = Result<TextChunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The position of the last line end that is outside quotes. `text` must start at the start of a
/// row.
fn end_of_last_row(text: &[u8], delimiter: Option<u8>) -> Option<usize> {
    let Some(delimiter) = delimiter.filter(|_| memchr(b'"', text).is_some()) else {
        return memrchr2(b'\n', b'\r', text);
    };
    let mut last = None;
    for_each_block(
        text,
        delimiter,
        #[inline(always)]
        |block| {
            last = block.line_ends.checked_ilog2().map(|bit| block.start + bit as usize).or(last);
        },
    );
    last
}

/// The length of the quoted string at the start of `text`, including its quotes. Returns 0 if
/// `text` does not start with a quote, and `None` if the quote is not closed.
pub fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut length = 0;
    // An escaped quote (`""`) is treated as one string that closes and another that opens.
    while text.get(length) == Some(&b'"') {
        length += memchr(b'"', &text[length + 1..])? + 2;
    }
    Some(length)
}
