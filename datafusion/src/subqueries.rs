//! Comparisons with the rows of a subquery.

use std::sync::Arc;

use datafusion::common::tree_node::TreeNode;
use datafusion::common::{Column, DFSchema, Result};
use datafusion::logical_expr::expr::InSubquery;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection, Subquery};

use crate::coercion::{Operand, is_lossy};
use crate::keys::{self, Unmatched};
use crate::null_if::keep_unrounded;
use crate::printed::Floats;

/// `[NOT] IN (SELECT ...)`, on keys. `None` if it is exact as it is.
pub fn membership(
    original: &InSubquery,
    schema: &DFSchema,
    unmatched: Unmatched,
) -> Result<Option<Expr>> {
    let rows = &original.subquery.subquery;
    let mut wanted = (*original.expr).clone();
    let values: Vec<_> =
        match keys::members(&mut wanted).filter(|_| rows.schema().fields().len() > 1) {
            Some(members) => members.iter_mut().collect(),
            None => vec![&mut wanted],
        };
    // Correlated subqueries are flattened best with a single projection on top.
    let (mut columns, input) = match &**rows {
        LogicalPlan::Projection(projection) => (projection.expr.clone(), &projection.input),
        _ => (rows.schema().iter().map(|field| Column::from(field).into()).collect(), rows),
    };
    let unmatched = if original.negated { Unmatched::StaysAValue } else { unmatched };

    let mut changed = false;
    for (index, ((value, column), field)) in
        values.into_iter().zip(&mut columns).zip(rows.schema().fields()).enumerate()
    {
        let operands = [Operand::of(value, schema)?, Operand::of_type(field.data_type())];
        if is_lossy(&operands) {
            let sides = [std::mem::take(value), std::mem::take(column).unalias()];
            let [ours, theirs] = keys::pair(sides, &operands, unmatched, Floats::Printed);
            (*value, *column, changed) = (ours, theirs.alias(format!("exact_key_{index}")), true);
        }
    }
    if !changed {
        return Ok(None);
    }
    let rows = Arc::new(LogicalPlan::Projection(Projection::try_new(columns, input.clone())?));
    let subquery = Subquery { subquery: rows, ..original.subquery.clone() };
    Ok(Some(Expr::InSubquery(InSubquery::new(Box::new(wanted), subquery, original.negated))))
}

/// Whether the node has an `ANY (SELECT ...)` or `ALL (SELECT ...)` that coercion could change.
pub fn has_lossy_set_comparison(plan: &LogicalPlan, schema: &DFSchema) -> Result<bool> {
    let is_lossy = |expr: &Expr| {
        let Expr::SetComparison(comparison) = expr else { return Ok(false) };
        let Some(field) = comparison.subquery.subquery.schema().fields().first() else {
            return Ok(false);
        };
        let mut value = (*comparison.expr).clone();
        Ok(keep_unrounded(&mut value, schema)?
            || is_lossy(&[Operand::of(&value, schema)?, Operand::of_type(field.data_type())]))
    };
    plan.expressions().iter().try_fold(false, |found, expr| Ok(found || expr.exists(is_lossy)?))
}
