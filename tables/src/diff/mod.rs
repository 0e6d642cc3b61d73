//! Finds how two tables differ.
//!
//! `Differ::new` matches the columns by name, and checks them against the `gate`: the options that
//! say which differences are allowed. `Differ::run` then sends the rows through these parts:
//!
//! - `by_position` or `by_key` pairs the rows of the two tables. `keys` encodes the key columns.
//! - `compare_rows` compares each batch of pairs. It asks a column's `comparator` which cells are
//!   equal, and gives each unequal pair a `finding`.
//! - `tally` counts the findings and keeps examples. If every difference is wanted, `listing`
//!   collects them as a table. `shown` gives the cells' text for both.
//! - `report` holds the totals and draws the conclusions, and `wording` writes them for people.
//!   `page` lays them out as HTML, with the `marks` of the characters that differ.

mod by_key;
mod by_position;
mod comparator;
mod compare_rows;
mod finding;
mod gate;
mod keys;
mod listing;
mod marks;
mod page;
mod report;
mod shown;
mod tally;
mod wording;

use anyhow::Result;
use arrow_schema::DataType;
use exactcmp::internal::{plain_type, require_room};
use exactcmp_batch::memory::BYTES_PER_FIELD;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Field};
use indexmap::{IndexMap, IndexSet};

pub(crate) use self::by_key::SORT_KEY_SHIFT;
pub(crate) use self::comparator::Comparator;
pub use self::comparator::FormatQuirks;
use self::finding::Allowed;
use self::gate::Tolerance;
pub use self::gate::{Columns, Gate, Tolerances};
pub(crate) use self::keys::{KeyIndex, KeyList};
pub use self::listing::Differences;
pub use self::report::Diff;
use self::report::{ColumnDiff, SIDES};
use self::tally::DiffTally;
pub(crate) use self::wording::suggested_pairs;
use crate::sort::{Sorter, piece_bytes};

/// The options of a diff.
#[derive(Clone)]
pub struct Settings {
    /// The key columns. If there are none, rows are paired by position.
    pub on: Vec<String>,
    pub gate: Gate,
    /// The number of each table's first row.
    pub first_row: u64,
    /// The memory budget in bytes. Rows go to temporary files as needed, to stay near it.
    pub memory: usize,
    /// Whether to list every difference in `Differences`, as well as counting them.
    pub lists: bool,
}

/// A column that both tables have.
struct SharedColumn {
    name: String,
    comparator: Comparator,
    /// The tolerance that applies if the column turns out to hold integers, and the one that
    /// applies otherwise.
    tolerances: [Option<Tolerance>; 2],
    allowed: Allowed,
    /// The column's type, if both tables have the same integer type for it.
    integer_type: Option<DataType>,
}

/// A diff that has not started.
pub struct Differ {
    /// The columns that both tables have, with the key columns first.
    shared: Vec<SharedColumn>,
    /// How many of `shared` are key columns.
    keys: usize,
    /// Whether each table has columns that are not compared.
    skips_columns: [bool; 2],
    first_row: u64,
    memory: usize,
    lists: bool,
    report: Diff,
}

impl Differ {
    /// Checks the settings against the columns, which must include the keys, and prepares a diff. Also returns, for each table,
    /// the indices of the columns that its batches must have, in that order.
    pub fn new(tables: [&[Field]; 2], settings: Settings) -> Result<(Self, [Vec<usize>; 2])> {
        let Settings { on, gate, first_row, memory, lists } = settings;
        require_room(BYTES_PER_FIELD * (tables[0].len() + tables[1].len()))?;
        let tables = tables.map(Field::with_unique_names);
        let mut places = tables.each_ref().map(|fields| -> IndexMap<_, _> {
            fields.iter().enumerate().map(|(index, field)| (field.name.as_str(), index)).collect()
        });
        let all: IndexSet<_> = places.iter().flat_map(IndexMap::keys).copied().collect();
        let is_key = |name: &str| on.iter().any(|key| key == name);
        let is_ignored =
            |name: &str| gate.ignore.iter().any(|other| other == name) && !is_key(name);
        places.iter_mut().for_each(|places| places.retain(|name, _| !is_ignored(name)));

        let ignored = all.iter().filter(|name| is_ignored(name)).map(|&name| name.to_owned());
        let mut report = Diff { on: on.clone(), ignored: ignored.collect(), ..Diff::default() };
        report.about.rules = gate.rules();
        for (ours, theirs) in [(0, 1), (1, 0)] {
            for &name in places[ours].keys().filter(|name| !places[theirs].contains_key(*name)) {
                match is_unnamed_index(name) {
                    true => report.notes.push(format!(
                        "{}, pandas' unnamed index, is only on the {} and is left out",
                        quoted(name),
                        SIDES[ours]
                    )),
                    false => report.sides()[ours].extra_columns.push(name.to_owned()),
                }
            }
        }

        let is_compared = |name: &&str| places[1].contains_key(name) && !is_key(name);
        let names = on.iter().map(String::as_str);
        let (mut shared, mut needed) = (Vec::new(), [Vec::new(), Vec::new()]);
        for name in names.chain(places[0].keys().copied().filter(is_compared)) {
            let fields = [0, 1].map(|side| {
                needed[side].push(places[side][name]);
                &tables[side][places[side][name]]
            });
            let allowed = gate.allowed(name);
            let mut comparator = if shared.len() < on.len() {
                Comparator::of_keys(fields, SIDES)?
            } else {
                let column = ColumnDiff::new(fields.map(Field::type_name), allowed);
                report.columns.insert(name.to_owned(), column);
                Comparator::new(fields[0], fields[1])
            };
            comparator.empty_is_null = gate.empty_is_null;
            let [left, right] = fields.map(|field| field.data_type.as_ref().map(plain_type));
            let integer_type = left.filter(|to| to.is_integer() && left == right).cloned();
            let (name, tolerances) = (name.to_owned(), gate.tolerances(name));
            shared.push(SharedColumn { name, comparator, tolerances, allowed, integer_type });
        }
        let compared =
            shared[on.len()..].iter().map(|it| (it.name.as_str(), it.comparator.is_numeric()));
        gate.check(&Vec::from_iter(all), &on, &Vec::from_iter(compared))?;
        let skips_columns = tables.each_ref().map(|fields| fields.len() > shared.len());
        let keys = on.len();
        Ok((Self { shared, keys, skips_columns, first_row, memory, lists, report }, needed))
    }

    pub fn with_quirks(mut self, quirks: FormatQuirks) -> Self {
        self.shared.iter_mut().for_each(|column| column.comparator.quirks = quirks);
        self
    }

    /// Lowers the budget of the settings to `memory`, once it is known what the readers take.
    pub fn with_memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Whether it matters how an integer in a text file is written, as it does against a float32.
    pub fn needs_integer_text(&self) -> bool {
        self.shared.iter().any(|column| column.comparator.is_narrow())
    }

    /// Compares the tables. The caller must still call `Diff::concluded` on the report. Unless
    /// `Settings::lists` was set, the differences list only the columns that one table lacks.
    pub fn run<'a>(
        mut self,
        left: &'a mut dyn Iterator<Item = Result<Batch>>,
        right: &'a mut dyn Iterator<Item = Result<Batch>>,
    ) -> Result<(Diff, Differences)> {
        let mut tally = self.new_tally();
        let mut listed = Sorter::new(self.memory / 7, piece_bytes(self.memory));
        let sink = &mut |batch| listed.push(0, batch);
        let [left, right] = &mut [left, right].map(Iterator::fuse);
        if self.keys == 0 {
            let [left, right] = &mut [left, right].map(|table| Batch::numbered(0, table).fuse());
            self.by_position([left, right], &mut tally, sink)?;
        } else {
            self.by_key([left, right], &mut tally, sink)?;
        }

        let mut report = std::mem::take(&mut self.report);
        let seen = tally.columns.iter().map(|column| column.seen).collect();
        report.rows_compared = tally.pairs;
        for (column, counts) in tally.columns.into_iter().zip(report.columns.values_mut()) {
            column.write_into(tally.pairs, counts);
        }
        tally
            .sides
            .into_iter()
            .zip(report.sides())
            .for_each(|(tally, side)| tally.write_into(side));
        let differences = self.differences(listed, seen, &report)?;
        Ok((report, differences))
    }

    fn new_tally(&self) -> DiffTally {
        DiffTally::new(self.keys, self.shared.len() - self.keys)
    }
}

/// Whether this is the column name under which pandas stores an unnamed index.
fn is_unnamed_index(name: &str) -> bool {
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    level.is_some_and(|level| level.parse::<u32>().is_ok())
}
