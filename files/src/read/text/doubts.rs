//! Cells that may have been misread. Only the whole file can settle what its separators mean.

use anyhow::{Result, bail};

/// What one column has shown so far.
#[derive(Default)]
pub struct Doubts {
    /// The first cell like `1.234`, where a point may separate thousands.
    pub ambiguous_point: Option<String>,
    pub has_decimal_point: bool,
    /// The first cell like `1,5`, which is a number unless its column is one of words.
    pub separated_number: Option<String>,
    pub has_words: bool,
}

impl Doubts {
    pub fn add(&mut self, later: Self) {
        self.ambiguous_point = self.ambiguous_point.take().or(later.ambiguous_point);
        self.separated_number = self.separated_number.take().or(later.separated_number);
        self.has_decimal_point |= later.has_decimal_point;
        self.has_words |= later.has_words;
    }

    /// Refuses a file that has left a doubt.
    pub fn settle(columns: &[Self]) -> Result<()> {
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
