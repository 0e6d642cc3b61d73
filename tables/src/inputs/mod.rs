//! Runs audits, diffs and recoveries on their inputs: chooses the columns to read and how to read
//! them, and adds the readers' notes to the report.

mod columns;
mod table;

use std::sync::Arc;

use anyhow::Result;
use exactcmp_batch::parallel::{self, ThreadPool};
use exactcmp_batch::terminal::{counted, quoted};
use exactcmp_batch::{Batch, Field};
use exactcmp_files::{Format, Needless, Reading, Request, Scan, Source, align_names, find};
use itertools::Itertools;

pub use self::columns::ColumnOptions;
use self::columns::{takes_any_spelling, unify_spellings};
use self::table::OpenTable;
pub use self::table::{Batches, Frame, InputTable};
use crate::audit::{Audit, Auditor};
use crate::damage::Windows;
use crate::diff::{Diff, Differ, Differences, FormatQuirks, Settings};
use crate::page::About;
use crate::recover::{Doubts, Recovered, Recoverer};

/// How many batches of a frame an audit measures at once.
const BATCHES_AT_ONCE: usize = 32;

/// The part of the budget that the readers of a job's `files` may each take, if they can choose.
fn for_each_reader(memory: usize, files: usize) -> usize {
    memory / 2 / files
}

/// What readers that hold so many bytes leave of the budget. The rows get a quarter in any case.
fn left_for_rows(memory: usize, held: impl IntoIterator<Item = usize>) -> usize {
    /// About what the batches between the readers and the job take, whatever the budget.
    const IN_FLIGHT: usize = 160_000_000;
    let left = held.into_iter().fold(memory, usize::saturating_sub);
    // Each job keeps a sixth of what it is given free for those batches.
    left.saturating_sub(IN_FLIGHT.saturating_sub(left / 6)).max(memory / 4)
}

/// Audits a table. The report numbers the rows from `first_row`, and the caller must still call
/// `Audit::concluded` on it. A frame is measured in `pool`.
pub fn audit(
    mut table: InputTable,
    options: &ColumnOptions,
    first_row: u64,
    memory: usize,
    pool: Option<&ThreadPool>,
) -> Result<Audit> {
    let rules = options.apply(std::slice::from_mut(&mut table))?;
    let about = About { tables: vec![table.description()], rules, ..About::default() };
    let (auditor, needed) = Auditor::new(table.fields());
    let (audit, notes) = match table {
        InputTable::File(mut source) => {
            let columns = needed.into_iter().map(|index| (index, Reading::Mixed)).collect();
            let request = Request {
                columns,
                results_are_small: true,
                memory: Some(for_each_reader(memory, 1)),
                ..Request::default()
            };
            let auditor = Arc::new(auditor);
            let shared = auditor.clone();
            let mut scan = source.scan(request, move |batch| shared.measure(&batch))?;
            let memory = left_for_rows(memory, [scan.held_bytes]);
            (auditor.total(&mut scan, first_row, memory)?, source.notes)
        }
        InputTable::Frame(frame) => {
            let rounds = frame.open(&needed).chunks(BATCHES_AT_ONCE);
            let measure = |batch: Result<_>| auditor.measure(&batch?);
            let parts =
                rounds.into_iter().flat_map(|it| parallel::map(pool, it.collect(), measure));
            let audit = auditor.total(parts, first_row, memory)?;
            let notes = Vec::from_iter(frame.note_if_spent(audit.rows));
            (audit, notes)
        }
    };
    Ok(Audit { notes, about, ..audit })
}

fn quirks(sides: [&InputTable; 2]) -> FormatQuirks {
    let formats = sides.map(InputTable::format);
    FormatQuirks {
        has_csv_side: formats.iter().any(|format| matches!(format, Some(Format::Csv(_)))),
        has_workbook_side: formats.contains(&Some(Format::Xlsx)),
    }
}

/// Recovers the IDs of `sides[0]`, the damaged table, from `sides[1]`, the intact one. `names` has
/// the ID column first, and then the columns that must be equal. If the tables are parts of larger
/// ones, `of_whole` has what is known of those.
pub fn recover(
    sides: &mut [InputTable; 2],
    names: &[&str],
    options: &ColumnOptions,
    first_row: u64,
    memory: usize,
    of_whole: (Option<Windows>, Option<Doubts>),
) -> Result<Recovered> {
    options.apply(sides)?;
    let mut spellings = unify_spellings(sides, &names[..1])?;
    spellings.extend(unify_spellings(sides, &names[1..])?);
    let fields = sides.each_mut().map(|side| side.fields().to_vec());
    let (mut recoverer, needed) =
        Recoverer::new([&fields[0], &fields[1]], &spellings[0], &spellings[1..], first_row)?;
    (recoverer.windows, recoverer.doubts) = of_whole;
    // The ID column is always read for its numbers, whatever its type in the other table.
    let untyped = Field { name: String::new(), data_type: None };
    let mut opened = Vec::new();
    for (side, other) in [(0, 1), (1, 0)] {
        let also = needed[other][1..].iter().map(|&at| &fields[other][at]);
        opened.push(sides[side].open(
            &needed[side],
            &Vec::from_iter([&untyped].into_iter().chain(also)),
            Needless::Nothing,
            for_each_reader(memory, 2),
        )?);
    }
    let memory = left_for_rows(memory, opened.iter().map(OpenTable::held_bytes));
    let (damaged, intact) = opened.split_at_mut(1);
    let mut recovered = recoverer.with_quirks(quirks(sides.each_ref())).run(
        damaged[0].batches(),
        intact[0].batches(),
        memory,
    )?;
    let (rows, notes) = (recovered.report.rows, &mut recovered.report.notes);
    if let InputTable::Frame(frame) = &sides[0] {
        notes.extend(frame.note_if_spent(rows));
    }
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

/// Compares two tables. The report uses the left table's names for the columns. The caller must
/// still call `Diff::concluded` on it.
pub fn diff(
    mut sides: [InputTable; 2],
    options: &ColumnOptions,
    mut settings: Settings,
) -> Result<(Diff, Differences)> {
    let tables = Vec::from(sides.each_ref().map(InputTable::description));
    let own_names = Vec::from_iter(sides[1].fields().iter().map(|field| field.name.clone()));
    let (mut rules, any_spelling) = (options.apply(&mut sides)?, takes_any_spelling(&sides));
    let keys = unify_spellings(&mut sides, &settings.on)?;
    settings.on.clone_from(&keys);
    let [mut left, mut right] = sides;
    if any_spelling {
        align_names(left.fields(), right.fields());
    }

    let fields = [left.fields().to_vec(), right.fields().to_vec()];
    for (own, field) in own_names.iter().zip(&fields[1]).filter(|it| *it.0 != it.1.name) {
        rules.push(format!("The right table's {} counts as {}.", quoted(own), quoted(&field.name)));
    }
    for name in settings.gate.names_mut().filter(|_| any_spelling) {
        if let Some(found) = fields.iter().find_map(|side| Some(&side[find(side, name).ok()?])) {
            name.clone_from(&found.name);
        }
    }
    let memory = settings.memory;
    let (differ, needed) = Differ::new([&fields[0], &fields[1]], settings)?;
    let differ = differ.with_quirks(quirks([&left, &right]));
    let counterparts =
        |side: usize| -> Vec<_> { needed[side].iter().map(|&at| &fields[side][at]).collect() };
    let needless =
        if differ.needs_integer_text() { Needless::Nothing } else { Needless::IntegerText };
    let for_reader = for_each_reader(memory, 2);
    let mut left_open = left.open(&needed[0], &counterparts(1), needless, for_reader)?;
    let mut right_open = right.open(&needed[1], &counterparts(0), needless, for_reader)?;
    let differ = differ
        .with_memory(left_for_rows(memory, [left_open.held_bytes(), right_open.held_bytes()]));
    let (mut diff, differences) = differ.run(left_open.batches(), right_open.batches())?;
    diff.about.tables = tables;
    diff.about.rules.extend(rules);

    let mut notes = diff.notes.clone();
    for (side, rows) in [(&left, diff.left.rows), (&right, diff.right.rows)] {
        if let InputTable::Frame(frame) = side {
            notes.extend(frame.note_if_spent(rows));
        }
    }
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
