//! `CREATE VIEW` coerces its query by itself, with no analyzer rule. The only step before that
//! which can be extended is the planning of an operator, so operators are shielded there.

use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::sql::sqlparser::ast::BinaryOperator;
use exactcmp::Operator;

use crate::coercion::{Operand, is_lossy};
use crate::functions::shielded;

#[derive(Debug)]
pub struct ShieldOperators;

impl ExprPlanner for ShieldOperators {
    fn plan_binary_op(
        &self,
        raw: RawBinaryExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        let operator = match raw.op {
            BinaryOperator::Eq => Operator::Eq,
            BinaryOperator::NotEq => Operator::NotEq,
            BinaryOperator::Lt => Operator::Lt,
            BinaryOperator::LtEq => Operator::LtEq,
            BinaryOperator::Gt => Operator::Gt,
            BinaryOperator::GtEq => Operator::GtEq,
            _ => return Ok(PlannerResult::Original(raw)),
        };
        Ok(match (Operand::of(&raw.left, schema), Operand::of(&raw.right, schema)) {
            (Ok(left), Ok(right)) if is_lossy([&left, &right]) => {
                PlannerResult::Planned(shielded(operator, raw.left, raw.right))
            }
            _ => PlannerResult::Original(raw),
        })
    }
}
