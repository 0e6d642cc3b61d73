//! A literal with a point is its digits against a decimal, and the nearest float against a float.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::{Between, BinaryExpr, Case, Expr, ExprSchemable, Subquery, lit};
use exactcmp::internal::plain_type;

use crate::constants::constant;
use crate::digits::{Digits, has_point};
use crate::functions::is_shielded;
use crate::keys::members;
use crate::operators::exact_operator;
use crate::types::item_type;

/// The functions that `ANY` and `ALL` put around the items of an array.
const AROUND_ITEMS: [&str; 3] = ["make_array", "array_min", "array_max"];

pub struct Literals<'a> {
    pub schema: &'a DFSchema,
}

impl Literals<'_> {
    /// Restates the literals of every comparison but the `exact_` functions, and `NULLIF`, whose
    /// type would change.
    pub fn restate(&self, expr: Expr) -> Result<Transformed<Expr>> {
        let expr = self.taken_apart(&expr).map_or(Transformed::no(expr), Transformed::yes);
        let with_children = || expr.transform_data(|e| e.map_children(|e| self.restate(e)));
        // A chain of ORs may be thousands deep.
        stacker::maybe_grow(128 << 10, 2 << 20, with_children)?.transform_data(|mut expr| {
            let changed = self.comparison(&mut expr);
            Ok(Transformed::new_transformed(expr, changed))
        })
    }

    /// A literal that faces columns of several types is read once for each.
    fn taken_apart(&self, expr: &Expr) -> Option<Expr> {
        let faces_several = |value: &Expr, others: Vec<&Expr>| {
            let mut types = others.into_iter().filter_map(|other| self.column_type(other));
            has_point(value) && types.next().is_some_and(|first| types.any(|next| next != first))
        };
        let (test, negated) = match expr {
            Expr::Between(Between { expr, negated, low, high })
                if faces_several(expr, vec![low, high]) =>
            {
                let above = expr.clone().gt_eq(*low.clone());
                (above.and(expr.clone().lt_eq(*high.clone())), *negated)
            }
            Expr::InList(InList { expr, list, negated })
                if faces_several(expr, list.iter().collect()) =>
            {
                let tests = list.iter().map(|item| Expr::eq(*expr.clone(), item.clone()));
                (tests.reduce(Expr::or)?, *negated)
            }
            Expr::Case(case @ Case { expr: Some(value), when_then_expr: arms, .. })
                if faces_several(value, arms.iter().map(|(when, _)| &**when).collect()) =>
            {
                let mut searched = Case { expr: None, ..case.clone() };
                for (when, _) in &mut searched.when_then_expr {
                    **when = Expr::eq(*value.clone(), std::mem::take(when));
                }
                (Expr::Case(searched), false)
            }
            _ => return None,
        };
        Some(if negated { !test } else { test })
    }

    fn comparison(&self, expr: &mut Expr) -> bool {
        let (value, others): (&mut Expr, Vec<&mut Expr>) = match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if exact_operator(*op).is_some() => {
                (left, vec![right])
            }
            Expr::Between(between) => {
                (&mut between.expr, vec![&mut between.low, &mut between.high])
            }
            Expr::InList(list) => (&mut list.expr, list.list.iter_mut().collect()),
            Expr::Case(case) => {
                let Some(value) = &mut case.expr else { return false };
                (value, case.when_then_expr.iter_mut().map(|(when, _)| &mut **when).collect())
            }
            Expr::ScalarFunction(call) if is_shielded(&call.func) || call.name() == "array_has" => {
                let [first, second] = &mut call.args[..] else { return false };
                (first, vec![second])
            }
            Expr::InSubquery(test) => return self.with_rows(&mut test.expr, &test.subquery),
            Expr::SetComparison(test) => return self.with_rows(&mut test.expr, &test.subquery),
            _ => return false,
        };
        others.into_iter().fold(false, |changed, other| self.pair(value, other) | changed)
    }

    /// Restates either side for the other. Gives whether it changed one.
    pub fn pair(&self, left: &mut Expr, right: &mut Expr) -> bool {
        if let (Some(left), Some(right)) = (members(left), members(right)) {
            return left.iter_mut().zip(right).fold(false, |any, (a, b)| self.pair(a, b) | any);
        }
        match (self.column_type(left), self.column_type(right)) {
            (Some(column), None) => self.against(right, &column),
            (None, Some(column)) => self.against(left, &column),
            _ => false,
        }
    }

    fn with_rows(&self, value: &mut Expr, rows: &Subquery) -> bool {
        let columns = rows.subquery.schema().fields();
        let values = match members(value).filter(|_| columns.len() > 1) {
            Some(members) => members.iter_mut().collect(),
            None => vec![value],
        };
        values.into_iter().zip(columns).fold(false, |any, (value, column)| {
            self.against(value, plain_type(column.data_type())) | any
        })
    }

    /// The type that literals on the other side go by. `None` if this side is literals itself.
    fn column_type(&self, expr: &Expr) -> Option<DataType> {
        match expr {
            Expr::ScalarFunction(call) if call.name() == "nullif" => {
                self.column_type(call.args.first()?)
            }
            Expr::ScalarFunction(call) if AROUND_ITEMS.contains(&call.name()) => {
                let items = call.args.iter().filter(|item| !is_whole_or_null(item));
                items.filter_map(|item| self.column_type(item)).next()
            }
            _ if fraction(expr).is_some() => None,
            _ => {
                let data_type = expr.get_type(self.schema).ok()?;
                Some(plain_type(item_type(&data_type).unwrap_or(&data_type)).clone())
            }
        }
    }

    fn against(&self, expr: &mut Expr, column: &DataType) -> bool {
        if let Expr::ScalarFunction(call) = expr
            && AROUND_ITEMS.contains(&call.name())
        {
            return call.args.iter_mut().fold(false, |any, item| self.against(item, column) | any);
        }
        self.restated(expr, column).map(|restated| *expr = restated).is_some()
    }

    fn restated(&self, expr: &Expr, column: &DataType) -> Option<Expr> {
        let digits = fraction(expr)?;
        let own = expr.get_type(self.schema).ok()?;
        match column {
            _ if own == *column || (own.is_decimal() && column.is_decimal()) => None,
            _ if column.is_decimal() => digits.as_decimal(column).map(lit),
            _ if column.is_floating() => digits.nearest(column).map(lit),
            _ => None,
        }
    }
}

/// The number of a literal with a point or an exponent, or of arithmetic on such literals.
fn fraction(expr: &Expr) -> Option<Digits> {
    Digits::of(expr).filter(|_| has_point(expr))
}

fn is_whole_or_null(expr: &Expr) -> bool {
    constant(expr).is_some_and(|value| value.is_null() || value.data_type().is_integer())
}
