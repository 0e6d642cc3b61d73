//! The ways in which two cells can be unequal, and which of them a gate lets pass.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// The value was rounded to a float that does not print as it. A finished report counts these
    /// under `rounded` too, and lists them by that name.
    Lost,
    Rounded,
    Different,
    NullAgainstValue,
}

impl Finding {
    pub const ALL: [Self; 4] = [Self::Lost, Self::Rounded, Self::Different, Self::NullAgainstValue];

    pub fn name(self) -> &'static str {
        ["rounded", "rounded", "different", "null_against_value"][self as usize]
    }
}

/// Which of a column's rounded values the user allows.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub enum Allowed {
    #[default]
    Nothing,
    AsPrinted,
    AllRounded,
}

impl Allowed {
    pub fn passes(self, finding: Finding) -> bool {
        matches!(
            (self, finding),
            (Self::AllRounded, Finding::Lost)
                | (Self::AllRounded | Self::AsPrinted, Finding::Rounded)
        )
    }
}
