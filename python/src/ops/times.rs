//! The option `unit`, which lets an operation compare times with numbers.

use arrow_schema::{DataType, TimeUnit};
use exactcmp::internal::{common_unit, unit_named};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::runtime::errors::{UNIT_OPTION, to_python};

pub fn parse_unit(name: Option<&str>) -> PyResult<Option<TimeUnit>> {
    name.map(unit_named).transpose().map_err(to_python)
}

/// The unit in which operands of these types are compared, if any is a time. It is a `TypeError`
/// if they have no order.
pub fn unit_for(types: &[&DataType], name: Option<&str>) -> PyResult<Option<TimeUnit>> {
    common_unit(types, parse_unit(name)?, UNIT_OPTION).map_err(PyTypeError::new_err)
}
