//! The core's kernels as scalar functions. None of them has its arguments cast.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Datum, Float64Array, LargeListArray, Scalar,
};
use datafusion::arrow::compute::{cast, nullif};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};
use exactcmp::Operator;
use exactcmp::internal::{mirrored, plain_type};

use crate::constants::bounded;
use crate::operators::{engine, function_name, native_operator};
use crate::types::item_type;

const SHIELDED: &str = "implied_";

/// The operator of a call to one of the comparisons.
pub fn operator_of(function: &ScalarUDF) -> Option<Operator> {
    match function.inner().downcast_ref::<Function>()?.operation {
        Operation::Compare(operator) => Some(operator),
        _ => None,
    }
}

pub fn comparison(operator: Operator) -> Arc<ScalarUDF> {
    Arc::new(Function::udf(function_name(operator), Operation::Compare(operator), 2))
}

/// An operator that the engine will not coerce, and that still names its column as one.
pub fn shielded(operator: Operator, left: Expr, right: Expr) -> Expr {
    Function::udf(SHIELDED.to_owned() + &function_name(operator), Operation::Compare(operator), 2)
        .call(vec![left, right])
}

pub fn is_shielded(function: &ScalarUDF) -> bool {
    function.name().starts_with(SHIELDED)
}

/// The same value in another type, or a null if it has none there.
pub fn cast_or_null(value: Expr, to: &DataType) -> Expr {
    // The engine tells expressions apart by name.
    Function::udf(format!("exact_as_{to}").to_lowercase(), Operation::Cast(to.clone()), 1)
        .call(vec![value])
}

/// Bytes that are equal exactly where the values are. A list gives a list of them.
pub fn key(value: Expr) -> Expr {
    Function::udf("exact_key".to_owned(), Operation::Key, 1).call(vec![value])
}

/// A test of a column against numbers, with the answer for NaN spelled out.
///
/// Parquet's statistics leave NaN out, and the engine puts one whose sign bit is set below
/// everything. It skips no row group by the first form, nor by the second once that is negated.
pub fn minding_nan(test: Expr, column: &Expr, values: &DataType, holds_for_nan: bool) -> Expr {
    match (plain_type(values).is_floating(), holds_for_nan) {
        (false, _) => test,
        (true, true) => test.or(is_nan(column.clone())),
        (true, false) => test.and(!is_nan(column.clone())),
    }
}

fn is_nan(value: Expr) -> Expr {
    Function::udf("exact_is_nan".to_owned(), Operation::IsNan, 1).call(vec![value])
}

pub fn null_if(arguments: Vec<Expr>) -> Expr {
    Function::udf("exact_nullif".to_owned(), Operation::NullIf, 2).call(arguments)
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Operation {
    Compare(Operator),
    Cast(DataType),
    IsNan,
    Key,
    NullIf,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function {
    name: String,
    operation: Operation,
    signature: Signature,
}

impl Function {
    fn udf(name: String, operation: Operation, arguments: usize) -> ScalarUDF {
        Self { name, operation, signature: Signature::any(arguments, Volatility::Immutable) }.into()
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema_name(&self, arguments: &[Expr]) -> Result<String> {
        let names: Vec<_> =
            arguments.iter().map(|argument| argument.schema_name().to_string()).collect();
        Ok(match self.operation {
            Operation::Compare(operator) if self.name.starts_with(SHIELDED) => {
                names.join(&format!(" {} ", native_operator(operator)))
            }
            _ => format!("{}({})", self.name, names.join(",")),
        })
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(match (&self.operation, types) {
            (Operation::Compare(_), [left, right]) if !types.iter().all(exactcmp::is_numeric) => {
                return plan_err!(
                    "{} cannot compare {left} with {right}; cast both to numbers first",
                    self.name
                );
            }
            (Operation::Compare(_) | Operation::IsNan, _) => DataType::Boolean,
            (Operation::Cast(to), _) => to.clone(),
            (Operation::Key, [list]) if item_type(list).is_some() => {
                DataType::new_large_list(DataType::LargeBinary, true)
            }
            (Operation::Key, _) => DataType::LargeBinary,
            // A run-end array has no nulls of its own to set.
            (Operation::NullIf, _) => plain_type(&types[0]).clone(),
        })
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        let types: Vec<_> =
            arguments.arg_fields.iter().map(|field| field.data_type().clone()).collect();
        let is_nullable = match self.operation {
            Operation::Compare(Operator::Distinct | Operator::NotDistinct) => false,
            Operation::Cast(_) | Operation::NullIf => true,
            _ => arguments
                .arg_fields
                .iter()
                .any(|field| field.is_nullable() || !field.data_type().is_numeric()),
        };
        Ok(Arc::new(Field::new(&self.name, self.return_type(&types)?, is_nullable)))
    }

    fn is_strict(&self) -> bool {
        !matches!(
            self.operation,
            Operation::Compare(Operator::Distinct | Operator::NotDistinct) | Operation::NullIf
        )
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let first = || call.args[0].to_array(if is_constant { 1 } else { call.number_rows });
        let compare = |operator| -> Result<_> {
            Ok(engine().apply(operator, &*datum(&call.args[0])?, &*datum(&call.args[1])?)?)
        };
        let result: ArrayRef = match &self.operation {
            Operation::Compare(operator) => Arc::new(compare(*operator)?),
            Operation::Cast(to) => engine().cast_or_null(&first()?, to)?,
            Operation::IsNan => {
                let infinity = Float64Array::new_scalar(f64::INFINITY);
                Arc::new(engine().apply(Operator::Gt, &first()?, &infinity)?)
            }
            Operation::Key => keys(&first()?)?,
            Operation::NullIf => {
                nullif(&cast(&first()?, call.return_type())?, &compare(Operator::Eq)?)?
            }
        };
        Ok(if is_constant {
            ScalarValue::try_from_array(&result, 0)?.into()
        } else {
            result.into()
        })
    }

    /// By now the optimizer has folded constants, and parameters have their values.
    fn simplify(
        &self,
        arguments: Vec<Expr>,
        context: &SimplifyContext,
    ) -> Result<ExprSimplifyResult> {
        let bound = |column, operator, value| {
            let data_type = context.get_data_type(column)?;
            let with_nan = |test, holds| minding_nan(test, column, &data_type, holds);
            bounded(column, &data_type, operator, value, with_nan)
        };
        let simpler = match (&self.operation, &arguments[..]) {
            (&Operation::Compare(operator), [column, Expr::Literal(value, _)]) => {
                bound(column, operator, value)?
            }
            (&Operation::Compare(operator), [Expr::Literal(value, _), column]) => {
                bound(column, mirrored(operator), value)?
            }
            _ => None,
        };
        Ok(simpler.map_or(ExprSimplifyResult::Original(arguments), ExprSimplifyResult::Simplified))
    }
}

fn datum(value: &ColumnarValue) -> Result<Box<dyn Datum>> {
    Ok(match value {
        ColumnarValue::Array(array) => Box::new(array.clone()),
        ColumnarValue::Scalar(scalar) => Box::new(Scalar::new(scalar.to_array()?)),
    })
}

fn keys(values: &ArrayRef) -> Result<ArrayRef> {
    let Some(item) = item_type(values.data_type()) else {
        return Ok(Arc::new(engine().key(values)?));
    };
    let lists = cast(values, &DataType::new_large_list(item.clone(), true))?;
    let lists = lists.as_list::<i64>();
    let field = Arc::new(Field::new_list_field(DataType::LargeBinary, true));
    Ok(Arc::new(LargeListArray::try_new(
        field,
        lists.offsets().clone(),
        keys(lists.values())?,
        lists.nulls().cloned(),
    )?))
}
