//! Takes an Arrow array apart into plain columns, its leaves, and the encodings over them.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, StructArray, downcast_run_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use arrow_schema::{ArrowError, DataType};

use super::big::BigColumn;
use super::plain::{Column, Native, Values};
use super::types::{is_numeric, refusal};
use super::wide;
use crate::Result;
use crate::number::Number;

pub(crate) struct Operand<'a> {
    array: &'a dyn Array,
    pub leaves: Vec<Column<'a>>,
    pub encoding: Encoding<'a>,
}

/// How rows map to the values of leaves.
pub(crate) enum Encoding<'a> {
    Null,
    Leaf {
        leaf: usize,
        nulls: Option<&'a NullBuffer>,
    },
    Dictionary {
        keys: Column<'a>,
        nulls: Option<&'a NullBuffer>,
        values: Box<Self>,
    },
    /// Run `n` ends before row `ends[n]`, and has row `first + n` of the values.
    Runs {
        ends: Vec<usize>,
        first: usize,
        values: Box<Self>,
    },
    /// `children` is indexed by type id.
    Union {
        type_ids: &'a [i8],
        offsets: Option<&'a [i32]>,
        children: Vec<Self>,
    },
}

impl<'a> Operand<'a> {
    pub(crate) fn new(array: &'a dyn Array) -> Result<Self> {
        if !is_numeric(array.data_type()) {
            return Err(not_a_number(array.data_type()));
        }
        // On a short column, the general way's bookkeeping would show.
        if array.data_type().is_primitive() {
            let encoding = Encoding::Leaf { leaf: 0, nulls: array.nulls() };
            return Ok(Self { array, leaves: vec![leaf(array)?], encoding });
        }
        let mut arrays = Vec::new();
        let encoding = peel(array, &mut arrays)?;
        let leaves = arrays.iter().map(|array| leaf(*array)).collect::<Result<_>>()?;
        let operand = Self { array, leaves, encoding };
        for (leaf, array) in arrays.into_iter().enumerate() {
            array.as_struct_opt().map_or(Ok(()), |wide| operand.check_wide(leaf, wide))?;
        }
        Ok(operand)
    }

    /// A slice can refer to many more stored values than it has rows, and pays only for its own.
    fn check_wide(&self, leaf: usize, wide: &StructArray) -> Result<()> {
        let big = match &self.leaves[leaf].values {
            Values::Big(big) => Some(big),
            _ => None,
        };
        let is_sound = |index| {
            wide.columns().iter().all(|field| field.is_valid(index))
                && big.is_none_or(|big| big.has_sound_sign(index))
        };
        let mut places = (0..self.len()).filter_map(|row| self.locate(row));
        if wide.len() > self.len() && places.all(|(at, index)| at != leaf || is_sound(index)) {
            return Ok(());
        }
        match big {
            Some(_) => BigColumn::check(wide),
            None => wide::refuse_null_fields(wide, "128-bit integer"),
        }
    }

    /// A scalar: the one row, in a leaf that repeats. It has no leaf if it is null.
    pub(crate) fn into_scalar(self) -> Self {
        let Some((leaf, index)) = self.locate(0) else {
            return Self { leaves: Vec::new(), encoding: Encoding::Null, ..self };
        };
        let leaves = vec![self.leaves[leaf].pick(&[index]).repeated()];
        Self { leaves, encoding: Encoding::Leaf { leaf: 0, nulls: None }, ..self }
    }

    pub(crate) fn len(&self) -> usize {
        self.array.len()
    }

    /// A row's value, or `None` for a null.
    pub(crate) fn number(&self, row: usize) -> Option<Number> {
        self.locate(row).map(|(leaf, index)| self.leaves[leaf].number(index))
    }

    /// The leaf, if there is no encoding over it.
    pub(crate) fn plain(&self) -> Option<&Column<'a>> {
        matches!(self.encoding, Encoding::Leaf { .. }).then(|| &self.leaves[0])
    }

    /// The rows as they are stored, if that is as `T`, with no encoding or scale.
    pub(crate) fn as_slice<T: Native>(&self) -> Option<&[T]> {
        T::unwrap(&self.plain().filter(|leaf| leaf.scale == 0)?.values)
    }

    /// The leaf and the index in it of a row's value, or `None` for a null.
    #[inline]
    pub(crate) fn locate(&self, mut row: usize) -> Option<(usize, usize)> {
        let is_null =
            |nulls: &Option<&NullBuffer>, row| nulls.is_some_and(|nulls| nulls.is_null(row));
        let mut encoding = &self.encoding;
        loop {
            (encoding, row) = match encoding {
                Encoding::Null => return None,
                Encoding::Leaf { nulls, .. } | Encoding::Dictionary { nulls, .. }
                    if is_null(nulls, row) =>
                {
                    return None;
                }
                Encoding::Leaf { leaf, .. } => return Some((*leaf, row)),
                Encoding::Dictionary { keys, values, .. } => (&**values, key(keys, row)),
                Encoding::Runs { ends, first, values } => {
                    (&**values, first + ends.partition_point(|&end| end <= row))
                }
                Encoding::Union { type_ids, offsets, children } => (
                    &children[type_ids[row].as_usize()],
                    offsets.map_or(row, |offsets| offsets[row].as_usize()),
                ),
            };
        }
    }

    /// The nulls of `len` rows.
    pub(crate) fn nulls(&self, len: usize) -> Option<NullBuffer> {
        let nulls = match &self.encoding {
            Encoding::Null => NullBuffer::new_null(len),
            Encoding::Leaf { nulls, .. } => (*nulls)?.clone(),
            encoding if !encoding.may_have_nulls() => return None,
            Encoding::Dictionary { nulls, values, .. } if !values.may_have_nulls() => {
                (*nulls)?.clone()
            }
            Encoding::Runs { ends, first, values } if matches!(**values, Encoding::Leaf { .. }) => {
                let Encoding::Leaf { nulls: Some(nulls), .. } = **values else { return None };
                let mut valid = BooleanBufferBuilder::new(len);
                for (run, end) in ends.iter().enumerate() {
                    valid.append_n(end - valid.len(), nulls.is_valid(first + run));
                }
                valid.finish().into()
            }
            _ => BooleanBuffer::collect_bool(len, |row| self.locate(row).is_some()).into(),
        };
        (nulls.null_count() > 0).then_some(nulls)
    }
}

impl Encoding<'_> {
    fn may_have_nulls(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Leaf { nulls, .. } => nulls.is_some(),
            Self::Dictionary { nulls, values, .. } => nulls.is_some() || values.may_have_nulls(),
            Self::Runs { values, .. } => values.may_have_nulls(),
            Self::Union { children, .. } => children.iter().any(Self::may_have_nulls),
        }
    }
}

/// A dictionary key. Under a null it may be out of range.
#[inline(always)]
pub(crate) fn key(keys: &Column, row: usize) -> usize {
    match &keys.values {
        Values::I8(keys) => keys[row].as_usize(),
        Values::I16(keys) => keys[row].as_usize(),
        Values::I32(keys) => keys[row].as_usize(),
        Values::I64(keys) => keys[row].as_usize(),
        Values::U8(keys) => keys[row].as_usize(),
        Values::U16(keys) => keys[row].as_usize(),
        Values::U32(keys) => keys[row].as_usize(),
        Values::U64(keys) => keys[row].as_usize(),
        _ => unreachable!("Arrow's dictionary keys are integers"),
    }
}

fn peel<'a>(array: &'a dyn Array, leaves: &mut Vec<&'a dyn Array>) -> Result<Encoding<'a>> {
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    Ok(match array.data_type() {
        DataType::Null => Encoding::Null,
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = Box::new(peel(dictionary.values().as_ref(), leaves)?);
            Encoding::Dictionary { keys: leaf(dictionary.keys())?, nulls, values }
        }
        DataType::RunEndEncoded(..) => downcast_run_array! {
            array => Encoding::Runs {
                ends: array.run_ends().sliced_values().map(ArrowNativeType::as_usize).collect(),
                first: array.get_start_physical_index(),
                values: Box::new(peel(array.values().as_ref(), leaves)?),
            },
            other => return Err(not_a_number(other)),
        },
        DataType::Union(fields, _) => {
            let union = array.as_union();
            let mut children = Vec::new();
            for (type_id, _) in fields.iter() {
                let place = type_id.as_usize();
                children.resize_with(children.len().max(place + 1), || Encoding::Null);
                children[place] = peel(union.child(type_id).as_ref(), leaves)?;
            }
            let offsets = union.offsets().map(|offsets| &offsets[..]);
            Encoding::Union { type_ids: union.type_ids(), offsets, children }
        }
        _ => {
            leaves.push(array);
            Encoding::Leaf { leaf: leaves.len() - 1, nulls }
        }
    })
}

fn leaf(array: &dyn Array) -> Result<Column<'_>> {
    fn primitive<T: ArrowPrimitiveType<Native: Native>>(array: &dyn Array) -> Column<'_> {
        Column::new(&array.as_primitive::<T>().values()[..])
    }
    Ok(match array.data_type() {
        DataType::Float16 => primitive::<Float16Type>(array),
        DataType::Float32 => primitive::<Float32Type>(array),
        DataType::Float64 => primitive::<Float64Type>(array),
        DataType::Int8 => primitive::<Int8Type>(array),
        DataType::Int16 => primitive::<Int16Type>(array),
        DataType::Int32 => primitive::<Int32Type>(array),
        DataType::Int64 => primitive::<Int64Type>(array),
        DataType::UInt8 => primitive::<UInt8Type>(array),
        DataType::UInt16 => primitive::<UInt16Type>(array),
        DataType::UInt32 => primitive::<UInt32Type>(array),
        DataType::UInt64 => primitive::<UInt64Type>(array),
        DataType::Decimal32(_, scale) => primitive::<Decimal32Type>(array).with_scale(*scale),
        DataType::Decimal64(_, scale) => primitive::<Decimal64Type>(array).with_scale(*scale),
        DataType::Decimal128(_, scale) => primitive::<Decimal128Type>(array).with_scale(*scale),
        DataType::Decimal256(_, scale) => primitive::<Decimal256Type>(array).with_scale(*scale),
        whole @ DataType::Struct(fields) => match wide::Layout::of(fields) {
            Some(wide::Layout::Int128) => from_bytes::<i128>(array.as_struct()),
            Some(wide::Layout::UInt128) => from_bytes::<u128>(array.as_struct()),
            Some(wide::Layout::Big) => Column::big(BigColumn::unchecked(array.as_struct())),
            None => return Err(not_a_number(whole)),
        },
        other => return Err(not_a_number(other)),
    })
}

fn from_bytes<T: Native + bytemuck::Pod>(array: &StructArray) -> Column<'_> {
    let bytes = &array.column(0).as_fixed_size_binary().value_data()[..16 * array.len()];
    // Arrow does not promise that binary data is aligned.
    let copy = |_| bytes.chunks_exact(16).map(bytemuck::pod_read_unaligned).collect();
    Column::new(bytemuck::try_cast_slice::<u8, T>(bytes).map_or_else(copy, Cow::Borrowed))
}

fn not_a_number(data_type: &DataType) -> ArrowError {
    ArrowError::InvalidArgumentError(
        refusal(data_type).unwrap_or_else(|| format!("{data_type} is malformed")),
    )
}
