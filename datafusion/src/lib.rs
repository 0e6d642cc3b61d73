//! Makes DataFusion compare numbers of different types exactly.
//!
//! ```
//! use datafusion::prelude::SessionContext;
//!
//! # #[tokio::main]
//! # async fn main() -> datafusion::error::Result<()> {
//! let context = SessionContext::new();
//! exactcmp_datafusion::make_exact(&context);
//! let query = "SELECT 1 WHERE 9007199254740993 = 9007199254740992.0";
//! assert_eq!(context.sql(query).await?.count().await?, 0);
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod coercion;
mod constants;
mod conversions;
mod digits;
mod expressions;
mod functions;
mod keys;
mod literals;
mod names;
mod null_if;
mod operators;
mod prepare;
mod printed;
mod registry;
mod rule;
mod statistics;
mod subqueries;
mod types;
mod views;

use std::sync::Arc;

use datafusion::execution::SessionStateBuilder;
use datafusion::logical_expr::ScalarUDF;
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::prelude::SessionContext;

use crate::conversions::{MarkCasts, RetryFilters, UncastViews};
use crate::names::KeepNames;
use crate::printed::Floats;
use crate::registry::in_order;
use crate::rule::ExactComparisons;
use crate::statistics::ReadFloats;
use crate::views::ShieldOperators;

/// Makes each comparison exact where the engine's coercion could change a value, in SQL and in
/// data frames, and registers the [`functions`].
///
/// Against a decimal, a float counts as what it prints as. A literal with a point is its digits
/// against a decimal, and the nearest float against a float. A query fails where the engine converts
/// a value on its own and loses it, as `coalesce(x, id)` can.
///
/// Tables, functions and settings stay. Statements that were prepared before are dropped, and data
/// frames that were made before stay inexact. A second call does nothing.
pub fn make_exact(context: &SessionContext) {
    let shared = context.state_ref();
    let mut state = shared.write();
    let position = |name| state.analyzer().rules.iter().position(|rule| rule.name() == name);
    if position(ExactComparisons.name()).is_some() {
        return;
    }
    // `add_analyzer_rule` would put the rule after coercion, when the original types are gone.
    let before_coercion = position(TypeCoercion::new().name()).unwrap_or(0);
    let mut builder = SessionStateBuilder::new_from_existing(state.clone())
        .with_session_id(state.session_id().to_owned());
    let rules = &mut builder.analyzer().get_or_insert_default().rules;
    rules.insert(before_coercion, Arc::new(ExactComparisons));
    prepare::add_rules(&mut builder.optimizer().get_or_insert_default().rules);
    builder.relation_planners().get_or_insert_default().push(Arc::new(UncastViews));
    let types = builder.type_planner();
    *types = Some(Arc::new(MarkCasts(types.take())));
    let rules = &mut builder.physical_optimizers().get_or_insert_default().rules;
    rules.push(Arc::new(ReadFloats));
    rules.push(Arc::new(RetryFilters));
    let planners = builder.expr_planners().get_or_insert_default();
    planners.insert(0, Arc::new(KeepNames(planners.clone())));
    planners.push(Arc::new(ShieldOperators));
    *builder.scalar_functions() = in_order(state.scalar_functions(), |f| (f.name(), f.aliases()));
    *builder.aggregate_functions() =
        in_order(state.aggregate_functions(), |f| (f.name(), f.aliases()));
    *builder.window_functions() = in_order(state.window_functions(), |f| (f.name(), f.aliases()));
    *builder.higher_order_functions() =
        in_order(state.higher_order_functions(), |f| (f.name(), f.aliases()));
    builder.scalar_functions().get_or_insert_default().extend(functions());
    *state = builder.build();
}

/// `exact_eq`, `exact_ne`, `exact_lt`, `exact_le`, `exact_gt`, `exact_ge`, `exact_distinct` and
/// `exact_not_distinct`, to register by themselves or to call in a data frame.
///
/// Each takes two numbers of any types, and compares the values that they store. NaN equals NaN, and is above every number.
pub fn functions() -> Vec<Arc<ScalarUDF>> {
    exactcmp::Operator::ALL.map(|operator| functions::comparison(operator, Floats::Exact)).into()
}
