//! Formats text for a terminal: escaped control characters, shortened cells, counts and tables.

use std::fmt::{self, Display, Formatter};

use arrow_schema::ArrowError;
use unicode_width::UnicodeWidthStr;

/// The longest piece of a file's text that is shown whole, in characters.
const MAX_SHOWN: usize = 80;

/// Whether a terminal would act on the character rather than show it.
pub fn is_terminal_control(character: char) -> bool {
    let steers_layout = matches!(
        character,
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
    );
    character.is_control() || steers_layout
}

/// Replaces the characters that a terminal would act on with escape sequences such as `\n`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_terminal_control(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Drops the middle of a long text. Both ends stay, since near-equal numbers differ at the end.
pub fn shorten(text: &str) -> String {
    let length = text.chars().count();
    if length <= MAX_SHOWN {
        return text.to_owned();
    }
    let kept = MAX_SHOWN / 4;
    let start: String = text.chars().take(kept).collect();
    let end: String = text.chars().skip(length - kept).collect();
    format!("{start}...{end} ({} characters)", grouped(length as u64))
}

/// Shortens a name or a cell and puts it in quotes, for use in a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(text))
}

/// Joins up to a hundred quoted names with commas, and counts the rest.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(100).map(|name| quoted(name.as_ref().trim())).collect();
    match names.len() - shown.len() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// The message of an error from the core, without a prefix such as Arrow's "Parser error:".
pub fn reason(error: ArrowError) -> String {
    match error {
        ArrowError::ParseError(reason) | ArrowError::InvalidArgumentError(reason) => reason,
        other => other.to_string(),
    }
}

/// A count with thousands separators.
pub fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A count with its noun: "1 row", "1,024 rows".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Lays rows out in indented columns, with every cell escaped.
pub fn table<const N: usize>(
    alignments: [Align; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    Grid::new(alignments, rows).to_string()
}

/// Rows of escaped cells. It displays as indented columns.
pub struct Grid {
    pub alignments: Vec<Align>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<const N: usize>(
        alignments: [Align; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows = rows.into_iter().map(|row| row.map(|cell| escape(&cell)).into());
        Self { alignments: alignments.into(), rows: rows.collect() }
    }
}

impl Display for Grid {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].width()).max();
        let widths: Vec<_> = (0..self.alignments.len()).filter_map(widest).collect();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, width), alignment) in row.iter().zip(&widths).zip(&self.alignments) {
                let padding = " ".repeat(width - cell.width());
                line.extend(match alignment {
                    Align::Left => ["  ", cell, &padding],
                    Align::Right => ["  ", &padding, cell],
                });
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
