//! The core's kernels as scalar functions. None of them has its arguments cast.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Datum, Float64Array, LargeBinaryArray, LargeListArray, Scalar,
};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{cast, nullif};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};
use exactcmp::Operator;
use exactcmp::internal::{mirrored, operator_word, plain_type};

use crate::constants::bounded;
use crate::operators::{engine, native_operator};
use crate::printed::{Floats, lost};
use crate::types::item_type;

const SHIELDED: &str = "implied_exact_";

/// The operator of a call to one of the comparisons, and its rule for floats.
pub fn comparison_of(function: &ScalarUDF) -> Option<(Operator, Floats)> {
    match function.inner().downcast_ref::<Function>()?.operation {
        Operation::Compare(operator, floats) => Some((operator, floats)),
        _ => None,
    }
}

pub fn comparison(operator: Operator, floats: Floats) -> Arc<ScalarUDF> {
    let name = format!("{}_{}", prefix(floats), operator_word(operator));
    Arc::new(Function::udf(name, Operation::Compare(operator, floats), 2))
}

/// The engine tells expressions apart by name.
fn prefix(floats: Floats) -> &'static str {
    match floats {
        Floats::Exact => "exact",
        Floats::Printed => "printed",
    }
}

/// An operator that the engine will not coerce, and that still names its column as one.
pub fn shielded(operator: Operator, left: Expr, right: Expr) -> Expr {
    let name = SHIELDED.to_owned() + operator_word(operator);
    Function::udf(name, Operation::Compare(operator, Floats::Printed), 2).call(vec![left, right])
}

pub fn is_shielded(function: &ScalarUDF) -> bool {
    function.name().starts_with(SHIELDED)
}

/// The same value in another type, or a null if it has none there.
pub fn cast_or_null(value: Expr, to: &DataType, floats: Floats) -> Expr {
    let name = format!("{}_as_{to}", prefix(floats)).to_lowercase();
    Function::udf(name, Operation::Cast(to.clone(), floats), 1).call(vec![value])
}

/// Bytes that are equal exactly where the values are. A list gives a list of them.
pub fn key(value: Expr) -> Expr {
    Function::udf("exact_key".to_owned(), Operation::Key, 1).call(vec![value])
}

/// The key of the value that equals this one in another type, with a float as what it prints as.
/// If there is none, it is bytes that are no number's key.
pub fn key_in(value: Expr, data_type: &DataType) -> Expr {
    let name = format!("printed_key_in_{data_type}").to_lowercase();
    Function::udf(name, Operation::KeyIn(data_type.clone()), 1).call(vec![value])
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
    Compare(Operator, Floats),
    Cast(DataType, Floats),
    IsNan,
    Key,
    KeyIn(DataType),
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
            Operation::Compare(operator, _) if self.name.starts_with(SHIELDED) => {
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
            (Operation::Compare(..), [left, right]) if !types.iter().all(exactcmp::is_numeric) => {
                return plan_err!(
                    "{} cannot compare {left} with {right}; cast both to numbers first",
                    self.name
                );
            }
            (Operation::Compare(..) | Operation::IsNan, _) => DataType::Boolean,
            (Operation::Cast(to, _), _) => to.clone(),
            (Operation::Key, [list]) if item_type(list).is_some() => {
                DataType::new_large_list(DataType::LargeBinary, true)
            }
            (Operation::Key | Operation::KeyIn(_), _) => DataType::LargeBinary,
            // A run-end array has no nulls of its own to set.
            (Operation::NullIf, _) => plain_type(&types[0]).clone(),
        })
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        let types: Vec<_> =
            arguments.arg_fields.iter().map(|field| field.data_type().clone()).collect();
        let is_nullable = match self.operation {
            Operation::Compare(Operator::Distinct | Operator::NotDistinct, _) => false,
            Operation::Cast(..) | Operation::NullIf => true,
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
            Operation::Compare(Operator::Distinct | Operator::NotDistinct, _) | Operation::NullIf
        )
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let first = || call.args[0].to_array(if is_constant { 1 } else { call.number_rows });
        let compare = |operator, floats: Floats| {
            floats.compare(operator, &*datum(&call.args[0])?, &*datum(&call.args[1])?)
        };
        let result: ArrayRef = match &self.operation {
            &Operation::Compare(operator, floats) => Arc::new(compare(operator, floats)?),
            Operation::Cast(to, floats) => floats.cast_or_null(&first()?, to)?,
            Operation::IsNan => {
                let infinity = Float64Array::new_scalar(f64::INFINITY);
                Arc::new(engine().apply(Operator::Gt, &first()?, &infinity)?)
            }
            Operation::Key => keys(&first()?)?,
            Operation::KeyIn(to) => {
                let values = first()?;
                let converted = Floats::Printed.cast_or_null(&values, to)?;
                let no_key = LargeBinaryArray::new_scalar([]);
                zip(&lost(&values, &converted)?, &no_key, &keys(&converted)?)?
            }
            Operation::NullIf => {
                let is_equal = compare(Operator::Eq, Floats::Printed)?;
                nullif(&cast(&first()?, call.return_type())?, &is_equal)?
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
        let bound = |column, operator, value, floats| {
            let data_type = context.get_data_type(column)?;
            let with_nan = |test, holds| minding_nan(test, column, &data_type, holds);
            bounded(column, &data_type, operator, value, floats, with_nan)
        };
        let simpler = match (&self.operation, &arguments[..]) {
            (&Operation::Compare(operator, floats), [column, Expr::Literal(value, _)]) => {
                bound(column, operator, value, floats)?
            }
            (&Operation::Compare(operator, floats), [Expr::Literal(value, _), column]) => {
                bound(column, mirrored(operator), value, floats)?
            }
            _ => None,
        };
        Ok(simpler.map_or(ExprSimplifyResult::Original(arguments), ExprSimplifyResult::Simplified))
    }
}

pub fn datum(value: &ColumnarValue) -> Result<Box<dyn Datum>> {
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
