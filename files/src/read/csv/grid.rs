//! Indexes a chunk's cells so that they can be read column by column, which is faster than row by
//! row.

use std::borrow::Cow;

use anyhow::Result;
use exactcmp_batch::Batch;
use exactcmp_batch::terminal::quoted;
use memchr::memchr;

use crate::read::chunks::{TextChunk, count_line_ends};
use crate::read::request::Plan;
use crate::read::scan::DecodedBatch;
use crate::read::separators::{BYTE_ORDER_MARK, Quoting, for_each_block};
use crate::read::text::{ColumnText, Needless, Reading};

/// A block's cells are noted so many at a time, whether it has them or not. The number of such steps
/// is far easier to predict than that of the cells.
const CELLS_AT_ONCE: usize = 4;

pub struct CellGrid<'a> {
    text: Cow<'a, [u8]>,
    /// The offset at which each cell starts, and one more after the last cell. Every cell is
    /// followed by one separator byte.
    starts: Vec<u32>,
    /// The number of cells in a row. With CRLF line ends, this includes an empty cell between the
    /// CR and the LF.
    stride: usize,
    lines: Vec<u64>,
    quoting: Quoting,
}

impl<'a> CellGrid<'a> {
    pub fn empty(width: usize) -> Self {
        let (text, lines, quoting) = Default::default();
        Self { text, starts: vec![0], stride: width, lines, quoting }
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

    /// Indexes a chunk without copying it. Returns `None` unless the chunk has one kind of line end,
    /// `width` cells in every row, and no stray quote.
    pub fn of_regular(chunk: &'a TextChunk, delimiter: u8, width: usize) -> Option<Self> {
        let text = &chunk.text[..];
        let (mut starts, mut line_ends) = (Vec::with_capacity(text.len() / 4), 0);
        starts.push(0);
        let quoting = for_each_block(
            text,
            delimiter,
            #[inline(always)]
            |block| {
                let (mut rest, count) =
                    (block.separators, starts.len() + block.separators.count_ones() as usize);
                while rest != 0 {
                    let mut some = [0; CELLS_AT_ONCE];
                    for start in &mut some {
                        *start = block.start as u32 + rest.trailing_zeros() + 1;
                        rest &= rest.wrapping_sub(1);
                    }
                    starts.extend_from_slice(&some);
                }
                starts.truncate(count);
                line_ends += block.line_ends.count_ones() as usize;
            },
        );
        let returns = usize::from(text.ends_with(b"\r\n"));
        let (stride, rows) = (width + returns, line_ends >> returns);
        let ends_row = |&start: &u32| match text[..start as usize] {
            [.., b'\r', b'\n'] => true,
            [.., b'\n'] => returns == 0,
            _ => false,
        };
        let is_regular = !quoting.has_strays
            && (line_ends, starts.len()) == (rows << returns, rows * stride + 1)
            && starts[rows * stride] as usize == text.len()
            && starts.iter().step_by(stride).skip(1).all(ends_row);
        let lines = || match quoting.has_line_ends {
            false => (chunk.first_line..chunk.first_line + rows as u64).collect(),
            true => (0..rows)
                .map(|row| {
                    &text[starts[row * stride] as usize..starts[(row + 1) * stride] as usize]
                })
                .scan(chunk.first_line, |line, row| {
                    Some(std::mem::replace(line, *line + count_line_ends(row)))
                })
                .collect(),
        };
        let lines = is_regular.then(lines)?;
        Some(Self { text: text.into(), starts, stride, lines, quoting })
    }

    /// Whether some cell is written `""`, and the plan may tell that from an empty cell.
    pub fn has_empty_strings(&self, plan: &Plan) -> bool {
        let is_empty_string =
            |ends: &[u32]| ends[1] - ends[0] == 3 && self.text[ends[0] as usize] == b'"';
        self.quoting.has_quotes
            && plan
                .columns
                .iter()
                .any(|it| matches!(it.style.reading, Reading::Exact | Reading::Words))
            && self.starts.windows(2).any(is_empty_string)
    }

    /// Whether every row is certainly data: none is blank, starts with the header's first name, or
    /// starts with a byte order mark.
    pub fn has_only_data(&self, delimiter: u8, first_name: Option<&[u8]>) -> bool {
        let (text, initial) = (&self.text[..], first_name.and_then(<[u8]>::first).copied());
        let cell = |at: usize| {
            let [start, end] = unquoted(&self.text, [self.starts[at], self.starts[at + 1] - 1]);
            &self.text[start as usize..end as usize]
        };
        // A row that starts with one of these bytes needs no closer look.
        let is_plain: [bool; 256] = std::array::from_fn(|byte| {
            let byte = byte as u8;
            byte.is_ascii_graphic() && ![b'"', delimiter].contains(&byte) && Some(byte) != initial
        });
        let is_data = |at: usize| {
            Some(cell(at)) != first_name
                // Escaped quotes would hide that a name is the header's.
                && !(self.quoting.has_escapes && first_name.is_some_and(|name| name.contains(&b'"')))
                && !cell(at).starts_with(BYTE_ORDER_MARK)
                && (at..at + self.stride).any(|at| !cell(at).trim_ascii().is_empty())
        };
        let mut rows = (0..self.lines.len()).map(|row| row * self.stride);
        rows.all(|at| is_plain[usize::from(text[self.starts[at] as usize])] || is_data(at))
    }

    /// Where each of a column's cells is. One with escapes is first added to the text without them.
    fn spans(&mut self, column: usize) -> Vec<[u32; 2]> {
        let (text, starts, stride) = (&self.text[..], &self.starts[..], self.stride);
        let cells = (0..self.lines.len()).map(|row| {
            let ends = &starts[row * stride + column..][..2];
            [ends[0], ends[1] - 1]
        });
        let mut spans: Vec<_> = match self.quoting.has_quotes {
            true => cells.map(|span| unquoted(text, span)).collect(),
            false => cells.collect(),
        };
        if !self.quoting.has_escapes {
            return spans;
        }
        for span in &mut spans {
            let ([mut start, end], new_start) = (span.map(|it| it as usize), self.text.len());
            let is_quoted = start > 0 && self.text[start - 1] == b'"';
            while is_quoted && let Some(length) = memchr(b'"', &self.text[start..end]) {
                self.text.to_mut().extend_from_within(start..=start + length);
                start += length + 2;
            }
            if self.text.len() > new_start {
                self.text.to_mut().extend_from_within(start..end);
                *span = [new_start as u32, self.text.len() as u32];
            }
        }
        spans
    }

    pub fn read(mut self, plan: &Plan) -> Result<DecodedBatch> {
        let batch = Batch { rows: self.lines.len(), ..Batch::default() };
        let mut rows = DecodedBatch { batch, ..DecodedBatch::default() };
        let mut needless = plan.needless;
        while let Some(planned) = plan.columns.get(rows.batch.columns.len()) {
            let spans = self.spans(planned.index);
            let place = |row| format!("line {}, column {}", self.lines[row], quoted(&planned.name));
            let column =
                ColumnText { text: &self.text, spans: &spans, style: planned.style, place: &place };
            let (cells, ambiguities) = column.read(needless)?;
            if needless == Needless::PlainNumberText
                && cells.text.as_ref().is_some_and(|text| !text.is_unwritten())
            {
                needless = Needless::Nothing;
                // Its cells may be set against the text of an earlier column's floats.
                if rows.batch.columns.iter().any(|it| it.values.data_type().is_floating()) {
                    rows.batch.columns.clear();
                    rows.observed.ambiguities.clear();
                    continue;
                }
            }
            rows.batch.columns.push(cells);
            rows.observed.ambiguities.push(ambiguities);
        }
        rows.batch.lines = Some(self.lines);
        Ok(rows)
    }
}

/// Where a cell of a regular chunk starts and ends without the quotes around it.
#[inline]
fn unquoted(text: &[u8], [start, end]: [u32; 2]) -> [u32; 2] {
    let quotes = u32::from(text[start as usize] == b'"');
    [start + quotes, end - quotes]
}

#[cfg(test)]
mod tests;
