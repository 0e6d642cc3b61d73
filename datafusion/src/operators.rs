//! The core's operators and options, as they correspond to DataFusion's.

use datafusion::logical_expr::Operator as Native;
use exactcmp::{NanRule, Operator, Options, Threading};

/// The engine has spread its partitions over the cores already.
pub fn engine() -> Options {
    Options::new().with_nan(NanRule::Greatest).with_threading(Threading::Single)
}

pub fn native_operator(operator: Operator) -> Native {
    match operator {
        Operator::Eq => Native::Eq,
        Operator::NotEq => Native::NotEq,
        Operator::Lt => Native::Lt,
        Operator::LtEq => Native::LtEq,
        Operator::Gt => Native::Gt,
        Operator::GtEq => Native::GtEq,
        Operator::Distinct => Native::IsDistinctFrom,
        Operator::NotDistinct => Native::IsNotDistinctFrom,
    }
}

pub fn exact_operator(native: Native) -> Option<Operator> {
    Operator::ALL.into_iter().find(|&operator| native_operator(operator) == native)
}
