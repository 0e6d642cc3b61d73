//! The SQL functions. Their parameters are ANY, so DuckDB casts nothing.

use std::ffi::CString;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::internal::{compare_printed, floats_unless_lost, lost_in_float, operator_word};
use exactcmp::{NanRule, Operator, Options, Threading};
use libduckdb_sys as ffi;

use crate::types::LogicalType;
use crate::write::Output;
use crate::{Result, failure_of, read};

#[derive(Clone, Copy)]
enum Function {
    Comparison(Operator),
    Bigint,
    Key,
    /// For `rewrite`: a comparison in which a float against a decimal counts as what it prints as.
    Printed(Operator),
    /// For `rewrite`: the nearest float, or NULL if the value is lost in it.
    Double,
    Float,
    /// For `rewrite`: whether the value is lost in a DOUBLE, which takes less time to tell.
    Lost,
}

static FUNCTIONS: [Function; 17] = [
    Function::Comparison(Operator::Eq),
    Function::Comparison(Operator::NotEq),
    Function::Comparison(Operator::Lt),
    Function::Comparison(Operator::LtEq),
    Function::Comparison(Operator::Gt),
    Function::Comparison(Operator::GtEq),
    Function::Bigint,
    Function::Key,
    Function::Printed(Operator::Eq),
    Function::Printed(Operator::NotEq),
    Function::Printed(Operator::Lt),
    Function::Printed(Operator::LtEq),
    Function::Printed(Operator::Gt),
    Function::Printed(Operator::GtEq),
    Function::Double,
    Function::Float,
    Function::Lost,
];

impl Function {
    /// Its name, its number of arguments, and its result.
    fn signature(self) -> (String, u64, ffi::DUCKDB_TYPE) {
        let boolean = ffi::DUCKDB_TYPE_DUCKDB_TYPE_BOOLEAN;
        match self {
            Self::Comparison(operator) => {
                (format!("exact_{}", operator_word(operator)), 2, boolean)
            }
            Self::Printed(operator) => {
                (format!("exactcmp_{}", operator_word(operator)), 2, boolean)
            }
            Self::Bigint => ("exact_bigint".into(), 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGINT),
            Self::Key => ("exact_key".into(), 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_BLOB),
            Self::Double => ("exactcmp_double".into(), 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE),
            Self::Float => ("exactcmp_float".into(), 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_FLOAT),
            Self::Lost => ("exactcmp_lost".into(), 1, boolean),
        }
    }

    /// # Safety
    /// The output must have the type in the signature.
    unsafe fn run(self, arguments: &[ArrayRef], output: Output) -> Result<()> {
        // DuckDB has the threads.
        let options = Options::new().with_nan(NanRule::Greatest).with_threading(Threading::Single);
        let first = &arguments[0];
        let integers = || options.cast_or_null(first, &DataType::Int64);
        let floats = |to| floats_unless_lost(&options, first, &to);
        unsafe {
            match self {
                Self::Comparison(operator) => {
                    output.booleans(&options.apply(operator, first, &arguments[1])?);
                }
                Self::Printed(operator) => {
                    output.booleans(&compare_printed(&options, operator, first, &arguments[1])?);
                }
                Self::Bigint => output.numbers::<Int64Type>(&integers()?),
                Self::Double => output.numbers::<Float64Type>(&floats(DataType::Float64)?),
                Self::Float => output.numbers::<Float32Type>(&floats(DataType::Float32)?),
                Self::Lost => {
                    output.booleans(&lost_in_float(&options, first, &DataType::Float64)?.into());
                }
                Self::Key => {
                    let integers = integers()?;
                    let has_others = integers.null_count() > first.logical_null_count();
                    let others = has_others.then(|| options.key(first)).transpose()?;
                    output.keys(integers.as_primitive(), others.as_ref());
                }
            }
        }
        Ok(())
    }
}

/// # Safety
/// The connection must be open.
pub unsafe fn register(connection: ffi::duckdb_connection) -> Result<()> {
    let any = LogicalType::new(ffi::DUCKDB_TYPE_DUCKDB_TYPE_ANY);
    for function in &FUNCTIONS {
        let (text, arguments, result) = function.signature();
        let name = CString::new(text.as_str())?;
        // SAFETY: DuckDB copies the name and the types, and only reads the static `function`.
        let state = unsafe {
            let mut scalar = ffi::duckdb_create_scalar_function();
            ffi::duckdb_scalar_function_set_name(scalar, name.as_ptr());
            (0..arguments)
                .for_each(|_| ffi::duckdb_scalar_function_add_parameter(scalar, any.handle()));
            ffi::duckdb_scalar_function_set_return_type(scalar, LogicalType::new(result).handle());
            let which = (&raw const *function).cast_mut().cast();
            ffi::duckdb_scalar_function_set_extra_info(scalar, which, None);
            ffi::duckdb_scalar_function_set_bind(scalar, Some(bind));
            // Or DuckDB would answer for a Parquet row group from its statistics, which omit NaN.
            // The conversions are given no floats.
            if !matches!(function, Function::Double | Function::Float | Function::Lost) {
                ffi::duckdb_scalar_function_set_volatile(scalar);
            }
            ffi::duckdb_scalar_function_set_function(scalar, Some(execute));
            let state = ffi::duckdb_register_scalar_function(connection, scalar);
            ffi::duckdb_destroy_scalar_function(&mut scalar);
            state
        };
        if state != ffi::DuckDBSuccess {
            return Err(format!("cannot add the function {text}").into());
        }
    }
    Ok(())
}

unsafe extern "C" fn bind(info: ffi::duckdb_bind_info) {
    // SAFETY: each index is below the count, and each handle is a new one.
    let type_of = |index| unsafe {
        let mut argument = ffi::duckdb_scalar_function_bind_get_argument(info, index);
        let logical = LogicalType::owning(ffi::duckdb_expression_return_type(argument));
        ffi::duckdb_destroy_expression(&mut argument);
        logical
    };
    let failure = failure_of(|| {
        let count = unsafe { ffi::duckdb_scalar_function_bind_get_argument_count(info) };
        let types: Vec<_> = (0..count).map(type_of).collect();
        let job = match &types[..] {
            _ if types.iter().all(LogicalType::may_be_number) => return Ok(()),
            [left, right] => format!("compare {} with {}", left.name(), right.name()),
            _ => format!("make a key of {}", types[0].name()),
        };
        let advice = "cast what is not a number to an integer, decimal or float type first";
        Err(format!("cannot {job}; {advice}").into())
    });
    if let Some(message) = failure {
        unsafe { ffi::duckdb_scalar_function_bind_set_error(info, message.as_ptr()) };
    }
}

unsafe extern "C" fn execute(
    info: ffi::duckdb_function_info,
    input: ffi::duckdb_data_chunk,
    output: ffi::duckdb_vector,
) {
    // SAFETY: `register` set the extra info and the result's type. DuckDB flattens the input, and
    // no array outlives the call.
    let failure = failure_of(|| unsafe {
        let function = *ffi::duckdb_scalar_function_get_extra_info(info).cast::<Function>();
        let rows = ffi::duckdb_data_chunk_get_size(input) as usize;
        let argument = |index| read::column(ffi::duckdb_data_chunk_get_vector(input, index), rows);
        let arguments = (0..ffi::duckdb_data_chunk_get_column_count(input))
            .map(argument)
            .collect::<Result<Vec<_>>>()?;
        function.run(&arguments, Output::new(output))
    });
    if let Some(message) = failure {
        unsafe { ffi::duckdb_scalar_function_set_error(info, message.as_ptr()) };
    }
}
