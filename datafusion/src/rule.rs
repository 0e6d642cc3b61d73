//! The analyzer rule: visits each node of a plan, from the leaves up.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, NullEquality, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::logical_plan::{
    MaterializedCte, MaterializedCtePlan, MaterializedCteScan,
};
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Expr, JoinConstraint, LogicalPlan};
use datafusion::optimizer::analyzer::type_coercion::TypeCoercionRewriter;
use datafusion::optimizer::rewrite_set_comparison::RewriteSetComparison;
use datafusion::optimizer::{AnalyzerRule, OptimizerContext, OptimizerRule};

use crate::coercion::{Operand, is_lossy};
use crate::conversions;
use crate::expressions::Rewriter;
use crate::keys::{self, Unmatched};
use crate::literals::Literals;
use crate::names::keeping_names;
use crate::printed::Floats;
use crate::subqueries::has_lossy_set_comparison;

#[derive(Debug)]
pub struct ExactComparisons;

impl AnalyzerRule for ExactComparisons {
    fn name(&self) -> &str {
        "exact_comparisons"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        Ok(make_plan_exact(plan)?.data)
    }
}

pub fn make_plan_exact(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    plan.transform_down_up_with_subqueries(before_inputs, node)
}

fn before_inputs(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    match plan {
        LogicalPlan::MaterializedCte(MaterializedCtePlan::Cte(cte)) => materialized(cte),
        other => Ok(Transformed::no(other)),
    }
}

/// Scans of a materialized CTE keep their own copy of its types, so settle those first.
fn materialized(cte: MaterializedCte) -> Result<Transformed<LogicalPlan>> {
    let body = make_plan_exact(Arc::unwrap_or_clone(cte.cte))?.data;
    let retype = |plan| match plan {
        LogicalPlan::MaterializedCte(MaterializedCtePlan::Scan(scan))
            if scan.id == cte.id && scan.schema.inner() != body.schema().inner() =>
        {
            let qualifiers = scan.schema.iter().map(|(qualifier, _)| qualifier.cloned()).collect();
            let schema =
                DFSchema::from_field_specific_qualified_schema(qualifiers, body.schema().inner())?;
            let scan = MaterializedCteScan { schema: Arc::new(schema), ..scan };
            Ok(Transformed::yes(LogicalPlan::MaterializedCte(MaterializedCtePlan::Scan(scan))))
        }
        other => Ok(Transformed::no(other)),
    };
    let rest = make_plan_exact(
        Arc::unwrap_or_clone(cte.continuation).transform_down_with_subqueries(retype)?.data,
    )?;
    let cte = MaterializedCte { cte: Arc::new(body), continuation: Arc::new(rest.data), ..cte };
    Ok(Transformed::new(
        LogicalPlan::MaterializedCte(MaterializedCtePlan::Cte(cte)),
        true,
        TreeNodeRecursion::Jump,
    ))
}

fn node(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let plan = conversions::in_plan(plan)?;
    let schema = match &plan {
        LogicalPlan::TableScan(scan) => {
            DFSchema::try_from_qualified_schema(scan.table_name.clone(), &scan.source.schema())?
        }
        // MERGE's clauses name a table that is not an input, and are the provider's to evaluate.
        LogicalPlan::Dml(_) => return Ok(Transformed::no(plan)),
        _ => merge_schema(&plan.inputs()),
    };
    let plan = with_literals_restated(plan, &schema)?;
    let plan = keeping_names(plan, |expr| conversions::in_expression(expr, &schema))?;
    if has_lossy_set_comparison(&plan, &schema)? {
        // The optimizer turns these into EXISTS with plain comparisons, but only after coercion.
        return make_plan_exact(
            RewriteSetComparison::new().rewrite(plan, &OptimizerContext::new())?.data,
        );
    }

    let is_join =
        |plan: &LogicalPlan| Ok(matches!(plan, LogicalPlan::Join(_) | LogicalPlan::AsOfJoin(_)));
    let is_condition = matches!(plan, LogicalPlan::Filter(_) | LogicalPlan::Join(_));
    let rewriter = Rewriter { schema: &schema, may_join: is_condition && plan.exists(is_join)? };
    let names = NamePreserver::new(&plan);
    let rewrite = |expr: Expr, unmatched| {
        let name = names.save(&expr);
        Ok(rewriter.rewrite(expr, unmatched)?.update_data(|expr| name.restore(expr)))
    };
    let condition = match &plan {
        LogicalPlan::Filter(filter) => Some(filter.predicate.clone()),
        LogicalPlan::Join(join) if !join.null_aware => join.filter.clone(),
        _ => None,
    };
    let plan = plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(|member| rewrite(member, Unmatched::StaysAValue)),
        _ if condition.as_ref() == Some(&expr) => rewrite(expr, Unmatched::MayBeNull),
        _ => rewrite(expr, Unmatched::StaysAValue),
    })?;
    Ok(Transformed::yes(settled(with_exact_keys(plan.data)?)?))
}

fn with_literals_restated(mut plan: LogicalPlan, schema: &DFSchema) -> Result<LogicalPlan> {
    let literals = Literals { schema };
    if let LogicalPlan::Join(join) = &mut plan {
        for (left, right) in &mut join.on {
            // Unqualified, a name may be on both sides.
            if left != right && literals.pair(left, right) {
                join.join_constraint = JoinConstraint::On;
            }
        }
    }
    keeping_names(plan, |expr| literals.restate(expr))
}

/// USING, NATURAL, INTERSECT, EXCEPT and the data frame API give their keys as pairs.
fn with_exact_keys(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let (on, inputs, constraint, nulls_matter) = match &mut plan {
        LogicalPlan::Join(join) => {
            let nulls_matter =
                join.null_aware || join.null_equality == NullEquality::NullEqualsNull;
            (&mut join.on, [&join.left, &join.right], &mut join.join_constraint, nulls_matter)
        }
        LogicalPlan::AsOfJoin(join) => {
            (&mut join.on, [&join.left, &join.right], &mut join.join_constraint, false)
        }
        _ => return Ok(plan),
    };
    let unmatched = if nulls_matter { Unmatched::StaysAValue } else { Unmatched::MayBeNull };
    for (left, right) in on {
        let operands =
            [Operand::of(left, inputs[0].schema())?, Operand::of(right, inputs[1].schema())?];
        if is_lossy(&operands) {
            [*left, *right] =
                keys::pair([left.clone(), right.clone()], &operands, unmatched, Floats::Printed);
            // The keys of a USING join must be columns, and its output is chosen by now.
            *constraint = JoinConstraint::On;
        }
    }
    Ok(plan)
}

/// Gives a node its final numeric types, which the nodes above it go by.
fn settled(plan: LogicalPlan) -> Result<LogicalPlan> {
    let LogicalPlan::Union(union) = plan else { return plan.recompute_schema() };
    let has_other_number = |input: &Arc<LogicalPlan>| {
        let mut pairs = input.schema().fields().iter().zip(union.schema.fields());
        pairs.any(|(ours, all)| {
            exactcmp::is_numeric(ours.data_type()) && ours.data_type() != all.data_type()
        })
    };
    match union.inputs.iter().any(has_other_number) {
        true => TypeCoercionRewriter::coerce_union(union),
        false => Ok(LogicalPlan::Union(union)),
    }
}
