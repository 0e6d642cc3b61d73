//! How two tables differ.

mod by_key;
mod by_position;
mod finding;
mod gate;
mod judge;
mod keys;
mod listing;
mod pairing;
mod report;
mod shown;
mod tally;
mod wording;

use anyhow::{Result, bail};
use arrow_schema::DataType;
use exactcmp::internal::{plain_type, require_room};
use exactcmp_batch::memory::BYTES_PER_FIELD;
use exactcmp_batch::terminal::{listed, quoted};
use exactcmp_batch::{Batch, Field};
use indexmap::{IndexMap, IndexSet};

pub(crate) use self::by_key::MARK_SHIFT;
use self::finding::Allowed;
use self::gate::Tolerance;
pub use self::gate::{Columns, Gate, Tolerances};
pub(crate) use self::keys::{KeyIndex, KeyList};
pub use self::listing::Differences;
pub use self::pairing::Habits;
pub(crate) use self::pairing::Pairing;
pub use self::report::Diff;
use self::report::{ColumnDiff, SIDES};
use self::tally::Tally;
use crate::sort::{Sorter, piece_bytes};

/// What a diff is asked for.
#[derive(Clone)]
pub struct Settings {
    pub on: Vec<String>,
    pub gate: Gate,
    /// The number of each table's first row.
    pub first_row: u64,
    /// Rows go to temporary files as needed, to stay within about so many bytes.
    pub memory: usize,
    /// Whether every difference is wanted too.
    pub lists: bool,
}

/// A column that both tables have.
struct Shared {
    name: String,
    pairing: Pairing,
    /// If it turns out to be of integers, and if not.
    tolerances: [Option<Tolerance>; 2],
    allowed: Allowed,
    /// The type that both sides have, if it is a plain integer's.
    integer_type: Option<DataType>,
}

/// A diff that has not started.
pub struct Differ {
    /// The keys come first.
    shared: Vec<Shared>,
    keys: usize,
    first_row: u64,
    memory: usize,
    lists: bool,
    report: Diff,
}

impl Differ {
    /// Also gives, for each table, the indices of the fields that its batches must have.
    pub fn new(tables: [&[Field]; 2], settings: Settings) -> Result<(Self, [Vec<usize>; 2])> {
        let Settings { on, gate, first_row, memory, lists } = settings;
        require_room(BYTES_PER_FIELD * (tables[0].len() + tables[1].len()))?;
        let tables = tables.map(Field::with_unique_names);
        let mut places = tables.each_ref().map(|fields| -> IndexMap<_, _> {
            fields.iter().enumerate().map(|(index, field)| (field.name.as_str(), index)).collect()
        });
        for (side, places) in SIDES.iter().zip(&places) {
            if let Some(key) = on.iter().find(|key| !places.contains_key(key.as_str())) {
                let names = listed(&places.keys().collect::<Vec<_>>());
                bail!("the {side} table has no column {}; its columns are {names}", quoted(key));
            }
        }
        let all: IndexSet<_> = places.iter().flat_map(IndexMap::keys).copied().collect();
        let is_key = |name: &str| on.iter().any(|key| key == name);
        let is_ignored =
            |name: &str| gate.ignore.iter().any(|other| other == name) && !is_key(name);
        places.iter_mut().for_each(|places| places.retain(|name, _| !is_ignored(name)));

        let ignored = all.iter().filter(|name| is_ignored(name)).map(|&name| name.to_owned());
        let mut report = Diff { on: on.clone(), ignored: ignored.collect(), ..Diff::default() };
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
            let mut pairing = if shared.len() < on.len() {
                Pairing::of_keys(fields, SIDES)?
            } else {
                let column = ColumnDiff::new(fields.map(Field::type_name), allowed);
                report.columns.insert(name.to_owned(), column);
                Pairing::new(fields[0], fields[1])
            };
            pairing.empty_is_null = gate.empty_is_null;
            let [left, right] = fields.map(|field| field.data_type.as_ref().map(plain_type));
            let integer_type = left.filter(|to| to.is_integer() && left == right).cloned();
            let (name, tolerances) = (name.to_owned(), gate.tolerances(name));
            shared.push(Shared { name, pairing, tolerances, allowed, integer_type });
        }
        let compared =
            shared[on.len()..].iter().map(|it| (it.name.as_str(), it.pairing.is_numeric()));
        gate.check(&Vec::from_iter(all), &on, &Vec::from_iter(compared))?;
        Ok((Self { shared, keys: on.len(), first_row, memory, lists, report }, needed))
    }

    pub fn with_habits(mut self, habits: Habits) -> Self {
        self.shared.iter_mut().for_each(|column| column.pairing.habits = habits);
        self
    }

    /// The report is still to be concluded. Unless they were asked for, the differences have only
    /// the extra columns.
    pub fn run<'a>(
        mut self,
        left: &'a mut dyn Iterator<Item = Result<Batch>>,
        right: &'a mut dyn Iterator<Item = Result<Batch>>,
    ) -> Result<(Diff, Differences)> {
        let mut tally = self.new_tally();
        let mut listed = Sorter::new(self.memory / 7, piece_bytes(self.memory));
        let sink = &mut |batch| listed.push(0, batch);
        let [left, right] = &mut [left, right].map(|table| Batch::numbered(table).fuse());
        match self.keys {
            0 => self.by_position([left, right], &mut tally, sink)?,
            _ => self.by_key([left, right], &mut tally, sink)?,
        }

        let mut report = std::mem::take(&mut self.report);
        let seen = tally.columns.iter().map(|column| column.seen).collect();
        report.rows_compared = tally.pairs;
        for (column, counts) in tally.columns.into_iter().zip(report.columns.values_mut()) {
            column.settle_into(tally.pairs, counts);
        }
        tally
            .sides
            .into_iter()
            .zip(report.sides())
            .for_each(|(tally, side)| tally.settle_into(side));
        let differences = self.differences(listed, seen, &report)?;
        Ok((report, differences))
    }

    fn new_tally(&self) -> Tally {
        Tally::new(self.keys, self.shared.len() - self.keys)
    }
}

/// How pandas stores an index that has no name.
fn is_unnamed_index(name: &str) -> bool {
    let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
    level.is_some_and(|level| level.parse::<u32>().is_ok())
}
