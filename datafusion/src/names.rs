//! Keeps the names of result columns.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::planner::{
    ExprPlanner, PlannerResult, RawAggregateExpr, RawWindowExpr,
};
use datafusion::logical_expr::{Expr, LogicalPlan, binary_expr};

use crate::functions::{comparison_of, is_shielded};
use crate::operators::native_operator;

/// Rewrites each expression of a node. One whose name would change gets the old one as an alias.
pub fn keeping_names(
    plan: LogicalPlan,
    rewrite: impl Fn(Expr) -> Result<Transformed<Expr>>,
) -> Result<LogicalPlan> {
    let names = NamePreserver::new(&plan);
    let named = |expr: Expr| {
        let name = names.save(&expr);
        Ok(rewrite(expr)?.update_data(|expr| name.restore(expr)))
    };
    let rewritten = plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(named),
        _ => named(expr),
    })?;
    Ok(rewritten.data)
}

/// An aggregate's name spells out the functions in its `FILTER` and `ORDER BY`, and so would show a
/// [shielded](crate::views) operator. Such a call gets its usual name as an alias.
///
/// This goes before the session's other planners, which it holds, since they plan `count(*)`.
#[derive(Debug)]
pub struct KeepNames(pub Vec<Arc<dyn ExprPlanner>>);

impl ExprPlanner for KeepNames {
    fn plan_aggregate(&self, raw: RawAggregateExpr) -> Result<PlannerResult<RawAggregateExpr>> {
        self.plan(raw, aggregate, |planner, raw| planner.plan_aggregate(raw))
    }

    fn plan_window(&self, raw: RawWindowExpr) -> Result<PlannerResult<RawWindowExpr>> {
        self.plan(raw, window, |planner, raw| planner.plan_window(raw))
    }
}

impl KeepNames {
    fn plan<Raw: Clone>(
        &self,
        mut raw: Raw,
        call: fn(Raw) -> Expr,
        offer: fn(&dyn ExprPlanner, Raw) -> Result<PlannerResult<Raw>>,
    ) -> Result<PlannerResult<Raw>> {
        let shielded = call(raw.clone());
        let shown = shielded.schema_name().to_string();
        let name = shielded.transform_up(unshielded)?.data.schema_name().to_string();
        if name == shown {
            return Ok(PlannerResult::Original(raw));
        }
        let named = |planned: Expr| Ok(PlannerResult::Planned(planned.unalias().alias(name)));
        for planner in &self.0 {
            match offer(&**planner, raw)? {
                PlannerResult::Planned(planned) => return named(planned),
                PlannerResult::Original(same) => raw = same,
            }
        }
        named(call(raw))
    }
}

/// Puts the operator back in the place of its shielded form.
pub fn unshielded(expr: Expr) -> Result<Transformed<Expr>> {
    if let Expr::ScalarFunction(call) = &expr
        && is_shielded(&call.func)
        && let (Some((operator, _)), [left, right]) = (comparison_of(&call.func), &call.args[..])
    {
        let native = binary_expr(left.clone(), native_operator(operator), right.clone());
        return Ok(Transformed::yes(native));
    }
    Ok(Transformed::no(expr))
}

fn aggregate(raw: RawAggregateExpr) -> Expr {
    let RawAggregateExpr { func, args, distinct, filter, order_by, null_treatment } = raw;
    let call = AggregateFunction::new_udf(func, args, distinct, filter, order_by, null_treatment);
    Expr::AggregateFunction(call)
}

fn window(raw: RawWindowExpr) -> Expr {
    let params = WindowFunctionParams {
        args: raw.args,
        partition_by: raw.partition_by,
        order_by: raw.order_by,
        window_frame: raw.window_frame,
        filter: raw.filter,
        null_treatment: raw.null_treatment,
        distinct: raw.distinct,
    };
    WindowFunction { fun: raw.func_def, params }.into()
}
