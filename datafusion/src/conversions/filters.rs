//! The engine evaluates both sides of an `AND` on every row. So `k = 2 AND coalesce(x, id) > 0` could
//! fail for a row that `k = 2` rejects, even from a subquery's `WHERE`. A filter that fails on a batch
//! therefore tries again, on the rows that its other conditions keep.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::{FieldRef, Schema};
use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr, conjunction, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};

use super::guards::is_guard;

type Condition = Arc<dyn PhysicalExpr>;

#[derive(Debug)]
pub struct RetryFilters;

impl PhysicalOptimizerRule for RetryFilters {
    fn name(&self) -> &str {
        "exact_retry_filters"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let rewrite = |node: Arc<dyn ExecutionPlan>| {
            let Some(filter) = node.downcast_ref::<FilterExec>() else {
                return Ok(Transformed::no(node));
            };
            let (guarded, others): (Vec<_>, Vec<_>) =
                split_conjunction(filter.predicate()).into_iter().cloned().partition(has_guard);
            if guarded.is_empty() || others.is_empty() {
                return Ok(Transformed::no(node));
            }
            let retry = Arc::new(Retry([filter.predicate().clone(), conjunction(others)]));
            let filter = FilterExecBuilder::from(filter).with_predicate(retry).build()?;
            Ok(Transformed::yes(Arc::new(filter) as Arc<dyn ExecutionPlan>))
        };
        Ok(plan.transform_up(rewrite)?.data)
    }
}

fn has_guard(condition: &Condition) -> bool {
    let is_call = |part: &Condition| {
        Ok(part.downcast_ref::<ScalarFunctionExpr>().is_some_and(|call| is_guard(call.fun())))
    };
    condition.exists(is_call).unwrap_or(false)
}

/// The whole condition, and the part of it that has no guard.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Retry([Condition; 2]);

impl Display for Retry {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.0[0].fmt(formatter)
    }
}

impl PhysicalExpr for Retry {
    fn return_field(&self, schema: &Schema) -> Result<FieldRef> {
        Ok(Arc::new(self.0[0].return_field(schema)?.as_ref().clone().with_nullable(true)))
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let [whole, others] = &self.0;
        whole.evaluate(batch).or_else(|_| {
            let kept = others.evaluate(batch)?.into_array(batch.num_rows())?;
            whole.evaluate_selection(batch, kept.as_boolean())
        })
    }

    fn children(&self) -> Vec<&Condition> {
        self.0.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Condition>) -> Result<Condition> {
        Ok(Arc::new(Self([children[0].clone(), children[1].clone()])))
    }

    fn fmt_sql(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.0[0].fmt_sql(formatter)
    }
}
