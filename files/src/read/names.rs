//! Finds columns by the names that a user typed.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};
use exactcmp::Number;
use exactcmp_batch::Field;
use exactcmp_batch::terminal::{listed, quoted};

/// A name without what people vary when they type it: case, the spaces and quotes around it,
/// the `#` that starts some headers, and what is between its words.
pub fn simplified(name: &str) -> String {
    let is_padding = |c: char| c.is_whitespace() || c == '"' || c == '\u{feff}';
    let name = name.trim_matches(is_padding);
    let name = name.strip_prefix('#').unwrap_or(name);
    name.trim_start_matches(is_padding).to_lowercase().replace([' ', '-'], "_")
}

/// The names by which a header can be told from a row of data.
pub fn distinctive(names: &[&str]) -> Vec<String> {
    let words = names.iter().filter(|name| name.parse::<Number>().is_err());
    words.map(|name| simplified(name)).filter(|name| !name.is_empty()).collect()
}

/// The closest spelling wins, so columns that differ only in case can each be named.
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

/// Gives `right`'s columns the names of `left`'s, where they differ only in spelling.
pub fn respell(left: &[Field], right: &mut [Field]) {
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
