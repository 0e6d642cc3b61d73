//! The core's operators and options, as they correspond to DataFusion's.

use datafusion::logical_expr;
use exactcmp::{NanRule, Operator, Options, Threading};

/// Each operator, with its name, the engine's own, and the one that takes its sides swapped.
const OPERATORS: [(Operator, &str, logical_expr::Operator, Operator); 8] = {
    use Operator::{Distinct, Eq, Gt, GtEq, Lt, LtEq, NotDistinct, NotEq};
    use logical_expr::Operator as Native;
    [
        (Eq, "exact_eq", Native::Eq, Eq),
        (NotEq, "exact_ne", Native::NotEq, NotEq),
        (Lt, "exact_lt", Native::Lt, Gt),
        (LtEq, "exact_le", Native::LtEq, GtEq),
        (Gt, "exact_gt", Native::Gt, Lt),
        (GtEq, "exact_ge", Native::GtEq, LtEq),
        (Distinct, "exact_distinct", Native::IsDistinctFrom, Distinct),
        (NotDistinct, "exact_not_distinct", Native::IsNotDistinctFrom, NotDistinct),
    ]
};

/// The engine has spread its partitions over the cores already.
pub fn engine() -> Options {
    Options::new().with_nan(NanRule::Greatest).with_threading(Threading::Single)
}

pub fn function_name(operator: Operator) -> &'static str {
    OPERATORS[operator as usize].1
}

pub fn native_operator(operator: Operator) -> logical_expr::Operator {
    OPERATORS[operator as usize].2
}

pub fn exact_operator(native: logical_expr::Operator) -> Option<Operator> {
    OPERATORS.iter().find(|entry| entry.2 == native).map(|entry| entry.0)
}

pub fn swapped(operator: Operator) -> Operator {
    OPERATORS[operator as usize].3
}
