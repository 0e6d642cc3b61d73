//! A diff's result. `docs/reports.md` gives each field's meaning.

use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::SIDES;
use crate::terminal::Align::{Left, Right};
use crate::terminal::{counted, escape, grouped, headed_table, listed, quoted, shorten};

/// A cell for each key column.
pub type Key = Vec<Option<String>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Diff {
    pub ok: bool,
    pub ok_if_rounded: bool,
    pub on: Vec<String>,
    pub rows_compared: u64,
    pub columns: IndexMap<String, ColumnDiff>,
    pub left: Side,
    pub right: Side,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Side {
    pub rows: u64,
    pub extra_columns: Vec<String>,
    pub extra_rows: u64,
    pub extra_row_examples: Vec<RowExample>,
    pub duplicate_keys: u64,
    pub duplicate_key_examples: Vec<RowExample>,
}

#[derive(Serialize, Deserialize)]
pub struct RowExample {
    /// `None` where rows have no order, as in Spark.
    pub row: Option<u64>,
    pub key: Option<Key>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnDiff {
    pub left_type: String,
    pub right_type: String,
    pub equal: u64,
    pub rounded: u64,
    pub different: u64,
    pub null_against_value: u64,
    pub examples: Vec<Example>,
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    pub finding: Finding,
    pub left_row: Option<u64>,
    pub right_row: Option<u64>,
    pub key: Option<Key>,
    pub left: Option<String>,
    pub right: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Rounded,
    Different,
    NullAgainstValue,
}

impl Diff {
    pub(super) fn sides(&mut self) -> [&mut Side; 2] {
        [&mut self.left, &mut self.right]
    }

    pub(super) fn side(&mut self, side: usize) -> &mut Side {
        if side == 0 { &mut self.left } else { &mut self.right }
    }

    /// Draws the conclusions, once every count is in.
    pub fn concluded(mut self) -> Self {
        let has_extras = |side: &&mut Side| side.extra_rows > 0 || !side.extra_columns.is_empty();
        self.ok_if_rounded = !self.sides().iter().any(has_extras)
            && self
                .columns
                .values()
                .all(|column| column.different + column.null_against_value == 0);
        self.ok = self.ok_if_rounded && self.columns.values().all(|column| column.rounded == 0);
        for column in self.columns.values_mut() {
            column.examples.sort_by_key(|example| example.finding);
        }
        self
    }
}

impl ColumnDiff {
    pub(super) fn new([left_type, right_type]: [String; 2]) -> Self {
        Self { left_type, right_type, ..Self::default() }
    }

    pub(super) fn count_of(&mut self, finding: Finding) -> &mut u64 {
        match finding {
            Finding::Rounded => &mut self.rounded,
            Finding::Different => &mut self.different,
            Finding::NullAgainstValue => &mut self.null_against_value,
        }
    }

    fn write_examples(&self, name: &str, place: &str, f: &mut Formatter<'_>) -> fmt::Result {
        let mut title = shorten(name);
        if self.left_type != self.right_type {
            title +=
                &format!(" ({} against {})", shorten(&self.left_type), shorten(&self.right_type));
        }
        let rows = self.examples.iter().map(|example| {
            let finding = match example.finding {
                Finding::Rounded => "rounded",
                Finding::Different => "different",
                Finding::NullAgainstValue => "null against value",
            };
            let place = place_of(example.key.as_ref(), example.left_row);
            [place, cell(&example.left), cell(&example.right), finding.to_owned()]
        });
        let headings = [(place, Right), ("left", Right), ("right", Right), ("", Left)];
        write!(f, "\n{}:\n{}", escape(&title), headed_table(headings, rows))
    }
}

/// Quotes text that could pass for a null, or whose ends would not show.
fn cell(cell: &Option<String>) -> String {
    match cell.as_deref() {
        None => "null".to_owned(),
        Some(text) if matches!(text, "" | "null") || text.trim() != text => quoted(text),
        Some(text) => shorten(text),
    }
}

fn place_of(key: Option<&Key>, row: Option<u64>) -> String {
    match key.map(Vec::as_slice) {
        Some([only]) => cell(only),
        Some(cells) => format!("({})", cells.iter().map(cell).join(", ")),
        None => row.map(|row| row.to_string()).unwrap_or_default(),
    }
}

impl Side {
    fn findings(&self, name: &str, place: &str) -> Vec<String> {
        let some_of = |examples: &[RowExample], total: u64| {
            let places = examples.iter().map(|row| place_of(row.key.as_ref(), row.row)).join(", ");
            format!("{place} {places}{}", if total > examples.len() as u64 { ", ..." } else { "" })
        };
        let mut lines = Vec::new();
        if !self.extra_columns.is_empty() {
            lines.push(format!("Columns only on the {name}: {}", listed(&self.extra_columns)));
        }
        if self.extra_rows > 0 {
            let rows = some_of(&self.extra_row_examples, self.extra_rows);
            lines.push(format!("{} only on the {name}: {rows}", counted(self.extra_rows, "row")));
        }
        if self.duplicate_keys > 0 {
            let keys = some_of(&self.duplicate_key_examples, self.duplicate_keys);
            let count = counted(self.duplicate_keys, "duplicate key");
            lines.push(format!("{count} on the {name}, paired in order: {keys}"));
        }
        lines
    }
}

impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (place, pairing) = match self.on.is_empty() {
            true => ("row", "by position".to_owned()),
            false => ("key", format!("on {}", escape(&listed(&self.on)))),
        };
        writeln!(
            f,
            "{} on the left, {} on the right, {} paired {pairing}",
            counted(self.left.rows, "row"),
            grouped(self.right.rows),
            grouped(self.rows_compared),
        )?;
        if !self.columns.is_empty() {
            let headings = [
                ("column", Left),
                ("equal", Right),
                ("rounded", Right),
                ("different", Right),
                ("null against value", Right),
            ];
            let rows = self.columns.iter().map(|(name, column)| {
                let [equal, rounded, different, null] =
                    [column.equal, column.rounded, column.different, column.null_against_value]
                        .map(grouped);
                [shorten(name), equal, rounded, different, null]
            });
            write!(f, "\n{}", headed_table(headings, rows))?;
        }
        for (name, column) in self.columns.iter().filter(|(_, column)| !column.examples.is_empty())
        {
            column.write_examples(name, place, f)?;
        }

        writeln!(f)?;
        for (side, name) in [&self.left, &self.right].into_iter().zip(SIDES) {
            side.findings(name, place)
                .iter()
                .try_for_each(|line| writeln!(f, "{}", escape(line)))?;
        }
        f.write_str(match (self.ok, self.ok_if_rounded) {
            (true, _) => "The tables are equal.\n",
            (false, true) => "The tables differ, by rounding alone.\n",
            (false, false) => "The tables differ.\n",
        })
    }
}
