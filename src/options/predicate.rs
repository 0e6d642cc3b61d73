//! Reduces operators to the five relations that kernels compute.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::operator::Operator;
use super::settings::NanRule;

/// Under the `ieee` rule none is the negation of another, because NaN fails them all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Eq,
    Lt,
    LtEq,
    Gt,
    GtEq,
}

/// How 64 rows compare. A row in none of the words has NaN on the left.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub less: u64,
    pub equal: u64,
    pub greater: u64,
}

impl Order {
    /// Asks `ordering` about each row whose bit is set in `rows`.
    #[inline(always)]
    pub(crate) fn of_rows(mut rows: u64, ordering: impl Fn(usize) -> Option<Ordering>) -> Self {
        let (mut less, mut greater, mut equal) = (0, 0, rows);
        while rows != 0 {
            let row = rows & rows.wrapping_neg();
            match ordering(rows.trailing_zeros() as usize) {
                Some(ordering) => {
                    less |= select_unpredictable(ordering.is_lt(), row, 0);
                    greater |= select_unpredictable(ordering.is_gt(), row, 0);
                }
                None => equal ^= row,
            }
            rows ^= row;
        }
        Self { less, equal: equal & !(less | greater), greater }
    }
}

/// An operator on values that are not null.
#[derive(Clone, Copy)]
pub(crate) struct Predicate {
    pub relation: Relation,
    pub negated: bool,
    pub nan: NanRule,
}

impl Predicate {
    pub(crate) fn new(operator: Operator, nan: NanRule) -> Self {
        let relation = match operator {
            Operator::Lt => Relation::Lt,
            Operator::LtEq => Relation::LtEq,
            Operator::Gt => Relation::Gt,
            Operator::GtEq => Relation::GtEq,
            _ => Relation::Eq,
        };
        Self { relation, negated: matches!(operator, Operator::NotEq | Operator::Distinct), nan }
    }

    /// `<=` and `>=`, which together tell less, equal, greater and unordered apart.
    pub(crate) fn three_way(nan: NanRule) -> [Self; 2] {
        [Operator::LtEq, Operator::GtEq].map(|operator| Self::new(operator, nan))
    }

    /// The same question with the operands exchanged.
    pub(crate) fn swapped(self) -> Self {
        let relation = match self.relation {
            Relation::Eq => Relation::Eq,
            Relation::Lt => Relation::Gt,
            Relation::LtEq => Relation::GtEq,
            Relation::Gt => Relation::Lt,
            Relation::GtEq => Relation::LtEq,
        };
        Self { relation, ..self }
    }

    /// The same question under the `ieee` rule, given that only the left side can be NaN.
    pub(crate) fn as_ieee(self) -> Self {
        let (relation, negate) = match (self.nan, self.relation) {
            (NanRule::Greatest, Relation::Gt) => (Relation::LtEq, true),
            (NanRule::Greatest, Relation::GtEq) => (Relation::Lt, true),
            (_, relation) => (relation, false),
        };
        Self { relation, negated: self.negated ^ negate, nan: NanRule::Ieee }
    }

    /// The answers for 64 rows.
    #[inline]
    pub(crate) fn select(self, Order { less, equal, greater }: Order) -> u64 {
        let Self { relation, negated, .. } = self.as_ieee();
        let word = match relation {
            Relation::Eq => equal,
            Relation::Lt => less,
            Relation::LtEq => less | equal,
            Relation::Gt => greater,
            Relation::GtEq => greater | equal,
        };
        if negated { !word } else { word }
    }

    /// The answer for one row, to whose ordering the NaN rule is already applied.
    pub(crate) fn holds(self, ordering: Option<Ordering>) -> bool {
        self.select(Order::of_rows(1, |_| ordering)) & 1 == 1
    }

    /// Turns the relation's words into the predicate's.
    pub(crate) fn finish(self, words: &mut [u64]) {
        if self.negated {
            words.iter_mut().for_each(|word| *word = !*word);
        }
    }
}
