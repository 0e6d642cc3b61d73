//! Names the ways in which numbers lose digits (`Damage`), and works out which of them happened.
//!
//! The folder answers three questions:
//!
//! - For a diff, which has both values: which damage turns one into the other? See `causes`,
//!   and `rounded_ids` for its commonest case.
//! - For an audit, which has no originals: does this column show damage? `traces` collects the
//!   signs, and `verdict` judges them. It uses the statistical tests in `precision`, and `clock` to
//!   rule out timestamps.
//! - For a recovery: which IDs could have become this damaged one? `window` answers from the same
//!   traces. It uses `mixture` to find damage that only some of the rows have.
//!
//! All three use `value`, which gives a number's decimal digits and its nearest float. The
//! statistical tests run on a `sample` of the column's distinct values. For timestamps and
//! durations, `times` answers the first two questions.

mod causes;
mod clock;
mod mixture;
mod precision;
mod rounded_ids;
mod sample;
mod times;
mod traces;
mod value;
mod verdict;
mod window;

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

pub use self::causes::{Causes, KeySample};
pub use self::traces::Traces;
pub use self::value::{numbers_in, wholes};
pub use self::window::Windows;

/// The fewest significant digits that a named kind of damage keeps: the six of a spreadsheet's
/// `1.23765E+18`. Intact values have fewer digits too often by chance.
const MIN_KEPT_DIGITS: u32 = 6;
/// A spreadsheet shows a number of at least this many digits in scientific notation, with six
/// significant digits. It shows shorter numbers in full.
const SHORTEST_CUT_TO_SIX: u32 = 12;
/// The significant digits that a spreadsheet stores.
const SPREADSHEET_DIGITS: u32 = 15;
/// The most significant digits that are needed to identify any float64.
const MAX_FLOAT64_DIGITS: u32 = 17;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Damage {
    Float64,
    Float32,
    /// The value was printed as a float64's shortest digits, padded with zeros.
    ShortestDigits,
    /// The value was *cut*: only this many significant digits were kept.
    Digits(u32),
}

impl Damage {
    /// Every kind of damage, likeliest first. If two kinds explain as many values, the earlier is
    /// chosen.
    const ALL: [Self; 15] = {
        use Damage::{Digits as D, Float32, Float64, ShortestDigits};
        #[rustfmt::skip]
        let all = [
            Float64, Float32, ShortestDigits, D(SPREADSHEET_DIGITS), D(MIN_KEPT_DIGITS),
            D(7), D(8), D(9), D(10), D(11), D(12), D(13), D(14), D(16), D(MAX_FLOAT64_DIGITS),
        ];
        all
    };

    /// Returns the damage's name, followed in brackets by what happened to the numbers.
    pub fn explained(self) -> String {
        let how = match self {
            Self::Float64 | Self::Float32 => format!("passed through a {self}"),
            Self::ShortestDigits => "printed from a float64, as JavaScript does".to_owned(),
            Self::Digits(kept @ (MIN_KEPT_DIGITS | SPREADSHEET_DIGITS)) => {
                format!("cut to {kept} digits, as a spreadsheet does")
            }
            Self::Digits(kept) => format!("cut to {kept} digits"),
        };
        format!("{self} ({how})")
    }

    /// The cause, for a reader who does not know about floats.
    pub fn in_plain_words(self) -> String {
        match self {
            Self::Float64 => "The values passed through a 64-bit float (DOUBLE), which keeps only about 16 digits.".to_owned(),
            Self::Float32 => "The values passed through a 32-bit float (REAL), which keeps only about 7 digits.".to_owned(),
            Self::ShortestDigits => "The values were printed from a 64-bit float, as JavaScript does, so zeros replaced their last digits.".to_owned(),
            Self::Digits(kept @ (MIN_KEPT_DIGITS | SPREADSHEET_DIGITS)) => format!("Only the first {kept} digits of the values were kept, as in a spreadsheet."),
            Self::Digits(kept) => format!("Only the first {kept} digits of the values were kept."),
        }
    }
}

/// A set of kinds of damage, as a bit for each of `Damage::ALL`.
type Kinds = u16;

#[inline(always)]
fn kinds(test: impl Fn(Damage) -> bool) -> Kinds {
    let mut kinds = 0;
    for index in 0..Damage::ALL.len() {
        kinds |= Kinds::from(test(Damage::ALL[index])) << index;
    }
    kinds
}

impl Display for Damage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float64 => f.write_str("float64"),
            Self::Float32 => f.write_str("float32"),
            Self::ShortestDigits => f.write_str("shortest_digits"),
            Self::Digits(kept) => write!(f, "digits_{kept}"),
        }
    }
}

impl From<Damage> for String {
    fn from(damage: Damage) -> Self {
        damage.to_string()
    }
}

impl TryFrom<String> for Damage {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let digits = name.strip_prefix("digits_").and_then(|kept| kept.parse().ok());
        let named = || Self::ALL.into_iter().find(|damage| damage.to_string() == name);
        digits.map(Self::Digits).or_else(named).ok_or(name)
    }
}
