//! Runs audits, diffs and recoveries on files: chooses the columns to read and how to read them,
//! and adds the readers' notes to the report. In a diff or a recovery, either table may be a frame
//! instead.

use std::sync::Arc;

use anyhow::{Context, Result};
use exactcmp_batch::terminal::counted;
use exactcmp_batch::{Batch, Field};
use exactcmp_files::{Format, Reading, Request, Scan, Source, align_names, find};

use crate::audit::{Audit, Auditor};
use crate::diff::{Diff, Differ, Differences, FormatQuirks, Settings};
use crate::recover::{Recovered, Recoverer};

/// Audits a file. The report numbers the rows from `first_row`.
pub fn audit(mut source: Source, first_row: u64, memory: usize) -> Result<Audit> {
    let (auditor, needed) = Auditor::new(&source.fields);
    let columns = needed.into_iter().map(|index| (index, Reading::Mixed)).collect();
    let request = Request { columns, results_are_small: true, ..Request::default() };

    let auditor = Arc::new(auditor);
    let shared = auditor.clone();
    let mut scan = source.scan(request, move |batch| shared.measure(&batch))?;
    let audit = auditor.total(&mut scan, first_row, memory)?.concluded();
    Ok(Audit { notes: [source.notes, audit.notes].concat(), ..audit })
}

pub type Batches = Box<dyn Iterator<Item = Result<Batch>>>;

/// One of the two tables of a diff or a recovery.
pub enum InputTable<'a> {
    File(Source),
    /// A table from Python. `batches` takes the indices of columns, and yields batches of those
    /// columns.
    Frame {
        name: &'a str,
        fields: Vec<Field>,
        batches: Box<dyn Fn(Vec<usize>) -> Batches + 'a>,
    },
}

/// An input table whose batches are being read.
enum OpenTable {
    File(Scan<Batch>),
    Frame(Batches),
}

/// Finds each of `names` in both tables, in any spelling, and renames the right table's column to
/// match the left's. Returns the left table's spellings, without repeats.
fn unify_spellings(
    [left, right]: &mut [InputTable; 2],
    names: &[impl AsRef<str>],
) -> Result<Vec<String>> {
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

fn quirks(sides: [&InputTable; 2]) -> FormatQuirks {
    let formats = sides.map(InputTable::format);
    FormatQuirks {
        has_csv_side: formats.iter().any(|format| matches!(format, Some(Format::Csv(_)))),
        has_workbook_side: formats.contains(&Some(Format::Xlsx)),
    }
}

/// Recovers the IDs of `sides[0]`, the damaged table, from `sides[1]`, the intact one. `names` has
/// the ID column first, and then the columns that must be equal, in any spelling.
pub fn recover(
    sides: &mut [InputTable; 2],
    names: &[&str],
    first_row: u64,
    memory: usize,
) -> Result<Recovered> {
    let mut spellings = unify_spellings(sides, &names[..1])?;
    spellings.extend(unify_spellings(sides, &names[1..])?);
    let fields = sides.each_mut().map(|side| side.fields().to_vec());
    let (recoverer, needed) =
        Recoverer::new([&fields[0], &fields[1]], &spellings[0], &spellings[1..], first_row)?;
    // The ID column is always read for its numbers, whatever its type in the other table.
    let untyped = Field { name: String::new(), data_type: None };
    let mut opened = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        let also = needed[other][1..].iter().map(|&at| &fields[other][at]);
        opened.push(
            sides[side].open(&needed[side], &Vec::from_iter([&untyped].into_iter().chain(also)))?,
        );
    }
    let (damaged, intact) = opened.split_at_mut(1);
    let mut recovered = recoverer.with_quirks(quirks(sides.each_ref())).run(
        damaged[0].batches(),
        intact[0].batches(),
        memory,
    )?;
    let notes = &mut recovered.report.notes;
    // In a table of one column, a blank row may be a missing ID, and the output will lack it.
    if let (InputTable::File(source), OpenTable::File(scan)) = (&sides[0], &opened[0])
        && source.fields.len() == 1
    {
        notes.extend(note_on_blank_rows(source, scan));
    }
    for side in sides {
        if let InputTable::File(source) = side {
            notes.extend_from_slice(&source.notes);
        }
    }
    Ok(recovered)
}

/// Compares two tables. Column names match in any spelling, and the report uses the left table's.
/// The caller must still call `Diff::concluded` on the report.
pub fn diff(mut sides: [InputTable; 2], mut settings: Settings) -> Result<(Diff, Differences)> {
    let keys = unify_spellings(&mut sides, &settings.on)?;
    settings.on.clone_from(&keys);
    let [mut left, mut right] = sides;
    align_names(left.fields(), right.fields());

    let fields = [left.fields().to_vec(), right.fields().to_vec()];
    for name in settings.gate.names_mut() {
        if let Some(found) = fields.iter().find_map(|side| Some(&side[find(side, name).ok()?])) {
            name.clone_from(&found.name);
        }
    }
    let (differ, needed) = Differ::new([&fields[0], &fields[1]], settings)?;
    let differ = differ.with_quirks(quirks([&left, &right]));
    let counterparts =
        |side: usize| -> Vec<_> { needed[side].iter().map(|&at| &fields[side][at]).collect() };
    let mut left_open = left.open(&needed[0], &counterparts(1))?;
    let mut right_open = right.open(&needed[1], &counterparts(0))?;
    let (diff, differences) = differ.run(left_open.batches(), right_open.batches())?;

    let mut notes = diff.notes.clone();
    let blank_rows = [&left_open, &right_open].map(|open| match open {
        OpenTable::File(scan) => Some(scan.observed.blank_rows),
        OpenTable::Frame(_) => None,
    });
    let are_uneven = matches!(blank_rows, [Some(left), Some(right)] if left != right);
    for (side, open, other) in [(left, left_open, &diff.right), (right, right_open, &diff.left)] {
        let (InputTable::File(source), OpenTable::File(scan)) = (side, open) else { continue };
        notes.extend_from_slice(&source.notes);
        if (other.extra_rows > 0 || are_uneven && source.fields.len() == 1) && keys.is_empty() {
            notes.extend(note_on_blank_rows(&source, &scan));
        }
    }
    Ok((Diff { notes, ..diff }, differences))
}

fn note_on_blank_rows(source: &Source, scan: &Scan<Batch>) -> Option<String> {
    let rows = counted(scan.observed.blank_rows, "blank row");
    let advice = "if they are rows of nulls, pass --keep-blank-rows";
    (scan.observed.blank_rows > 0).then(|| format!("skipped {rows} in {}; {advice}", source.name))
}

impl InputTable<'_> {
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

    /// Starts reading the columns at `needed`. `counterparts` are the other table's matching
    /// columns: text is parsed as numbers only if its counterpart may hold numbers.
    fn open(&mut self, needed: &[usize], counterparts: &[&Field]) -> Result<OpenTable> {
        let source = match self {
            Self::File(source) => source,
            Self::Frame { batches, .. } => return Ok(OpenTable::Frame(batches(needed.to_vec()))),
        };
        let reading = |other: &&Field| match other.may_hold_numbers() {
            true => Reading::Exact,
            false => Reading::Words,
        };
        let columns = needed.iter().copied().zip(counterparts.iter().map(reading)).collect();
        source.scan(Request { columns, ..Request::default() }, Ok).map(OpenTable::File)
    }
}

impl OpenTable {
    fn batches(&mut self) -> &mut dyn Iterator<Item = Result<Batch>> {
        match self {
            Self::File(scan) => scan,
            Self::Frame(batches) => batches,
        }
    }
}
