//! `exactcmp explain`: shows why two numbers compare as they do.

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use exactcmp::{NanRule, Number};
use exactcmp_batch::terminal::reason;
use exactcmp_files::{TextType, TypeOverride};
use exactcmp_tables::explain::explain;

use crate::output;

#[derive(Args)]
#[command(after_help = "\
Examples:
  The first integer that a float64 cannot hold:
    exactcmp explain 9007199254740993 9007199254740993.0
  One tenth against the float nearest to it:
    exactcmp explain 0.1 0.1 --type a=decimal
  Negative numbers:
    exactcmp explain -9223372036854775807 -9.223372036854775808e18 --json")]
pub struct Explain {
    /// An integer of any size if it is digits alone, and otherwise a float64
    #[arg(allow_hyphen_values = true)]
    a: String,
    /// The number to compare it with
    #[arg(allow_hyphen_values = true)]
    b: String,
    /// Read a or b as integer, int64, uint64, float32, float64 or decimal (repeatable)
    #[arg(long = "type", value_name = "SIDE=TYPE")]
    types: Vec<TypeOverride>,
    /// ieee: NaN is unordered; greatest: NaN equals NaN and is above every number
    #[arg(long, value_name = "RULE", default_value = "ieee")]
    nan: NanRule,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(&self) -> Result<()> {
        for TypeOverride { column, .. } in &self.types {
            let is_side = matches!(column.as_str(), "a" | "A" | "b" | "B");
            ensure!(
                is_side,
                "--type must name the first number (a) or the second (b), as in a=decimal or b=float32"
            );
        }
        let (a, b) = (self.number("A", &self.a)?, self.number("B", &self.b)?);
        output::report(&explain(&a, &b, self.nan)?, self.json)
    }

    fn number(&self, side: &'static str, text: &str) -> Result<Number> {
        let requested =
            self.types.iter().rfind(|requested| requested.column.eq_ignore_ascii_case(side));
        let number = match requested {
            Some(requested) => TextType::read(Some(requested.text_type), text),
            // Without `--type`, an argument is read as a Python literal: with a point it is always
            // a float64, whereas a long cell in a file may be read as a decimal.
            None => text.parse().map_err(|error| anyhow!(reason(error))),
        };
        number.context(side)
    }
}
