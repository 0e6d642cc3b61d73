//! Tracks cells whose commas or points could be read in two ways. Only the whole file can show what
//! its separators mean, so the check comes after the last row.

use anyhow::{Result, bail};

/// The ambiguous cells seen so far in one column, and the evidence that may resolve them.
#[derive(Default)]
pub struct Ambiguities {
    /// The place and text of the first cell like `1.234`, whose point may separate thousands.
    pub ambiguous_point: Option<String>,
    /// Whether some cell, such as `1.5`, has a point that can only be a decimal point.
    pub has_decimal_point: bool,
    /// The error for the first cell like `1,5`, which needs `--decimal-mark` to be read as a
    /// number. The error is dropped if the column turns out to hold words.
    pub separated_number: Option<String>,
    pub has_words: bool,
    /// Whether some time that is compared has no zone, and whether some has one.
    pub zones: [bool; 2],
}

impl Ambiguities {
    pub fn add(&mut self, later: Self) {
        self.ambiguous_point = self.ambiguous_point.take().or(later.ambiguous_point);
        self.separated_number = self.separated_number.take().or(later.separated_number);
        self.has_decimal_point |= later.has_decimal_point;
        self.has_words |= later.has_words;
        self.zones = [0, 1].map(|at| self.zones[at] | later.zones[at]);
    }

    /// Returns an error if some cell is still ambiguous after the whole file has been read.
    pub fn check(columns: &[Self]) -> Result<()> {
        if (0..2).all(|at| columns.iter().any(|column| column.zones[at])) {
            bail!("one time has a zone and another has none; give them all their zones first");
        }
        let mut of_numbers = columns.iter().filter(|column| !column.has_words);
        if let Some(refusal) = of_numbers.find_map(|column| column.separated_number.as_ref()) {
            bail!("{refusal}; if the column is text, pass --type COLUMN=text");
        }
        match columns.iter().find_map(|column| column.ambiguous_point.as_ref()) {
            Some(first) if !columns.iter().any(|column| column.has_decimal_point) => bail!(
                "{first} is ambiguous in a file with semicolons: pass --decimal-mark point if this \
                 is a decimal point, or --decimal-mark comma if it separates thousands"
            ),
            _ => Ok(()),
        }
    }
}
