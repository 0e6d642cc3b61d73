//! The error for a value that is lost.

use datafusion::arrow::array::Array;
use datafusion::arrow::compute::CastOptions;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::utils::quote_identifier;
use datafusion::common::{Column, DataFusionError, Result, ScalarValue};
use datafusion::logical_expr::Expr;

use crate::names::unshielded;
use crate::types::item_type;

/// What a message says about a conversion.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// Such as `coalesce(x, id)`.
    place: String,
    /// Such as `CAST(id AS DOUBLE)`.
    cast: String,
}

impl Site {
    pub fn new(value: &Expr, to: &DataType, place: String) -> Self {
        Self { place, cast: format!("CAST({} AS {})", sql_text(value), sql_type(to)) }
    }

    /// The error for a row that has no equal in the type `to`. If the engine could not even round
    /// it, that is the engine's own error.
    pub fn error(&self, values: &dyn Array, row: usize, to: &DataType) -> DataFusionError {
        let message = || -> Result<String> {
            let value = ScalarValue::try_from_array(values, row)?;
            let strictly = CastOptions { safe: false, ..CastOptions::default() };
            let rounded = value.cast_to_with_options(to, &strictly)?;
            Ok(format!(
                "exactcmp: {} would be rounded to {} in {}. If rounding is meant, write {}",
                digits(&value)?,
                digits(&rounded)?,
                self.place,
                self.cast
            ))
        };
        message().map_or_else(|error| error, DataFusionError::Execution)
    }
}

/// With no exponent and no padding. A float is what it prints as.
fn digits(value: &ScalarValue) -> Result<String> {
    Ok(match value.cast_to(&DataType::Float64)? {
        ScalarValue::Float64(Some(x)) if value.data_type().is_floating() => {
            if x.fract() == 0.0 {
                format!("{x:.0}")
            } else {
                value.to_string()
            }
        }
        _ => match array_value_to_string(&value.to_array()?, 0)? {
            text if text.contains('.') => text.trim_end_matches('0').trim_end_matches('.').into(),
            text => text,
        },
    })
}

/// An expression much as it was written: `id + 1`, and not `t.id + Int64(1)`.
pub fn sql_text(expr: &Expr) -> String {
    let simplified = |part: Expr| {
        let text = match &part {
            Expr::Column(column) | Expr::OuterReferenceColumn(_, column) => {
                // An aggregate's column has its call for a name.
                let is_call = column.name.contains('(');
                if is_call { column.name.clone() } else { quote_identifier(&column.name).into() }
            }
            Expr::Literal(value, _) if value.is_null() => "NULL".to_owned(),
            Expr::Literal(ScalarValue::Float64(Some(value)), _) => format!("{value:?}"),
            Expr::Literal(value, _) if value.data_type().is_numeric() => {
                array_value_to_string(&value.to_array()?, 0)?
            }
            Expr::Literal(value, _) => format!("'{value}'"),
            Expr::Cast(cast) => {
                format!("CAST({} AS {})", cast.expr, sql_type(cast.field.data_type()))
            }
            Expr::Alias(alias) => alias.expr.to_string(),
            _ => return unshielded(part),
        };
        Ok(Transformed::yes(Expr::Column(Column::new_unqualified(text))))
    };
    expr.clone()
        .transform_up(simplified)
        .map_or_else(|_| expr.to_string(), |it| it.data.to_string())
}

fn sql_type(data_type: &DataType) -> String {
    match data_type {
        DataType::Float32 => "FLOAT".to_owned(),
        DataType::Float64 => "DOUBLE".to_owned(),
        DataType::Decimal32(p, s)
        | DataType::Decimal64(p, s)
        | DataType::Decimal128(p, s)
        | DataType::Decimal256(p, s) => format!("DECIMAL({p}, {s})"),
        DataType::Dictionary(_, values) => sql_type(values),
        DataType::Struct(fields) => {
            let member =
                |field: &Field| format!("{} {}", field.name(), sql_type(field.data_type()));
            format!("STRUCT<{}>", fields.iter().map(|f| member(f)).collect::<Vec<_>>().join(", "))
        }
        other => item_type(other).map_or_else(|| other.to_string(), |item| sql_type(item) + "[]"),
    }
}
