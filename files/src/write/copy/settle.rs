//! Gives each column of a text file a type that holds all its kept cells exactly. That takes a
//! reading of its own, since the last row may rule a type out.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Field, Schema, SchemaRef};

use super::{Counts, Selection};
use crate::read::{Reading, Request, Source};
use crate::write::evidence::{Evidence, in_type};

pub struct Settled(SchemaRef);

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
            let typed = columns
                .chunks(2)
                .zip(schema.fields())
                .map(|(pair, field)| in_type(&pair[0], &pair[1], format, field.data_type()));
            Ok(RecordBatch::try_new(schema.clone(), typed.collect::<Result<_>>()?)?)
        };
        selection.for_kept(source, request(source), convert, take)
    }
}
