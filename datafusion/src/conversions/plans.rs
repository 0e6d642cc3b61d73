//! Finds the columns that the engine converts: those of `UNION`, `VALUES`, `INSERT` and `UPDATE`.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::type_coercion::binary::type_union_resolution;
use datafusion::logical_expr::{
    Cast, Expr, ExprSchemable, LogicalPlan, Projection, Union, Values, WriteOp,
};
use datafusion::optimizer::analyzer::type_coercion::coerce_union_schema;
use exactcmp::internal::plain_type;

use super::guards::{checked, is_fraction};
use super::marks::is_written;
use super::values::may_lose;
use crate::types::item_type;

/// Checks the conversions of one node, whose inputs have their final types.
pub fn in_plan(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    match &mut plan {
        LogicalPlan::Union(union) => in_union(union)?,
        LogicalPlan::Values(rows) => in_values(rows)?,
        LogicalPlan::Dml(write) => match write.op {
            WriteOp::Insert(_) if is_from_sql(&write.input) => {
                in_stored(&mut write.input, &format!("INSERT INTO {}", write.table_name))?;
            }
            WriteOp::Update => {
                in_stored(&mut write.input, &format!("UPDATE {}", write.table_name))?
            }
            _ => {}
        },
        _ => {}
    }
    Ok(plan)
}

fn in_union(union: &mut Union) -> Result<()> {
    let Ok(common) = coerce_union_schema(&union.inputs) else { return Ok(()) };
    for input in &mut union.inputs {
        let types = || common.fields().iter().map(|field| field.data_type());
        let own = input.schema().clone();
        if !own.fields().iter().zip(types()).any(|(field, to)| may_lose(field.data_type(), to)) {
            continue;
        }
        let (mut columns, source) = match &**input {
            LogicalPlan::Projection(top) => (top.expr.clone(), top.input.clone()),
            _ => (own.iter().map(Expr::from).collect(), input.clone()),
        };
        for ((column, to), (table, field)) in columns.iter_mut().zip(types()).zip(own.iter()) {
            if may_lose(field.data_type(), to) {
                let value = std::mem::take(column).unalias();
                let value =
                    checked(value.clone(), &value, to, source.schema(), || "UNION".to_owned())?;
                *column = value.alias_qualified(table.cloned(), field.name());
            }
        }
        *input = Arc::new(LogicalPlan::Projection(Projection::try_new(columns, source)?));
    }
    Ok(())
}

/// A column has its cells' common type, or under an `INSERT` the type that the table declares.
fn in_values(Values { schema, values }: &mut Values) -> Result<()> {
    let empty = DFSchema::empty();
    for (index, field) in schema.fields().iter().enumerate() {
        let own = |row: &Vec<Expr>| match &row[index] {
            Expr::Cast(cast) if !is_written(cast) => cast.expr.get_type(&empty).ok(),
            // The planner has given each NULL the column's type.
            Expr::Literal(value, _) if value.is_null() => None,
            cell => cell.get_type(&empty).ok(),
        };
        let types: Vec<_> = values.iter().filter_map(own).collect();
        let is_common = type_union_resolution(&types).as_ref() == Some(field.data_type());
        if is_common || holds_floats(field.data_type()) {
            for row in &mut *values {
                if let Some(Cast { expr, field }) = added_cast(&mut row[index], &empty) {
                    let place = || "VALUES".to_owned();
                    **expr = checked((**expr).clone(), expr, field.data_type(), &empty, place)?;
                }
            }
        }
    }
    Ok(())
}

/// The planner casts these columns in a projection at the top. Rounding to a declared decimal type
/// is meant.
fn in_stored(plan: &mut Arc<LogicalPlan>, place: &str) -> Result<()> {
    let LogicalPlan::Projection(top) = Arc::make_mut(plan) else { return Ok(()) };
    for (column, field) in top.expr.iter_mut().zip(top.schema.fields()) {
        if let Expr::Alias(alias) = column
            && holds_floats(field.data_type())
            && let Some(cast) = added_cast(&mut alias.expr, top.input.schema())
            && let written = selected(&cast.expr, &top.input)
            && !is_fraction(&written)
        {
            let (value, place) = (std::mem::take(&mut *cast.expr), || place.to_owned());
            *cast.expr = checked(value, &written, field.data_type(), top.input.schema(), place)?;
        }
    }
    Ok(())
}

/// The expression in the query's select list, if `value` is one of its columns.
fn selected(value: &Expr, query: &LogicalPlan) -> Expr {
    match (value, query) {
        (Expr::Column(column), LogicalPlan::Projection(list)) => {
            list.schema.maybe_index_of_column(column).map_or(value, |index| &list.expr[index])
        }
        _ => value,
    }
    .clone()
}

fn holds_floats(data_type: &DataType) -> bool {
    match plain_type(data_type) {
        DataType::Struct(fields) => fields.iter().any(|field| holds_floats(field.data_type())),
        other => item_type(other).map_or(other.is_floating(), holds_floats),
    }
}

/// A data frame's `write_table` adds no casts, so any at its top are the user's. SQL's `INSERT` adds
/// a projection that gives every column an alias, above the projection of its query.
fn is_from_sql(plan: &LogicalPlan) -> bool {
    let LogicalPlan::Projection(top) = plan else { return false };
    top.expr.iter().all(|column| matches!(column, Expr::Alias(_)))
        && !matches!(*top.input, LogicalPlan::TableScan(_) | LogicalPlan::Filter(_))
}

/// The expression, if it is a cast that was not written in SQL and that may lose a value.
pub fn added_cast<'a>(expr: &'a mut Expr, schema: &DFSchema) -> Option<&'a mut Cast> {
    let Expr::Cast(cast) = expr else { return None };
    let from = cast.expr.get_type(schema).ok()?;
    (may_lose(&from, cast.field.data_type()) && !is_written(cast)).then_some(cast)
}
