//! Tells a cast that is written in SQL from one that the SQL planner adds.
//!
//! The two are equal expressions, but only a written cast gets its type from the session's
//! `TypePlanner`. Ours gives out one shared field for each type, and the field's address is the mark.
//! So no name, plan or schema changes.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use datafusion::arrow::datatypes::{
    DECIMAL_DEFAULT_SCALE, DECIMAL128_MAX_PRECISION, DECIMAL256_MAX_PRECISION, DataType, Field,
    FieldRef,
};
use datafusion::common::Result;
use datafusion::logical_expr::Cast;
use datafusion::logical_expr::planner::TypePlanner;
use datafusion::sql::sqlparser::ast::{DataType as SqlType, ExactNumberInfo};

/// Whether this cast to a float or a decimal was written in SQL.
pub fn is_written(cast: &Cast) -> bool {
    shared_fields().get(&cast.field).is_some_and(|shared| Arc::ptr_eq(shared, &cast.field))
}

fn shared_fields() -> MutexGuard<'static, HashSet<FieldRef>> {
    static FIELDS: LazyLock<Mutex<HashSet<FieldRef>>> = LazyLock::new(Mutex::default);
    FIELDS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Holds the planner that the session had, which is asked first.
#[derive(Debug)]
pub struct MarkCasts(pub Option<Arc<dyn TypePlanner>>);

impl TypePlanner for MarkCasts {
    fn plan_type_field(&self, sql_type: &SqlType) -> Result<Option<FieldRef>> {
        let planned = self.0.as_ref().map(|planner| planner.plan_type_field(sql_type));
        let built_in = || Some(Arc::new(Field::new("", float_or_decimal(sql_type)?, true)));
        Ok(planned.transpose()?.flatten().or_else(built_in).map(|field| {
            if !field.data_type().is_numeric() {
                return field;
            }
            let mut fields = shared_fields();
            fields.insert(field.clone());
            fields.get(&field).cloned().unwrap_or(field)
        }))
    }
}

/// The type that the engine gives these names. `None` for one that it refuses.
fn float_or_decimal(sql_type: &SqlType) -> Option<DataType> {
    let (precision, scale) = match sql_type {
        SqlType::Float(_) | SqlType::Real | SqlType::Float4 => return Some(DataType::Float32),
        SqlType::Double(ExactNumberInfo::None) | SqlType::DoublePrecision | SqlType::Float8 => {
            return Some(DataType::Float64);
        }
        SqlType::Numeric(size) | SqlType::Decimal(size) => match *size {
            ExactNumberInfo::None => (DECIMAL128_MAX_PRECISION, DECIMAL_DEFAULT_SCALE),
            ExactNumberInfo::Precision(precision) => (precision.try_into().ok()?, 0),
            ExactNumberInfo::PrecisionAndScale(precision, scale) => {
                (precision.try_into().ok()?, scale.try_into().ok()?)
            }
        },
        _ => return None,
    };
    match precision {
        _ if precision == 0 || scale.unsigned_abs() > precision => None,
        ..=DECIMAL128_MAX_PRECISION => Some(DataType::Decimal128(precision, scale)),
        _ => (precision <= DECIMAL256_MAX_PRECISION)
            .then_some(DataType::Decimal256(precision, scale)),
    }
}
