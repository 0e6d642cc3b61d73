//! Finds the numbers of a result that are roundings of its sources.
//!
//! A *suspect* is a float so large that floats skip integers there, or a large integer in a column
//! where every one is a float's value. Suspects are rare, so a result is scanned for them first,
//! and its sources are searched only if it has any.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use exactcmp::internal::Precision;
use exactcmp_batch::formatting;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyString};

use super::walk::{Cell, Name, Native, Numbers, Visitor, Walk};

/// How many numbers are copied at most, such as from what the user's callbacks give.
pub const MOST_COPIED: usize = 1 << 20;
/// pandas' parser, and a writer of 16 digits, can miss the nearest float by this many floats.
const TEXT_SLACK: i64 = 4;

fn bits_of(precision: Precision) -> u32 {
    match precision {
        Precision::Half => 11,
        Precision::Single => 24,
        Precision::Double => 53,
    }
}

fn is_large(float: f64, precision: Precision) -> bool {
    float.is_finite() && float.abs() >= (1_u64 << bits_of(precision)) as f64
}

/// The float that a cell becomes, and whether that loses it. A float is never lost: it was inexact
/// before. Neither is a constant such as `Decimal("6.02e23")`, whose exponent says the same.
fn as_float(cell: &Cell, precision: Precision) -> (f64, bool) {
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
struct Group {
    name: Py<PyAny>,
    precision: Precision,
    is_integer: bool,
    /// The column is of integers, and one of them is no float's value.
    is_intact: bool,
    values: Vec<f64>,
}

#[pyclass(module = "exactcmp._native")]
#[derive(Default)]
pub struct Suspects {
    groups: Vec<Group>,
    is_text: bool,
    /// The inputs have long decimals, so small floats are suspects too.
    has_every_float: bool,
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

/// What the search has found for one suspect.
#[derive(Default)]
struct Tally {
    /// How many sources it equals, and how many it is the rounding of.
    counts: [u64; 2],
    /// Whether a source is that float already, and how often the whole result has it.
    was_a_float: bool,
    cells: u64,
    /// The first source that it rounds, and the name of the column that held it.
    example: Option<(Cell, Option<Py<PyAny>>)>,
}

struct Search<'a, 'py> {
    suspects: &'a Suspects,
    /// Each type of suspect, with the magnitudes that they span.
    spans: Vec<(Precision, f64, f64)>,
    /// Without it, the search only asks whether any source is lost within those spans.
    tallies: Option<HashMap<(u32, u64), Tally, ahash::RandomState>>,
    /// Each group and float that is the rounding of a source in a column of the same name.
    namesakes: HashSet<(usize, u64), ahash::RandomState>,
    names: Bound<'py, PyDict>,
    has_any: bool,
}

impl<'py> Visitor<'py> for Search<'_, 'py> {
    fn wants(&mut self, floats: bool) -> bool {
        self.tallies.is_some() || !floats
    }
    fn needs(&self) -> (bool, u32) {
        (true, self.spans.iter().map(|span| bits_of(span.0)).min().unwrap_or(53))
    }
    fn is_done(&self) -> bool {
        self.has_any
    }
    fn cell(&mut self, name: Name<'_, 'py>, cell: Cell, is_text: bool) -> PyResult<()> {
        for &(precision, least, most) in &self.spans {
            let (float, is_lost) = as_float(&cell, precision);
            let Some(tallies) = &mut self.tallies else {
                self.has_any |= is_lost && (least..=most).contains(&float.abs());
                continue;
            };
            let slack = if is_text || self.suspects.is_text { TEXT_SLACK } else { 0 };
            let mut near = (0..=slack)
                .flat_map(|step| [step, -step])
                .map(|step| (bits_of(precision), float.to_bits().wrapping_add_signed(step)));
            let Some(key) = near.find(|key| tallies.contains_key(key)) else { continue };
            let is_lost = is_lost || (key.1 != float.to_bits() && matches!(cell, Cell::Integer(_)));
            let tally = tallies.entry(key).or_default();
            tally.counts[usize::from(is_lost)] += 1;
            tally.was_a_float |= matches!(cell, Cell::Float(..));
            if is_lost && tally.example.is_none() {
                tally.example = Some((cell.clone(), name.map(|name| name.clone().unbind())));
            }
            if let Some(name) = name.filter(|_| is_lost)
                && let Some(at) = self.names.get_item(name)?
            {
                self.namesakes.insert((at.extract()?, key.1));
            }
        }
        Ok(())
    }
}

/// The fields of `losses.Loss`.
type Loss = (Py<PyAny>, u64, String, f64, bool, f64);

#[pymethods]
impl Suspects {
    fn __len__(&self) -> usize {
        self.groups.iter().map(|group| group.values.len()).sum()
    }

    #[getter]
    fn has_integers(&self) -> bool {
        self.groups.iter().any(|group| group.is_integer)
    }

    #[getter]
    fn has_large_floats(&self) -> bool {
        let is_double = |group: &&Group| !group.is_integer && group.precision == Precision::Double;
        let mut floats = self.groups.iter().filter(is_double).flat_map(|group| &group.values);
        !self.is_text && floats.any(|&float| is_large(float, Precision::Double))
    }

    /// The columns that lost numbers of `sources`.
    fn losses(&self, sources: &Bound<PyAny>) -> PyResult<Vec<Loss>> {
        let (py, names) = (sources.py(), PyDict::new(sources.py()));
        let mut spans = vec![];
        for precision in [Precision::Half, Precision::Single, Precision::Double] {
            let groups = self.groups.iter().filter(|group| group.precision == precision);
            let sizes = groups.flat_map(|group| &group.values).map(|float| float.abs());
            let span = sizes.map(|size| (size, size)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            spans
                .extend(span.map(|(least, most)| (precision, least * 0.999_999, most * 1.000_001)));
        }
        let search = Search {
            suspects: self,
            spans,
            tallies: None,
            namesakes: HashSet::default(),
            names,
            has_any: false,
        };
        let mut walk = Walk::new("source", search);
        walk.value(sources, None, 0)?;
        let mut search = walk.visitor;
        if !std::mem::take(&mut search.has_any) {
            return Ok(vec![]);
        }
        let tallies = search.tallies.insert(HashMap::default());
        for (at, group) in self.groups.iter().enumerate() {
            search.names.set_item(&group.name, at)?;
            let keys = group.values.iter().map(|float| (bits_of(group.precision), float.to_bits()));
            keys.for_each(|key| tallies.entry(key).or_default().cells += 1);
        }
        let mut walk = Walk::new("source", search);
        walk.reads_all_floats = self.has_every_float;
        walk.value(sources, None, 0)?;
        let Search { tallies, namesakes, .. } = walk.visitor;
        let tallies = tallies.unwrap_or_default();

        let (mut losses, places) = (Vec::<Loss>::new(), PyDict::new(py));
        for (at, group) in self.groups.iter().enumerate() {
            let mut cells = HashMap::<u64, u64, ahash::RandomState>::default();
            group.values.iter().for_each(|float| *cells.entry(float.to_bits()).or_default() += 1);
            let tally = |float: u64| &tallies[&(bits_of(group.precision), float)];
            // Integers came back from floats only if all have a source, and some were not there.
            let has_source = |&float: &u64| tally(float).counts != [0, 0];
            let is_new = |&float: &u64| tally(float).counts[0] == 0;
            if group.is_integer && !(cells.keys().all(has_source) && cells.keys().any(is_new)) {
                continue;
            }
            for &float in &group.values {
                let Some(count) = cells.remove(&float.to_bits()) else { continue };
                let Tally { counts: [equal, rounded], was_a_float, cells: all, example } =
                    tally(float.to_bits());
                // If the float was there before, a named column lost it only if it was an integer
                // column of that name, and the result has more of the float than the sources.
                let count = match (
                    *was_a_float && !group.name.is_none(py),
                    namesakes.contains(&(at, float.to_bits())),
                ) {
                    (false, _) => count.saturating_sub(*equal),
                    (true, true) => count.min(all.saturating_sub(*equal)),
                    (true, false) => 0,
                };
                let count = count.min(*rounded);
                let Some((cell, name)) = example.as_ref().filter(|_| count > 0) else { continue };
                // Several columns may hold the number. The result's own name then tells which.
                let is_own = namesakes.contains(&(at, float.to_bits()));
                let name = name.as_ref().filter(|_| !is_own).unwrap_or(&group.name);
                let place: usize =
                    places.call_method1("setdefault", (name, losses.len()))?.extract()?;
                if place == losses.len() {
                    let number = match cell {
                        Cell::Integer(integer) => integer.to_string(),
                        Cell::Wide(number) => formatting::number(number),
                        Cell::Float(float, _) => float.to_string(),
                    };
                    losses.push((name.clone_ref(py), 0, number, float, group.is_integer, 0.0));
                }
                let (_, total, .., largest) = &mut losses[place];
                (*total, *largest) = (*total + count, largest.max(float.abs()));
            }
        }
        Ok(losses)
    }
}

impl Visitor<'_> for Numbers {
    fn needs(&self) -> (bool, u32) {
        (true, 24)
    }
    fn is_done(&self) -> bool {
        self.cells.len() >= self.most
    }
    fn cell(&mut self, _: Name, cell: Cell, _: bool) -> PyResult<()> {
        let is_kept = matches!(cell, Cell::Wide(_))
            || is_large(as_float(&cell, Precision::Double).0, Precision::Single);
        let is_taken = !self.takes_only_floats || matches!(cell, Cell::Float(..));
        self.cells.extend((is_kept && is_taken && !self.is_done()).then_some(cell));
        Ok(())
    }
}

#[pymethods]
impl Numbers {
    #[new]
    #[pyo3(signature = (value, takes_only_floats, most = MOST_COPIED))]
    fn new(value: &Bound<PyAny>, takes_only_floats: bool, most: usize) -> PyResult<Self> {
        let mut numbers = Self { cells: vec![], takes_only_floats, most };
        numbers.add(value).map(|()| numbers)
    }

    /// The nearest float64 of each.
    fn floats(&self) -> Vec<f64> {
        self.cells.iter().map(|cell| as_float(cell, Precision::Double).0).collect()
    }
}

impl Numbers {
    pub fn with_room(most: usize) -> Self {
        Self { most, ..Self::default() }
    }

    /// Copies the value's decimals, and its integers and floats of 2^24 and more.
    pub fn add(&mut self, value: &Bound<PyAny>) -> PyResult<()> {
        let mut walk = Walk::new("result", std::mem::take(self));
        let outcome = walk.value(value, None, 0);
        *self = walk.visitor;
        outcome
    }
}

/// Whether a value holds an integer that float32 loses, or a decimal.
#[pyfunction]
pub fn may_lose(value: &Bound<PyAny>) -> PyResult<bool> {
    struct Any(bool);
    impl Visitor<'_> for Any {
        fn wants(&mut self, floats: bool) -> bool {
            !floats
        }
        fn needs(&self) -> (bool, u32) {
            (true, 24)
        }
        fn is_done(&self) -> bool {
            self.0
        }
        fn cell(&mut self, _: Name, cell: Cell, _: bool) -> PyResult<()> {
            self.0 |= as_float(&cell, Precision::Single).1;
            Ok(())
        }
    }
    let mut walk = Walk::new("source", Any(false));
    walk.value(value, None, 0)?;
    Ok(walk.visitor.0)
}
