//! Writes a diff's report as sentences and tables.

use std::fmt::{self, Display, Formatter};

use exactcmp_batch::terminal::Align::{Left, Right};
use exactcmp_batch::terminal::{counted, grouped, listed, quoted, shorten};
use itertools::Itertools;

use super::finding::Finding;
use super::report::{ColumnDiff, Diff, Example, Key, KeyDamage, RowExample, SIDES, SideDiff};
use crate::page::{Html, Page, ToPage};

impl ToPage for Diff {
    fn to_page(&self) -> Page {
        let mut page = Page::default();
        let (place, pairing) = self.pairing();
        page.line(format!(
            "{} on the left, {} on the right, {} paired {pairing}",
            counted(self.left.rows, "row"),
            grouped(self.right.rows),
            grouped(self.rows_compared),
        ));
        let has_tolerated = self.columns.values().any(|column| column.within_tolerance > 0);
        if !self.columns.is_empty() {
            let [name, equal, within, rounded, different, null] = [
                ("column", Left),
                ("equal", Right),
                ("within tolerance", Right),
                ("rounded", Right),
                ("different", Right),
                ("null against value", Right),
            ];
            let rows = self.columns.iter().map(|(name, it)| {
                let counts = [
                    it.equal,
                    it.within_tolerance,
                    it.rounded,
                    it.different,
                    it.null_against_value,
                ];
                (shorten(name), counts.map(grouped))
            });
            match has_tolerated {
                true => page.paragraph().headed_table(
                    [name, equal, within, rounded, different, null],
                    rows.map(|(name, [a, b, c, d, e])| [name, a, b, c, d, e]),
                ),
                false => page.paragraph().headed_table(
                    [name, equal, rounded, different, null],
                    rows.map(|(name, [a, _, c, d, e])| [name, a, c, d, e]),
                ),
            };
        }
        for (name, column) in self.columns.iter().filter(|(_, column)| !column.examples.is_empty())
        {
            column.write_examples(name, place, &mut page);
        }

        page.paragraph();
        self.side_findings(place).iter().for_each(|line| _ = page.line(line));
        if !self.ok && !self.ignored.is_empty() {
            page.line(format!("Ignored: {}", listed(&self.ignored)));
        }
        page.line(
            self.verdict().to_owned() + &if self.ok { self.allowances() } else { String::new() },
        );
        page
    }

    fn to_html(&self) -> Html {
        self.laid_out()
    }
}

/// Advice to pair the names that differ only in letter case or punctuation, if any do.
pub fn suggested_pairs(left: &[String], right: &[String]) -> Option<String> {
    let letters = |name: &&String| -> String {
        name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let [ours, theirs] = [left, right].map(|names| names.iter().into_group_map_by(letters));
    let pairs = Vec::from_iter(left.iter().filter_map(|name| {
        let key = Some(letters(&name)).filter(|key| !key.is_empty())?;
        let ([_], [other]) = (&ours[&key][..], &theirs.get(&key)?[..]) else { return None };
        Some(format!("{} with {}", quoted(name), quoted(other)))
    }));
    (!pairs.is_empty()).then(|| {
        format!(
            "These names differ only in letter case or punctuation: {}. To pair them, give \
             --rename LEFT=RIGHT (in Python, rename={{left: right}}).",
            pairs.join(", ")
        )
    })
}

impl Diff {
    pub(super) fn verdict(&self) -> &'static str {
        match (self.ok, self.ok_if_rounded) {
            (true, _) => "The tables are equal.",
            (false, true) => "The tables differ, by rounding alone.",
            (false, false) => "The tables differ.",
        }
    }

    /// What identifies a row, and how rows were paired.
    pub(super) fn pairing(&self) -> (&'static str, String) {
        match self.on.is_empty() {
            true => ("row", "by position".to_owned()),
            false => ("key", format!("on {}", listed(&self.on))),
        }
    }

    /// Sentences on the rows and columns that have no partner.
    pub(super) fn side_findings(&self, place: &str) -> Vec<String> {
        let sides = [&self.left, &self.right].into_iter().zip(SIDES);
        let mut lines = Vec::from_iter(sides.flat_map(|(side, name)| side.findings(name, place)));
        lines.extend(suggested_pairs(&self.left.extra_columns, &self.right.extra_columns));
        if let Some(KeyDamage { column, side, damage }) = &self.key_damage {
            lines.push(format!(
                "The key {} is damaged on the {side}: {}. `recover` can give it its true values back.",
                quoted(column),
                damage.explained()
            ));
        }
        lines
    }

    /// Names the columns that passed only because an option allowed it, with a sentence for each
    /// kind of option. Each sentence starts with a space.
    pub(super) fn allowances(&self) -> String {
        let columns_with = |count: fn(&ColumnDiff) -> u64| {
            let columns = self.columns.iter().filter(|(_, column)| count(column) > 0);
            columns.map(|(name, _)| name.clone()).collect()
        };
        let kinds: [(_, Vec<String>); 3] = [
            ("Ignored", self.ignored.clone()),
            ("Within tolerance", columns_with(|column| column.within_tolerance)),
            ("Rounding allowed", columns_with(|column| column.rounded)),
        ];
        let used = kinds.iter().filter(|(_, names)| !names.is_empty());
        used.map(|(kind, names)| format!(" {kind}: {}.", listed(names))).join("")
    }
}

impl Display for Diff {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.to_page().fmt(f)
    }
}

impl ColumnDiff {
    fn write_examples(&self, name: &str, place: &str, page: &mut Page) {
        let mut title = shorten(name);
        if self.left_type != self.right_type {
            title +=
                &format!(" ({} against {})", shorten(&self.left_type), shorten(&self.right_type));
        }
        let rows = self.examples.iter().map(|example| {
            let place = place_of(example.key.as_ref(), example.left_row);
            [
                place,
                cell(&example.left),
                cell(&example.right),
                example.finding.name().replace('_', " "),
            ]
        });
        let headings = [(place, Right), ("left", Right), ("right", Right), ("", Left)];
        page.paragraph().line(title + ":").headed_table(headings, rows);
        if self.rounded > 0 {
            page.line(self.loss());
        }
        let is_null_against_empty = |example: &Example| {
            matches!(
                [&example.left, &example.right].map(Option::as_deref),
                [None, Some("")] | [Some(""), None]
            )
        };
        if self.examples.iter().any(is_null_against_empty) {
            page.line(
                "  To count \"\" as a null, pass --empty-is-null (in Python, empty_is_null=True).",
            );
        }
        if let Some(advice) = self.advice_on_types() {
            page.line(format!("  {advice}"));
        }
        if let Some(damage) = self.damage {
            let cells = counted(self.damaged, "unequal cell");
            page.line(format!("  Damage: {} explains {cells}.", damage.explained()));
        }
    }

    /// Cells that print alike and yet differ are strings on one side only.
    pub(super) fn advice_on_types(&self) -> Option<&'static str> {
        let looks_equal = |it: &Example| it.finding == Finding::Different && it.left == it.right;
        self.examples.iter().any(looks_equal).then_some(
            "One side has text. To read it as numbers, pass --type COLUMN=decimal, or to read both \
             as text, COLUMN=text (in Python, types={COLUMN: ...}).",
        )
    }

    fn loss(&self) -> String {
        let rounded = counted(self.rounded, "rounded value");
        match self.lost {
            0 => format!("  Lost: none of {rounded}. Each float prints as the other side."),
            lost => format!("  Lost: {} of {rounded}.", grouped(lost)),
        }
    }
}

/// Whether the text could pass for a null, or its ends would not show.
pub(super) fn is_unclear(text: &str) -> bool {
    matches!(text, "" | "null") || text.trim() != text
}

fn cell(cell: &Option<String>) -> String {
    match cell.as_deref() {
        None => "null".to_owned(),
        Some(text) if is_unclear(text) => quoted(text),
        Some(text) => shorten(text),
    }
}

/// Identifies a row to the reader: by its key if it has one, and otherwise by its number.
pub(super) fn place_of(key: Option<&Key>, row: Option<u64>) -> String {
    match key.map(Vec::as_slice) {
        Some([only]) => cell(only),
        Some(cells) => format!("({})", cells.iter().map(cell).join(", ")),
        None => row.map(|row| row.to_string()).unwrap_or_default(),
    }
}

impl SideDiff {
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
