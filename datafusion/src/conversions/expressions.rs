//! Finds the parts of an expression that the engine will bring to a common type.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::type_coercion::binary::comparison_coercion;
use datafusion::logical_expr::type_coercion::functions::fields_with_udf;
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable};
use exactcmp::Operator;
use exactcmp::internal::plain_type;

use super::guards::{checked, extreme, needs_check};
use super::messages::sql_text;
use super::values::may_lose;
use crate::operators::exact_operator;
use crate::types::item_type;

/// Checks each conversion. It goes from the top down, so that a message has the text as written.
pub fn in_expression(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let descend = |expr: Expr| {
        // A chain of ORs may be thousands deep.
        stacker::maybe_grow(128 << 10, 2 << 20, || in_expression(expr, schema))
    };
    if converts_nothing(&expr) {
        return expr.map_children(|child| match &child {
            Expr::ScalarFunction(call) if call.name() == "make_array" => {
                child.map_children(descend)
            }
            _ => descend(child),
        });
    }
    node(expr, schema)?.transform_data(|expr| expr.map_children(descend))
}

/// `array_has` and `NULLIF` become exact comparisons later. The others are what `<> ALL` puts beside
/// its `array_has`, and they read no item's value.
fn converts_nothing(expr: &Expr) -> bool {
    match expr {
        Expr::IsNull(_) => true,
        Expr::ScalarFunction(call) => match (call.name(), &call.args[..]) {
            ("array_position", [_, Expr::Literal(item, _), ..]) => item.is_null(),
            (name, _) => ["array_has", "nullif", "cardinality"].contains(&name),
        },
        _ => false,
    }
}

fn node(mut expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    // Types that do not go together are for the engine to report.
    let Some(types) = common_types(&expr, schema) else { return Ok(Transformed::no(expr)) };
    let written = expr.clone();
    if let Expr::ScalarFunction(call) = &expr
        && let Some(beats) = chooses_by(call)
        && types[0].is_numeric()
        && call.args.iter().any(|it| needs_check(it, &types[0], schema).unwrap_or(false))
    {
        return Ok(Transformed::yes(extreme(call.clone(), beats, &types[0], schema)?));
    }
    for (part, to) in parts(&mut expr).into_iter().zip(&types) {
        *part = checked(part.clone(), part, to, schema, || sql_text(&written))?;
    }
    Ok(Transformed::yes(expr))
}

fn chooses_by(call: &ScalarFunction) -> Option<Operator> {
    match call.name() {
        "greatest" => Some(Operator::Gt),
        "least" => Some(Operator::Lt),
        _ => None,
    }
}

/// The operands that may get a common type.
pub fn parts(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr {
        Expr::Case(case) => {
            let results = case.when_then_expr.iter_mut().map(|(_, then)| then);
            results.chain(&mut case.else_expr).map(Box::as_mut).collect()
        }
        Expr::ScalarFunction(call) => call.args.iter_mut().collect(),
        Expr::BinaryExpr(BinaryExpr { left, right, .. }) => vec![left, right],
        _ => Vec::new(),
    }
}

/// The type that each of the [`parts`] will get. `None` if no part may lose a value.
pub fn common_types(expr: &Expr, schema: &DFSchema) -> Option<Vec<DataType>> {
    let type_of = |part: &Expr| part.get_type(schema).ok();
    let (own, common): (Vec<_>, Vec<_>) = match expr {
        Expr::Case(case) => {
            let results = case.when_then_expr.iter().map(|(_, then)| then).chain(&case.else_expr);
            let own: Vec<_> = results.map(|result| type_of(result)).collect::<Option<_>>()?;
            let common = vec![type_of(expr)?; own.len()];
            (own, common)
        }
        Expr::ScalarFunction(call) if call.args.len() > 1 => {
            let own: Vec<_> = call.args.iter().map(type_of).collect::<Option<_>>()?;
            let common = coerced(call, &own)?;
            let at_risk = own.iter().zip(&common).position(|(from, to)| may_lose(from, to))?;
            return only_moves_values(call, &common, at_risk).then_some(common);
        }
        // Numbers, and tuples under `=`, become exact comparisons later. Whole arrays do not.
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            use Operator::{Gt, GtEq, Lt, LtEq};
            let is_tuple = matches!(&**left, Expr::ScalarFunction(call) if call.name() == "struct");
            exact_operator(*op).filter(|it| !is_tuple || matches!(it, Lt | LtEq | Gt | GtEq))?;
            let own = vec![type_of(left).filter(|it| plain_type(it).is_nested())?, type_of(right)?];
            let common = vec![comparison_coercion(&own[0], &own[1])?; 2];
            (own, common)
        }
        _ => return None,
    };
    own.iter().zip(&common).any(|(from, to)| may_lose(from, to)).then_some(common)
}

fn coerced(call: &ScalarFunction, types: &[DataType]) -> Option<Vec<DataType>> {
    let field = |data_type: &DataType| Arc::new(Field::new("", data_type.clone(), true));
    let fields: Vec<FieldRef> = types.iter().map(field).collect();
    let fields = fields_with_udf(&fields, call.func.as_ref()).ok()?;
    Some(fields.iter().map(|field| field.data_type().clone()).collect())
}

/// Tells `coalesce` and `array_append` from `power` and `array_distance`, with no list of names. A
/// function does no arithmetic on an argument if it would take dates there as well.
fn only_moves_values(call: &ScalarFunction, types: &[DataType], argument: usize) -> bool {
    fn innermost(data_type: &DataType) -> &DataType {
        item_type(plain_type(data_type)).map_or(plain_type(data_type), innermost)
    }
    fn with_dates(data_type: &DataType, numbers: &DataType) -> DataType {
        match item_type(plain_type(data_type)) {
            Some(item) => DataType::new_list(with_dates(item, numbers), true),
            None if plain_type(data_type) == numbers => DataType::Date32,
            None => data_type.clone(),
        }
    }
    let numbers = innermost(&types[argument]);
    let dates: Vec<_> = types.iter().map(|it| with_dates(it, numbers)).collect();
    // Nor is there arithmetic on structs or maps.
    types.iter().any(|it| innermost(it).is_nested())
        || coerced(call, &dates).is_some_and(|it| *innermost(&it[argument]) == DataType::Date32)
}
