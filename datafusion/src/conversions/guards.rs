//! The functions that take the place of the engine's casts.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::interval_arithmetic::Interval;
use datafusion::logical_expr::preimage::PreimageResult;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ExprSchemable, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility, lit,
};
use exactcmp::Operator;
use exactcmp::internal::plain_type;

use super::messages::{Site, sql_text};
use super::values::{converted, may_lose};
use crate::constants::{constant, exactly_as, folded};
use crate::digits::{Digits, has_point};
use crate::functions::datum;
use crate::printed::{Floats, lost};

/// `value` in the type `to`, or an error for a row that is lost there. If none can be, this is
/// `value`, for the engine to cast. The error names `written` and `place`.
pub fn checked(
    value: Expr,
    written: &Expr,
    to: &DataType,
    schema: &DFSchema,
    place: impl Fn() -> String,
) -> Result<Expr> {
    if !needs_check(&value, to, schema)? {
        return Ok(with_own_digits(value, to));
    }
    let guard = Guard {
        name: format!("checked_as_{to}").to_lowercase(),
        to: to.clone(),
        site: Site::new(written, to, place()),
        signature: Signature::any(1, Volatility::Immutable),
    };
    Ok(ScalarUDF::from(guard).call(vec![value]))
}

/// A literal with a fraction may be rounded, and a constant that fits needs no check at each row.
pub fn needs_check(value: &Expr, to: &DataType, schema: &DFSchema) -> Result<bool> {
    let from = value.get_type(schema)?;
    // The engine's cast of a float can miss the decimal that it prints as.
    let fits = |value| !from.is_floating() && exactly_as(&value, plain_type(to)).is_some();
    Ok(may_lose(&from, to) && !is_fraction(value) && !constant(value).is_some_and(fits))
}

pub fn is_fraction(value: &Expr) -> bool {
    has_point(value) && folded(value).is_some()
}

pub fn is_guard(function: &ScalarUDF) -> bool {
    function.inner().is::<Guard>() || function.inner().is::<Extreme>()
}

/// The engine would make 1234567.899999999868928 of the literal 1234567.9.
fn with_own_digits(value: Expr, to: &DataType) -> Expr {
    let digits = (to.is_decimal() && has_point(&value)).then(|| Digits::of(&value)?.as_decimal(to));
    digits.flatten().filter(|digits| digits.data_type() == *to).map_or(value, lit)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Guard {
    name: String,
    to: DataType,
    site: Site,
    signature: Signature,
}

impl ScalarUDFImpl for Guard {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.to.clone())
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(arguments.arg_fields[0].as_ref().clone().with_data_type(self.to.clone())))
    }

    fn is_strict(&self) -> bool {
        true
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        mapped(&call.args[0], |values| converted(values, &self.to, &self.site))?
            .cast_to(&self.to, None)
    }

    /// The integers that equal a float literal, as a half-open range. A filter on a `UNION`'s column
    /// then compares the integers themselves, and still skips row groups.
    fn preimage(
        &self,
        arguments: &[Expr],
        literal: &Expr,
        context: &SimplifyContext,
    ) -> Result<PreimageResult> {
        let from = context.get_data_type(&arguments[0])?;
        let range = || {
            let float = constant(literal).filter(|_| from.is_integer() && self.to.is_floating())?;
            let float = f64::try_from(float.cast_to(&DataType::Float64).ok()?).ok()?;
            let integer = |whole: f64, step| {
                let value = exactly_as(&whole.into(), &from)?;
                value.add_checked(exactly_as(&ScalarValue::Int8(Some(step)), &from)?).ok()
            };
            Interval::try_new(integer(float.ceil(), 0)?, integer(float.floor(), 1)?).ok()
        };
        Ok(range().map_or(PreimageResult::None, |range| PreimageResult::Range {
            expr: arguments[0].clone(),
            interval: range.into(),
        }))
    }
}

/// A call of `greatest` or `least` that fails only if the value it chooses is lost. `beats` is how
/// that value compares with the others.
pub fn extreme(
    call: ScalarFunction,
    beats: Operator,
    to: &DataType,
    schema: &DFSchema,
) -> Result<Expr> {
    let place = sql_text(&Expr::ScalarFunction(call.clone()));
    let sites = call.args.iter().map(|value| Site::new(value, to, place.clone())).collect();
    let argument = |value: Expr| match needs_check(&value, to, schema)? {
        true => Ok(value),
        false => with_own_digits(value, to).cast_to(to, schema),
    };
    let arguments = call.args.into_iter().map(argument).collect::<Result<_>>()?;
    let (name, signature) =
        (format!("checked_{}", call.func.name()), Signature::variadic_any(Volatility::Immutable));
    let function = Extreme { name, function: call.func, beats, to: to.clone(), sites, signature };
    Ok(ScalarUDF::from(function).call(arguments))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Extreme {
    name: String,
    function: Arc<ScalarUDF>,
    beats: Operator,
    to: DataType,
    sites: Vec<Site>,
    signature: Signature,
}

impl ScalarUDFImpl for Extreme {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.to.clone())
    }

    /// A value that is lost becomes a null, which the engine's function passes over. The result is
    /// right if it beats that value.
    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let convert = |values: &ArrayRef| match *values.data_type() == self.to {
            true => Ok(values.clone()),
            false => Floats::Printed.cast_or_null(values, &self.to),
        };
        let kept = call.args.iter().map(|it| mapped(it, convert)).collect::<Result<Vec<_>>>()?;
        let originals = std::mem::replace(&mut call.args, kept.clone());
        let field = Arc::new(Field::new("", self.to.clone(), true));
        call.arg_fields = vec![field; kept.len()];
        let rows = call.number_rows;
        let result = self.function.invoke_with_args(call)?;
        // The engine evaluates the constants of an IN list on a batch with no rows.
        let rows = if matches!(result, ColumnarValue::Scalar(_)) { 1 } else { rows };
        for ((original, kept), site) in originals.iter().zip(&kept).zip(&self.sites) {
            if null_count(kept) == null_count(original) {
                continue;
            }
            let values = original.to_array(rows)?;
            let is_beaten = Floats::Printed.compare(self.beats, &*datum(&result)?, &values)?;
            let is_beaten = match is_beaten.nulls() {
                Some(valid) => is_beaten.values() & valid.inner(),
                None => is_beaten.values().clone(),
            };
            let is_chosen = lost(&values, &kept.to_array(rows)?)?.values() & &!&is_beaten;
            if let Some(row) = is_chosen.set_indices().next() {
                return Err(site.error(&values, row, &self.to));
            }
        }
        Ok(result)
    }
}

fn null_count(value: &ColumnarValue) -> usize {
    match value {
        ColumnarValue::Array(values) => values.logical_null_count(),
        ColumnarValue::Scalar(value) => value.is_null().into(),
    }
}

fn mapped(
    value: &ColumnarValue,
    convert: impl Fn(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ColumnarValue> {
    Ok(match value {
        ColumnarValue::Array(values) => convert(values)?.into(),
        ColumnarValue::Scalar(value) => {
            ScalarValue::try_from_array(&convert(&value.to_array()?)?, 0)?.into()
        }
    })
}
