//! Reads CSV and other delimited text, including files with title lines, comments and repeated
//! headers.

mod grid;
pub mod header;
mod records;
mod spaces;

use std::io::{self, Read};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use exactcmp_batch::Field;
use exactcmp_batch::terminal::{counted, quoted};

use self::grid::CellGrid;
use self::records::Records;
use super::bytes::{Input, as_utf8};
use super::chunks::{TextChunk, TextChunks};
use super::request::Plan;
use super::scan::{DecodedBatch, Piece, Pieces, Sink};
use super::text_rows::TextRows;
use super::{FileLayout, Format, Needless, ReadOptions, Reader, Separator, Wanted};

pub struct Csv {
    input: Input,
    rules: Arc<Rules>,
    names: Vec<String>,
    raw_header: Vec<u8>,
    /// Where the rows start: a byte offset into the text after its conversion to UTF-8, and a line
    /// number.
    start: (u64, u64),
}

/// The rules that tell rows of data from other lines, and check each row's width.
struct Rules {
    delimiter: u8,
    keeps_blank_rows: bool,
    /// The header's cells, used to skip repeats of the header. `None` if a row of data could look
    /// the same: the table has one column, or no name is a word.
    distinctive_header: Option<Vec<Vec<u8>>>,
    /// How messages refer to the line that set the table's width, such as "the header on line 1".
    reference: String,
    width: usize,
    /// The width without the unnamed and empty columns at the end.
    filled_width: usize,
    /// The first row's number of cells, which every row must have.
    row_width: Option<usize>,
}

impl Csv {
    pub fn open(
        mut input: Input,
        wanted: Wanted,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let ReadOptions { mut header_line, keeps_blank_rows, .. } = *options;
        let sample = header::read_sample(as_utf8(input.peek()))?;
        let delimiters = match &options.separator {
            Some(Separator(delimiter)) => std::slice::from_ref(delimiter),
            None => &header::DELIMITERS,
        };
        if options.separator.is_none() && wanted.every_number {
            spaces::refuse_unsplit_numbers(&sample, delimiters)?;
        }
        if delimiters == b" " && header_line.is_none() && spaces::has_no_header(&sample) {
            header_line = Some(0);
        }
        let table_start = match header_line {
            None => header::detect(&sample, delimiters, wanted.names, notes)?,
            Some(line) => header::starting_on(&sample, delimiters, line.max(1))?,
        };
        let mut records =
            Records::new(&sample[table_start.offset..], table_start.delimiter, table_start.line);
        let has_header = header_line != Some(0);
        while records.filled_width() == 0 || (!has_header && records.is_comment()) {
            ensure!(records.advance()?, "the file has no header line");
        }

        let name = |(index, cell)| match has_header {
            true => String::from_utf8_lossy(cell).trim().to_owned(),
            false => format!("column_{}", index + 1),
        };
        let mut names: Vec<_> = records.cells().enumerate().map(name).collect();
        // In `a, "b"` the quotes follow a space, so the parser leaves them in the cell.
        for name in &mut names {
            if let Some(bare) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
                *name = bare.to_owned();
            }
        }
        // In a table of one column, a row of data may well be the same word as the header.
        let is_distinctive =
            has_header && names.len() > 1 && names.iter().any(|name| header::is_word(name));
        let what = if has_header { "header" } else { "first row" };
        let mut rules = Rules {
            delimiter: table_start.delimiter,
            keeps_blank_rows,
            distinctive_header: is_distinctive.then(|| records.cells().map(Vec::from).collect()),
            reference: format!("the {what} on line {}", records.line()),
            width: records.width(),
            filled_width: if has_header { records.filled_width() } else { records.width() },
            row_width: None,
        };
        let (raw_header, start) = match (has_header, records.rest()) {
            (true, (rest, line)) => {
                (records.raw().to_vec(), ((sample.len() - rest.len()) as u64, line))
            }
            (false, _) => (Vec::new(), (0, 1)),
        };

        while records.advance().unwrap_or(false) {
            if records.filled_width() > 0 && rules.is_row(&records) {
                rules.row_width.get_or_insert(records.width());
                rules.filled_width =
                    rules.filled_width.max(records.filled_width().min(rules.width));
            }
        }
        names.truncate(rules.filled_width);
        rules.keeps_blank_rows |= options.keeps_blank_rows_if_one_column && names.len() == 1;
        Ok(Self { input, rules: Arc::new(rules), names, raw_header, start })
    }
}

impl Reader for Csv {
    fn format(&self) -> Format {
        Format::Csv(self.rules.delimiter)
    }

    fn fields(&self) -> Vec<Field> {
        self.names.iter().map(|name| Field { name: name.clone(), data_type: None }).collect()
    }

    fn layout(&self) -> FileLayout {
        FileLayout::Text(self.raw_header.clone())
    }

    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces> {
        let (mut text, (offset, line)) = (as_utf8(self.input.stream()), self.start);
        io::copy(&mut text.by_ref().take(offset), &mut io::sink())?;
        let rules = self.rules.clone();
        let chunks =
            TextChunks::new(text, Some(rules.delimiter), line).for_columns(plan.columns.len());
        Ok(Box::new(chunks.map(move |chunk| {
            let (chunk, rules, plan) = (chunk?, rules.clone(), plan.clone());
            Ok(Box::new(move |sink: Sink| rules.read(&chunk, &plan, sink)) as Piece)
        })))
    }

    fn make_rereadable(&mut self) -> Result<()> {
        self.input.make_rereadable()
    }
}

impl Rules {
    fn read(&self, chunk: &TextChunk, plan: &Plan, sink: Sink) -> Result<()> {
        let grid = (!plan.raw_rows).then(|| self.regular_grid(chunk)).flatten();
        if plan.needless == Needless::MixedTypes {
            return sink(
                grid.map_or_else(|| self.read_by_column(chunk, plan), |it| it.read(plan))?,
            );
        }
        // An error is left to the loop over rows, which finds the first one in the file.
        if let Some(Ok(rows)) =
            grid.filter(|it| !it.has_empty_strings(plan)).map(|it| it.read(plan))
        {
            return sink(rows);
        }
        let mut rows = TextRows::new(plan);
        let blank_rows = self.for_each_row(chunk, |records| {
            let empty_strings = records.empty_strings();
            for (position, planned) in plan.columns.iter().enumerate() {
                let place = || format!("line {}, column {}", records.line(), quoted(&planned.name));
                match empty_strings.get(planned.index) {
                    Some(true) => rows.column(position).push_quoted_empty(&place)?,
                    _ => rows.column(position).push(records.cell(planned.index), &place)?,
                }
            }
            if rows.end_row(records.line(), records.raw(), records.raw().len()) {
                sink(rows.finish())?;
            }
            Ok(())
        })?;
        let mut last = rows.finish();
        last.observed.blank_rows = blank_rows;
        sink(last)
    }

    /// The chunk's cells, if every line is a row of data that needs no more than splitting.
    fn regular_grid<'a>(&self, chunk: &'a TextChunk) -> Option<CellGrid<'a>> {
        (self.row_width == Some(self.filled_width) && self.delimiter != b' ').then_some(())?;
        let first_name = self.distinctive_header.as_ref().map(|header| &header[0][..]);
        CellGrid::of_regular(chunk, self.delimiter, self.filled_width)
            .filter(|grid| grid.has_only_data(self.delimiter, first_name))
    }

    fn read_by_column(&self, chunk: &TextChunk, plan: &Plan) -> Result<DecodedBatch> {
        let mut grid = CellGrid::empty(self.filled_width);
        let blank_rows = self.for_each_row(chunk, |records| {
            grid.push_row(records.line(), |column| records.cell(column));
            Ok(())
        })?;
        let mut rows = grid.read(plan)?;
        rows.observed.blank_rows = blank_rows;
        Ok(rows)
    }

    /// Calls `take` on each row of data in the chunk. Returns the number of blank rows skipped.
    #[inline]
    fn for_each_row(
        &self,
        chunk: &TextChunk,
        mut take: impl FnMut(&Records) -> Result<()>,
    ) -> Result<u64> {
        let mut records = Records::new(&chunk.text, self.delimiter, chunk.first_line);
        let mut blank_rows = 0;
        while records.advance()? {
            match records.filled_width() {
                0 if self.keeps_blank_rows => {}
                0 => {
                    blank_rows += 1;
                    continue;
                }
                _ if !self.is_row(&records) => continue,
                filled_width => self.check_width(&records, filled_width)?,
            }
            take(&records)?;
        }
        Ok(blank_rows)
    }

    /// Whether a record is data, rather than a comment or a repeat of the header. Headers repeat in
    /// files that were joined end to end.
    #[inline]
    fn is_row(&self, record: &Records) -> bool {
        let first = record.cell(0);
        let is_comment = record.is_comment() && (self.filled_width > 1 || self.delimiter == b' ');
        let is_header = |header: &Vec<Vec<u8>>| header[0] == first && record.cells().eq(header);
        !is_comment && !self.distinctive_header.as_ref().is_some_and(is_header)
    }

    /// Refuses a row with too many or too few cells, since its values might be in the wrong
    /// columns. A trailing delimiter on the header only, or on every row, shifts nothing and is
    /// allowed.
    #[inline]
    fn check_width(&self, record: &Records, filled_width: usize) -> Result<()> {
        let (width, expected) = (record.width(), self.row_width.unwrap_or(record.width()));
        let fits_header = width >= self.filled_width && filled_width <= self.filled_width;
        if fits_header && width == expected {
            return Ok(());
        }
        let (reference, expected) = match fits_header && expected != self.width {
            true => ("the rows above have".to_owned(), expected),
            false if width == self.width => {
                (format!("{} names", self.reference), self.filled_width)
            }
            false => (format!("{} has", self.reference), self.width),
        };
        let advice = if width < expected && self.delimiter == b' ' {
            "between spaces, an empty cell must be written as \"\" or a word such as NA"
        } else if width > expected {
            "put quotes around cells that hold the delimiter, numbers too"
        } else {
            "the row may be cut short, or not be part of the table"
        };
        let cells = counted(width as u64, "cell");
        bail!("line {} has {cells}, but {reference} {expected}; {advice}", record.line())
    }
}
