//! The ways in which numbers lose digits, and how to tell them.

mod causes;
mod clock;
mod mixture;
mod precision;
mod sample;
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

/// Fewer digits than a spreadsheet's `1.23765E+18` keeps are kept by chance too often.
const FEWEST_DIGITS: u32 = 6;
/// A spreadsheet shows numbers of fewer digits in full, and longer ones with six digits.
const SHORTEST_CUT_TO_SIX: u32 = 12;
const SPREADSHEET_DIGITS: u32 = 15;
/// What any float64 needs at most.
const MOST_DIGITS: u32 = 17;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Damage {
    Float64,
    Float32,
    /// A float64's shortest digits, padded with zeros.
    ShortestDigits,
    /// So many significant digits were kept.
    Digits(u32),
}

impl Damage {
    /// Of two that explain as much, the earlier is the likelier.
    const ALL: [Self; 15] = {
        use Damage::{Digits as D, Float32, Float64, ShortestDigits};
        #[rustfmt::skip]
        let all = [
            Float64, Float32, ShortestDigits, D(SPREADSHEET_DIGITS), D(FEWEST_DIGITS),
            D(7), D(8), D(9), D(10), D(11), D(12), D(13), D(14), D(16), D(MOST_DIGITS),
        ];
        all
    };

    /// Its name, and what happened to the numbers.
    pub fn explained(self) -> String {
        let how = match self {
            Self::Float64 | Self::Float32 => format!("passed through a {self}"),
            Self::ShortestDigits => "printed from a float64, as JavaScript does".to_owned(),
            Self::Digits(kept @ (FEWEST_DIGITS | SPREADSHEET_DIGITS)) => {
                format!("cut to {kept} digits, as a spreadsheet does")
            }
            Self::Digits(kept) => format!("cut to {kept} digits"),
        };
        format!("{self} ({how})")
    }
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
