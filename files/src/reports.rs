//! Audits and diffs of files. Each has notes on what may have been misread.

use std::sync::Arc;

use anyhow::{Context, Result};
use exactcmp_tables::audit::{Audit, Gauge};
use exactcmp_tables::diff::{Diff, Differ, Habits};
use exactcmp_tables::terminal::counted;
use exactcmp_tables::{Batch, Field};

use crate::read::{Format, Reading, Request, Scan, Source, find, respell};

/// Rows are numbered from `first_row`.
pub fn audit(mut source: Source, first_row: u64) -> Result<Audit> {
    let (gauge, needed) = Gauge::new(&source.fields);
    let columns = needed.into_iter().map(|index| (index, Reading::Mixed)).collect();
    let request = Request { columns, results_are_small: true, ..Request::default() };

    let gauge = Arc::new(gauge);
    let shared = gauge.clone();
    let mut scan = source.scan(request, move |batch| shared.measure(&batch))?;
    let audit = gauge.total(&mut scan, first_row)?;
    Ok(Audit { notes: source.notes.into_iter().chain(scan.lost_digits()).collect(), ..audit })
}

pub type Batches = Box<dyn Iterator<Item = Result<Batch>>>;

/// One of a diff's two tables.
pub enum Side<'a> {
    File(Source),
    /// A table that is not a file. `batches` gives the columns at these indices.
    Frame {
        name: &'a str,
        fields: Vec<Field>,
        batches: Box<dyn Fn(Vec<usize>) -> Batches + 'a>,
    },
}

/// A side that is being read.
enum Feed {
    File(Scan<Batch>),
    Frame(Batches),
}

/// Columns and keys pair up in any spelling, and the report has the left side's.
pub fn diff([mut left, mut right]: [Side; 2], on: &[&str], first_row: u64) -> Result<Diff> {
    let mut keys = Vec::new();
    for name in on {
        let (on_left, on_right) = (left.find(name)?, right.find(name)?);
        let key = left.fields()[on_left].name.clone();
        right.fields()[on_right].name.clone_from(&key);
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    respell(left.fields(), right.fields());

    let fields = [left.fields().to_vec(), right.fields().to_vec()];
    let (differ, needed) = Differ::new([&fields[0], &fields[1]], &keys, first_row)?;
    let formats = [left.format(), right.format()];
    let differ = differ.with_habits(Habits {
        has_bare_side: formats.iter().any(|format| matches!(format, Some(Format::Csv(_)))),
        nests_in_strings: formats.contains(&Some(Format::Xlsx)),
    });
    let counterparts =
        |side: usize| -> Vec<_> { needed[side].iter().map(|&at| &fields[side][at]).collect() };
    let mut left_feed = left.feed(&needed[0], &counterparts(1))?;
    let mut right_feed = right.feed(&needed[1], &counterparts(0))?;
    let diff = differ.run(left_feed.batches(), right_feed.batches())?;

    let mut notes = diff.notes.clone();
    let blank_rows = [&left_feed, &right_feed].map(|feed| match feed {
        Feed::File(scan) => Some(scan.observed.blank_rows),
        Feed::Frame(_) => None,
    });
    let are_uneven = matches!(blank_rows, [Some(left), Some(right)] if left != right);
    for (side, feed, other) in [(left, left_feed, &diff.right), (right, right_feed, &diff.left)] {
        let (Side::File(source), Feed::File(scan)) = (side, feed) else { continue };
        notes.extend(source.notes.into_iter().chain(scan.lost_digits()));
        if scan.observed.blank_rows > 0
            && (other.extra_rows > 0 || are_uneven && source.fields.len() == 1)
            && keys.is_empty()
        {
            let rows = counted(scan.observed.blank_rows, "blank row");
            let advice = "if they are rows of nulls, pass --keep-blank-rows";
            notes.push(format!("skipped {rows} in {}; {advice}", source.name));
        }
    }
    Ok(Diff { notes, ..diff })
}

impl Side<'_> {
    fn fields(&mut self) -> &mut [Field] {
        match self {
            Self::File(Source { fields, .. }) | Self::Frame { fields, .. } => fields,
        }
    }

    fn format(&self) -> Option<Format> {
        match self {
            Self::File(source) => Some(source.format),
            Self::Frame { .. } => None,
        }
    }

    fn find(&self, column: &str) -> Result<usize> {
        match self {
            Self::File(source) => source.find(column),
            Self::Frame { name, fields, .. } => find(fields, column).context((*name).to_owned()),
        }
    }

    /// Text is read for its numbers only where the other side may have some.
    fn feed(&mut self, needed: &[usize], counterparts: &[&Field]) -> Result<Feed> {
        let source = match self {
            Self::File(source) => source,
            Self::Frame { batches, .. } => return Ok(Feed::Frame(batches(needed.to_vec()))),
        };
        let reading = |other: &&Field| match other.may_hold_numbers() {
            true => Reading::Exact { faces_decimals: other.is_decimal() },
            false => Reading::Words,
        };
        let columns = needed.iter().copied().zip(counterparts.iter().map(reading)).collect();
        source.scan(Request { columns, ..Request::default() }, Ok).map(Feed::File)
    }
}

impl Feed {
    fn batches(&mut self) -> &mut dyn Iterator<Item = Result<Batch>> {
        match self {
            Self::File(scan) => scan,
            Self::Frame(batches) => batches,
        }
    }
}
