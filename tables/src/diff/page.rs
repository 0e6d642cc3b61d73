//! Lays a diff's report out as a page, for the person who signs it off.

use exactcmp_batch::terminal::{counted, grouped, listed, shorten};

use super::finding::Finding;
use super::marks::{differing, in_full};
use super::report::{ColumnDiff, Diff, Example, SIDES};
use super::wording::{is_unclear, place_of};
use crate::page::{Html, type_in_words};

const ALWAYS: &str = "In every diff, values count, and not their types or the order of the columns. \
                      NaN equals NaN, and a null equals a null.";

impl Diff {
    pub(super) fn laid_out(&self) -> Html {
        let mut html = Html::default();
        let (place, pairing) = self.pairing();
        let tables =
            ["Left", "Right"].into_iter().zip(self.about.tables.iter().map(String::as_str));
        let pairing = format!("Paired {pairing}");
        html.verdict(self.ok, self.verdict(), &self.summary())
            .element("h2", "What was compared")
            .facts(&Vec::from_iter(tables.chain([("Rows", pairing.as_str())])))
            .list("Rules that can let something pass", &self.rules())
            .element("h2", "Rows");
        for (side, name) in [(&self.left, "Left"), (&self.right, "Right")] {
            html.within("section", |html| {
                html.element("h3", format!("{name}: {}", counted(side.rows, "row"))).bar(&[
                    ("equal", "paired", self.rows_compared),
                    ("different", "without a partner", side.extra_rows),
                ]);
            });
        }
        self.side_findings(place).iter().for_each(|line| _ = html.element("p", line));
        if !self.columns.is_empty() {
            html.element("h2", "Columns");
        }
        for (name, column) in &self.columns {
            html.within("section", |html| column.lay_out_counts(name, html));
        }
        let mut unequal = self.columns.iter().filter(|it| !it.1.examples.is_empty()).peekable();
        if unequal.peek().is_some() {
            html.element("h2", "Causes and examples");
        }
        for (name, column) in unequal {
            html.within("section", |html| column.lay_out_examples(name, place, html));
        }
        html.list("Notes", &self.notes);
        html
    }

    /// What the verdict rests on.
    fn summary(&self) -> Vec<String> {
        let columns = counted(self.columns.len() as u64, "column");
        let besides = if self.on.is_empty() { "" } else { " besides the key" };
        let rows = counted(self.rows_compared, "row");
        let mut lines = vec![format!("Compared: {rows}, in {columns}{besides}.")];
        if self.ok {
            lines.extend(Some(self.allowances().trim().to_owned()).filter(|it| !it.is_empty()));
            return lines;
        }
        let failed = self.columns.iter().filter(|it| !it.1.passes).map(|it| it.0);
        let failed = Some(Vec::from_iter(failed)).filter(|names| !names.is_empty());
        lines.extend(failed.map(|names| format!("Values differ in {}.", listed(&names))));
        for (side, name) in [&self.left, &self.right].into_iter().zip(SIDES) {
            let extras = [(side.extra_rows, "row"), (side.extra_columns.len() as u64, "column")];
            for (count, noun) in extras.into_iter().filter(|it| it.0 > 0) {
                lines.push(format!("Only on the {name}: {}.", counted(count, noun)));
            }
        }
        lines
    }

    fn rules(&self) -> Vec<String> {
        let mut rules = self.about.rules.clone();
        if rules.is_empty() {
            rules.push("No option was given that accepts a difference.".to_owned());
        }
        let types = self.columns.values().flat_map(|it| [&it.left_type, &it.right_type]);
        if types.into_iter().any(|name| name == "untyped") {
            rules.push("Text with no type of its own is read as the other side's type.".to_owned());
        }
        if self.left.duplicate_keys + self.right.duplicate_keys > 0 {
            rules.push("A key may repeat. Its rows are paired in order.".to_owned());
        }
        rules.push(ALWAYS.to_owned());
        rules
    }
}

impl ColumnDiff {
    fn lay_out_counts(&self, name: &str, html: &mut Html) {
        let [left, right] = [&self.left_type, &self.right_type].map(|name| type_in_words(name));
        let types = if left == right { left } else { format!("{left} against {right}") };
        let outcome = match (self.passes, self.rounded + self.within_tolerance) {
            (false, _) => "differs",
            (true, 0) => "equal",
            (true, _) => "passes by a rule",
        };
        html.within("h3", |html| {
            html.text(&format!("{}: {outcome} ", shorten(name))).element("small", types);
        });
        html.bar(&[
            ("equal", "equal", self.equal),
            ("tolerated", "within tolerance", self.within_tolerance),
            ("rounded", "rounded, with nothing lost", self.rounded - self.lost),
            ("lost", "lost by rounding", self.lost),
            ("different", "different", self.different),
            ("null", "null against a value", self.null_against_value),
        ]);
    }

    fn lay_out_examples(&self, name: &str, place: &str, html: &mut Html) {
        html.element("h3", shorten(name));
        if let Some(damage) = self.damage {
            let cells = counted(self.damaged, "unequal cell");
            html.element("p", format!("{} That explains {cells}.", damage.in_plain_words()));
        }
        if self.rounded > 0 {
            html.element(
                "p",
                match self.lost {
                    0 => "Each rounded value still prints as the original, so none is lost."
                        .to_owned(),
                    lost => format!(
                        "Lost: {} of {}, which no longer print as the original.",
                        grouped(lost),
                        counted(self.rounded, "rounded value")
                    ),
                },
            );
        }
        self.advice_on_types().iter().for_each(|advice| _ = html.element("p", advice));
        for example in &self.examples {
            html.within(r#"div class="example""#, |html| {
                self.lay_out_example(example, place, html)
            });
        }
    }

    fn lay_out_example(&self, example: &Example, place: &str, html: &mut Html) {
        let at = place_of(example.key.as_ref(), example.left_row);
        let sides = [(&example.left, &self.left_type), (&example.right, &self.right_type)];
        // Quotes show the ends of a text, and tell it from a null.
        let needs_quotes = sides.iter().any(|(text, _)| text.as_deref().is_some_and(is_unclear));
        let cells = sides.map(|(text, type_name)| match text.as_deref() {
            Some(text) if example.finding == Finding::Rounded => in_full(text, type_name),
            Some(text) if needs_quotes => format!("\"{text}\""),
            Some(text) => text.to_owned(),
            None => "null".to_owned(),
        });
        let finding = example.finding.name().replace('_', " ");
        let alike = if cells[0] == cells[1] { ", though both print alike" } else { "" };
        html.element("small", format!("{place} {at}: {finding}{alike}"));
        let has_null = example.finding == Finding::NullAgainstValue;
        html.within("dl", |html| {
            for (side, runs) in SIDES.into_iter().zip(differing([&cells[0], &cells[1]])) {
                html.element("dt", side).within("dd", |html| {
                    for (differs, run) in runs {
                        if differs && !has_null {
                            html.element("mark", run)
                        } else {
                            html.text(&run)
                        };
                    }
                });
            }
        });
    }
}
