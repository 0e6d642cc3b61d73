//! Formatting for people.

use arrow_schema::ArrowError;

/// The longest piece of a file's text that is shown whole, in characters.
const MAX_SHOWN: usize = 80;

/// Whether a terminal would act on the character rather than show it.
pub fn is_command(character: char) -> bool {
    let steers_layout = matches!(
        character,
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
    );
    character.is_control() || steers_layout
}

/// Spells out the characters that a terminal would act on.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_command(character) {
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

/// A name or a cell, as messages show it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shorten(text))
}

/// Names for a message, up to a hundred of them.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(100).map(|name| quoted(name.as_ref().trim())).collect();
    match names.len() - shown.len() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// An error of the core, without Arrow's "Parser error:" and the like in front.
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

/// [`table`] under a line of headings.
pub fn headed_table<const N: usize>(
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let headings = columns.map(|(heading, _)| heading.to_owned());
    table(columns.map(|(_, alignment)| alignment), [headings].into_iter().chain(rows))
}

/// Lays rows out in indented columns, with every cell escaped.
pub fn table<const N: usize>(
    alignments: [Align; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> =
        rows.into_iter().map(|row| row.map(|cell| escape(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let lengths = rows.iter().map(|row| row[column].chars().count());
        lengths.max().unwrap_or(0)
    });

    let mut text = String::new();
    for row in &rows {
        let line: String = row
            .iter()
            .zip(widths)
            .zip(alignments)
            .map(|((cell, width), alignment)| match alignment {
                Align::Left => format!("  {cell:<width$}"),
                Align::Right => format!("  {cell:>width$}"),
            })
            .collect();
        text.push_str(line.trim_end());
        text.push('\n');
    }
    text
}
