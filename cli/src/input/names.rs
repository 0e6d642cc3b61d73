//! Finds columns by the names that a user typed.

use anyhow::{Result, bail, ensure};

use super::ReadOptions;
use super::text::TextType;
use crate::terminal::{grouped, quoted};

const MAX_LISTED: usize = 100;

/// A column to read: its place among the file's columns, and its `--type`.
pub struct Selected {
    pub index: usize,
    pub text_type: Option<TextType>,
}

pub fn select(header: &[String], names: &[&str], options: &ReadOptions) -> Result<Vec<Selected>> {
    let mut selection = Vec::new();
    for name in names {
        let index = find(header, name)?;
        selection.push(Selected { index, text_type: None });
    }
    for requested in &options.types {
        let index = find(header, &requested.column)?;
        for selected in selection.iter_mut().filter(|selected| selected.index == index) {
            let earlier = selected.text_type.replace(requested.text_type);
            ensure!(
                earlier.is_none_or(|earlier| earlier == requested.text_type),
                "--type gives column {} two different types",
                quoted(&header[index])
            );
        }
    }
    Ok(selection)
}

/// A name without what people vary when they type it: case, the spaces and quotes around it,
/// the `#` that starts some headers, and what is between its words.
pub fn simplified(name: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
    let name = name.trim_matches(is_padding);
    let name = name.strip_prefix('#').unwrap_or(name);
    name.trim_start_matches(is_padding).to_lowercase().replace([' ', '-'], "_")
}

/// The closest spelling wins, so columns that differ only in case can each be named.
fn find(header: &[String], name: &str) -> Result<usize> {
    let spellings: [fn(&str) -> String; 3] =
        [str::to_owned, |name| name.trim().to_owned(), simplified];
    for spelling in spellings {
        let wanted = spelling(name);
        let mut matches = (0..header.len()).filter(|&index| spelling(&header[index]) == wanted);
        match (matches.next(), matches.next()) {
            (None, _) => {}
            (Some(index), None) => return Ok(index),
            (Some(first), Some(second)) => bail!(
                "the name {} is ambiguous: it fits column {} ({}) and column {} ({})",
                quoted(name),
                first + 1,
                quoted(&header[first]),
                second + 1,
                quoted(&header[second]),
            ),
        }
    }
    bail!("no column {}; the columns are {}", quoted(name), list(header))
}

fn list(header: &[String]) -> String {
    let names: Vec<_> = header.iter().take(MAX_LISTED).map(|name| quoted(name.trim())).collect();
    match header.len() - names.len() {
        0 if names.is_empty() => "none".to_owned(),
        0 => names.join(", "),
        more => format!("{} and {} more", names.join(", "), grouped(more as u64)),
    }
}
