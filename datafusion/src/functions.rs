//! The core's kernels as scalar functions. None of them has its arguments cast.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Datum, LargeListArray, Scalar};
use datafusion::arrow::compute::{cast, nullif};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    self, ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl,
    Signature, Volatility,
};
use exactcmp::{NanRule, Operator, Options, Threading};

use crate::coercion::plain;
use crate::constants::bounded;

/// Each operator, with its name, the engine's own, and the one that takes its sides swapped.
const OPERATORS: [(Operator, &str, logical_expr::Operator, Operator); 8] = {
    use Operator::{Distinct, Eq, Gt, GtEq, Lt, LtEq, NotDistinct, NotEq};
    use logical_expr::Operator as Native;
    [
        (Eq, "exact_eq", Native::Eq, Eq),
        (NotEq, "exact_ne", Native::NotEq, NotEq),
        (Lt, "exact_lt", Native::Lt, Gt),
        (LtEq, "exact_le", Native::LtEq, GtEq),
        (Gt, "exact_gt", Native::Gt, Lt),
        (GtEq, "exact_ge", Native::GtEq, LtEq),
        (Distinct, "exact_distinct", Native::IsDistinctFrom, Distinct),
        (NotDistinct, "exact_not_distinct", Native::IsNotDistinctFrom, NotDistinct),
    ]
};

const SHIELDED: &str = "implied_";

/// The engine has spread its partitions over the cores already.
pub fn engine() -> Options {
    Options::new().with_nan(NanRule::Greatest).with_threading(Threading::Single)
}

pub fn native_operator(operator: Operator) -> logical_expr::Operator {
    OPERATORS[operator as usize].2
}

pub fn exact_operator(native: logical_expr::Operator) -> Option<Operator> {
    OPERATORS.iter().find(|entry| entry.2 == native).map(|entry| entry.0)
}

/// The operator of a call to one of the comparisons.
pub fn operator_of(function: &ScalarUDF) -> Option<Operator> {
    match function.inner().downcast_ref::<Function>()?.job {
        Job::Compare(operator) => Some(operator),
        _ => None,
    }
}

pub fn comparison(operator: Operator) -> Arc<ScalarUDF> {
    Arc::new(Function::udf(OPERATORS[operator as usize].1.to_owned(), Job::Compare(operator), 2))
}

/// An operator that the engine will not coerce, and that still names its column as one.
pub fn shielded(operator: Operator, left: Expr, right: Expr) -> Expr {
    Function::udf(SHIELDED.to_owned() + OPERATORS[operator as usize].1, Job::Compare(operator), 2)
        .call(vec![left, right])
}

pub fn is_shielded(function: &ScalarUDF) -> bool {
    function.name().starts_with(SHIELDED)
}

/// The same value in another type, or a null if it has none there.
pub fn cast_or_null(value: Expr, to: &DataType) -> Expr {
    // The engine tells expressions apart by name.
    Function::udf(format!("exact_as_{to}").to_lowercase(), Job::Cast(to.clone()), 1)
        .call(vec![value])
}

/// Bytes that are equal exactly where the values are. A list gives a list of them.
pub fn key(value: Expr) -> Expr {
    Function::udf("exact_key".to_owned(), Job::Key, 1).call(vec![value])
}

pub fn null_if(arguments: Vec<Expr>) -> Expr {
    Function::udf("exact_nullif".to_owned(), Job::NullIf, 2).call(arguments)
}

pub fn item_type(list: &DataType) -> Option<&DataType> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView};
    match list {
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => Some(item.data_type()),
        _ => None,
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Job {
    Compare(Operator),
    Cast(DataType),
    Key,
    NullIf,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function {
    name: String,
    job: Job,
    signature: Signature,
}

impl Function {
    fn udf(name: String, job: Job, arguments: usize) -> ScalarUDF {
        Self { name, job, signature: Signature::any(arguments, Volatility::Immutable) }.into()
    }
}

impl ScalarUDFImpl for Function {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema_name(&self, arguments: &[Expr]) -> Result<String> {
        let names: Vec<_> =
            arguments.iter().map(|argument| argument.schema_name().to_string()).collect();
        Ok(match self.job {
            Job::Compare(operator) if self.name.starts_with(SHIELDED) => {
                names.join(&format!(" {} ", native_operator(operator)))
            }
            _ => format!("{}({})", self.name, names.join(",")),
        })
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(match (&self.job, types) {
            (Job::Compare(_), [left, right]) if !types.iter().all(exactcmp::is_numeric) => {
                return plan_err!(
                    "{} cannot compare {left} with {right}; cast both to numbers first",
                    self.name
                );
            }
            (Job::Compare(_), _) => DataType::Boolean,
            (Job::Cast(to), _) => to.clone(),
            (Job::Key, [list]) if item_type(list).is_some() => {
                DataType::new_large_list(DataType::LargeBinary, true)
            }
            (Job::Key, _) => DataType::LargeBinary,
            // A run-end array has no nulls of its own to set.
            (Job::NullIf, _) => plain(&types[0]).clone(),
        })
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        let types: Vec<_> =
            arguments.arg_fields.iter().map(|field| field.data_type().clone()).collect();
        let is_nullable = match self.job {
            Job::Compare(Operator::Distinct | Operator::NotDistinct) => false,
            Job::Cast(_) | Job::NullIf => true,
            _ => arguments
                .arg_fields
                .iter()
                .any(|field| field.is_nullable() || !field.data_type().is_numeric()),
        };
        Ok(Arc::new(Field::new(&self.name, self.return_type(&types)?, is_nullable)))
    }

    fn is_strict(&self) -> bool {
        !matches!(self.job, Job::Compare(Operator::Distinct | Operator::NotDistinct) | Job::NullIf)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let is_constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let first = || call.args[0].to_array(if is_constant { 1 } else { call.number_rows });
        let compare = |operator| -> Result<_> {
            Ok(engine().apply(operator, &*datum(&call.args[0])?, &*datum(&call.args[1])?)?)
        };
        let result: ArrayRef = match &self.job {
            Job::Compare(operator) => Arc::new(compare(*operator)?),
            Job::Cast(to) => engine().cast_or_null(&first()?, to)?,
            Job::Key => keys(&first()?)?,
            Job::NullIf => nullif(&cast(&first()?, call.return_type())?, &compare(Operator::Eq)?)?,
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
            bounded(column, &context.get_data_type(column)?, operator, value)
        };
        let simpler = match (&self.job, &arguments[..]) {
            (&Job::Compare(operator), [column, Expr::Literal(value, _)]) => {
                bound(column, operator, value)?
            }
            (&Job::Compare(operator), [Expr::Literal(value, _), column]) => {
                bound(column, OPERATORS[operator as usize].3, value)?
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
