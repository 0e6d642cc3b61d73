//! Cuts text into chunks of whole rows, so that each chunk can be parsed on a different thread.

use std::io::Read;
use std::mem;

use anyhow::{Result, anyhow};
use memchr::{memchr, memchr_iter, memrchr_iter, memrchr2};

use super::bytes::ByteStream;
use super::separators::{BYTE_ORDER_MARK, for_each_block, is_line_end};

pub const MAX_LINE_BYTES: usize = 64 << 20;
pub const CHUNK_BYTES: usize = 512 << 10;
/// A wide table gets chunks of at least this many bytes for each column. Every column has a fixed
/// cost in every batch, and a batch needs enough rows to make up for it.
const BYTES_PER_COLUMN: usize = 256;
/// How many of a chunk's last quotes are tried as a place to start the search for its last row.
const QUOTES_TRIED: usize = 16;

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
    // A quote between plain text and a separator closes a cell or is text. Either way, what follows
    // is outside quotes, so the search can start there.
    let is_separator = |byte: &u8| *byte == delimiter || is_line_end(byte);
    let is_plain =
        |byte: &u8| !is_separator(byte) && *byte != b'"' && Some(byte) != BYTE_ORDER_MARK.last();
    let ends_cell =
        |&at: &usize| text[..at].last().is_some_and(is_plain) && is_separator(&text[at + 1]);
    let quotes = memrchr_iter(b'"', &text[..memrchr2(b'\n', b'\r', text)?]);
    let near = quotes.take(QUOTES_TRIED).find(ends_cell);
    near.and_then(|at| Some(at + 1 + last_line_end(&text[at + 1..], delimiter)?))
        .or_else(|| last_line_end(text, delimiter))
}

/// The last line end outside quotes, in text that starts outside them.
fn last_line_end(text: &[u8], delimiter: u8) -> Option<usize> {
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

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn a_search_from_a_late_quote_finds_the_row_end_that_a_full_one_does() {
        let parts = ["\"", "\"", "\"\"", ",", "\n", "\r", "a", " ", "\u{feff}", "\u{bf}"];
        let mut random = SmallRng::seed_from_u64(24);
        for _ in 0..50_000 {
            let length = random.random_range(0..24);
            let text: String =
                (0..length).map(|_| parts[random.random_range(0..parts.len())]).collect();
            let expected = last_line_end(text.as_bytes(), b',');
            assert_eq!(end_of_last_row(text.as_bytes(), Some(b',')), expected, "{text:?}");
        }
    }
}
