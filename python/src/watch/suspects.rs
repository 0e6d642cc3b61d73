//! Finds the suspects of a result.
//!
//! A *suspect* is a float so large that floats skip integers there, or a large integer in a column
//! where every one is a float's value. Suspects are rare, so a result is scanned for them first,
//! and its sources are searched only if it has any.

use std::any::TypeId;
use std::ops::Range;

use exactcmp::internal::Precision;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyString};

use super::walk::{Cell, Name, Native, Visitor, Walk};

pub fn bits_of(precision: Precision) -> u32 {
    match precision {
        Precision::Half => 11,
        Precision::Single => 24,
        Precision::Double => 53,
    }
}

pub fn is_large(float: f64, precision: Precision) -> bool {
    float.is_finite() && float.abs() >= (1_u64 << bits_of(precision)) as f64
}

/// The float that a cell becomes, and whether that loses it. A float is never lost: it was inexact
/// before. Neither is a constant such as `Decimal("6.02e23")`, whose exponent says the same.
pub fn as_float(cell: &Cell, precision: Precision) -> (f64, bool) {
    match cell {
        Cell::Float(float, _) if precision == Precision::Single => {
            (f64::from(*float as f32), false)
        }
        Cell::Float(float, _) => (*float, false),
        &Cell::Integer(integer)
            if precision != Precision::Half && integer.unsigned_abs() >> 64 == 0 =>
        {
            let float = match (i64::try_from(integer), precision) {
                (Ok(short), Precision::Double) => short as f64,
                (_, Precision::Double) => integer as f64,
                _ => f64::from(integer as f32),
            };
            (float, float as i128 != integer)
        }
        &Cell::Integer(integer) => as_float(&Cell::Wide(Box::new(integer.into())), precision),
        Cell::Wide(number) => {
            let float = precision.nearest(number);
            // An integer of 15 digits has at most 50 bits.
            let is_constant = number
                .as_decimal()
                .is_some_and(|(digits, exponent)| exponent > 0 && digits.bits() <= 50);
            (float, float.is_finite() && !is_constant && precision.loses(number))
        }
    }
}

/// A brief look at an operation's inputs: where their columns lie, and if they have long decimals.
#[derive(Default)]
struct Peek {
    columns: Vec<(TypeId, Range<usize>)>,
    has_long_decimals: bool,
}

impl Visitor<'_> for Peek {
    fn wants(&mut self, _: bool) -> bool {
        false
    }
    fn skips(&mut self, class: TypeId, _: usize, bytes: Range<usize>) -> PyResult<bool> {
        self.columns.push((class, bytes));
        Ok(false)
    }
    fn needs(&self) -> (bool, u32) {
        (true, 0)
    }
    fn cell(&mut self, _: Name, cell: Cell, is_text: bool) -> PyResult<()> {
        // A column of decimals may have its long ones further down.
        let is_long = || !is_text || as_float(&cell, Precision::Double).1;
        self.has_long_decimals |= matches!(cell, Cell::Wide(_)) && is_long();
        Ok(())
    }
}

/// The suspects of one column, all of one type.
pub struct Group {
    pub name: Py<PyAny>,
    pub precision: Precision,
    pub is_integer: bool,
    /// The column is of integers, and one of them is no float's value.
    is_intact: bool,
    pub values: Vec<f64>,
}

#[pyclass(module = "exactcmp._native")]
#[derive(Default)]
pub struct Suspects {
    pub groups: Vec<Group>,
    pub is_text: bool,
    /// The inputs have long decimals, so small floats are suspects too.
    pub has_every_float: bool,
}

/// What the large integers of a result are taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Integers {
    Ignored,
    /// Suspects, if each in their column is a float's value.
    MaybeRounded,
    /// Their nearest floats, since the operation is known to have converted them.
    Converted,
}

struct Collector<'a, 'py> {
    inputs: &'a Bound<'py, PyAny>,
    peek: Option<Walk<'py, Peek>>,
    found: Suspects,
    places: Option<Bound<'py, PyDict>>,
    integers: Integers,
    has_floats: bool,
}

impl<'py> Collector<'_, 'py> {
    fn peek(&mut self) -> PyResult<&Peek> {
        if self.peek.is_none() {
            self.peek.insert(Walk::new("peek", Peek::default())).value(self.inputs, None, 0)?;
        }
        Ok(&self.peek.as_ref().expect("it was just made").visitor)
    }

    fn group(
        &mut self,
        name: Name<'_, 'py>,
        precision: Precision,
        is_integer: bool,
    ) -> PyResult<&mut Group> {
        let (py, groups) = (self.inputs.py(), &mut self.found.groups);
        let is_integer = is_integer && self.integers == Integers::MaybeRounded;
        let name = name.map_or_else(|| py.None(), |name| name.clone().unbind());
        let key = (&name, bits_of(precision), is_integer);
        let at = self
            .places
            .get_or_insert_with(|| PyDict::new(py))
            .call_method1("setdefault", (key, groups.len()));
        let at: usize = at?.extract()?;
        if at == groups.len() {
            groups.push(Group { name, precision, is_integer, is_intact: false, values: vec![] });
        }
        Ok(&mut groups[at])
    }

    /// The cell's float and its type, if the cell is large enough to be a suspect.
    fn candidate(&self, cell: &Cell) -> Option<(f64, Precision, bool)> {
        match *cell {
            Cell::Float(float, precision)
                if self.found.has_every_float || is_large(float, precision) =>
            {
                float.is_finite().then_some((float, precision, false))
            }
            // The least integer stands for a missing time.
            Cell::Integer(integer)
                if self.integers != Integers::Ignored
                    && integer.unsigned_abs() >> 53 != 0
                    && integer != i128::from(i64::MIN) =>
            {
                let float = integer as f64;
                Some((
                    float,
                    Precision::Double,
                    self.integers == Integers::MaybeRounded && float as i128 != integer,
                ))
            }
            _ => None,
        }
    }
}

impl<'py> Visitor<'py> for Collector<'_, 'py> {
    fn wants(&mut self, floats: bool) -> bool {
        self.has_floats |= floats;
        floats || self.integers != Integers::Ignored
    }
    /// A long column that the result shares with an input has not changed.
    fn skips(&mut self, class: TypeId, items: usize, bytes: Range<usize>) -> PyResult<bool> {
        let holds = |(own, range): &(_, Range<_>)| {
            *own == class && range.contains(&bytes.start) && bytes.end <= range.end
        };
        Ok(items >= 1 << 13 && self.peek()?.columns.iter().any(holds))
    }
    fn needs(&self) -> (bool, u32) {
        (self.found.is_text, 53)
    }
    fn cell(&mut self, name: Name<'_, 'py>, cell: Cell, _: bool) -> PyResult<()> {
        let is_float = matches!(cell, Cell::Float(..));
        self.has_floats |= is_float;
        if let Some((float, precision, is_intact)) = self.candidate(&cell) {
            let group = self.group(name, precision, !is_float)?;
            group.is_intact |= is_intact;
            group.values.extend((!group.is_intact).then_some(float));
        }
        Ok(())
    }
    fn block<T: Native>(
        &mut self,
        name: Name<'_, 'py>,
        cells: impl Iterator<Item = T>,
    ) -> PyResult<()> {
        let (mut floats, mut own) = (vec![], Precision::Double);
        for (float, precision, is_intact) in cells.filter_map(|value| self.candidate(&value.cell()))
        {
            if is_intact {
                return Ok(());
            }
            floats.push(float);
            own = precision;
        }
        self.group(name, own, !T::IS_FLOAT)?.values.append(&mut floats);
        Ok(())
    }
}

/// The suspects of a result, if it has any, and whether it has floats of any size. If the inputs
/// have decimals that a float may not hold, every float is a suspect.
#[pyfunction]
pub fn find_suspects(
    result: &Bound<PyAny>,
    inputs: &Bound<PyAny>,
    takes_integers: bool,
    takes_text: bool,
) -> PyResult<(Option<Suspects>, bool)> {
    // Text is a result only when it stands alone. A longer one was read, and not formatted.
    let is_text = takes_text && result.is_instance_of::<PyString>() && result.len()? <= 1 << 20;
    // One integer alone is too often a float's value by chance.
    let takes_integers = (takes_integers && !result.is_instance_of::<PyInt>()) || is_text;
    collect(
        result,
        inputs,
        if takes_integers { Integers::MaybeRounded } else { Integers::Ignored },
        is_text,
    )
}

/// The suspects that a value would give if its integers became floats.
#[pyfunction]
pub fn suspects_as_floats(value: &Bound<PyAny>) -> PyResult<Option<Suspects>> {
    Ok(collect(value, value.py().None().bind(value.py()), Integers::Converted, false)?.0)
}

fn collect(
    result: &Bound<PyAny>,
    inputs: &Bound<PyAny>,
    integers: Integers,
    is_text: bool,
) -> PyResult<(Option<Suspects>, bool)> {
    let (mut purpose, mut has_every_float) = ("result", false);
    loop {
        let found = Suspects { groups: vec![], is_text, has_every_float };
        let collector =
            Collector { inputs, peek: None, found, places: None, integers, has_floats: false };
        let mut walk = Walk::new(purpose, collector);
        walk.reads_all_floats = has_every_float;
        walk.value(result, None, 0)?;
        let (has_opened, mut collector) = (walk.has_opened, walk.visitor);
        collector.found.groups.retain(|group| !group.is_intact && !group.values.is_empty());
        let is_any = !collector.found.groups.is_empty();
        if !has_every_float
            && !is_text
            && collector.has_floats
            && collector.peek()?.has_long_decimals
        {
            has_every_float = true;
        } else if !(is_any && has_opened && purpose == "result") {
            return Ok((is_any.then_some(collector.found), collector.has_floats));
        }
        purpose = "named result";
    }
}
