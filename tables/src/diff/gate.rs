//! The options that say which differences a diff allows: ignored columns, tolerances and rounding.

use anyhow::{Result, bail, ensure};
use arrow_array::{ArrayRef, NullArray};
use arrow_buffer::BooleanBuffer;
use exactcmp::Number;
use exactcmp_batch::engine;
use exactcmp_batch::layouts::is_true;
use exactcmp_batch::terminal::{listed, quoted};

use super::finding::Allowed;

/// Tolerances, each with the name of its column. A tolerance with no name is for all columns except
/// those of integers.
pub type Tolerances = Vec<(Option<String>, Number)>;

/// The differences that the user allows. The fields are named after `xc.diff`'s arguments.
#[derive(Clone, Default)]
pub struct Gate {
    pub ignore: Vec<String>,
    pub rel_tol: Tolerances,
    pub abs_tol: Tolerances,
    pub allow_rounded: Columns,
    pub as_printed: Columns,
    pub empty_is_null: bool,
}

/// The columns that an option applies to: those in `named`, or all of them.
#[derive(Clone, Default)]
pub struct Columns {
    pub named: Vec<String>,
    pub all: bool,
}

impl Columns {
    pub fn named(named: &[String]) -> Self {
        Self { named: named.to_vec(), all: false }
    }

    fn has(&self, name: &str) -> bool {
        self.all || self.named.iter().any(|other| other == name)
    }
}

pub struct Tolerance {
    relative: Number,
    absolute: Number,
}

impl Tolerance {
    pub fn holds(&self, [left, right]: &[ArrayRef; 2]) -> Result<BooleanBuffer> {
        Ok(is_true(engine().isclose(left, right, &self.relative, &self.absolute)?))
    }
}

impl Gate {
    /// Yields every column name that the options mention, so that the caller can respell it.
    pub fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let tolerated = self.rel_tol.iter_mut().chain(&mut self.abs_tol).flat_map(|it| &mut it.0);
        let rounded = self.allow_rounded.named.iter_mut().chain(&mut self.as_printed.named);
        self.ignore.iter_mut().chain(rounded).chain(tolerated)
    }

    /// Fails if an option names a column that it cannot apply to, or if a tolerance is invalid.
    /// `all` has the column names of both tables, and `on` the keys. `compared` has each compared
    /// column's name, and whether it is numeric.
    pub(super) fn check(
        &self,
        all: &[&str],
        on: &[String],
        compared: &[(&str, bool)],
    ) -> Result<()> {
        if let Some(name) = self.clone().names_mut().find(|name| !all.contains(&name.as_str())) {
            bail!("neither table has a column {}; their columns are {}", quoted(name), listed(all));
        }
        if let Some(key) = on.iter().find(|key| self.ignore.contains(key)) {
            bail!("{} is a key, and cannot be ignored", quoted(key));
        }
        let tolerated = self.rel_tol.iter().chain(&self.abs_tol).flat_map(|it| &it.0);
        for name in tolerated.chain(&self.allow_rounded.named).chain(&self.as_printed.named) {
            match compared.iter().find(|(other, _)| other == name) {
                Some((_, true)) => {}
                Some(_) => {
                    bail!(
                        "{} is not a column of numbers, so no tolerance or rounding can be \
                         allowed in it",
                        quoted(name)
                    )
                }
                None if on.contains(name) => {
                    bail!(
                        "{} is a key, and keys match exactly, so no tolerance or rounding can be \
                         allowed in it",
                        quoted(name)
                    )
                }
                None => bail!(
                    "{} is ignored, or is in one table only, so it is not compared",
                    quoted(name)
                ),
            }
        }
        for limits in [&self.rel_tol, &self.abs_tol] {
            for (at, (name, limit)) in limits.iter().enumerate() {
                engine()
                    .isclose(&NullArray::new(0), &NullArray::new(0), limit, 0)
                    .map_err(|error| anyhow::anyhow!(exactcmp_batch::terminal::reason(error)))?;
                let whose = name.as_deref().map_or_else(|| "all columns".to_owned(), quoted);
                let is_first = limits[..at].iter().all(|(other, _)| other != name);
                ensure!(is_first, "a tolerance for {whose} is given twice");
            }
        }
        Ok(())
    }

    /// A sentence for each option that is in force.
    pub(super) fn rules(&self) -> Vec<String> {
        // A list of names would be cut short, and each must be seen.
        let ignored = |name: &String| format!("{} is ignored.", quoted(name));
        let mut rules = Vec::from_iter(self.ignore.iter().map(ignored));
        for (limits, of) in [(&self.abs_tol, ""), (&self.rel_tol, " times the larger")] {
            for (name, limit) in limits.iter().filter(|(_, limit)| *limit != 0.into()) {
                let place =
                    name.as_deref().map_or("any column but those of integers".into(), quoted);
                rules.push(format!("In {place}, two numbers may differ by {limit}{of}."));
            }
        }
        for (columns, rule) in [
            (&self.as_printed, "a float passes if it prints as the other side"),
            (
                &self.allow_rounded,
                "a float passes if it is the other side rounded, even with digits lost",
            ),
        ] {
            let places = columns.named.iter().map(|name| quoted(name));
            let places = places.chain(columns.all.then(|| "every column".to_owned()));
            rules.extend(places.map(|place| format!("In {place}, {rule}.")));
        }
        rules.extend(self.empty_is_null.then(|| "An empty string counts as a null.".to_owned()));
        rules
    }

    pub(super) fn allowed(&self, name: &str) -> Allowed {
        match (self.allow_rounded.has(name), self.as_printed.has(name)) {
            (true, _) => Allowed::AllRounded,
            (false, true) => Allowed::AsPrinted,
            (false, false) => Allowed::Nothing,
        }
    }

    /// Returns the tolerance to use if the column holds integers, and the one to use otherwise.
    /// Only the second falls back on the tolerance for all columns.
    pub(super) fn tolerances(&self, name: &str) -> [Option<Tolerance>; 2] {
        [false, true].map(|takes_general| {
            let [relative, absolute] = [&self.rel_tol, &self.abs_tol].map(|limits| {
                let of = |wanted| limits.iter().find(|(name, _)| name.as_deref() == wanted);
                let limit = of(Some(name)).or_else(|| of(None).filter(|_| takes_general));
                limit.map_or(0.into(), |(_, limit)| limit.clone())
            });
            let is_exact = relative == 0.into() && absolute == 0.into();
            (!is_exact).then_some(Tolerance { relative, absolute })
        })
    }
}
