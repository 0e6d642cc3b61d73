//! Reads a whole source into memory in one pass, for `xc.read`. The batches of a text column are
//! kept unconverted until the end, because even the last row may rule out a type.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{Array, ArrayRef, LargeBinaryArray};
use arrow_schema::DataType;
use exactcmp::internal::{numbers_of, plain_bytes, require_room};
use exactcmp_batch::layouts::mapped;
use exactcmp_batch::terminal::{counted, quoted};
use exactcmp_batch::{Batch, Cells, Field, engine, formatting};

use crate::read::typed::convert::converted;
use crate::read::{FileLayout, Format, Needless, Reading, Request, Source, TextType};
use crate::write::type_inference::{INTEGER_TYPES, TypeEvidence, in_type, numbers_written};

/// An estimate of the memory needed to convert one cell to a decimal, including its big integer and
/// the copies made of it.
const BYTES_PER_DECIMAL: usize = 192;
const DECIMAL: Option<TextType> = Some(TextType::Decimal);

/// A column that has been read to its end, so that its type is known.
pub struct Loaded {
    pub name: String,
    pub data_type: DataType,
    pub rows: usize,
    pub chunks: Vec<Chunk>,
}

/// Some rows of a loaded column. [`Chunk::finish`] converts them to the column's type, and can run
/// on any thread.
pub struct Chunk(Contents);

enum Contents {
    /// Values that need no conversion. They have the column's final type, unless they come from a
    /// folder whose parts store the column in different types.
    Stored(ArrayRef),
    /// CSV numbers that are written as they print, so that their text need not be kept.
    Printed(ArrayRef),
    /// CSV cells of which one is a word, as strings.
    Strings(ArrayRef),
    /// Text cells, both parsed as numbers and as they were written.
    Text { numbers: ArrayRef, written: ArrayRef, format: Format },
}

impl Chunk {
    pub fn finish(self, to: &DataType) -> Result<ArrayRef> {
        match self.0 {
            Contents::Stored(values) => Ok(values),
            Contents::Strings(strings) => converted(&strings, to),
            Contents::Printed(values) if values.data_type() == to => Ok(values),
            Contents::Printed(values) => {
                in_type(&values, &printed(&values)?, Format::Csv(b','), to)
            }
            Contents::Text { numbers, .. } if numbers.data_type() == to => Ok(numbers),
            Contents::Text { numbers, written, format } => {
                require_room(2 * plain_bytes(&written) + 16 * written.len())?;
                in_type(&numbers, &written, format, to)
            }
        }
    }
}

fn printed(numbers: &ArrayRef) -> Result<ArrayRef> {
    require_room(40 * numbers.len())?;
    let cells = numbers_of(numbers)?.map(|number| Some(number?.to_string()));
    Ok(Arc::new(cells.collect::<LargeBinaryArray>()))
}

/// How one column is requested from the reader.
#[derive(Clone)]
enum ReadMode {
    /// The column has a stored type. Every batch is converted to the given type, if there is one.
    Stored(Option<DataType>),
    /// A CSV column is read once, since that gives each cell's text along with its number.
    Csv,
    /// Any other text column is requested twice: parsed as numbers, and verbatim.
    Twice(Option<TextType>),
}

/// Loads the named columns, or all columns, and returns them with any notes for the user. A text
/// column that does not hold numbers gets the string type `text`.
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
    let (format, layout) = (source.format, source.layout());
    let mode = |&index: &usize| match (&layout, source.text_types[index]) {
        (FileLayout::Typed(schema, _), None) => {
            ReadMode::Stored(Some(schema.field(index).data_type().clone()))
        }
        (FileLayout::MixedTypes(_), None) => ReadMode::Stored(None),
        (_, None) if matches!(format, Format::Csv(_)) => ReadMode::Csv,
        (_, text_type) => ReadMode::Twice(text_type),
    };
    let modes: Vec<_> = indices.iter().map(mode).collect();
    let columns = indices.iter().zip(&modes).flat_map(|(&index, mode)| match mode {
        ReadMode::Stored(_) => vec![(index, Reading::Verbatim)],
        ReadMode::Csv => vec![(index, Reading::Mixed)],
        ReadMode::Twice(_) => vec![(index, Reading::Mixed), (index, Reading::Verbatim)],
    });
    let request = Request {
        columns: columns.collect(),
        results_are_small: true,
        keeps_batches: true,
        needless: Needless::MixedTypes,
        ..Request::default()
    };
    let (shared, strings) = (modes.clone(), text.clone());
    let mut scan = source.scan(request, move |Batch { columns, rows, .. }| {
        let mut columns = columns.into_iter();
        let mut next = || columns.next().expect("a batch has every column that was asked for");
        let contents = shared.iter().map(|mode| mode.store(&mut next, format, &strings));
        Ok((rows, contents.collect::<Result<Vec<_>>>()?))
    })?;

    let mut gathered: Vec<_> =
        indices.iter().map(|&at| (Vec::new(), TypeEvidence::none(source.text_types[at]))).collect();
    let mut rows = 0;
    for batch in &mut scan {
        let (count, columns) = batch?;
        rows += count;
        for ((chunks, all), (contents, evidence)) in gathered.iter_mut().zip(columns) {
            chunks.push(Chunk(contents));
            evidence.iter().for_each(|later| all.add(later));
        }
    }

    let (fields, mut notes) = (Field::with_unique_names(&source.fields), source.notes);
    if scan.observed.blank_rows > 0 {
        let rows = counted(scan.observed.blank_rows, "blank row");
        notes.push(format!("{}: skipped {rows}", source.name));
    }
    let mut loaded = Vec::new();
    for ((index, mode), (mut chunks, evidence)) in indices.into_iter().zip(modes).zip(gathered) {
        let (Field { name, data_type }, text_type) =
            (fields[index].clone(), source.text_types[index]);
        let data_type = match (mode, evidence.data_type(text_type)) {
            (ReadMode::Stored(stored), _) => stored.or(data_type).unwrap_or(DataType::Null),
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
            (_, inferred) => inferred,
        };
        loaded.push(Loaded { name, data_type, rows, chunks });
    }
    Ok((loaded, notes))
}

/// Finds an exact type for a column of numbers that float64 cannot hold, and converts the chunks to
/// it. If all the numbers are whole, the type is an integer type and `nan` becomes a null.
/// Otherwise it is a decimal type that holds each number as written. Returns `None` if no type
/// fits.
fn as_exact_numbers(chunks: &[Chunk]) -> Result<Option<(DataType, Vec<Chunk>)>> {
    let converted = |convert: &dyn Fn(&ArrayRef, &ArrayRef) -> Result<ArrayRef>| {
        let each = chunks.iter().map(|Chunk(contents)| match contents {
            Contents::Printed(floats) if floats.data_type().is_floating() => {
                require_room(BYTES_PER_DECIMAL * floats.len())?;
                convert(floats, &printed(floats)?)
            }
            Contents::Stored(values) | Contents::Printed(values) | Contents::Strings(values) => {
                Ok(values.clone())
            }
            Contents::Text { numbers, written, .. } => {
                require_room(BYTES_PER_DECIMAL * numbers.len())?;
                convert(numbers, written)
            }
        });
        each.collect::<Result<Vec<_>>>()
    };
    let all_in = |to: DataType, numbers: &[ArrayRef]| {
        let cast =
            |numbers: &ArrayRef| Some(Chunk(Contents::Stored(engine().cast(numbers, &to).ok()?)));
        numbers.iter().map(cast).collect::<Option<_>>().map(|chunks| (to, chunks))
    };
    let without_nan = converted(&|numbers, _| {
        mapped(numbers, |_, number| (!number.as_float().is_some_and(f64::is_nan)).then_some(number))
    })?;
    if let Some(integers) = INTEGER_TYPES.into_iter().find_map(|to| all_in(to, &without_nan)) {
        return Ok(Some(integers));
    }
    let (decimals, mut evidence) = (converted(&numbers_written)?, TypeEvidence::none(DECIMAL));
    decimals.iter().try_for_each(|numbers| evidence.add_decimals(numbers))?;
    let decimal = Some(evidence.data_type(DECIMAL)).filter(DataType::is_decimal);
    Ok(decimal.and_then(|to| all_in(to, &decimals)))
}

impl ReadMode {
    fn store(
        &self,
        next: &mut dyn FnMut() -> Cells,
        format: Format,
        strings: &DataType,
    ) -> Result<(Contents, Option<TypeEvidence>)> {
        let Cells { values, text } = next();
        let (written, text_type) = match self {
            Self::Stored(Some(to)) if to != values.data_type() => {
                return Ok((Contents::Stored(converted(&values, to)?), None));
            }
            Self::Stored(_) => return Ok((Contents::Stored(values), None)),
            Self::Csv => match text {
                Some(text) if !text.is_unwritten() => (text.written, None),
                _ => {
                    let evidence = TypeEvidence::of_printed(&values);
                    return Ok((Contents::Printed(values), Some(evidence)));
                }
            },
            Self::Twice(text_type) => (formatting::as_text(&next().values)?, *text_type),
        };
        let written: ArrayRef = Arc::new(written);
        let evidence = TypeEvidence::of(&values, &written, text_type, format)?;
        // They are converted while they are in the cache.
        if matches!(self, Self::Csv) && evidence.rules_out_numbers() {
            return Ok((
                Contents::Strings(in_type(&values, &written, format, strings)?),
                Some(evidence),
            ));
        }
        Ok((Contents::Text { numbers: values, written, format }, Some(evidence)))
    }
}
