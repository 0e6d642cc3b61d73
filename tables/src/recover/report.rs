//! A recovery's report, and its wording. `docs/reconcile.md` gives each field's meaning.

use std::fmt::{self, Display, Formatter};

use exactcmp_batch::terminal::{counted, grouped};
use serde::Serialize;

use super::{Doubts, RecoveryTally};
use crate::damage::Damage;

#[derive(Default, Serialize)]
pub struct Recovery {
    pub rows: u64,
    pub recovered: u64,
    pub doubtful: u64,
    pub ambiguous: u64,
    pub unmatched: u64,
    pub damage: Option<Damage>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) has_also_columns: bool,
}

impl Recovery {
    pub(super) fn new(damage: Option<Damage>, tally: &RecoveryTally, doubts: Doubts) -> Self {
        let ([unmatched, one, ambiguous], doubtful) = (tally.rows, tally.rows_in(doubts));
        let (rows, recovered) = (unmatched + one + ambiguous, one - doubtful);
        Self { rows, recovered, doubtful, ambiguous, unmatched, damage, ..Self::default() }
    }
}

impl Display for Recovery {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.damage {
            Some(damage) => writeln!(f, "Damage: {}", damage.explained())?,
            None => writeln!(f, "No single kind of damage fits the whole column.")?,
        }
        writeln!(f, "Recovered {} of {}.", grouped(self.recovered), counted(self.rows, "row"))?;
        if self.doubtful > 0 {
            let rows = counted(self.doubtful, "row");
            let cause = "the true ID may be missing from the intact table";
            writeln!(f, "{rows} with one candidate, which may be the wrong one: {cause}.")?;
        }
        if self.ambiguous > 0 {
            let advice = "--also narrows them by columns that must be equal";
            writeln!(f, "{} with several candidates; {advice}.", counted(self.ambiguous, "row"))?;
        }
        if self.unmatched > 0 {
            let among = if self.has_also_columns { " whose --also columns are equal" } else { "" };
            writeln!(f, "{} with no candidate{among}.", counted(self.unmatched, "row"))?;
        }
        Ok(())
    }
}
