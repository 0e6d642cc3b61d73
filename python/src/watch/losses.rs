//! Searches a result's sources for the numbers that its suspects are the roundings of.

use std::collections::{HashMap, HashSet};

use exactcmp::internal::Precision;
use exactcmp_batch::formatting;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::suspects::{Group, Suspects, as_float, bits_of, is_large};
use super::walk::{Cell, Name, Visitor, Walk};

/// pandas' parser, and a writer of 16 digits, can miss the nearest float by this many floats.
const TEXT_SLACK: i64 = 4;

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
