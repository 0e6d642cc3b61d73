//! The measurements of one run, as Markdown tables.

use std::fmt;

use crate::oracle::Op;

pub struct Table {
    pub title: &'static str,
    pub caption: &'static str,
    pub ratio: Ratio,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Ratio {
    /// The peer's time over exactcmp's. A target is a minimum.
    Speedup,
    /// exactcmp's time over the peer's. A target is a maximum.
    Time,
}

pub enum Shape {
    /// A row for each case. The headings are those of the labels, the subject and the peer.
    List(&'static [&'static str]),
    /// A cell for each case, whose labels are its row, its column and its instruction set.
    Matrix,
}

/// The bound on a table's ratio.
#[derive(Clone, Copy)]
pub struct Target(pub f64);

pub struct Measurement {
    pub op: Op,
    pub subject_ns: f64,
    pub peer_ns: f64,
    pub target: Option<Target>,
}

impl Ratio {
    fn of(self, measurement: &Measurement) -> f64 {
        match self {
            Self::Speedup => measurement.peer_ns / measurement.subject_ns,
            Self::Time => measurement.subject_ns / measurement.peer_ns,
        }
    }

    fn is_met(self, measurement: &Measurement) -> Option<bool> {
        measurement.target.map(|Target(bound)| match self {
            Self::Speedup => self.of(measurement) >= bound,
            Self::Time => self.of(measurement) <= bound,
        })
    }

    fn text(self, measurement: &Measurement) -> String {
        let text = three_digits(self.of(measurement));
        match self.is_met(measurement) {
            Some(false) => format!("**{text}**"),
            _ => text,
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Speedup => "Times faster",
            Self::Time => "Time ratio",
        }
    }

    fn target_text(self, target: Option<Target>) -> String {
        match (self, target) {
            (_, None) => "none".into(),
            (Self::Speedup, Some(Target(bound))) => format!("≥ {bound}"),
            (Self::Time, Some(Target(bound))) => format!("≤ {bound}"),
        }
    }
}

/// Cases that differ only in their operator.
struct Row {
    labels: Vec<String>,
    measurements: Vec<Measurement>,
}

impl Row {
    fn cell(&self, text: impl Fn(&Measurement) -> String) -> String {
        let by_op = Op::ALL.map(|op| {
            let found = self.measurements.iter().find(|measured| measured.op == op);
            found.map_or("-".into(), &text)
        });
        by_op.join(" / ")
    }
}

struct Section {
    table: &'static Table,
    rows: Vec<Row>,
}

impl Section {
    fn list(&self, headings: &[&str]) -> String {
        let ratio = self.table.ratio;
        let headings = [headings, &[ratio.heading(), "Target", "Met"]].concat();
        let rows = self.rows.iter().map(|row| {
            let verdicts = row.measurements.iter().map(|measured| ratio.is_met(measured));
            let met = match verdicts.collect::<Option<Vec<bool>>>() {
                None => "",
                Some(verdicts) if verdicts.contains(&false) => "**no**",
                Some(_) => "yes",
            };
            let figures = [
                row.cell(|measured| three_digits(measured.subject_ns)),
                row.cell(|measured| three_digits(measured.peer_ns)),
                row.cell(|measured| ratio.text(measured)),
                ratio.target_text(row.measurements[0].target),
                met.into(),
            ];
            [&row.labels[..], &figures].concat()
        });
        markdown_table(&headings, rows)
    }

    fn matrix(&self, corner: &str, text: impl Fn(&Row) -> String) -> String {
        let axis = |index: usize| {
            let mut labels = Vec::new();
            for row in &self.rows {
                find_or_push(
                    &mut labels,
                    |label| *label == row.labels[index],
                    || row.labels[index].as_str(),
                );
            }
            labels
        };
        let columns = axis(1);
        let rows = axis(0).into_iter().map(|left| {
            let cells = columns.iter().map(|&right| {
                let found = self.rows.iter().find(|row| row.labels[..2] == [left, right]);
                found.map_or(String::new(), &text)
            });
            std::iter::once(left.into()).chain(cells).collect()
        });
        markdown_table(&[&[corner], &columns[..]].concat(), rows)
    }
}

impl fmt::Display for Section {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Table { title, caption, ratio, shape } = self.table;
        writeln!(out, "### {title}\n\n{caption}\n")?;
        match shape {
            Shape::List(headings) => writeln!(out, "{}", self.list(headings))?,
            Shape::Matrix => {
                let ratios = self.matrix(ratio.heading(), |row| {
                    let no_slower = matches!(row.measurements[0].target, Some(Target(1.0)));
                    row.cell(|measured| ratio.text(measured)) + if no_slower { " †" } else { "" }
                });
                let times = self.matrix("exactcmp, ns", |row| {
                    row.cell(|measured| three_digits(measured.subject_ns))
                });
                let isa = &self.rows[0].labels[2];
                writeln!(out, "Instruction set: {isa}.\n\n{ratios}\n{times}")?;
            }
        }
        let measurements = self.rows.iter().flat_map(|row| &row.measurements);
        let verdicts: Vec<bool> =
            measurements.filter_map(|measured| ratio.is_met(measured)).collect();
        let met = verdicts.iter().filter(|&&met| met).count();
        writeln!(out, "Targets met: {met} of {}.", verdicts.len())
    }
}

#[derive(Default)]
pub struct Report {
    notes: Vec<String>,
    sections: Vec<Section>,
}

impl Report {
    pub fn note(&mut self, note: String) {
        self.notes.push(note + "\n");
    }

    pub fn add(&mut self, table: &'static Table, labels: &[String], measurement: Measurement) {
        let section = find_or_push(
            &mut self.sections,
            |section| section.table.title == table.title,
            || Section { table, rows: Vec::new() },
        );
        let row = find_or_push(
            &mut section.rows,
            |row| row.labels == labels,
            || Row { labels: labels.to_vec(), measurements: Vec::new() },
        );
        row.measurements.push(measurement);
    }

    /// Empty if nothing was measured.
    pub fn to_markdown(&self) -> String {
        if self.sections.is_empty() {
            return String::new();
        }
        let key = "Times are medians, in nanoseconds per row, on one thread unless said. Each cell gives \
                   `lt` / `eq`. A ratio in bold misses its target.\n";
        let mut parts = vec![key.to_owned()];
        parts.extend(self.notes.iter().cloned());
        parts.extend(self.sections.iter().map(Section::to_string));
        parts.join("\n")
    }
}

fn find_or_push<T>(
    items: &mut Vec<T>,
    is_wanted: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    let index = items.iter().position(is_wanted).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    });
    &mut items[index]
}

fn markdown_table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let head = format!("| {} |\n|{}\n", headings.join(" | "), "---|".repeat(headings.len()));
    rows.fold(head, |table, cells| table + "| " + &cells.join(" | ") + " |\n")
}

fn three_digits(number: f64) -> String {
    let decimals = match number {
        100.0.. => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{number:.decimals$}")
}
