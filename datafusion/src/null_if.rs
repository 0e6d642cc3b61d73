//! `NULLIF`, whose result has the common type of its arguments.

use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable};

use crate::coercion::{Operand, is_lossy};
use crate::conversions::{checked, sql_text};
use crate::functions::{comparison_of, null_if};
use crate::literals::Literals;
use crate::operators::exact_operator;

/// Has `NULLIF` test exactly. Its result keeps the type that the query was planned with, unless it
/// goes straight into a comparison, which is better served by the value as it was.
pub fn rewrite(mut expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    if let Expr::ScalarFunction(call) = &expr
        && let ("nullif", [value, _]) = (call.name(), &call.args[..])
    {
        let planned = expr.get_type(schema)?;
        let (value, written) = (value.clone(), expr.clone());
        if !keep_unrounded(&mut expr, schema)? {
            return Ok(Transformed::no(expr));
        }
        let result = checked(expr, &value, &planned, schema, || sql_text(&written))?;
        return Ok(Transformed::yes(result.cast_to(&planned, schema)?));
    }
    let changed = keep_all_unrounded(compared(&mut expr), schema)?;
    Ok(Transformed::new_transformed(expr, changed))
}

/// Gives a `NULLIF` its first argument's type. Gives whether it changed anything.
pub fn keep_unrounded(expr: &mut Expr, schema: &DFSchema) -> Result<bool> {
    let Expr::ScalarFunction(call) = expr else { return Ok(false) };
    if call.name() != "nullif" || call.args.len() != 2 {
        return Ok(false);
    }
    let changed = keep_all_unrounded(call.args.iter_mut().collect(), schema)?;
    let [value, other] = &mut call.args[..] else { return Ok(changed) };
    let is_restated = Literals { schema }.pair(value, other);
    if !is_restated && !is_lossy(&[Operand::of(value, schema)?, Operand::of(other, schema)?]) {
        return Ok(changed);
    }
    *expr = null_if(std::mem::take(&mut call.args));
    Ok(true)
}

fn keep_all_unrounded(exprs: Vec<&mut Expr>, schema: &DFSchema) -> Result<bool> {
    exprs.into_iter().try_fold(false, |changed, expr| Ok(keep_unrounded(expr, schema)? || changed))
}

/// The operands, if this is a comparison or a test for null.
fn compared(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if exact_operator(*op).is_some() => {
            vec![left, right]
        }
        Expr::Between(between) => vec![&mut between.expr, &mut between.low, &mut between.high],
        Expr::InList(list) => [&mut *list.expr].into_iter().chain(&mut list.list).collect(),
        Expr::IsNull(value) | Expr::IsNotNull(value) => vec![value],
        Expr::InSubquery(membership) => vec![&mut membership.expr],
        Expr::Case(case) => {
            let whens = case.when_then_expr.iter_mut().map(|(when, _)| &mut **when);
            case.expr.as_deref_mut().into_iter().chain(whens).collect()
        }
        Expr::ScalarFunction(call)
            if comparison_of(&call.func).is_some() || call.name() == "array_has" =>
        {
            call.args.iter_mut().flat_map(items_or_itself).collect()
        }
        _ => Vec::new(),
    }
}

fn items_or_itself(expr: &mut Expr) -> Vec<&mut Expr> {
    let is_array = matches!(expr, Expr::ScalarFunction(call) if call.name() == "make_array");
    match (expr, is_array) {
        (Expr::ScalarFunction(array), true) => array.args.iter_mut().collect(),
        (other, _) => vec![other],
    }
}
