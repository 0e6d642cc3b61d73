//! An audit's result. `docs/reports.md` gives each field's meaning.

use std::fmt::{self, Display, Formatter};

use exactcmp::Number;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::terminal::Align::{Left, Right};
use crate::terminal::{counted, escape, grouped, headed_table, listed, shorten};
use crate::{EXAMPLES, Field};

#[derive(Default, Serialize, Deserialize)]
pub struct Audit {
    pub ok: bool,
    pub rows: u64,
    pub columns: IndexMap<String, ColumnAudit>,
    pub not_numeric: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ColumnAudit {
    pub r#type: String,
    pub null: u64,
    pub text: u64,
    pub exact_values: u64,
    pub changed_by_float64: u64,
    pub changed_by_float32: u64,
    pub distinct: u64,
    pub distinct_after_float64: u64,
    pub distinct_after_float32: u64,
    pub colliding_in_float64: u64,
    pub colliding_in_float32: u64,
    pub collision: Option<Collision>,
    pub floats: u64,
    pub fractions: u64,
    pub beyond_exact_range: u64,
    pub looks_rounded: bool,
    pub examples: Vec<Example>,
}

#[derive(Serialize, Deserialize)]
pub struct Collision {
    pub values: [String; 2],
    pub float64: String,
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    pub finding: Finding,
    /// `None` where rows have no order, as in Spark.
    pub row: Option<u64>,
    pub line: Option<u64>,
    pub value: String,
    pub becomes: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    ChangedByFloat64,
    ChangedByFloat32,
    BeyondExactRange,
    Text,
}

impl Audit {
    /// Draws the conclusions, once every count is in.
    pub fn concluded(mut self) -> Self {
        for (name, column) in std::mem::take(&mut self.columns) {
            if column.text > 0 && column.exact_values + column.floats == 0 {
                self.not_numeric.push(name);
                continue;
            }
            // A column with a fraction in it holds measurements, however large its other values.
            let looks_rounded = column.beyond_exact_range > 0 && column.fractions == 0;
            self.columns.insert(name, ColumnAudit { looks_rounded, ..column });
        }
        self.ok = !self.columns.values().any(ColumnAudit::is_at_risk);
        self
    }
}

impl ColumnAudit {
    pub(super) fn new(field: &Field) -> Self {
        Self { r#type: field.type_name(), ..Self::default() }
    }

    /// Adds the counts of later rows, which start at `first_row`.
    pub(super) fn add(&mut self, later: Self, first_row: u64) {
        self.null += later.null;
        self.text += later.text;
        self.exact_values += later.exact_values;
        self.changed_by_float64 += later.changed_by_float64;
        self.changed_by_float32 += later.changed_by_float32;
        self.floats += later.floats;
        self.fractions += later.fractions;
        self.beyond_exact_range += later.beyond_exact_range;
        for example in later.examples {
            if self.examples_of(example.finding).count() < EXAMPLES {
                let row = example.row.map(|row| first_row + row);
                self.examples.push(Example { row, ..example });
            }
        }
    }

    fn is_at_risk(&self) -> bool {
        self.changed_by_float64 > 0 || self.looks_rounded
    }

    fn examples_of(&self, finding: Finding) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(move |example| example.finding == finding)
    }

    fn write_findings(&self, name: &str, f: &mut Formatter<'_>) -> fmt::Result {
        let name = escape(&shorten(name));
        if self.changed_by_float64 > 0 {
            writeln!(
                f,
                "\n{name}: float64 would change {} of {}, and leave {} of {} distinct.",
                grouped(self.changed_by_float64),
                counted(self.exact_values, "value"),
                grouped(self.distinct_after_float64),
                grouped(self.distinct),
            )?;
            self.write_examples(Finding::ChangedByFloat64, f)?;
        }
        if let Some(Collision { values: [first, second], float64 }) = &self.collision {
            writeln!(f, "  {} and {} both become {float64}", shorten(first), shorten(second))?;
        }
        if self.looks_rounded {
            writeln!(
                f,
                "\n{name}: looks like IDs that were already rounded. No float has a fraction, and \
                 {} of {} lie beyond the range where the type holds every integer.",
                grouped(self.beyond_exact_range),
                grouped(self.floats),
            )?;
            self.write_examples(Finding::BeyondExactRange, f)?;
        }
        if self.text > 0 {
            writeln!(
                f,
                "\n{name}: has text among its numbers, in {}.",
                counted(self.text, "cell")
            )?;
            self.write_examples(Finding::Text, f)?;
        }
        Ok(())
    }

    fn write_examples(&self, finding: Finding, f: &mut Formatter<'_>) -> fmt::Result {
        for example in self.examples_of(finding) {
            let place = match (example.line, example.row) {
                (Some(line), _) => format!("line {line}: "),
                (None, Some(row)) => format!("row {row}: "),
                (None, None) => String::new(),
            };
            let becomes = example
                .becomes
                .as_ref()
                .map(|float| format!(" becomes {}", unlike(&example.value, float)));
            let value = escape(&shorten(&example.value));
            writeln!(f, "  {place}{value}{}", becomes.unwrap_or_default())?;
        }
        Ok(())
    }
}

/// A float's shortest text may spell the very number that it is not, as 0.1 does.
fn unlike(value: &str, shortest: &str) -> String {
    const MOST_PLACES: usize = 1074;
    let [value, spelled] = [value, shortest].map(|text| Number::parse_decimal(text).ok());
    match shortest.parse::<f64>() {
        Ok(float) if value == spelled => {
            shorten(format!("{float:.MOST_PLACES$}").trim_end_matches('0').trim_end_matches('.'))
        }
        _ => shortest.to_owned(),
    }
}

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = counted(self.columns.len() as u64, "numeric column");
        writeln!(f, "{}, {columns}", counted(self.rows, "row"))?;

        let exact = self.columns.iter().filter(|(_, column)| column.exact_values > 0);
        let headings = [
            ("integers, decimals", Left),
            ("values", Right),
            ("float64 changes", Right),
            ("collide", Right),
            ("float32 changes", Right),
            ("collide", Right),
        ];
        if exact.clone().next().is_some() {
            let rows = exact.map(|(name, column)| {
                [
                    shorten(name),
                    grouped(column.exact_values),
                    grouped(column.changed_by_float64),
                    grouped(column.colliding_in_float64),
                    grouped(column.changed_by_float32),
                    grouped(column.colliding_in_float32),
                ]
            });
            write!(f, "\n{}", headed_table(headings, rows))?;
        }

        let floats = self.columns.iter().filter(|(_, column)| column.floats > 0);
        let headings = [
            ("floats", Left),
            ("values", Right),
            ("beyond exact range", Right),
            ("looks rounded", Left),
        ];
        if floats.clone().next().is_some() {
            let rows = floats.map(|(name, column)| {
                let verdict = if column.looks_rounded { "yes" } else { "no" };
                let beyond = grouped(column.beyond_exact_range);
                [shorten(name), grouped(column.floats), beyond, verdict.to_owned()]
            });
            write!(f, "\n{}", headed_table(headings, rows))?;
        }

        if !self.not_numeric.is_empty() {
            writeln!(f, "\nNot numeric: {}", escape(&listed(&self.not_numeric)))?;
        }
        for (name, column) in &self.columns {
            column.write_findings(name, f)?;
        }
        if self.ok {
            writeln!(f, "\nfloat64 would change no value, and no column looks rounded.")?;
        }
        Ok(())
    }
}
