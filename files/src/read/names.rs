//! Finds columns by the names that a user typed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use exactcmp::Number;
use exactcmp_batch::Field;
use exactcmp_batch::terminal::{listed, quoted};

/// Normalises a column name for loose matching. It lowers the case, drops surrounding spaces and
/// quotes and a leading `#`, and turns spaces and hyphens into underscores.
pub fn simplified(name: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
    let name = name.trim_matches(is_padding);
    let name = name.strip_prefix('#').unwrap_or(name);
    name.trim_start_matches(is_padding).to_lowercase().replace([' ', '-'], "_")
}

/// Normalises `names`, and keeps only those that can tell a header from a row of data: the ones
/// that are neither numbers nor empty.
pub fn distinctive(names: &[&str]) -> Vec<String> {
    let words = names.iter().filter(|name| name.parse::<Number>().is_err());
    words.map(|name| simplified(name)).filter(|name| !name.is_empty()).collect()
}

/// Finds a column's index by name. It tries an exact match, then a trimmed one, then a
/// [`simplified`] one, so columns that differ only in case can each be named.
pub fn find(fields: &[Field], name: &str) -> Result<usize> {
    let spellings: [fn(&str) -> String; 3] =
        [str::to_owned, |name| name.trim().to_owned(), simplified];
    let header: Vec<_> = fields.iter().map(|field| &field.name).collect();
    for spelling in spellings {
        let wanted = spelling(name);
        let mut matches = (0..header.len()).filter(|&index| spelling(header[index]) == wanted);
        match (matches.next(), matches.next()) {
            (None, _) => {}
            (Some(index), None) => return Ok(index),
            (Some(first), Some(second)) => bail!(
                "the name {} is ambiguous: it fits column {} ({}) and column {} ({})",
                quoted(name),
                first + 1,
                quoted(header[first]),
                second + 1,
                quoted(header[second]),
            ),
        }
    }
    bail!("no column {}; the columns are {}", quoted(name), listed(&header))
}

/// Renames each column of `right` to the name of the column of `left` that differs from it only in
/// ways that [`simplified`] ignores. Exact and ambiguous matches are left alone.
pub fn align_names(left: &[Field], right: &mut [Field]) {
    let alone = |ours: &[Field], theirs: &[Field]| {
        let theirs: HashSet<_> = theirs.iter().map(|field| &field.name).collect();
        let mut by_spelling: HashMap<_, Vec<_>> = HashMap::new();
        for (index, field) in ours.iter().enumerate().filter(|(_, f)| !theirs.contains(&f.name)) {
            by_spelling.entry(simplified(&field.name)).or_default().push(index);
        }
        by_spelling
    };
    let (on_left, on_right) = (alone(left, right), alone(right, left));
    for (spelling, ours) in on_right {
        if let ([ours], Some([theirs])) = (&ours[..], on_left.get(&spelling).map(Vec::as_slice)) {
            right[*ours].name.clone_from(&left[*theirs].name);
        }
    }
}
