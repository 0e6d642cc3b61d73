//! The engine brings values to one type on its own, as in `coalesce(x, id)` or a `UNION`. Where that
//! could lose a value, a function takes the place of its cast, and fails if one is lost.

mod expressions;
mod filters;
mod guards;
mod marks;
mod messages;
mod plans;
mod values;
mod views;

pub use expressions::in_expression;
pub use filters::RetryFilters;
pub use guards::checked;
pub use marks::MarkCasts;
pub use messages::sql_text;
pub use plans::in_plan;
pub use views::UncastViews;
