//! Copies kept rows as Parquet or Arrow IPC.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, RecordBatch};
use arrow_schema::{DataType, Schema, SchemaRef};
use exactcmp::wide;
use exactcmp_batch::terminal::quoted;

use super::{AddedColumns, Counts, Selection, infer_schema};
use crate::read::typed::convert::converted;
use crate::read::typed::leaves;
use crate::read::{FileLayout, Format, Reading, Request, Source};
use crate::write::footer::describes_schema;
use crate::write::{Target, Writer};

pub fn write(
    source: &mut Source,
    selection: &Arc<dyn Selection>,
    added: &mut AddedColumns,
    to: Format,
    out: &mut Target,
) -> Result<Counts> {
    let (schema, style) = match without_stale_keys(source.layout(), added) {
        FileLayout::Typed(schema, style) if to == Format::Parquet => (schema, style),
        FileLayout::Typed(schema, style) => match style.and_then(|style| style.parquet_only) {
            None => (schema, None),
            Some((name, stored)) => bail!(
                "{}: column {} is {stored}, a type that Arrow IPC lacks; write Parquet",
                source.name,
                quoted(&name)
            ),
        },
        FileLayout::Text(_) => {
            let inferred = infer_schema::types(source, selection)?;
            let whole = added.appended_schema(&inferred.schema());
            let mut writer = Writer::new(out, to, &whole)?;
            let counts = inferred.for_each_kept_batch(source, selection, |batch| {
                writer.write(&extended(&batch, added, &whole)?)
            })?;
            return writer.finish().map(|()| counts);
        }
        FileLayout::MixedTypes(name) => bail!(
            "{}: the parts store column {} in different types, which only CSV or JSON Lines can hold; give the output a name that ends in .csv or .jsonl",
            source.name,
            quoted(&name)
        ),
    };
    let is_for_polars = style.as_ref().is_some_and(|style| style.polars_schema.is_some());
    ensure!(
        !is_for_polars || added.fields.is_empty(),
        "{}: a Parquet copy with more columns would lose Polars' 128-bit types; write Arrow IPC",
        source.name
    );
    // An IPC file allows only one dictionary for a column, whereas other formats may change it from
    // batch to batch. Their dictionaries are therefore decoded.
    let decodes = to == Format::IpcFile && source.format != Format::IpcFile;
    let schema = leaves::of_schema(&schema, |_, leaf| match leaf {
        DataType::Dictionary(_, values) if decodes => (**values).clone(),
        other => other.clone(),
    });
    let fields = schema.fields().iter().map(|field| {
        let data_type = match field.data_type() {
            wide if is_for_polars && [wide::int128_type(), wide::uint128_type()].contains(wide) => {
                DataType::FixedSizeBinary(16)
            }
            other => other.clone(),
        };
        field.as_ref().clone().with_data_type(data_type)
    });
    let schema =
        Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()));

    let whole = added.appended_schema(&schema);
    let mut writer = Writer::in_style(out, to, &whole, style)?;
    let columns = (0..source.fields.len()).map(|index| (index, Reading::Verbatim)).collect();
    let assemble = move |columns: Vec<ArrayRef>| {
        let columns = columns
            .iter()
            .zip(schema.fields())
            .map(|(column, field)| stored(column, field.data_type()));
        Ok(RecordBatch::try_new(schema.clone(), columns.collect::<Result<_>>()?)?)
    };
    let request = Request { columns, ..Request::default() };
    let counts = selection.for_each_kept_batch(source, request, assemble, |batch| {
        writer.write(&extended(&batch, added, &whole)?)
    })?;
    writer.finish().map(|()| counts)
}

/// If the copy has columns that its source does not store, drops the metadata keys that describe
/// the old schema.
fn without_stale_keys(layout: FileLayout, added: &AddedColumns) -> FileLayout {
    let FileLayout::Typed(schema, mut style) = layout else { return layout };
    if added.fields.is_empty() && style.as_ref().is_none_or(|style| style.has_stored_schema) {
        return FileLayout::Typed(schema, style);
    }
    let kept =
        schema.metadata().iter().filter(|(key, value)| !describes_schema(key, value, &schema));
    let kept: HashMap<_, _> = kept.map(|(key, value)| (key.clone(), value.clone())).collect();
    if let Some(style) = &mut style {
        let is_stale =
            |key, value: Option<&str>| describes_schema(key, value.unwrap_or(""), &schema);
        style.metadata = Vec::from_iter(
            style.metadata.iter().filter(|it| !is_stale(&it.key, it.value.as_deref())).cloned(),
        );
    }
    FileLayout::Typed(Schema::new_with_metadata(schema.fields().clone(), kept).into(), style)
}

fn extended(
    batch: &RecordBatch,
    added: &mut AddedColumns,
    whole: &SchemaRef,
) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new(whole.clone(), added.append_to(batch.columns().to_vec())?)?)
}

fn stored(column: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    Ok(match (column.data_type(), data_type) {
        // A filtered view array still refers to the text of every row, so compact it.
        (DataType::Utf8View, _) => Arc::new(column.as_string_view().gc()),
        (DataType::BinaryView, _) => Arc::new(column.as_binary_view().gc()),
        (DataType::Struct(_), DataType::FixedSizeBinary(_)) => {
            let values = column.as_struct().column(0).as_fixed_size_binary().values().clone();
            Arc::new(FixedSizeBinaryArray::try_new(16, values, column.nulls().cloned())?)
        }
        (same, _) if same == data_type => column.clone(),
        _ => stored(&converted(column, data_type)?, data_type)?,
    })
}
