//! `PREPARE` runs the optimizer with no analyzer before it. `EXECUTE` then runs both, on a plan that
//! no longer shows what was written.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::Transformed;
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::common_subexpr_eliminate::CommonSubexprEliminate;
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use crate::rule::make_plan_exact;

pub fn add_rules(rules: &mut Vec<Arc<dyn OptimizerRule + Send + Sync>>) {
    let sharing = CommonSubexprEliminate::new();
    for rule in rules.iter_mut().filter(|rule| rule.name() == sharing.name()) {
        *rule = Arc::new(NotWhilePreparing(rule.clone()));
    }
    rules.insert(0, Arc::new(ExactWhilePreparing));
}

fn is_preparing(config: &dyn OptimizerConfig) -> bool {
    config.query_execution_start_time().is_none()
}

/// Goes first, before `0.06 + 0.01` and the planner's casts are folded.
#[derive(Debug)]
struct ExactWhilePreparing;

impl OptimizerRule for ExactWhilePreparing {
    fn name(&self) -> &str {
        "exact_while_preparing"
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        config: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        if is_preparing(config) { make_plan_exact(plan) } else { Ok(Transformed::no(plan)) }
    }
}

/// Sharing subexpressions would make a column of a parameter that is named twice, and the rule for
/// literals would then miss it.
#[derive(Debug)]
struct NotWhilePreparing(Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for NotWhilePreparing {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        config: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        if is_preparing(config) { Ok(Transformed::no(plan)) } else { self.0.rewrite(plan, config) }
    }
}
