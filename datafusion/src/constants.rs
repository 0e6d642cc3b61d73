//! Restates a constant in a column's own type, so that row groups are still skipped by it.

use datafusion::arrow::array::Datum;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, Volatility, binary_expr, lit};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use exactcmp::internal::plain_type;
use exactcmp::{Bound, Number, Operator};

use crate::operators::native_operator;
use crate::printed::Floats;

/// The value of a literal, with any signs and casts around it.
pub fn constant(expr: &Expr) -> Option<ScalarValue> {
    match expr {
        Expr::Literal(value, _) => Some(value.clone()),
        Expr::Alias(alias) => constant(&alias.expr),
        Expr::Negative(inner) => constant(inner)?.arithmetic_negate().ok(),
        Expr::Cast(cast) if cast.field.data_type().is_numeric() => {
            constant(&cast.expr)?.cast_to(cast.field.data_type()).ok()
        }
        _ => None,
    }
}

/// The number that equals this one in another type, or a null for a null.
pub fn exactly_as(value: &ScalarValue, data_type: &DataType) -> Option<ScalarValue> {
    let converted = Floats::Printed.cast_or_null(&value.to_array().ok()?, data_type).ok()?;
    ScalarValue::try_from_array(&converted, 0).ok().filter(|it| it.is_null() == value.is_null())
}

/// Those of some constants that a numeric type holds, in that type. `None` if one is no constant,
/// or is a NaN, which the engine would tell from a NaN with other bits.
pub fn all_exactly_as(items: &[Expr], data_type: &DataType) -> Option<Vec<Expr>> {
    let values: Vec<_> = items.iter().map(folded).collect::<Option<_>>()?;
    let is_nan = |value: &ScalarValue| matches!(value.cast_to(&DataType::Float64), Ok(ScalarValue::Float64(Some(x))) if x.is_nan());
    if values.iter().any(is_nan) {
        return None;
    }
    let held = values.iter().filter_map(|value| exactly_as(value, data_type));
    data_type.is_numeric().then(|| held.map(lit).collect())
}

/// The value of arithmetic on numeric literals, which no setting of the session can affect.
pub fn folded(expr: &Expr) -> Option<ScalarValue> {
    if let Some(value) = constant(expr) {
        return Some(value);
    }
    let is_other = |part: &Expr| {
        Ok(match part {
            Expr::Literal(value, _) => !value.data_type().is_numeric(),
            Expr::BinaryExpr(_) | Expr::Negative(_) => false,
            Expr::ScalarFunction(call) => call.func.signature().volatility != Volatility::Immutable,
            _ => true,
        })
    };
    if expr.exists(is_other).ok()? {
        return None;
    }
    let simplifier = ExprSimplifier::new(SimplifyContext::builder().build());
    constant(&simplifier.simplify(simplifier.coerce(expr.clone(), &DFSchema::empty()).ok()?).ok()?)
}

/// `column operator value` with no other type than the column's, where that can be said.
/// `with_nan` completes a comparison, given its answer for NaN.
pub fn bounded(
    column: &Expr,
    data_type: &DataType,
    operator: Operator,
    value: &ScalarValue,
    floats: Floats,
    with_nan: impl Fn(Expr, bool) -> Expr,
) -> Result<Option<Expr>> {
    let values = plain_type(data_type);
    // A float is named twice below.
    if !values.is_numeric() || (values.is_floating() && column.is_volatile()) {
        return Ok(None);
    }
    let Some(number) = Number::from_row(&value.to_array()?, 0)? else { return Ok(None) };
    let is_null_safe = matches!(operator, Operator::Distinct | Operator::NotDistinct);
    let floats = floats.between(values, &value.data_type());
    let (operator, limit) = match floats.bound(operator, &number, values)? {
        Bound::Always(answer) if is_null_safe => return Ok(Some(lit(answer))),
        Bound::Always(answer) => return Ok(Some(unless_null(column.clone(), answer))),
        Bound::Compare(operator, limit) => {
            (operator, ScalarValue::try_from_array(limit.get().0, 0)?)
        }
    };
    if number.as_float().is_some_and(f64::is_nan) {
        return Ok(None);
    }
    let typed = |value: ScalarValue| value.cast_to(data_type).map(lit);
    let comparison = binary_expr(column.clone(), native_operator(operator), typed(limit)?);
    let holds_for_nan =
        matches!(operator, Operator::Gt | Operator::GtEq | Operator::NotEq | Operator::Distinct);
    Ok(Some(with_nan(comparison, holds_for_nan)))
}

/// `answer`, or a null where the column has one.
pub fn unless_null(column: Expr, answer: bool) -> Expr {
    let null = lit(ScalarValue::Boolean(None));
    if answer { column.is_not_null().or(null) } else { column.is_null().and(null) }
}
