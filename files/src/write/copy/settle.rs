//! Gives each column of a text file a type that holds all its kept cells exactly. That takes a
//! reading of its own, since the last row may rule a type out.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use exactcmp::Number;
use exactcmp_tables::spelling::is_code;

use super::{Counts, Selection};
use crate::read::{Format, Reading, Request, Source, TextType, has_surplus_digits, is_null_word};
use crate::write::text::csv_cells;

const MAX_DIGITS: u8 = 38;

pub struct Settled(SchemaRef);

/// What some rows of a column allow.
#[derive(Clone)]
struct Evidence {
    /// For each of the column's candidate types, whether it holds every cell.
    fits: Vec<bool>,
    has_values: bool,
    has_floats: bool,
    /// The most digits after a decimal's point.
    scale: i64,
    /// The most digits before it.
    whole_digits: i64,
    are_booleans: bool,
    is_utf8: bool,
}

fn candidates(text_type: Option<TextType>) -> Vec<DataType> {
    let integers = [DataType::Int64, DataType::UInt64, DataType::Decimal128(MAX_DIGITS, 0)];
    match text_type {
        None => integers.into_iter().chain([DataType::Float64]).collect(),
        Some(TextType::Integer | TextType::Int64) => integers.into(),
        Some(TextType::Uint64) => vec![DataType::UInt64],
        Some(TextType::Float32) => vec![DataType::Float32],
        Some(TextType::Float64) => vec![DataType::Float64],
        Some(TextType::Decimal | TextType::Text) => Vec::new(),
    }
}

fn is_signed_digits(cell: &[u8]) -> bool {
    cell.strip_prefix(b"+").is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
}

/// Each column twice: as numbers, and as it is written.
fn request(source: &Source) -> Request {
    let both = |index| [(index, Reading::Mixed), (index, Reading::Verbatim)];
    Request { columns: (0..source.fields.len()).flat_map(both).collect(), ..Request::default() }
}

pub fn types(source: &mut Source, selection: &Arc<dyn Selection>) -> Result<Settled> {
    source.make_rereadable()?;
    let (format, text_types) = (source.format, source.text_types.clone());
    let mut all: Vec<_> = text_types.iter().map(|&text_type| Evidence::none(text_type)).collect();
    let gather = move |columns: Vec<ArrayRef>| -> Result<Vec<_>> {
        let pairs = columns.chunks(2).zip(&text_types);
        pairs
            .map(|(pair, &text_type)| Evidence::of(&pair[0], &pair[1], text_type, format))
            .collect()
    };
    selection.for_kept(source, request(source), gather, |later| {
        all.iter_mut().zip(later).for_each(|(all, later)| all.add(&later));
        Ok(())
    })?;
    let fields = source.fields.iter().zip(all).zip(&source.text_types).map(
        |((field, evidence), &text_type)| {
            Field::new(&field.name, evidence.data_type(text_type), true)
        },
    );
    Ok(Settled(Arc::new(Schema::new(fields.collect::<Vec<_>>()))))
}

impl Evidence {
    fn none(text_type: Option<TextType>) -> Self {
        let fits = vec![true; candidates(text_type).len()];
        Self {
            fits,
            has_values: false,
            has_floats: false,
            scale: 0,
            whole_digits: 0,
            are_booleans: true,
            is_utf8: true,
        }
    }

    fn of(
        numbers: &ArrayRef,
        written: &ArrayRef,
        text_type: Option<TextType>,
        format: Format,
    ) -> Result<Self> {
        let mut evidence = Self::none(text_type);
        let (mut values, mut are_numbers) = (0, true);
        for cell in written.as_binary::<i64>().iter().flatten().map(<[u8]>::trim_ascii) {
            evidence.is_utf8 &= str::from_utf8(cell).is_ok();
            if !is_null_word(cell) {
                values += 1;
                // A JSON string stays one.
                are_numbers &=
                    !cell.starts_with(b"\"") && !is_code(cell) && !is_signed_digits(cell);
                evidence.are_booleans &=
                    format.has_json_cells() && matches!(cell, b"true" | b"false");
            }
        }
        let present = numbers.len() - numbers.logical_null_count();
        are_numbers = text_type.is_some() || (are_numbers && present == values);
        evidence.has_values = values > 0;
        evidence.has_floats = text_type.is_none()
            && matches!(numbers.data_type(), DataType::Float64 | DataType::Union(..));
        if are_numbers && evidence.has_floats {
            let floats = exactcmp::promote(numbers)?;
            let mut cells = written.as_binary::<i64>().iter().zip(&floats);
            are_numbers = !cells.any(|(cell, float)| {
                cell.zip(float).is_some_and(|(cell, float)| has_surplus_digits(cell, float))
            });
        }
        for (fits, candidate) in evidence.fits.iter_mut().zip(candidates(text_type)) {
            *fits = are_numbers && exactcmp::cast(numbers, &candidate).is_ok();
        }
        for row in (0..numbers.len()).filter(|_| text_type == Some(TextType::Decimal)) {
            let Some(number) = Number::from_row(numbers, row)? else { continue };
            let shape = number
                .as_decimal()
                .map(|(digits, exponent)| (digits.magnitude().to_string().len() as i64, exponent));
            // NaN and the infinities fit no decimal type.
            let (digits, exponent) = shape.unwrap_or((i64::MAX, 0));
            evidence.scale = evidence.scale.max(exponent.saturating_neg());
            evidence.whole_digits = evidence.whole_digits.max(digits.saturating_add(exponent));
        }
        Ok(evidence)
    }

    fn add(&mut self, later: &Self) {
        self.fits.iter_mut().zip(&later.fits).for_each(|(fits, later)| *fits &= later);
        self.has_values |= later.has_values;
        self.has_floats |= later.has_floats;
        self.scale = self.scale.max(later.scale);
        self.whole_digits = self.whole_digits.max(later.whole_digits);
        self.are_booleans &= later.are_booleans;
        self.is_utf8 &= later.is_utf8;
    }

    fn data_type(&self, text_type: Option<TextType>) -> DataType {
        let digits = self.scale.saturating_add(self.whole_digits);
        let fitting = candidates(text_type).into_iter().zip(&self.fits).filter(|(_, fits)| **fits);
        // A float stays a float, even a whole one, and an integer an integer.
        let is_apt = |candidate: &DataType| {
            text_type.is_some() || (self.has_values && candidate.is_floating() == self.has_floats)
        };
        match fitting.map(|(candidate, _)| candidate).find(is_apt) {
            Some(number) => number,
            None if text_type == Some(TextType::Decimal) && digits <= MAX_DIGITS.into() => {
                DataType::Decimal128(MAX_DIGITS, self.scale as i8)
            }
            None if text_type.is_none() && self.has_values && self.are_booleans => {
                DataType::Boolean
            }
            None if self.is_utf8 => DataType::Utf8,
            None => DataType::Binary,
        }
    }
}

impl Settled {
    pub fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    pub fn for_kept(
        self,
        source: &mut Source,
        selection: &Arc<dyn Selection>,
        take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<Counts> {
        let (schema, format) = (self.0, source.format);
        let convert = move |columns: Vec<ArrayRef>| {
            let typed =
                columns.chunks(2).zip(schema.fields()).map(|(pair, field)| -> Result<ArrayRef> {
                    Ok(match field.data_type() {
                        DataType::Boolean => {
                            let cells = pair[1].as_binary::<i64>().iter();
                            Arc::new(
                                cells
                                    .map(|cell| cell.map(|cell| cell == b"true"))
                                    .collect::<BooleanArray>(),
                            )
                        }
                        text @ (DataType::Utf8 | DataType::Binary) => {
                            arrow_cast::cast(&csv_cells(&pair[1], format)?, text)?
                        }
                        number => exactcmp::cast(&pair[0], number)?,
                    })
                });
            Ok(RecordBatch::try_new(schema.clone(), typed.collect::<Result<_>>()?)?)
        };
        selection.for_kept(source, request(source), convert, take)
    }
}
