//! Writes an audit's report as sentences and tables.

use std::fmt::{self, Display, Formatter};

use exactcmp::Number;
use exactcmp_batch::terminal::Align::{Left, Right};
use exactcmp_batch::terminal::{counted, grouped, listed, shorten};

use super::report::{Audit, Collision, ColumnAudit, Finding};
use crate::page::{Html, Page, ToPage, type_in_words};

impl ToPage for Audit {
    fn to_page(&self) -> Page {
        let mut page = Page::default();
        let columns = counted(self.columns.len() as u64, "numeric column");
        page.line(format!("{}, {columns}", counted(self.rows, "row")));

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
            page.paragraph().headed_table(headings, rows);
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
            page.paragraph().headed_table(headings, rows);
        }

        if !self.not_numeric.is_empty() {
            page.paragraph().line(format!("Not numeric: {}", listed(&self.not_numeric)));
        }
        for (name, column) in &self.columns {
            column.write_findings(name, &mut page);
        }
        if self.ok {
            let is_unchanged = self.columns.values().all(|column| column.changed_by_float64 == 0);
            page.paragraph().line(match is_unchanged {
                true => "float64 would change no value, and no column looks rounded.",
                false => {
                    "float64 would lose no value: each that it changes would still print as \
                     itself. No column looks rounded."
                }
            });
        }
        page
    }

    fn to_html(&self) -> Html {
        let names = |test: fn(&ColumnAudit) -> bool| {
            Vec::from_iter(self.columns.iter().filter(|it| test(it.1)).map(|it| it.0))
        };
        let damaged = names(|column| column.looks_rounded || column.damage.is_some());
        let at_risk = names(|column| column.lost_in_float64 > 0);
        let title = match (self.ok, damaged.is_empty()) {
            (true, _) => "No damage was found, and a float would lose no value.",
            (false, true) => "A float would lose some of these values.",
            (false, false) => "Some values seem to have lost digits already.",
        };
        let kinds = [("Damaged", damaged), ("Must not become floats", at_risk)];
        let kinds = kinds.iter().filter(|(_, names)| !names.is_empty());
        let lines =
            Vec::from_iter(kinds.map(|(kind, names)| format!("{kind}: {}.", listed(names))));
        let mut html = Html::default();
        html.verdict(self.ok, title, &lines)
            .element("h2", "What was audited")
            .facts(&Vec::from_iter(self.about.tables.iter().map(|it| ("Table", it.as_str()))))
            .list("Rules", &self.about.rules)
            .element("h2", "Columns");
        for (name, column) in &self.columns {
            html.within("section", |html| column.lay_out(name, html));
        }
        html.element("h2", "Findings").page(&self.to_page()).list("Notes", &self.notes);
        html
    }
}

impl Display for Audit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.to_page().fmt(f)
    }
}

impl ColumnAudit {
    fn lay_out(&self, name: &str, html: &mut Html) {
        html.within("h3", |html| {
            html.text(&shorten(name)).text(" ").element("small", type_in_words(&self.r#type));
        });
        let (changed, lost) = (self.changed_by_float64, self.lost_in_float64);
        html.bar(&[
            ("equal", "that a float64 holds", self.exact_values - changed.max(lost)),
            ("rounded", "that it would round, with nothing lost", changed.saturating_sub(lost)),
            ("lost", "that it would lose", lost),
            ("tolerated", "floats", self.floats - self.beyond_exact_range),
            ("different", "floats so large that they skip integers", self.beyond_exact_range),
            ("null", "null or text", self.null + self.text),
        ]);
        if let Some(damage) = self.damage {
            html.element("p", damage.in_plain_words());
        }
    }

    fn write_findings(&self, name: &str, page: &mut Page) {
        let name = shorten(name);
        if self.lost_in_float64 > 0 {
            let verb =
                if self.lost_in_float64 == self.changed_by_float64 { "change" } else { "lose" };
            page.paragraph().line(format!(
                "{name}: float64 would {verb} {} of {}, and leave {} of {} distinct.",
                grouped(self.lost_in_float64),
                counted(self.exact_values, "value"),
                grouped(self.distinct_after_float64),
                grouped(self.distinct),
            ));
            self.write_examples(Finding::ChangedByFloat64, page);
        }
        if let Some(Collision { values: [first, second], float64 }) = &self.collision {
            page.line(format!(
                "  {} and {} both become {float64}",
                shorten(first),
                shorten(second)
            ));
        }
        if self.looks_rounded {
            page.paragraph().line(format!(
                "{name}: looks like IDs that were already rounded. No float has a fraction, and \
                 {} of {} lie beyond the range where the type holds every integer.",
                grouped(self.beyond_exact_range),
                grouped(self.floats),
            ));
            self.write_examples(Finding::BeyondExactRange, page);
        }
        if let (Some(damage), Some(evidence)) = (self.damage, &self.evidence) {
            let damage = damage.explained();
            page.paragraph().line(format!("{name}: has the damage {damage}: {evidence}."));
        }
        if self.text > 0 && self.exact_values + self.floats > 0 {
            let cells = counted(self.text, "cell");
            page.paragraph().line(format!("{name}: has text among its numbers, in {cells}."));
            self.write_examples(Finding::Text, page);
        }
    }

    fn write_examples(&self, finding: Finding, page: &mut Page) {
        for example in self.examples_of(finding) {
            let place = match (example.line, example.row) {
                (Some(line), _) => format!("line {line}: "),
                (None, Some(row)) => format!("row {row}: "),
                (None, None) => String::new(),
            };
            let becomes = example
                .becomes
                .as_ref()
                .map(|float| format!(" becomes {}", unambiguous_text(&example.value, float)));
            let value = shorten(&example.value);
            page.line(format!("  {place}{value}{}", becomes.unwrap_or_default()));
        }
    }
}

/// Returns text for the float that `value` becomes, which differs visibly from `value`. The float's
/// `shortest` text may spell `value` itself, as it does for 0.1. Then the float's exact digits are
/// shown.
fn unambiguous_text(value: &str, shortest: &str) -> String {
    const MOST_PLACES: usize = 1074;
    let [value, spelled] = [value, shortest].map(|text| Number::parse_decimal(text).ok());
    match shortest.parse::<f64>() {
        Ok(float) if value == spelled => {
            shorten(format!("{float:.MOST_PLACES$}").trim_end_matches('0').trim_end_matches('.'))
        }
        _ => shortest.to_owned(),
    }
}
