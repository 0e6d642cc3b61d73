//! Finds a text table's delimiter and header from its first lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;

use anyhow::{Result, ensure};
use exactcmp::Number;

use super::records::{MAX_LINE_BYTES, Records, count_line_ends, is_line_end, line_too_long};
use crate::input::names::simplified;

/// On a tie the last wins, so a table of one column is not split at its decimal commas.
const DELIMITERS: [u8; 4] = [b',', b';', b'|', b'\t'];
const SAMPLE_BYTES: u64 = 256 << 10;
const SAMPLE_RECORDS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Layout {
    pub delimiter: u8,
    pub header_line: u64,
}

/// What matters about a record in judging whether it is the header.
struct Candidate {
    layout: Layout,
    width: usize,
    filled_cells: usize,
    names_found: usize,
}

/// Reads the start of the text, on past the end of the line that it would otherwise cut.
pub fn read_sample(text: &mut impl Read) -> Result<Vec<u8>> {
    let mut sample = Vec::new();
    text.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let line_start = sample.iter().rposition(is_line_end).map_or(0, |end| end + 1);
    loop {
        let searched = sample.len();
        if searched - line_start > MAX_LINE_BYTES {
            return Err(line_too_long(count_line_ends(&sample[..line_start]) + 1));
        }
        let read = text.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let added = &sample[searched..];
        if read == 0 || added.contains(&b'\n') || added.contains(&b'\r') {
            return Ok(sample);
        }
    }
}

/// The header is the first record that has the most of `names`. If none has any, the table's shape
/// decides, so that the error can list the columns that there are.
pub fn detect(sample: &[u8], names: &[&str]) -> Result<Layout> {
    // A row of data could pass for a header of numbers, so only other names count as evidence.
    let names: Vec<_> = names
        .iter()
        .filter(|name| name.parse::<Number>().is_err())
        .map(|name| simplified(name))
        .filter(|name| !name.is_empty())
        .collect();
    let readings = DELIMITERS.map(|delimiter| candidates(sample, delimiter, &names));

    let by_names =
        readings.iter().flatten().filter(|candidate| candidate.names_found > 0).max_by_key(
            |found| (found.names_found, Reverse(found.layout.header_line), found.width),
        );
    if let Some(header) = by_names {
        return Ok(header.layout);
    }

    ensure!(
        !sample.contains(&0),
        "the file is not Parquet, Arrow IPC or text; UTF-16 text needs a byte order mark"
    );
    let by_shape = readings
        .iter()
        .filter_map(|candidates| by_shape(candidates))
        .max_by_key(|(header, rows)| (header.width > 1, *rows, header.width));
    // With no record at all, reading from the top reports why.
    Ok(by_shape.map_or(Layout { delimiter: b',', header_line: 1 }, |(header, _)| header.layout))
}

/// The sample's records, up to the first that has every name or cannot be split at this delimiter.
fn candidates(sample: &[u8], delimiter: u8, names: &[String]) -> Vec<Candidate> {
    let mut records = Records::new(sample, delimiter);
    let mut candidates = Vec::new();
    while candidates.len() < SAMPLE_RECORDS && records.advance().unwrap_or(false) {
        let cells: Vec<_> =
            records.cells().map(|cell| simplified(&String::from_utf8_lossy(cell))).collect();
        let names_found = names.iter().filter(|name| cells.contains(name)).count();
        candidates.push(Candidate {
            layout: Layout { delimiter, header_line: records.line() },
            width: cells.len(),
            filled_cells: cells.iter().filter(|cell| !cell.is_empty()).count(),
            names_found,
        });
        if names_found > 0 && names_found == names.len() {
            break;
        }
    }
    candidates
}

/// The first record of the commonest width, and how many have that width. A spreadsheet pads its
/// title lines to the table's width, so a record with one filled cell comes last.
fn by_shape(candidates: &[Candidate]) -> Option<(&Candidate, usize)> {
    let mut rows_by_width = BTreeMap::new();
    for candidate in candidates {
        *rows_by_width.entry(candidate.width).or_insert(0) += 1;
    }
    let (width, rows) = rows_by_width.into_iter().max_by_key(|&(_, rows)| rows)?;
    let header = candidates
        .iter()
        .filter(|candidate| candidate.width == width)
        .min_by_key(|candidate| candidate.filled_cells <= 1)?;
    Some((header, rows))
}
