//! The SQL functions. Their parameters are ANY, so DuckDB casts nothing.

use std::ffi::CString;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::internal::operator_word;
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
}

static FUNCTIONS: [Function; 8] = [
    Function::Comparison(Operator::Eq),
    Function::Comparison(Operator::NotEq),
    Function::Comparison(Operator::Lt),
    Function::Comparison(Operator::LtEq),
    Function::Comparison(Operator::Gt),
    Function::Comparison(Operator::GtEq),
    Function::Bigint,
    Function::Key,
];

impl Function {
    /// Its name after `exact_`, its number of arguments, and its result.
    fn signature(self) -> (&'static str, u64, ffi::DUCKDB_TYPE) {
        match self {
            Self::Comparison(operator) => {
                (operator_word(operator), 2, ffi::DUCKDB_TYPE_DUCKDB_TYPE_BOOLEAN)
            }
            Self::Bigint => ("bigint", 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_BIGINT),
            Self::Key => ("key", 1, ffi::DUCKDB_TYPE_DUCKDB_TYPE_BLOB),
        }
    }

    /// # Safety
    /// The output must have the type in the signature.
    unsafe fn run(self, arguments: &[ArrayRef], output: Output) -> Result<()> {
        // DuckDB has the threads.
        let options = Options::new().with_nan(NanRule::Greatest).with_threading(Threading::Single);
        let first = &arguments[0];
        if let Self::Comparison(operator) = self {
            unsafe { output.booleans(&options.apply(operator, first, &arguments[1])?) };
            return Ok(());
        }
        let integers = options.cast_or_null(first, &DataType::Int64)?;
        if let Self::Bigint = self {
            unsafe { output.integers(integers.as_primitive()) };
            return Ok(());
        }
        let has_others = integers.null_count() > first.logical_null_count();
        let others = has_others.then(|| options.key(first)).transpose()?;
        unsafe { output.keys(integers.as_primitive(), others.as_ref()) };
        Ok(())
    }
}

/// # Safety
/// The connection must be open.
pub unsafe fn register(connection: ffi::duckdb_connection) -> Result<()> {
    let any = LogicalType::new(ffi::DUCKDB_TYPE_DUCKDB_TYPE_ANY);
    for function in &FUNCTIONS {
        let (word, arguments, result) = function.signature();
        let name = CString::new(format!("exact_{word}"))?;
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
            ffi::duckdb_scalar_function_set_volatile(scalar);
            ffi::duckdb_scalar_function_set_function(scalar, Some(execute));
            let state = ffi::duckdb_register_scalar_function(connection, scalar);
            ffi::duckdb_destroy_scalar_function(&mut scalar);
            state
        };
        if state != ffi::DuckDBSuccess {
            return Err(format!("cannot add the function exact_{word}").into());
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
        let arguments = (0..function.signature().1).map(argument).collect::<Result<Vec<_>>>()?;
        function.run(&arguments, Output::new(output))
    });
    if let Some(message) = failure {
        unsafe { ffi::duckdb_scalar_function_set_error(info, message.as_ptr()) };
    }
}
