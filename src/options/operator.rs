//! The comparison operators, and their names.

use super::names::named_enum;

named_enum! {
    /// A comparison that gives true or false.
    ///
    /// ```
    /// assert_eq!("<=".parse::<exactcmp::Operator>()?, exactcmp::Operator::LtEq);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub enum Operator ("operator") {
        /// Equal.
        Eq = "==",
        /// Not equal.
        NotEq = "!=",
        /// Less.
        Lt = "<",
        /// Less or equal.
        LtEq = "<=",
        /// Greater.
        Gt = ">",
        /// Greater or equal.
        GtEq = ">=",
        /// Not equal, where a null differs from a value and not from a null.
        Distinct = "IS DISTINCT FROM",
        /// The opposite of [`Distinct`](Self::Distinct).
        NotDistinct = "IS NOT DISTINCT FROM",
    }
}

/// An operator's name in the command, in Python and, after `exact_`, in SQL.
pub const fn operator_word(operator: Operator) -> &'static str {
    match operator {
        Operator::Eq => "eq",
        Operator::NotEq => "ne",
        Operator::Lt => "lt",
        Operator::LtEq => "le",
        Operator::Gt => "gt",
        Operator::GtEq => "ge",
        Operator::Distinct => "distinct",
        Operator::NotDistinct => "not_distinct",
    }
}

/// The operator that gives the same answers with the sides exchanged.
pub const fn mirrored(operator: Operator) -> Operator {
    match operator {
        Operator::Lt => Operator::Gt,
        Operator::LtEq => Operator::GtEq,
        Operator::Gt => Operator::Lt,
        Operator::GtEq => Operator::LtEq,
        symmetric => symmetric,
    }
}
