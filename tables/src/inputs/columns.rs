//! Gives the tables' columns the names and types under which a report sees them.

use anyhow::{Context, Result, ensure};
use exactcmp_batch::terminal::quoted;
use exactcmp_files::{TypeOverride, apply_type};

use super::table::InputTable;

/// The options `rename` and `types`.
#[derive(Clone, Default)]
pub struct ColumnOptions {
    /// Pairs of a name in the first table and the name of that column in the second.
    pub rename: Vec<(String, String)>,
    pub types: Vec<TypeOverride>,
}

/// Whether names match in any letter case and spacing, as they do if some table is a file.
pub(super) fn takes_any_spelling(tables: &[InputTable]) -> bool {
    tables.iter().any(|table| table.format().is_some())
}

impl ColumnOptions {
    /// The names that a file's header may have for these columns of the first table.
    pub fn names_of<'a>(&'a self, columns: &[&'a str]) -> Vec<&'a str> {
        let renamed = self.rename.iter().filter(|(left, _)| columns.contains(&left.as_str()));
        columns.iter().copied().chain(renamed.map(|(_, right)| right.as_str())).collect()
    }

    /// Applies the options to one table or two. Returns a sentence for each type that was given.
    pub fn apply(&self, tables: &mut [InputTable]) -> Result<Vec<String>> {
        let any_spelling = takes_any_spelling(tables);
        if let [left, right] = tables {
            self.rename_columns([left, right], any_spelling)?;
        }
        let mut rules = Vec::new();
        for TypeOverride { column, text_type } in &self.types {
            // A column that was renamed may go by either name.
            let renamed = self.rename.iter().find(|(_, right)| right == column);
            let is_left = self.rename.iter().any(|(left, _)| left == column);
            let column = renamed.filter(|_| !is_left).map_or(column, |(left, _)| left);
            let outcomes = Vec::from_iter(tables.iter_mut().map(|table| {
                let (index, name) = (table.find(column, any_spelling)?, table.name().to_owned());
                let (fields, text_types) = table.columns();
                apply_type(*text_type, &mut fields[index], &mut text_types[index]).context(name)
            }));
            outcomes.into_iter().reduce(|first, second| second.or(first)).transpose()?;
            rules.push(format!("The text in {} is read as {text_type}.", quoted(column)));
        }
        for table in tables {
            if let InputTable::File(source) = table {
                source.read_postgres_numerics();
            }
        }
        Ok(rules)
    }

    /// Gives columns of the right table their names in the left one.
    fn rename_columns(
        &self,
        [left, right]: [&mut InputTable; 2],
        any_spelling: bool,
    ) -> Result<()> {
        let mut pairs: Vec<[usize; 2]> = Vec::new();
        for (ours, theirs) in &self.rename {
            let found = left
                .find(ours, any_spelling)
                .and_then(|on_left| Ok([on_left, right.find(theirs, any_spelling)?]));
            let pair = found
                .with_context(|| format!("cannot pair {} with {}", quoted(ours), quoted(theirs)))?;
            for (side, name) in [ours, theirs].into_iter().enumerate() {
                let is_first = pairs.iter().all(|other| other[side] != pair[side]);
                ensure!(is_first, "{} is paired with two columns; give it only one", quoted(name));
            }
            pairs.push(pair);
        }
        let (left, right) = (left.fields(), right.fields());
        // A column that had such a name already is left without a partner.
        for field in right.iter_mut() {
            if pairs.iter().any(|&[on_left, _]| left[on_left].name == field.name) {
                field.name += " (right)";
            }
        }
        for [on_left, on_right] in pairs {
            right[on_right].name.clone_from(&left[on_left].name);
        }
        Ok(())
    }
}

/// Finds each of `names` in both tables, in any spelling, and renames the right table's column to
/// match the left's. Returns the left table's spellings, without repeats.
pub(super) fn unify_spellings(
    tables: &mut [InputTable; 2],
    names: &[impl AsRef<str>],
) -> Result<Vec<String>> {
    let (any_spelling, [left, right]) = (takes_any_spelling(tables), tables);
    let mut spellings = Vec::new();
    for name in names {
        let on_left = left.find(name.as_ref(), any_spelling)?;
        let spelling = left.fields()[on_left].name.clone();
        let on_right = right.find(name.as_ref(), any_spelling).map_err(|error| {
            let others = Vec::from_iter(right.fields().iter().map(|field| field.name.clone()));
            match crate::diff::suggested_pairs(std::slice::from_ref(&spelling), &others) {
                Some(suggestion) => anyhow::anyhow!("{error:#}. {suggestion}"),
                None => error,
            }
        })?;
        right.fields()[on_right].name.clone_from(&spelling);
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
        }
    }
    Ok(spellings)
}
