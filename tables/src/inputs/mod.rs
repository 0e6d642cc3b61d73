//! Audits, diffs and recoveries of files. Each has notes on what may have been misread.

use std::sync::Arc;

use anyhow::{Context, Result};
use exactcmp_batch::terminal::counted;
use exactcmp_batch::{Batch, Field};
use exactcmp_files::{Format, Reading, Request, Scan, Source, find, respell};

use crate::audit::{Audit, Gauge};
use crate::diff::{Diff, Differ, Differences, Habits, Settings};
use crate::recover::{Recovered, Recoverer};

/// Rows are numbered from `first_row`.
pub fn audit(mut source: Source, first_row: u64, memory: usize) -> Result<Audit> {
    let (gauge, needed) = Gauge::new(&source.fields);
    let columns = needed.into_iter().map(|index| (index, Reading::Mixed)).collect();
    let request = Request { columns, results_are_small: true, ..Request::default() };

    let gauge = Arc::new(gauge);
    let shared = gauge.clone();
    let mut scan = source.scan(request, move |batch| shared.measure(&batch))?;
    let audit = gauge.total(&mut scan, first_row, memory)?.concluded();
    Ok(Audit { notes: [source.notes, audit.notes].concat(), ..audit })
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

/// Gives the right side's columns of these names the left's spelling, which it returns.
fn spelt_alike([left, right]: &mut [Side; 2], names: &[impl AsRef<str>]) -> Result<Vec<String>> {
    let mut spellings = Vec::new();
    for name in names {
        let (on_left, on_right) = (left.find(name.as_ref())?, right.find(name.as_ref())?);
        let spelling = left.fields()[on_left].name.clone();
        right.fields()[on_right].name.clone_from(&spelling);
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
    Ok(spellings)
}

fn habits(sides: [&Side; 2]) -> Habits {
    let formats = sides.map(Side::format);
    Habits {
        has_bare_side: formats.iter().any(|format| matches!(format, Some(Format::Csv(_)))),
        nests_in_strings: formats.contains(&Some(Format::Xlsx)),
    }
}

/// `names` are the ID's and then those of the columns that must be equal, in any spelling.
pub fn recover(
    sides: &mut [Side; 2],
    names: &[&str],
    first_row: u64,
    memory: usize,
) -> Result<Recovered> {
    let mut spellings = spelt_alike(sides, &names[..1])?;
    spellings.extend(spelt_alike(sides, &names[1..])?);
    let fields = sides.each_mut().map(|side| side.fields().to_vec());
    let (recoverer, needed) =
        Recoverer::new([&fields[0], &fields[1]], &spellings[0], &spellings[1..], first_row)?;
    // IDs are read as numbers, whatever they face.
    let untyped = Field { name: String::new(), data_type: None };
    let mut feeds = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        let also = needed[other][1..].iter().map(|&at| &fields[other][at]);
        feeds.push(
            sides[side].feed(&needed[side], &Vec::from_iter([&untyped].into_iter().chain(also)))?,
        );
    }
    let (damaged, intact) = feeds.split_at_mut(1);
    let mut recovered = recoverer.with_habits(habits(sides.each_ref())).run(
        damaged[0].batches(),
        intact[0].batches(),
        memory,
    )?;
    for side in sides {
        if let Side::File(source) = side {
            recovered.report.notes.extend_from_slice(&source.notes);
        }
    }
    Ok(recovered)
}

/// Columns and keys pair up in any spelling, and the report has the left side's. It is still to be
/// concluded.
pub fn diff(mut sides: [Side; 2], mut settings: Settings) -> Result<(Diff, Differences)> {
    let keys = spelt_alike(&mut sides, &settings.on)?;
    settings.on.clone_from(&keys);
    let [mut left, mut right] = sides;
    respell(left.fields(), right.fields());

    let fields = [left.fields().to_vec(), right.fields().to_vec()];
    for name in settings.gate.names_mut() {
        if let Some(found) = fields.iter().find_map(|side| Some(&side[find(side, name).ok()?])) {
            name.clone_from(&found.name);
        }
    }
    let (differ, needed) = Differ::new([&fields[0], &fields[1]], settings)?;
    let differ = differ.with_habits(habits([&left, &right]));
    let counterparts =
        |side: usize| -> Vec<_> { needed[side].iter().map(|&at| &fields[side][at]).collect() };
    let mut left_feed = left.feed(&needed[0], &counterparts(1))?;
    let mut right_feed = right.feed(&needed[1], &counterparts(0))?;
    let (diff, differences) = differ.run(left_feed.batches(), right_feed.batches())?;

    let mut notes = diff.notes.clone();
    let blank_rows = [&left_feed, &right_feed].map(|feed| match feed {
        Feed::File(scan) => Some(scan.observed.blank_rows),
        Feed::Frame(_) => None,
    });
    let are_uneven = matches!(blank_rows, [Some(left), Some(right)] if left != right);
    for (side, feed, other) in [(left, left_feed, &diff.right), (right, right_feed, &diff.left)] {
        let (Side::File(source), Feed::File(scan)) = (side, feed) else { continue };
        notes.extend(source.notes);
        if scan.observed.blank_rows > 0
            && (other.extra_rows > 0 || are_uneven && source.fields.len() == 1)
            && keys.is_empty()
        {
            let rows = counted(scan.observed.blank_rows, "blank row");
            let advice = "if they are rows of nulls, pass --keep-blank-rows";
            notes.push(format!("skipped {rows} in {}; {advice}", source.name));
        }
    }
    Ok((Diff { notes, ..diff }, differences))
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
            true => Reading::Exact,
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
