//! Locates all the cells of a CSV chunk first, so that each column can then be parsed in its own
//! loop.

use std::borrow::Cow;

use anyhow::Result;
use exactcmp_batch::Batch;
use exactcmp_batch::terminal::quoted;
use memchr::{memchr, memchr_iter};
use wide::u8x32;

use crate::read::chunks::{BYTE_ORDER_MARK, TextChunk};
use crate::read::request::Plan;
use crate::read::scan::DecodedBatch;
use crate::read::text::{Reading, TextColumn, read_column_fast};

pub struct CellGrid<'a> {
    text: Cow<'a, [u8]>,
    /// The offset at which each cell starts, row by row, plus one for the end. Exactly one byte
    /// separates each cell from the next.
    starts: Vec<u32>,
    /// The number of cells in a row. With CRLF line ends, this includes an empty cell between the
    /// CR and the LF.
    stride: usize,
    lines: Vec<u64>,
}

impl<'a> CellGrid<'a> {
    pub fn empty(width: usize) -> Self {
        Self { text: Cow::default(), starts: vec![0], stride: width, lines: Vec::new() }
    }

    pub fn push_row<'c>(&mut self, line: u64, cell: impl Fn(usize) -> &'c [u8]) {
        let text = self.text.to_mut();
        for column in 0..self.stride {
            text.extend_from_slice(cell(column));
            text.push(b',');
            self.starts.push(text.len() as u32);
        }
        self.lines.push(line);
    }

    /// Indexes a chunk without copying it. Returns `None` unless the chunk has no quotes, one kind
    /// of line end, and `width` cells in every line.
    pub fn of_regular(chunk: &'a TextChunk, delimiter: u8, width: usize) -> Option<Self> {
        let text = &chunk.text[..];
        if memchr(b'"', text).is_some() {
            return None;
        }
        let (rows, returns) = (memchr_iter(b'\n', text).count(), memchr_iter(b'\r', text).count());
        let line_end: &[u8] = if returns == 0 { b"\n" } else { b"\r\n" };
        let (starts, stride) = (cell_starts(text, delimiter), width + line_end.len() - 1);
        let ends_row = |&start: &u32| text[..start as usize].ends_with(line_end);
        let is_regular = text.ends_with(line_end)
            && (returns == 0 || returns == rows)
            && starts.len() == rows * stride + 1
            && starts[stride..].iter().step_by(stride).all(ends_row);
        let lines = || (chunk.first_line..).take(rows).collect();
        is_regular.then(|| Self { text: text.into(), starts, stride, lines: lines() })
    }

    /// Whether every row is certainly data: none is blank, starts with the header's first name, or
    /// starts with a byte order mark.
    pub fn has_only_data(&self, first_name: Option<&[u8]>) -> bool {
        (0..self.lines.len()).all(|row| {
            let first = self.cell(row, 0);
            Some(first) != first_name
                && !first.starts_with(BYTE_ORDER_MARK)
                && (0..self.stride).any(|column| !self.cell(row, column).trim_ascii().is_empty())
        })
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> &[u8] {
        let at = row * self.stride + column;
        &self.text[self.starts[at] as usize..self.starts[at + 1] as usize - 1]
    }

    pub fn read(self, plan: &Plan) -> Result<DecodedBatch> {
        let count = self.lines.len();
        let mut rows = DecodedBatch {
            batch: Batch { rows: count, ..Batch::default() },
            ..DecodedBatch::default()
        };
        for planned in &plan.columns {
            let cell = |row| self.cell(row, planned.index);
            let is_mixed = planned.style.reading == Reading::Mixed;
            let plain = is_mixed.then(|| read_column_fast(planned.style, count, cell));
            let (cells, ambiguities) = match plain.flatten() {
                Some(plain) => plain,
                None => {
                    let mut column = TextColumn::new(planned.style);
                    for (row, line) in self.lines.iter().enumerate() {
                        let place = || format!("line {line}, column {}", quoted(&planned.name));
                        column.push(cell(row), &place)?;
                    }
                    column.finish()
                }
            };
            rows.batch.columns.push(cells);
            rows.observed.ambiguities.push(ambiguities);
        }
        rows.batch.lines = Some(self.lines);
        Ok(rows)
    }
}

/// The offsets at which cells start: 0, and the position after each delimiter, CR and LF.
fn cell_starts(text: &[u8], delimiter: u8) -> Vec<u32> {
    let mut starts = Vec::with_capacity(text.len() / 4);
    starts.push(0);
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [b'0'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (block, after_first) in blocks.iter().chain([&last]).zip((1u32..).step_by(64)) {
        let marks_in = |half: usize| {
            let bytes = u8x32::new(block.as_chunks().0[half]);
            let equal = |byte| bytes.simd_eq(u8x32::splat(byte));
            u64::from((equal(delimiter) | equal(b'\n') | equal(b'\r')).to_bitmask())
        };
        let mut marks = marks_in(0) | marks_in(1) << 32;
        starts.extend((0..marks.count_ones()).map(|_| {
            let start = after_first + marks.trailing_zeros();
            marks &= marks - 1;
            start
        }));
    }
    starts
}
