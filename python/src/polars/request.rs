//! Parses the arguments of an expression that calls the Polars plugin, and runs its operation.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::{Options, Threading, ValueSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_pickle::{HashableValue, Value};

use crate::column::Column;
use crate::column::ipc;
use crate::column::pending::PendingColumn;
use crate::ops::between::between;
use crate::ops::clip::clip;
use crate::ops::compare::compare;
use crate::ops::isclose::isclose;
use crate::ops::parse::parse_here;
use crate::ops::times::parse_unit;
use crate::ops::types::type_named;
use crate::ops::values::{cast, hash, membership};
use crate::polars::scalar;
use crate::polars::sets;
use crate::runtime::errors::to_python;

/// A batch of up to this many rows is computed on one thread. It comes from an engine that already
/// keeps every core busy.
const LONGEST_BATCH: usize = 1 << 19;

pub enum Request {
    Membership(Arc<ValueSet>),
    /// Any operation but `isin`. The map has `operation`, its options, and each scalar operand's
    /// text under the operand's name.
    Other(BTreeMap<String, String>),
}

impl Request {
    pub fn parse(kwargs: &[u8]) -> PyResult<Self> {
        if let Some(set) = sets::find(kwargs) {
            return Ok(Self::Membership(set));
        }
        let Ok(Value::Dict(entries)) = serde_pickle::value_from_slice(kwargs, Default::default())
        else {
            return Err(PyValueError::new_err("the expression's arguments are malformed"));
        };
        let (mut texts, mut values) = (BTreeMap::new(), None);
        for entry in entries {
            match entry {
                (HashableValue::String(name), Value::String(text)) => _ = texts.insert(name, text),
                (_, Value::Bytes(bytes)) => values = Some(ipc::from_ipc(&bytes)?),
                _ => {}
            }
        }
        let request = Self::Other(texts);
        let Some(values) = values else { return Ok(request) };
        let set = ValueSet::new(&values.whole()?, request.options()?).map_err(to_python)?;
        Ok(Self::Membership(sets::keep(kwargs, set)))
    }

    fn find(&self, name: &str) -> Option<&str> {
        match self {
            Self::Membership(_) => None,
            Self::Other(texts) => texts.get(name).map(String::as_str),
        }
    }

    fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or("")
    }

    fn options(&self) -> PyResult<Options> {
        let options = Options::new().with_nan(self.get("nan").parse().map_err(to_python)?);
        Ok(options.with_unit(parse_unit(self.find("unit"))?))
    }

    /// Whether the result has the type of the first operand, and not that of `output`.
    pub fn keeps_type(&self) -> bool {
        self.get("operation") == "clip"
    }

    /// The result's type. Branches go out as their codes.
    pub fn output(&self) -> PyResult<DataType> {
        Ok(match (self.get("operation"), self.get("to")) {
            ("compare" | "classify", _) => DataType::Int8,
            ("hash", _) => DataType::Int64,
            (_, "") => DataType::Boolean,
            (_, "bytes") => DataType::LargeBinary,
            (_, name) => type_named(name)?.0,
        })
    }

    pub fn run(&self, mut columns: Vec<Column>) -> PyResult<Vec<ArrayRef>> {
        // A literal or an aggregate arrives as one row, however long the batch is.
        if columns.iter().any(|column| column.rows() != 1) {
            columns.iter_mut().for_each(|column| column.is_scalar = column.rows() == 1);
        }
        let pending = self.plan(columns)?;
        let is_long = pending.rows > LONGEST_BATCH;
        pending.run_here(if is_long { Threading::Auto } else { Threading::Single })
    }

    fn plan(&self, columns: Vec<Column>) -> PyResult<PendingColumn> {
        let mut columns = columns.into_iter();
        let mut operand = |name: &str| {
            let found = self.find(name).map_or_else(|| columns.next(), scalar::read);
            found.ok_or_else(|| PyValueError::new_err("an operand is missing"))
        };
        if let Self::Membership(set) = self {
            return membership(set.clone(), &operand("a")?);
        }
        let (nan, raises) = (self.get("nan"), self.get("errors") == "raise");
        let unit = self.find("unit");
        match self.get("operation") {
            "clip" => clip(&operand("a")?, &operand("low")?, &operand("high")?, unit),
            "hash" => hash(&operand("a")?),
            "cast" => cast(&operand("a")?, &type_named(self.get("to"))?, raises),
            "parse" => {
                let to = type_named(self.get("to"))?;
                cast(&parse_here(&operand("a")?, &to, raises)?, &to, raises)
            }
            "join_key" => {
                let (options, column) = (self.options()?, operand("a")?);
                // Only the other side's type matters.
                let name = self.get("other");
                let other = type_named(name).map(|it| it.0).or_else(|_| name.parse());
                let other = arrow_array::new_empty_array(&other.map_err(to_python)?);
                PendingColumn::new(vec![column], self.output()?, move |piece| {
                    let options = options.with_threading(piece.threading);
                    Ok(options.join_keys(&piece.parts[0].array, &other as &dyn Array)?.0)
                })
            }
            "between" => {
                let closed = self.get("closed");
                between(&operand("a")?, &operand("low")?, &operand("high")?, closed, nan, unit)
            }
            "isclose" => isclose(
                &operand("left")?,
                &operand("right")?,
                &operand("rel_tol")?,
                &operand("abs_tol")?,
                unit,
            ),
            other => compare(
                other,
                &operand("left")?,
                &operand("right")?,
                nan,
                self.get("strategy"),
                unit,
            ),
        }
    }
}
