//! Rewrites the innermost types (the leaves) of a nested schema. An Arrow schema's leaves are in
//! the same order as the columns of its Parquet schema.

use std::sync::Arc;

use anyhow::Result;
use arrow_schema::{DataType, FieldRef, Schema, SchemaRef};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

pub fn children(data_type: &DataType) -> &[FieldRef] {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
    match data_type {
        Struct(fields) => fields,
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) => {
            std::slice::from_ref(item)
        }
        FixedSizeList(item, _) | Map(item, _) => std::slice::from_ref(item),
        _ => &[],
    }
}

/// Returns the field with each leaf type replaced by the result of `change`.
pub fn of_field(field: &FieldRef, change: &mut dyn FnMut(&DataType) -> DataType) -> FieldRef {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView, Map, Struct};
    let mut changed = |child| of_field(child, change);
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(changed).collect()),
        List(item) => List(changed(item)),
        LargeList(item) => LargeList(changed(item)),
        ListView(item) => ListView(changed(item)),
        LargeListView(item) => LargeListView(changed(item)),
        FixedSizeList(item, length) => FixedSizeList(changed(item), *length),
        Map(entries, is_sorted) => Map(changed(entries), *is_sorted),
        leaf => change(leaf),
    };
    match data_type == *field.data_type() {
        true => field.clone(),
        false => Arc::new(field.as_ref().clone().with_data_type(data_type)),
    }
}

/// Returns the schema with each leaf type replaced by the result of `change`, which is also given
/// the leaf's index.
pub fn of_schema(
    schema: &Schema,
    mut change: impl FnMut(usize, &DataType) -> DataType,
) -> SchemaRef {
    let mut count = 0;
    let mut numbered = |leaf: &DataType| {
        count += 1;
        change(count - 1, leaf)
    };
    let fields: Vec<_> = schema.fields().iter().map(|f| of_field(f, &mut numbered)).collect();
    Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()))
}

/// How a Parquet column is stored, and what it means.
pub struct Storage {
    pub physical: Physical,
    pub length: i32,
    pub logical: Option<LogicalType>,
    pub converted: ConvertedType,
}

impl Storage {
    /// Storage as twelve plain bytes, which is the size of both an INT96 and an INTERVAL.
    pub fn twelve_bytes(converted: ConvertedType) -> Self {
        Self { physical: Physical::FIXED_LEN_BYTE_ARRAY, length: 12, logical: None, converted }
    }
}

/// Returns the Parquet schema with new storage for each leaf for which `change` returns one.
pub fn of_parquet(
    schema: &SchemaDescriptor,
    change: impl Fn(usize) -> Option<Storage>,
) -> Result<SchemaDescriptor> {
    fn rebuilt(node: &TypePtr, next: &mut dyn FnMut() -> Option<Storage>) -> Result<TypePtr> {
        let info = node.get_basic_info();
        if node.is_group() {
            let fields = node.get_fields().iter().map(|field| rebuilt(field, next));
            let fields = fields.collect::<Result<_>>()?;
            return Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }));
        }
        let Some(storage) = next() else { return Ok(node.clone()) };
        let leaf = Type::primitive_type_builder(info.name(), storage.physical)
            .with_length(storage.length)
            .with_logical_type(storage.logical)
            .with_converted_type(storage.converted)
            .with_repetition(info.repetition())
            .with_id(info.has_id().then(|| info.id()));
        Ok(Arc::new(leaf.build()?))
    }
    let mut leaves = 0..;
    let root = rebuilt(&schema.root_schema_ptr(), &mut || change(leaves.next()?))?;
    Ok(SchemaDescriptor::new(root))
}
