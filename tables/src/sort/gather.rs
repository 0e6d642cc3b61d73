//! Concatenates columns and batches, and takes rows from them by index. Unlike Arrow's kernels,
//! these functions keep the cells' text, and accept chunks of different types.

use std::sync::Arc;

use anyhow::Result;
use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, NullArray, UInt32Array, UnionArray, downcast_primitive, new_empty_array,
    new_null_array,
};
use arrow_schema::{DataType, Field};
use arrow_select::concat::concat;
use arrow_select::interleave::interleave;
use arrow_select::take::take;
use exactcmp::internal::{checkpoint, plain_bytes, require_room};
use exactcmp_batch::copies::{interleave_bytes, interleave_primitives};
use exactcmp_batch::layouts::{is_bytes, mapped, plain};
use exactcmp_batch::memory::reserve;
use exactcmp_batch::{Batch, Cells, Text};
use indexmap::IndexMap;
use itertools::Itertools;

/// A chunk with fewer rows and bytes than these is short: its overhead is much of its memory.
const FEW_ROWS: usize = 1024;
const FEW_BYTES: usize = 64 << 10;
const JOINED_AT_ONCE: usize = 16;

/// Collects a column's chunks as they arrive.
#[derive(Clone, Default)]
pub struct ChunkedColumn {
    chunks: Vec<Cells>,
    /// How many of the last chunks are short, and of one type.
    short: usize,
}

impl ChunkedColumn {
    /// Adds a chunk. Short chunks are concatenated early, because each has its overhead, and may
    /// keep a far larger buffer alive.
    pub fn push(&mut self, cells: Cells) -> Result<()> {
        let is_alike = |last: &Cells| last.values.data_type() == cells.values.data_type();
        let is_short = cells.values.len() < FEW_ROWS && cells.bytes() < FEW_BYTES;
        self.short = match (is_short, self.chunks.last()) {
            (false, _) => 0,
            (true, Some(last)) if is_alike(last) => self.short + 1,
            (true, _) => 1,
        };
        reserve(&mut self.chunks, 1)?;
        self.chunks.push(cells);
        if self.short == JOINED_AT_ONCE {
            let short = self.chunks.split_off(self.chunks.len() - std::mem::take(&mut self.short));
            self.chunks.push(joined(short)?);
        }
        Ok(())
    }

    pub fn into_chunks(self) -> Vec<Cells> {
        self.chunks
    }
}

fn joined(chunks: Vec<Cells>) -> Result<Cells> {
    let (values, texts): (Vec<_>, Vec<_>) =
        chunks.into_iter().map(|cells| (cells.values, cells.text)).unzip();
    let texts: Vec<_> = texts.into_iter().flatten().collect();
    let text = (!texts.is_empty()).then(|| Text::concat(&texts)).transpose()?;
    Ok(Cells { values: concat_any_types(values)?, text })
}

/// Concatenates batches that have the same columns.
pub fn concat_batches(parts: Vec<Batch>) -> Result<Batch> {
    let rows = parts.iter().map(|part| part.rows).sum();
    let mut columns = vec![Vec::new(); parts.first().map_or(0, |part| part.columns.len())];
    for part in parts {
        columns.iter_mut().zip(part.columns).for_each(|(chunks, cells)| chunks.push(cells));
    }
    Ok(Batch {
        columns: columns.into_iter().map(joined).collect::<Result<_>>()?,
        rows,
        lines: None,
    })
}

/// Copies the typed columns that would keep more than themselves in memory. A decoder's buffer may
/// have grown far past its contents. If the batch `is_part` of a wider one, its columns may share one
/// allocation with the others, as an Arrow stream's do.
pub fn compacted(batch: Batch, is_part: bool) -> Result<Batch> {
    let copy = |cells: Cells| {
        let has_slack = || cells.values.get_buffer_memory_size() > cells.bytes() / 4 * 5;
        if cells.text.is_some() || !(is_part || has_slack()) {
            return Ok(cells);
        }
        let values = plain(&cells.values)?;
        let values: ArrayRef = match values.data_type() {
            DataType::Utf8View => Arc::new(values.as_string_view().gc()),
            DataType::BinaryView => Arc::new(values.as_binary_view().gc()),
            _ => values,
        };
        // Given one array alone, `concat` does not copy.
        Ok(concat(&[&values, &new_empty_array(values.data_type())])?.into())
    };
    Ok(Batch { columns: batch.columns.into_iter().map(copy).collect::<Result<_>>()?, ..batch })
}

pub fn take_batch(batch: &Batch, rows: &UInt32Array) -> Result<Batch> {
    let columns =
        batch.columns.iter().map(|cells| take_cells(cells, rows)).collect::<Result<_>>()?;
    Ok(Batch { columns, rows: rows.len(), lines: None })
}

pub fn take_cells(cells: &Cells, rows: &UInt32Array) -> Result<Cells> {
    if cells.is_blank() && rows.len() <= cells.values.len() {
        return Ok(cells.slice(0, rows.len()));
    }
    let text = cells.text.as_ref().map(|text| text.take(rows)).transpose()?;
    Ok(Cells { values: take(&cells.values, rows, None)?, text })
}

/// Takes rows from several chunks. Each place is the index of a chunk, and a row of it.
pub fn interleave_cells(chunks: &[&Cells], places: &[(usize, usize)]) -> Result<Cells> {
    let texts: Option<Vec<_>> = chunks.iter().map(|cells| cells.text.as_ref()).collect();
    let text = texts.map(|texts| Text::interleave(&texts, places)).transpose()?;
    let values = Vec::from_iter(chunks.iter().map(|cells| cells.values.as_ref()));
    if values.iter().map(|it| it.data_type()).all_equal() {
        macro_rules! primitives {
            ($type:ty) => {{
                let parts = Vec::from_iter(values.iter().map(|it| it.as_primitive::<$type>()));
                Arc::new(interleave_primitives(&parts, places))
            }};
        }
        let values: ArrayRef = downcast_primitive! {
            values[0].data_type() => (primitives),
            DataType::Binary => Arc::new(interleave_bytes(
                &Vec::from_iter(values.iter().map(|it| it.as_binary::<i32>())),
                places,
            )),
            DataType::LargeBinary => Arc::new(interleave_bytes(
                &Vec::from_iter(values.iter().map(|it| it.as_binary::<i64>())),
                places,
            )),
            DataType::Null => Arc::new(NullArray::new(places.len())),
            _ => interleave(&values, places)?,
        };
        return Ok(Cells { values, text });
    }
    // Take each type's rows, and then put them all in order.
    let (mut parts, mut order, mut taken) = (Vec::new(), vec![0; places.len()], 0);
    for &first in values.iter().unique_by(|it| it.data_type()) {
        let are_alike = Vec::from_iter(values.iter().map(|it| it.data_type() == first.data_type()));
        let own =
            values.iter().zip(&are_alike).map(|(&it, &is_alike)| if is_alike { it } else { first });
        let mut own_places = Vec::new();
        for (&place, at) in places.iter().zip(&mut order).filter(|(place, _)| are_alike[place.0]) {
            own_places.push(place);
            (*at, taken) = (taken, taken + 1);
        }
        parts.push(interleave(&Vec::from_iter(own), &own_places)?);
    }
    Ok(Cells { values: take(&concat_any_types(parts)?, &UInt32Array::from(order), None)?, text })
}

fn concat_arrays(chunks: Vec<ArrayRef>) -> Result<ArrayRef> {
    checkpoint();
    require_room(chunks.iter().map(|chunk| plain_bytes(chunk)).sum())?;
    Ok(concat(&chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
}

/// Concatenates chunks. If they have several numeric types, the result is a union, so that no value
/// is rounded.
fn concat_any_types(mut chunks: Vec<ArrayRef>) -> Result<ArrayRef> {
    // Give all-null chunks the type of another chunk, so that they alone do not force a union.
    if let Some(typed) = chunks.iter().find(|it| it.data_type().is_primitive()).cloned() {
        for chunk in chunks.iter_mut().filter(|chunk| chunk.data_type().is_null()) {
            require_room(32 * chunk.len())?;
            *chunk = new_null_array(typed.data_type(), chunk.len());
        }
    }
    let is_final = |to: &DataType| to.is_primitive() || *to == DataType::LargeBinary;
    let is_alike = |pair: &[ArrayRef]| pair[0].data_type() == pair[1].data_type();
    if chunks.first().is_some_and(|it| is_final(it.data_type())) && chunks.windows(2).all(is_alike)
    {
        return concat_arrays(chunks);
    }
    let mut by_type: IndexMap<DataType, Vec<ArrayRef>> = IndexMap::new();
    let mut runs = Vec::new();
    for chunk in chunks {
        checkpoint();
        require_room(plain_bytes(&chunk))?;
        // Dictionary keys and 32-bit offsets could overflow, and views keep whole pages alive.
        let chunk = plain(&chunk)?;
        let chunk = match chunk.data_type() {
            DataType::FixedSizeBinary(_) => chunk,
            bytes if is_bytes(bytes) => arrow_cast::cast(&chunk, &DataType::LargeBinary)?,
            _ => chunk,
        };
        let entry = by_type.entry(chunk.data_type().clone());
        runs.push((entry.index(), chunk.len()));
        entry.or_default().push(chunk);
    }
    let mut children = by_type.into_values().map(concat_arrays).collect::<Result<Vec<_>>>()?;
    if children.len() <= 1 {
        return Ok(children.pop().unwrap_or_else(|| Arc::new(NullArray::new(0))));
    }

    require_room(runs.iter().map(|&(_, rows)| 16 * rows).sum())?;
    let (mut type_ids, mut offsets, mut used) = (Vec::new(), Vec::new(), vec![0; children.len()]);
    for (child, rows) in runs {
        type_ids.resize(type_ids.len() + rows, i8::try_from(child)?);
        offsets.extend(used[child]..used[child] + rows as i32);
        used[child] += rows as i32;
    }
    let fields = children.iter().map(|child| Field::new("", child.data_type().clone(), true));
    let fields = (0..=i8::MAX).zip(fields.map(Arc::new)).collect();
    let is_nested = children.iter().any(|child| matches!(child.data_type(), DataType::Union(..)));
    let union: ArrayRef =
        Arc::new(UnionArray::try_new(fields, type_ids.into(), Some(offsets.into()), children)?);
    // Flatten a union of unions. Otherwise it would gain a member type at every concatenation.
    match is_nested && exactcmp::is_numeric(union.data_type()) {
        true => mapped(&union, |_, number| Some(number)),
        false => Ok(union),
    }
}
