//! `CREATE VIEW` stores its query with the engine's casts in it. When SQL reads a view, those that
//! may lose a value are taken out again, so that the analyzer checks them as it does any others.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Projection, Union};
use datafusion::optimizer::analyzer::type_coercion::coerce_union_schema;
use datafusion::sql::sqlparser::ast::TableFactor;

use super::expressions::{common_types, parts};
use super::plans::added_cast;
use crate::names::keeping_names;

#[derive(Debug)]
pub struct UncastViews;

impl RelationPlanner for UncastViews {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        if let TableFactor::Table { name, alias, args: None, .. } = &relation
            && let Ok(name) = context.object_name_to_table_reference(name.clone())
            && context.get_cte(&name).is_none()
            && let Ok(source) = context.context_provider().get_table_source(name.clone())
            && source.get_logical_plan().is_some()
            // A data frame's view has no definition, and its casts are the user's.
            && source_as_provider(&source).is_ok_and(|it| it.get_table_definition().is_some())
        {
            let view = LogicalPlanBuilder::scan(name, source, None)?.build()?;
            let plan = view.transform_up_with_subqueries(node)?.data;
            return Ok(RelationPlanning::Planned(PlannedRelation::new(plan, alias.clone()).into()));
        }
        Ok(RelationPlanning::Original(relation.into()))
    }
}

fn node(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let schema = merge_schema(&plan.inputs());
    Ok(Transformed::yes(match plan {
        LogicalPlan::Union(union) => LogicalPlan::Union(uncast_union(union)?),
        _ => keeping_names(plan, |expr| expr.transform_up(|expr| Ok(uncast(expr, &schema))))?,
    }))
}

/// A cast goes only if the engine would put the same one back.
fn uncast(expr: Expr, schema: &DFSchema) -> Transformed<Expr> {
    if !matches!(expr, Expr::Case(_) | Expr::ScalarFunction(_)) {
        return Transformed::no(expr);
    }
    let mut bare = expr.clone();
    let mut casts = Vec::new();
    for (index, part) in parts(&mut bare).into_iter().enumerate() {
        if let Some(cast) = added_cast(part, schema).map(|cast| cast.clone()) {
            casts.push((index, cast.field));
            *part = *cast.expr;
        }
    }
    let is_same = |types: Vec<_>| casts.iter().all(|(at, field)| types[*at] == *field.data_type());
    match !casts.is_empty() && common_types(&bare, schema).is_some_and(is_same) {
        true => Transformed::yes(bare),
        false => Transformed::no(expr),
    }
}

fn uncast_union(union: Union) -> Result<Union> {
    let mut inputs = union.inputs.clone();
    for input in &mut inputs {
        let LogicalPlan::Projection(top) = &**input else { continue };
        let mut columns = top.expr.clone();
        for column in &mut columns {
            if let Expr::Alias(alias) = column
                && let Some(cast) = added_cast(&mut alias.expr, top.input.schema())
            {
                alias.expr = cast.expr.clone();
            }
        }
        *input =
            Arc::new(LogicalPlan::Projection(Projection::try_new(columns, top.input.clone())?));
    }
    let common = coerce_union_schema(&inputs)?;
    let mut pairs = common.fields().iter().zip(union.schema.fields());
    let is_same = pairs.all(|(ours, theirs)| ours.data_type() == theirs.data_type());
    Ok(if is_same { Union { inputs, ..union } } else { union })
}
