//! Reads a source into memory, once. A text column's batches wait as they were read, since the
//! last row may rule a type out.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use exactcmp::internal::{plain_bytes, require_room};
use exactcmp_batch::layouts::mapped;
use exactcmp_batch::terminal::{counted, quoted};
use exactcmp_batch::{Batch, Cells, Field, formatting};

use crate::read::typed::convert::converted;
use crate::read::{Format, Reading, Request, Shape, Source, TextType};
use crate::write::evidence::{Evidence, INTEGER_TYPES, engine, in_type, numbers_written};

/// With its big integer, and the copies that are made of it.
const BYTES_PER_DECIMAL: usize = 192;
const DECIMAL: Option<TextType> = Some(TextType::Decimal);

/// A column whose type is settled.
pub struct Loaded {
    pub name: String,
    pub data_type: DataType,
    pub rows: usize,
    pub chunks: Vec<Chunk>,
}

/// Some rows of a column, to be finished on any thread.
pub struct Chunk(Held);

enum Held {
    /// In its final type, or the one that its part of a folder has for it.
    Stored(ArrayRef),
    /// CSV cells that are just their integers' digits, so that the text need not be kept.
    Integers(ArrayRef),
    Text {
        numbers: ArrayRef,
        written: ArrayRef,
        format: Format,
    },
}

impl Chunk {
    pub fn finish(self, to: &DataType) -> Result<ArrayRef> {
        match self.0 {
            Held::Stored(values) => Ok(values),
            Held::Integers(values) if values.data_type() == to => Ok(values),
            Held::Integers(values) => {
                require_room(40 * values.len())?;
                let written: ArrayRef = Arc::new(formatting::as_text(&values)?);
                in_type(&values, &written, Format::Csv(b','), to)
            }
            Held::Text { numbers, .. } if numbers.data_type() == to => Ok(numbers),
            Held::Text { numbers, written, format } => {
                require_room(2 * plain_bytes(&written) + 16 * written.len())?;
                in_type(&numbers, &written, format, to)
            }
        }
    }
}

/// How one column is asked for.
#[derive(Clone)]
enum Route {
    /// With the type that every batch is to have, if there is one.
    Stored(Option<DataType>),
    /// A CSV cell's text comes with its number.
    Csv,
    /// As numbers, and again as it is written.
    Twice(Option<TextType>),
}

/// The named columns, or all, and the notes on them. Strings from text get the type `text`.
pub fn load(
    mut source: Source,
    names: Option<&[&str]>,
    text: &DataType,
) -> Result<(Vec<Loaded>, Vec<String>)> {
    let mut indices = Vec::new();
    for name in names.unwrap_or_default() {
        let index = source.find(name)?;
        ensure!(!indices.contains(&index), "column {} is asked for twice", quoted(name));
        indices.push(index);
    }
    if names.is_none() {
        indices.extend(0..source.fields.len());
    }
    let (format, shape) = (source.format, source.shape());
    let route = |&index: &usize| match (&shape, source.text_types[index]) {
        (Shape::Typed(schema, _), None) => {
            Route::Stored(Some(schema.field(index).data_type().clone()))
        }
        (Shape::Uneven(_), None) => Route::Stored(None),
        (_, None) if matches!(format, Format::Csv(_)) => Route::Csv,
        (_, text_type) => Route::Twice(text_type),
    };
    let routes: Vec<_> = indices.iter().map(route).collect();
    let columns = indices.iter().zip(&routes).flat_map(|(&index, route)| match route {
        Route::Stored(_) => vec![(index, Reading::Verbatim)],
        Route::Csv => vec![(index, Reading::Mixed)],
        Route::Twice(_) => vec![(index, Reading::Mixed), (index, Reading::Verbatim)],
    });
    let request = Request {
        columns: columns.collect(),
        results_are_small: true,
        takes_plain: true,
        ..Request::default()
    };
    let shared = routes.clone();
    let mut scan = source.scan(request, move |Batch { columns, rows, .. }| {
        let mut columns = columns.into_iter();
        let mut next = || columns.next().expect("a batch has every column that was asked for");
        let held = shared.iter().map(|route| route.hold(&mut next, format));
        Ok((rows, held.collect::<Result<Vec<_>>>()?))
    })?;

    let mut gathered: Vec<_> =
        indices.iter().map(|&at| (Vec::new(), Evidence::none(source.text_types[at]))).collect();
    let mut rows = 0;
    for batch in &mut scan {
        let (count, columns) = batch?;
        rows += count;
        for ((chunks, all), (held, evidence)) in gathered.iter_mut().zip(columns) {
            chunks.push(Chunk(held));
            evidence.iter().for_each(|later| all.add(later));
        }
    }

    let (fields, mut notes) = (Field::with_unique_names(&source.fields), source.notes);
    if scan.observed.blank_rows > 0 {
        let rows = counted(scan.observed.blank_rows, "blank row");
        notes.push(format!("{}: skipped {rows}", source.name));
    }
    let mut loaded = Vec::new();
    for ((index, route), (mut chunks, evidence)) in indices.into_iter().zip(routes).zip(gathered) {
        let (Field { name, data_type }, text_type) =
            (fields[index].clone(), source.text_types[index]);
        let data_type = match (route, evidence.data_type(text_type)) {
            (Route::Stored(stored), _) => stored.or(data_type).unwrap_or(DataType::Null),
            (_, DataType::Utf8) if !evidence.needs_decimals(text_type) => text.clone(),
            (_, DataType::Utf8) if text_type == Some(TextType::Text) => text.clone(),
            (_, DataType::Utf8) => match as_exact_numbers(&chunks)? {
                Some((exact, numbers)) if text_type.is_none() => {
                    chunks = numbers;
                    exact
                }
                _ => {
                    let (file, name) = (&source.name, quoted(&name));
                    notes.push(format!(
                        "{file}: column {name} stays text, since no integer, float or decimal type \
                         holds all its numbers; xc.parse reads them exactly"
                    ));
                    text.clone()
                }
            },
            (_, settled) => settled,
        };
        loaded.push(Loaded { name, data_type, rows, chunks });
    }
    Ok((loaded, notes))
}

/// For numbers that float64 does not hold. If all are whole they get an integer type, in which `nan`
/// marks a gap. Otherwise they are decimals, each as it is written.
fn as_exact_numbers(chunks: &[Chunk]) -> Result<Option<(DataType, Vec<Chunk>)>> {
    let converted = |convert: &dyn Fn(&ArrayRef, &ArrayRef) -> Result<ArrayRef>| {
        let each = chunks.iter().map(|Chunk(held)| match held {
            Held::Stored(values) | Held::Integers(values) => Ok(values.clone()),
            Held::Text { numbers, written, .. } => {
                require_room(BYTES_PER_DECIMAL * numbers.len())?;
                convert(numbers, written)
            }
        });
        each.collect::<Result<Vec<_>>>()
    };
    let all_in = |to: DataType, numbers: &[ArrayRef]| {
        let cast =
            |numbers: &ArrayRef| Some(Chunk(Held::Stored(engine().cast(numbers, &to).ok()?)));
        numbers.iter().map(cast).collect::<Option<_>>().map(|chunks| (to, chunks))
    };
    let without_nan = converted(&|numbers, _| {
        mapped(numbers, |_, number| (!number.as_float().is_some_and(f64::is_nan)).then_some(number))
    })?;
    if let Some(integers) = INTEGER_TYPES.into_iter().find_map(|to| all_in(to, &without_nan)) {
        return Ok(Some(integers));
    }
    let (decimals, mut evidence) = (converted(&numbers_written)?, Evidence::none(DECIMAL));
    decimals.iter().try_for_each(|numbers| evidence.add_decimals(numbers))?;
    let decimal = Some(evidence.data_type(DECIMAL)).filter(DataType::is_decimal);
    Ok(decimal.and_then(|to| all_in(to, &decimals)))
}

impl Route {
    fn hold(
        &self,
        next: &mut dyn FnMut() -> Cells,
        format: Format,
    ) -> Result<(Held, Option<Evidence>)> {
        let Cells { values, text } = next();
        let (written, text_type) = match self {
            Self::Stored(Some(to)) if to != values.data_type() => {
                return Ok((Held::Stored(converted(&values, to)?), None));
            }
            Self::Stored(_) => return Ok((Held::Stored(values), None)),
            Self::Csv => match text {
                Some(text) => (text.written, None),
                None => return Ok(hold_plain(values, format)),
            },
            Self::Twice(text_type) => (formatting::as_text(&next().values)?, *text_type),
        };
        let written: ArrayRef = Arc::new(written);
        let evidence = Evidence::of(&values, &written, text_type, format)?;
        Ok((Held::Text { numbers: values, written, format }, Some(evidence)))
    }
}

/// A batch of plain integers, or of plain floats with their text.
fn hold_plain(values: ArrayRef, format: Format) -> (Held, Option<Evidence>) {
    let Some([numbers, written]) = values.as_struct_opt().map(|parts| parts.columns()) else {
        let evidence = Evidence::of_integers(&values);
        return (Held::Integers(values), Some(evidence));
    };
    let (numbers, written) = (numbers.clone(), written.clone());
    (Held::Text { numbers, written, format }, Some(Evidence::of_floats()))
}
