//! Infers a schema for copying a text file to a binary format. Each column gets a type that holds
//! all its kept cells exactly. This takes a separate pass over the file, because even the last row
//! may rule out a type.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::{Counts, Selection};
use crate::read::{Reading, Request, Source, TextType};
use crate::write::type_inference::{TypeEvidence, in_type, numbers_written};

pub struct InferredSchema(SchemaRef);

/// Requests each column twice: parsed as numbers, and as it is written.
fn request(source: &Source) -> Request {
    let both = |index| [(index, Reading::Mixed), (index, Reading::Verbatim)];
    Request { columns: (0..source.fields.len()).flat_map(both).collect(), ..Request::default() }
}

pub fn types(source: &mut Source, selection: &Arc<dyn Selection>) -> Result<InferredSchema> {
    source.make_rereadable()?;
    let mut text_types = source.text_types.clone();
    let mut all = evidence(source, selection, text_types.clone())?;
    // Finding a decimal type's precision and scale is slow, so it is left to a second pass, which
    // runs only if some column needs a decimal type.
    for (text_type, evidence) in text_types.iter_mut().zip(&all) {
        if text_type.is_none() && evidence.needs_decimals(None) {
            *text_type = Some(TextType::Decimal);
        }
    }
    if text_types != source.text_types {
        all = evidence(source, selection, text_types.clone())?;
    }
    let fields =
        source.fields.iter().zip(all).zip(text_types).map(|((field, evidence), text_type)| {
            Field::new(&field.name, evidence.data_type(text_type), true)
        });
    Ok(InferredSchema(Arc::new(Schema::new(fields.collect::<Vec<_>>()))))
}

fn evidence(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    text_types: Vec<Option<TextType>>,
) -> Result<Vec<TypeEvidence>> {
    let format = source.format;
    let mut all: Vec<_> =
        text_types.iter().map(|&text_type| TypeEvidence::none(text_type)).collect();
    let gather = move |columns: Vec<ArrayRef>| -> Result<Vec<_>> {
        let of_column = |(pair, &text_type): (&[ArrayRef], _)| {
            let numbers = numbers_in(pair, text_type == Some(TextType::Decimal))?;
            TypeEvidence::of(&numbers, &pair[1], text_type, format)
        };
        columns.chunks(2).zip(&text_types).map(of_column).collect()
    };
    selection.for_each_kept_batch(source, request(source), gather, |later| {
        all.iter_mut().zip(later).for_each(|(all, later)| all.add(&later));
        Ok(())
    })?;
    Ok(all)
}

/// Returns a column's numbers, given the pair of arrays that [`request`] yields for it. If
/// `are_decimals`, each cell is the exact number written rather than its nearest float.
fn numbers_in(pair: &[ArrayRef], are_decimals: bool) -> Result<ArrayRef> {
    let may_have_floats = matches!(pair[0].data_type(), DataType::Float64 | DataType::Union(..));
    match are_decimals && may_have_floats {
        true => numbers_written(&pair[0], &pair[1]),
        false => Ok(pair[0].clone()),
    }
}

impl InferredSchema {
    pub fn schema(&self) -> SchemaRef {
        self.0.clone()
    }

    pub fn for_each_kept_batch(
        self,
        source: &mut Source,
        selection: &Arc<dyn Selection>,
        take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<Counts> {
        let (schema, format) = (self.0, source.format);
        let convert = move |columns: Vec<ArrayRef>| {
            let typed = columns.chunks(2).zip(schema.fields()).map(|(pair, field)| {
                let numbers =
                    numbers_in(pair, matches!(field.data_type(), DataType::Decimal128(_, 1..)))?;
                in_type(&numbers, &pair[1], format, field.data_type())
            });
            Ok(RecordBatch::try_new(schema.clone(), typed.collect::<Result<_>>()?)?)
        };
        selection.for_each_kept_batch(source, request(source), convert, take)
    }
}
