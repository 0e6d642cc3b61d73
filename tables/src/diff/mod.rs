//! How two tables differ.

mod class;
mod comparable;
mod held;
mod held_table;
mod key_index;
mod keyed;
mod literal;
mod nested;
mod nested_text;
mod outcome;
mod reading;
mod report;
mod tally;
mod times;
mod wording;

use anyhow::{Result, bail, ensure};
use exactcmp::internal::require_room;
use indexmap::IndexMap;

pub use self::comparable::Habits;
use self::comparable::Pairing;
pub use self::report::Diff;
use self::report::{ColumnDiff, RowExample, SIDES};
use self::tally::Undecided;
use crate::memory::BYTES_PER_FIELD;
use crate::terminal::{listed, quoted};
use crate::{Batch, EXAMPLES, Field};

/// A column that both tables have.
struct Shared {
    name: String,
    pairing: Pairing,
    undecided: Undecided,
}

/// A diff in progress.
pub struct Differ {
    /// The keys come first.
    shared: Vec<Shared>,
    keys: usize,
    /// The number of each table's first row.
    first_row: u64,
    report: Diff,
}

impl Differ {
    /// Also gives, for each table, the indices of the fields that its batches must have.
    pub fn new(
        tables: [&[Field]; 2],
        on: &[String],
        first_row: u64,
    ) -> Result<(Self, [Vec<usize>; 2])> {
        require_room(BYTES_PER_FIELD * (tables[0].len() + tables[1].len()))?;
        let tables = tables.map(Field::with_unique_names);
        let places = tables.each_ref().map(|fields| -> IndexMap<_, _> {
            fields.iter().enumerate().map(|(index, field)| (field.name.as_str(), index)).collect()
        });
        for (side, places) in SIDES.iter().zip(&places) {
            if let Some(key) = on.iter().find(|key| !places.contains_key(key.as_str())) {
                let names = listed(&places.keys().collect::<Vec<_>>());
                bail!("the {side} table has no column {}; its columns are {names}", quoted(key));
            }
        }
        let mut report = Diff { on: on.to_vec(), ..Diff::default() };
        for (ours, theirs) in [(0, 1), (1, 0)] {
            for &name in places[ours].keys().filter(|name| !places[theirs].contains_key(*name)) {
                match is_unnamed_index(name) {
                    true => report.notes.push(format!(
                        "{}, pandas' unnamed index, is only on the {} and is left out",
                        quoted(name),
                        SIDES[ours]
                    )),
                    false => report.side(ours).extra_columns.push(name.to_owned()),
                }
            }
        }

        let is_compared =
            |name: &&str| places[1].contains_key(name) && !on.iter().any(|key| key == name);
        let names = on.iter().map(String::as_str);
        let (mut shared, mut needed) = (Vec::new(), [Vec::new(), Vec::new()]);
        for name in names.chain(places[0].keys().copied().filter(is_compared)) {
            let [left, right] = [0, 1].map(|side| {
                needed[side].push(places[side][name]);
                &tables[side][places[side][name]]
            });
            let (pairing, types) = (Pairing::new(left, right), [left, right].map(Field::type_name));
            if shared.len() < on.len() {
                let [left, right] = types;
                ensure!(
                    pairing.can_match(),
                    "the key {} is {left} on the left and {right} on the right, which never match",
                    quoted(name),
                );
                ensure!(
                    !pairing.is_nested(),
                    "the key {} is nested; make a column of each of its parts",
                    quoted(name),
                );
            } else {
                report.columns.insert(name.to_owned(), ColumnDiff::new(types));
            }
            shared.push(Shared { name: name.to_owned(), pairing, undecided: Undecided::default() });
        }
        Ok((Self { shared, keys: on.len(), first_row, report }, needed))
    }

    /// With keys, the left table is held in memory. Otherwise both are streamed.
    pub fn run(
        mut self,
        left: &mut dyn Iterator<Item = Result<Batch>>,
        right: &mut dyn Iterator<Item = Result<Batch>>,
    ) -> Result<Diff> {
        if self.keys == 0 {
            self.by_position([left, right])?
        } else {
            self.by_key(left, right)?
        }
        Ok(self.concluded())
    }

    fn by_position(&mut self, tables: [&mut dyn Iterator<Item = Result<Batch>>; 2]) -> Result<()> {
        // Each side's current batch, and how many of its rows are done.
        let mut cursors: [(Batch, usize); 2] = Default::default();
        loop {
            for (side, (batch, done)) in cursors.iter_mut().enumerate() {
                while *done == batch.rows {
                    let Some(next) = tables[side].next().transpose()? else { break };
                    next.require_room()?;
                    self.report.side(side).rows += next.rows as u64;
                    (*batch, *done) = (next, 0);
                }
            }
            let rows = cursors.iter().map(|(batch, done)| batch.rows - done).min().unwrap_or(0);
            if rows == 0 {
                break;
            }
            let [left, right] = cursors.each_mut().map(|(batch, done)| -> Vec<_> {
                *done += rows;
                batch.columns.iter().map(|cells| cells.slice(*done - rows, rows)).collect()
            });
            let start = self.report.rows_compared;
            self.compare([&left, &right], rows, &|row| [start + row as u64; 2])?;
        }

        let compared = self.report.rows_compared;
        for ((side, rest), (batch, done)) in
            self.report.sides().into_iter().zip(tables).zip(cursors)
        {
            if done < batch.rows {
                side.rows += rest.map(|batch| Ok(batch?.rows as u64)).sum::<Result<u64>>()?;
            }
            side.extra_rows = side.rows - compared;
            let rows = (compared..side.rows).take(EXAMPLES);
            let example = |row| RowExample { row: Some(self.first_row + row), key: None };
            side.extra_row_examples = rows.map(example).collect();
        }
        Ok(())
    }
}

/// How pandas stores an index that has no name.
fn is_unnamed_index(name: &str) -> bool {
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    level.is_some_and(|level| level.parse::<u32>().is_ok())
}
