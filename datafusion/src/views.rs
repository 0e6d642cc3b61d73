//! `CREATE VIEW` coerces its query by itself, with no analyzer rule. The only step before that
//! which can be extended is the planning of an operator, so operators are shielded there.

use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::sql::sqlparser::ast::BinaryOperator;
use exactcmp::Operator;

use crate::coercion::{Operand, is_lossy};
use crate::functions::shielded;
use crate::literals::Literals;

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
        // The rule restates the literal later, so that the column keeps its name.
        let literals = Literals { schema };
        let is_restated = || literals.pair(&mut raw.left.clone(), &mut raw.right.clone());
        Ok(match (Operand::of(&raw.left, schema), Operand::of(&raw.right, schema)) {
            (Ok(left), Ok(right))
                if is_lossy([&left, &right])
                    || (left.is_number() && right.is_number() && is_restated()) =>
            {
                PlannerResult::Planned(shielded(operator, raw.left, raw.right))
            }
            _ => PlannerResult::Original(raw),
        })
    }
}
