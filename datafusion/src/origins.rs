//! Follows a value back through `CASE`, subqueries and `VALUES`, to the expressions that give it.

use datafusion::common::Column;
use datafusion::logical_expr::{Distinct, Expr, LogicalPlan};

/// Every expression whose value this one may take. `None` if one is a table's column.
pub fn origins<'a>(expr: &'a Expr, inputs: &[&'a LogicalPlan]) -> Option<Vec<&'a Expr>> {
    match expr {
        Expr::Alias(alias) => origins(&alias.expr, inputs),
        Expr::Case(case) => {
            let results = case.when_then_expr.iter().map(|(_, then)| then).chain(&case.else_expr);
            all(results.map(|result| origins(result, inputs)))
        }
        Expr::ScalarSubquery(rows) => of_column(&rows.subquery, 0),
        Expr::Column(column) => of_name(column, inputs),
        _ => Some(vec![expr]),
    }
}

pub fn of_column(plan: &LogicalPlan, index: usize) -> Option<Vec<&Expr>> {
    let inputs = plan.inputs();
    match plan {
        LogicalPlan::Projection(projection) => origins(projection.expr.get(index)?, &inputs),
        LogicalPlan::Values(rows) => rows.values.iter().map(|row| row.get(index)).collect(),
        LogicalPlan::Join(_) => of_name(&plan.schema().qualified_field(index).into(), &inputs),
        LogicalPlan::Union(_)
        | LogicalPlan::SubqueryAlias(_)
        | LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Limit(_)
        | LogicalPlan::Distinct(Distinct::All(_)) => {
            all(inputs.into_iter().map(|input| of_column(input, index)))
        }
        _ => None,
    }
}

/// Both sides of a semi join may have the name.
fn of_name<'a>(column: &Column, inputs: &[&'a LogicalPlan]) -> Option<Vec<&'a Expr>> {
    let places =
        inputs.iter().filter_map(|&i| Some((i, i.schema().maybe_index_of_column(column)?)));
    all(places.map(|(input, index)| of_column(input, index))).filter(|found| !found.is_empty())
}

fn all<'a>(parts: impl Iterator<Item = Option<Vec<&'a Expr>>>) -> Option<Vec<&'a Expr>> {
    Some(parts.collect::<Option<Vec<_>>>()?.concat())
}
