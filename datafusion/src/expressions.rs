//! Rewrites the comparisons in an expression.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::expr::{InList, ScalarFunction};
use datafusion::logical_expr::{
    Between, BinaryExpr, Expr, ExprSchemable, Operator as Native, binary_expr, lit,
};
use exactcmp::Operator;

use crate::coercion::{Operand, is_lossy};
use crate::constants::{all_exactly_as, unless_null};
use crate::functions::{comparison, comparison_of, is_shielded, minding_nan};
use crate::keys::{self, Unmatched};
use crate::operators::{exact_operator, native_operator};
use crate::printed::Floats;
use crate::types::item_type;
use crate::{null_if, subqueries};

pub struct Rewriter<'a> {
    pub schema: &'a DFSchema,
    /// Whether the optimizer may make a join's key of an equality here.
    pub may_join: bool,
}

impl Rewriter<'_> {
    /// `unmatched` says whether a null from the whole expression counts as false.
    pub fn rewrite(&self, expr: Expr, unmatched: Unmatched) -> Result<Transformed<Expr>> {
        let inside = match expr {
            Expr::BinaryExpr(BinaryExpr { op: Native::And | Native::Or, .. }) | Expr::Alias(_) => {
                unmatched
            }
            _ => Unmatched::StaysAValue,
        };
        let expr = match self.as_equality(&expr)? {
            Some(equality) => Transformed::yes(equality),
            None => Transformed::no(expr),
        };
        let expr = expr.transform_data(|expr| null_if::rewrite(expr, self.schema))?;
        let with_children =
            || expr.transform_data(|expr| expr.map_children(|child| self.rewrite(child, inside)));
        // A chain of ORs may be thousands deep.
        stacker::maybe_grow(128 << 10, 2 << 20, with_children)?
            .transform_data(|expr| self.node(expr, unmatched))
    }

    /// The optimizer finds these equalities for its joins, but could not in their exact forms.
    fn as_equality(&self, expr: &Expr) -> Result<Option<Expr>> {
        let (left, (operator, floats), right) = match expr {
            Expr::InList(InList { expr, list, negated: false }) if list.len() == 1 => {
                (&**expr, (Operator::Eq, Floats::Printed), &list[0])
            }
            Expr::Not(inner) => match as_comparison(inner) {
                Some((left, (Operator::NotEq, floats), right)) => {
                    (left, (Operator::Eq, floats), right)
                }
                Some((left, (Operator::Distinct, floats), right)) => {
                    (left, (Operator::NotDistinct, floats), right)
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        let is_lossy = is_lossy(&self.operands([left, right])?);
        Ok(is_lossy.then(|| comparison(operator, floats).call(vec![left.clone(), right.clone()])))
    }

    fn node(&self, mut expr: Expr, unmatched: Unmatched) -> Result<Transformed<Expr>> {
        let exact = match &mut expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match exact_operator(*op) {
                Some(Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq) | None
                    if keys::members(left).is_some() =>
                {
                    None
                }
                Some(_) if keys::members(left).is_some() => {
                    let changed = keys::rekey(vec![left, right], self.schema)?;
                    return Ok(Transformed::new_transformed(expr, changed));
                }
                Some(operator) => {
                    self.compare(left, operator, right, Floats::Printed, unmatched)?
                }
                None => None,
            },
            Expr::Between(between) => self.between(between)?,
            Expr::InList(list) if matches!(&*list.expr, Expr::ScalarFunction(f) if f.name() == "struct") =>
            {
                let values = [&mut *list.expr].into_iter().chain(&mut list.list);
                let changed = keys::rekey(values.collect(), self.schema)?;
                return Ok(Transformed::new_transformed(expr, changed));
            }
            Expr::InList(list) => self.in_list(list)?,
            Expr::Case(case) => {
                let Some(value) = case.expr.as_deref_mut() else {
                    return Ok(Transformed::no(expr));
                };
                let whens = case.when_then_expr.iter_mut().map(|(when, _)| &mut **when);
                let changed = keys::rekey([value].into_iter().chain(whens).collect(), self.schema)?;
                return Ok(Transformed::new_transformed(expr, changed));
            }
            Expr::InSubquery(membership) => {
                subqueries::membership(membership, self.schema, unmatched)?
            }
            Expr::ScalarFunction(call) => self.call(call, unmatched)?,
            _ => None,
        };
        Ok(exact.map_or(Transformed::no(expr), Transformed::yes))
    }

    fn operands<const N: usize>(&self, exprs: [&Expr; N]) -> Result<[Operand; N]> {
        let mut operands = [const { Operand::NULL }; N];
        for (operand, expr) in operands.iter_mut().zip(exprs) {
            *operand = Operand::of(expr, self.schema)?;
        }
        Ok(operands)
    }

    /// `None` if the engine's own comparison is exact.
    fn compare(
        &self,
        left: &Expr,
        operator: Operator,
        right: &Expr,
        floats: Floats,
        unmatched: Unmatched,
    ) -> Result<Option<Expr>> {
        let operands = self.operands([left, right])?;
        if !is_lossy(&operands) {
            return Ok(None);
        }
        let floats = floats.between(&operands[0].data_type, &operands[1].data_type);
        let sides = [left.clone(), right.clone()];
        let may_join = (self.may_join || sides.iter().any(Expr::contains_outer))
            && sides.iter().all(|side| side.any_column_refs() || side.contains_outer());
        let unmatched = match operator {
            Operator::Eq if may_join && unmatched == Unmatched::MayBeNull => Unmatched::MayBeNull,
            Operator::NotDistinct if may_join => Unmatched::StaysAValue,
            _ => return Ok(Some(comparison(operator, floats).call(sides.into()))),
        };
        let [left, right] = keys::pair(sides, &operands, unmatched, floats);
        Ok(Some(binary_expr(left, native_operator(operator), right)))
    }

    /// One half of a lossy BETWEEN. Both halves must have the same rule for NaN.
    fn compared(&self, left: &Expr, operator: Operator, right: &Expr) -> Result<Expr> {
        let operands = self.operands([left, right])?;
        let has_float = operands.iter().any(|side| side.data_type.is_floating());
        let floats = Floats::Printed.between(&operands[0].data_type, &operands[1].data_type);
        Ok(match has_float || is_lossy(&operands) {
            true => comparison(operator, floats).call(vec![left.clone(), right.clone()]),
            false => binary_expr(left.clone(), native_operator(operator), right.clone()),
        })
    }

    fn between(&self, Between { expr, negated, low, high }: &Between) -> Result<Option<Expr>> {
        if !is_lossy(&self.operands([expr, low, high])?) {
            return Ok(None);
        }
        Ok(Some(match negated {
            false => self.compared(expr, Operator::GtEq, low)?.and(self.compared(
                expr,
                Operator::LtEq,
                high,
            )?),
            true => self.compared(expr, Operator::Lt, low)?.or(self.compared(
                expr,
                Operator::Gt,
                high,
            )?),
        }))
    }

    /// Constants take the value's type, and those that have no form in it are dropped.
    fn in_list(&self, InList { expr, list, negated }: &InList) -> Result<Option<Expr>> {
        let values = || [&**expr].into_iter().chain(list);
        let operands =
            values().map(|value| Operand::of(value, self.schema)).collect::<Result<Vec<_>>>()?;
        if !is_lossy(&operands) {
            return Ok(None);
        }
        let values = &operands[0].data_type;
        // A float is named twice below.
        let is_repeatable = !values.is_floating() || !expr.is_volatile();
        let Some(items) = all_exactly_as(list, values).filter(|_| is_repeatable) else {
            let (mut value, mut items) = ((**expr).clone(), list.clone());
            keys::make_keys([&mut value].into_iter().chain(&mut items), &operands);
            return Ok(Some(value.in_list(items, *negated)));
        };
        Ok(Some(match items.is_empty() {
            true => unless_null((**expr).clone(), *negated),
            false => among(expr, values, items, *negated),
        }))
    }

    fn call(&self, call: &ScalarFunction, unmatched: Unmatched) -> Result<Option<Expr>> {
        let [first, second] = &call.args[..] else { return Ok(None) };
        if let Some((operator, floats)) = comparison_of(&call.func) {
            let is_exact = |side: &Operand| side.is_number() && !side.data_type.is_floating();
            let exact = self.compare(first, operator, second, floats, unmatched)?;
            // By name, it keeps its rule for NaN. Where there is none, it plans as the operator does.
            let is_operator =
                is_shielded(&call.func) || self.operands([first, second])?.iter().all(is_exact);
            let native = || binary_expr(first.clone(), native_operator(operator), second.clone());
            return Ok(exact.or_else(|| is_operator.then(native)));
        }
        if call.name() == "array_has" { self.array_has(call, first, second) } else { Ok(None) }
    }

    /// This is also what `= ANY` and `<> ALL` on an array become.
    fn array_has(&self, call: &ScalarFunction, array: &Expr, value: &Expr) -> Result<Option<Expr>> {
        let (mut array, mut value) = (array.clone(), value.clone());
        if let Expr::ScalarFunction(items) = &mut array
            && items.name() == "make_array"
        {
            let values = [&value].into_iter().chain(&items.args);
            let operands =
                values.map(|value| Operand::of(value, self.schema)).collect::<Result<Vec<_>>>()?;
            let is_mixed = mixes_decimals(&operands);
            if (is_mixed || is_lossy(&operands))
                && let Some(constants) = all_exactly_as(&items.args, &operands[0].data_type)
                && constants.iter().any(|item| !is_null(item))
                && !value.is_volatile()
            {
                // An array's nulls match nothing, where a list's would give a null.
                let numbers = constants.into_iter().filter(|item| !is_null(item)).collect();
                return Ok(Some(among(&value, &operands[0].data_type, numbers, false)));
            } else if is_mixed {
                keys::make_keys([&mut value].into_iter().chain(&mut items.args), &operands);
            } else if !keys::rekey(
                [&mut value].into_iter().chain(&mut items.args).collect(),
                self.schema,
            )? {
                return Ok(None);
            }
            return Ok(Some(call.func.call(vec![array, value])));
        }
        let Some(items) = item_type(&array.get_type(self.schema)?).map(Operand::of_type) else {
            return Ok(None);
        };
        let operands = [items, Operand::of(&value, self.schema)?];
        if !mixes_decimals(&operands) && !is_lossy(&operands) {
            return Ok(None);
        }
        keys::make_keys([&mut array, &mut value], &operands);
        Ok(Some(call.func.call(vec![array, value])))
    }
}

/// `value [NOT] IN (items)`, for constants of the value's type.
fn among(value: &Expr, data_type: &DataType, items: Vec<Expr>, negated: bool) -> Expr {
    let null = items.iter().any(is_null).then(|| lit(ScalarValue::Boolean(None)));
    let test = value.clone().in_list(items, negated);
    let test = minding_nan(test, value, data_type, negated);
    // Beside a null, a NaN gives a null as any other miss does.
    match null {
        Some(null) if negated => test.and(null),
        Some(null) => test.or(null),
        None => test,
    }
}

/// The engine's `array_has` refuses these, as a restated literal and its column may be.
fn mixes_decimals(operands: &[Operand]) -> bool {
    let mut types = operands.iter().map(|operand| &operand.data_type).filter(|t| t.is_decimal());
    operands.iter().all(Operand::is_number)
        && types.next().is_some_and(|first| types.any(|other| other != first))
}

fn is_null(item: &Expr) -> bool {
    matches!(item, Expr::Literal(value, _) if value.is_null())
}

/// The operator and the sides of a comparison, shielded or not.
fn as_comparison(expr: &Expr) -> Option<(&Expr, (Operator, Floats), &Expr)> {
    match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            Some((left, (exact_operator(*op)?, Floats::Printed), right))
        }
        Expr::ScalarFunction(call) => {
            Some((call.args.first()?, comparison_of(&call.func)?, call.args.get(1)?))
        }
        _ => None,
    }
}
