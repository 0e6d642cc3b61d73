//! Delimited text, as people and spreadsheets save it.

mod layout;
mod records;

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use exactcmp::Number;

use self::records::Records;
use super::text::{PointUse, TextColumn};
use super::{BATCH_ROWS, Batch, Column, ReadOptions, Table, names};
use crate::terminal::{counted, quoted};

const BUFFER_BYTES: usize = 64 << 10;
/// A batch ends early once it holds this much text, so that long numbers cannot fill memory.
const BATCH_BYTES: usize = 8 << 20;

pub fn open(file: impl Read + 'static, names: &[&str], options: &ReadOptions) -> Result<Table> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let sample = layout::read_sample(&mut text)?;
    let layout = layout::detect(&sample, names)?;

    let text = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(sample).chain(text));
    let mut records = Records::new(text, layout.delimiter);
    while records.line() < layout.header_line {
        ensure!(records.advance()?, "the file has no header line");
    }
    let header = Header::new(&records);

    let (mut columns, mut parsers) = (Vec::new(), Vec::new());
    for selected in names::select(&header.names, names, options)? {
        let name = header.names[selected.index].trim().to_owned();
        columns.push(Column { name, data_type: None });
        parsers.push((selected.index, TextColumn::new(selected.text_type, options.decimal_mark)));
    }
    // Spreadsheets write semicolons in just those locales where 1.234 is over a thousand.
    let points = match (layout.delimiter, options.decimal_mark) {
        (b';', None) => Points::Unseen,
        _ => Points::Settled,
    };
    let mut reader = Reader { records, header, parsers, points, row_width: None, rows_read: 0 };
    Ok(Table {
        columns,
        batches: Box::new(std::iter::from_fn(move || reader.next_batch().transpose())),
    })
}

struct Header {
    names: Vec<String>,
    line: u64,
    /// The number of names, without the blank ones at the end.
    filled_width: usize,
    /// Whether some name is not a number, so that no row of data can look the same.
    is_distinctive: bool,
}

impl Header {
    fn new(record: &Records<impl BufRead>) -> Self {
        let names: Vec<_> =
            record.cells().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        let is_word = |name: &String| !name.trim().is_empty() && name.parse::<Number>().is_err();
        Self {
            line: record.line(),
            filled_width: record.filled_width(),
            is_distinctive: names.iter().any(is_word),
            names,
        }
    }

    fn is_repeated_by(&self, record: &Records<impl BufRead>) -> bool {
        self.is_distinctive && record.cells().eq(self.names.iter().map(String::as_bytes))
    }

    fn place(&self, line: u64, index: usize) -> String {
        format!("line {line}, column {}", quoted(self.names[index].trim()))
    }
}

/// Whether the points in a file are known to be decimal marks.
enum Points {
    Unseen,
    /// Every one so far could separate thousands; this describes the first.
    Ambiguous(String),
    Settled,
}

struct Reader<R> {
    records: Records<R>,
    header: Header,
    /// Each wanted cell's index in a record, and the column that it goes to.
    parsers: Vec<(usize, TextColumn)>,
    points: Points,
    /// The first row's number of cells, which every row must have.
    row_width: Option<usize>,
    rows_read: u64,
}

impl<R: BufRead> Reader<R> {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        while lines.len() < BATCH_ROWS && bytes < BATCH_BYTES && self.records.advance()? {
            // Files that were joined end to end repeat their header.
            if self.is_comment() || self.header.is_repeated_by(&self.records) {
                continue;
            }
            self.check_width()?;
            bytes += self.parse_row()?;
            lines.push(self.records.line());
        }
        if lines.is_empty() {
            return self.check_points().map(|()| None);
        }

        let first_row = self.rows_read + 1;
        self.rows_read += lines.len() as u64;
        let columns = self.parsers.iter_mut().map(|(_, parser)| parser.finish());
        Ok(Some(Batch { columns: columns.collect::<Result<_>>()?, first_row, lines: Some(lines) }))
    }

    fn is_comment(&self) -> bool {
        self.records.width() == 1
            && self.header.filled_width > 1
            && self.records.cell(0).starts_with(b"#")
    }

    /// With a cell too many or too few, no one can tell which column a number is in. A delimiter
    /// that ends the header only, or every row, moves nothing.
    fn check_width(&mut self) -> Result<()> {
        let (width, header) = (self.records.width(), &self.header);
        let expected = *self.row_width.get_or_insert(width);
        let fits_header = width == header.names.len()
            || (width >= header.filled_width && self.records.filled_width() <= header.filled_width);
        if fits_header && width == expected {
            return Ok(());
        }
        let (reference, expected) = if fits_header && expected != header.names.len() {
            ("the rows above have".to_owned(), expected)
        } else {
            (format!("the header on line {} has", header.line), header.names.len())
        };
        let advice = if width > expected {
            "put quotes around cells that hold the delimiter, numbers too"
        } else {
            "the row may be cut short, or not be part of the table"
        };
        bail!(
            "line {} has {}, but {reference} {expected}; {advice}",
            self.records.line(),
            counted(width as u64, "cell"),
        )
    }

    /// Gives the number of bytes that it parsed.
    fn parse_row(&mut self) -> Result<usize> {
        let mut bytes = 0;
        for (index, parser) in &mut self.parsers {
            // A column with a blank name can lie beyond the end of every row.
            let cell = if *index < self.records.width() { self.records.cell(*index) } else { b"" };
            let place = || self.header.place(self.records.line(), *index);
            parser.push(cell).with_context(place)?;
            bytes += cell.len();

            if !matches!(self.points, Points::Settled) {
                match (PointUse::of(cell), &self.points) {
                    (PointUse::Decimal, _) => self.points = Points::Settled,
                    (PointUse::Ambiguous, Points::Unseen) => {
                        let text = quoted(&String::from_utf8_lossy(cell));
                        self.points = Points::Ambiguous(format!("{}: {text}", place()));
                    }
                    _ => {}
                }
            }
        }
        Ok(bytes)
    }

    fn check_points(&self) -> Result<()> {
        match &self.points {
            Points::Ambiguous(first) => bail!(
                "{first} is ambiguous in a file with semicolons: pass --decimal-mark point if this \
                 is a decimal point, or --decimal-mark comma if it separates thousands"
            ),
            _ => Ok(()),
        }
    }
}
