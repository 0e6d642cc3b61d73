//! Lists the numbers inside a value. Python's containers, buffers and our own columns are read
//! here. For any other class, Python code supplies an *opener*, which gives the value's parts.

use std::any::TypeId;
use std::collections::HashMap;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::types::{UInt32Type, UInt64Type};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::Precision;
use exactcmp_batch::spelling::is_printed_float;
use half::f16;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use pyo3::{ffi, intern};

use super::classes::class_of;
use crate::column::Column;
use crate::import::objects::{big_integer, decimal, decimal_type};

/// How many items of each container a peek reads.
const PEEKED: usize = 100;
const BLOCK: usize = 1 << 14;
const DEEPEST: usize = 16;

#[derive(Clone)]
pub enum Cell {
    Float(f64, Precision),
    Integer(i128),
    /// A decimal, or an integer of more than 128 bits.
    Wide(Box<Number>),
}

/// A type of column. `reaches` is the scan that clears most blocks, and compiles to SIMD.
pub trait Native: Copy + 'static {
    const IS_FLOAT: bool;
    fn cell(self) -> Cell;
    /// Whether any finite magnitude is at least `2^bits`. A float uses its own type's limit.
    fn reaches(block: &[Self], bits: u32) -> bool;
}

macro_rules! natives {
    (integers $($type:ty),*) => {$(impl Native for $type {
        const IS_FLOAT: bool = false;
        fn cell(self) -> Cell { Cell::Integer(self.into()) }
        fn reaches(block: &[Self], bits: u32) -> bool {
            let Some(limit) = (1 as Self).checked_shl(bits) else { return false };
            let is_signed = Self::MIN != 0;
            let shift = if is_signed { limit } else { 0 };
            let all = block.iter().fold(0, |all, value| all | value.wrapping_add(shift));
            all >> (bits + u32::from(is_signed)) != 0
        }
    })*};
    (floats $($type:ty, $bits:ty, $precision:ident);*) => {$(impl Native for $type {
        const IS_FLOAT: bool = true;
        fn cell(self) -> Cell { Cell::Float(self.into(), Precision::$precision) }
        fn reaches(block: &[Self], _: u32) -> bool {
            // Adding the distance from a limit to the sign bit sets that bit from the limit up.
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            let large = SIGN - (<$type>::from(2_u8) / <$type>::EPSILON).to_bits();
            let infinite = SIGN - <$type>::INFINITY.to_bits();
            let sizes = block.iter().map(|value| value.to_bits() & !SIGN);
            sizes.fold(0, |all, size| all | ((size + large) & !(size + infinite))) & SIGN != 0
        }
    })*};
}
natives!(integers i32, u32, i64, u64);
natives!(floats f16, u16, Half; f32, u32, Single; f64, u64, Double);

pub type Name<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

pub trait Visitor<'py> {
    /// Whether to read columns of floats, or else columns of integers.
    fn wants(&mut self, _floats: bool) -> bool {
        true
    }
    /// Is told a column's type, how many items it has and where they lie. Says whether to skip it.
    fn skips(&mut self, _type: TypeId, _items: usize, _bytes: Range<usize>) -> PyResult<bool> {
        Ok(false)
    }
    /// Whether to read text, and how large an integer must be to matter, as a power of two.
    fn needs(&self) -> (bool, u32);
    fn is_done(&self) -> bool {
        false
    }
    fn cell(&mut self, name: Name<'_, 'py>, cell: Cell, is_text: bool) -> PyResult<()>;
    fn block<T: Native>(
        &mut self,
        name: Name<'_, 'py>,
        mut cells: impl Iterator<Item = T> + Clone,
    ) -> PyResult<()> {
        cells.try_for_each(|value| self.cell(name, value.cell(), false))
    }
}

/// Numbers that were copied out of values that the watch must not keep alive.
#[pyclass(module = "exactcmp._native")]
#[derive(Default)]
pub struct Numbers {
    pub cells: Vec<Cell>,
    pub takes_only_floats: bool,
    pub most: usize,
}

pub struct Walk<'py, V> {
    pub visitor: V,
    /// What the opener is told: "result", "named result", "peek" or "source".
    purpose: &'static str,
    /// Holds what was opened, so that no address is used twice.
    seen: HashMap<usize, Bound<'py, PyAny>, ahash::RandomState>,
    pub has_opened: bool,
    /// Every float counts, and not only the large ones.
    pub reads_all_floats: bool,
}

impl<'py, V: Visitor<'py>> Walk<'py, V> {
    pub fn new(purpose: &'static str, visitor: V) -> Self {
        let seen = HashMap::with_hasher(ahash::RandomState::with_seeds(1, 2, 3, 4));
        Self { visitor, purpose, seen, has_opened: false, reads_all_floats: false }
    }

    fn most(&self) -> usize {
        if self.purpose == "peek" { PEEKED } else { usize::MAX }
    }

    pub fn value(
        &mut self,
        value: &Bound<'py, PyAny>,
        name: Name<'_, 'py>,
        depth: usize,
    ) -> PyResult<()> {
        if let Ok(float) = value.cast::<PyFloat>() {
            return self.visitor.cell(name, float.value().cell(), false);
        } else if value.is_instance_of::<PyInt>() {
            let cell = match value.extract::<i64>().map(i128::from).or_else(|_| value.extract()) {
                Ok(integer) => Cell::Integer(integer),
                Err(_) => Cell::Wide(Box::new(big_integer(value)?.into())),
            };
            return self.visitor.cell(name, cell, false);
        } else if let Ok(text) = value.cast::<PyString>() {
            let text = self.visitor.needs().0.then(|| text.to_str().ok()).flatten();
            return self.text(text.unwrap_or_default().as_bytes(), name);
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            return self.text(bytes.as_bytes(), name);
        } else if value.is_none() || depth > DEEPEST || self.visitor.is_done() {
            return Ok(());
        } else if value.get_type().is(decimal_type(value.py())?) {
            return self.visitor.cell(name, Cell::Wide(Box::new(decimal(value)?)), false);
        }
        // Only a value with several owners can be met again, as in a cycle.
        // SAFETY: the value is alive.
        let is_shared = depth > 1 && unsafe { ffi::Py_REFCNT(value.as_ptr()) } > 2;
        if is_shared && self.seen.insert(value.as_ptr() as usize, value.clone()).is_some() {
            return Ok(());
        }
        let most = self.most();
        if let Ok(list) = value.cast::<PyList>() {
            list.iter().take(most).try_for_each(|item| self.value(&item, name, depth + 1))
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            tuple.iter().take(most).try_for_each(|item| self.value(&item, name, depth + 1))
        } else if let Ok(dict) = value.cast::<PyDict>() {
            // A record's keys name its fields. The copy cannot change while an opener runs.
            let is_record = dict.len() <= PEEKED;
            for (key, item) in dict.iter().take(most).collect::<Vec<_>>() {
                let is_name = is_record && key.is_exact_instance_of::<PyString>();
                self.value(&key, name, depth + 1)?;
                self.value(&item, if is_name { Some(&key) } else { name }, depth + 1)?;
            }
            Ok(())
        } else if let Ok(column) = value.cast_exact::<Column>() {
            column.get().chunks.iter().try_for_each(|chunk| self.array(chunk, name))
        } else if let Ok(numbers) = value.cast_exact::<Numbers>() {
            let cells = &numbers.try_borrow()?.cells;
            cells
                .iter()
                .take(most)
                .try_for_each(|cell| self.visitor.cell(name, cell.clone(), false))
        } else {
            self.other(value, name, depth)
        }
    }

    fn other(
        &mut self,
        value: &Bound<'py, PyAny>,
        name: Name<'_, 'py>,
        depth: usize,
    ) -> PyResult<()> {
        let class = class_of(&value.get_type())?;
        if class.is_buffer && (is_unmapped(value)? || self.buffer(value, name, depth)?) {
            return Ok(());
        }
        let Some(opener) = &class.opener else { return Ok(()) };
        self.has_opened = true;
        for part in opener.bind(value.py()).call1((value, self.purpose))?.try_iter()? {
            let (own, part): (Bound<PyAny>, Bound<PyAny>) = part?.extract()?;
            self.value(&part, if own.is_none() { name } else { Some(&own) }, depth + 1)?;
            if self.purpose == "peek" {
                self.seen.insert(part.as_ptr() as usize, part);
            } else if self.visitor.is_done() {
                break;
            }
        }
        Ok(())
    }

    /// Returns false if the value has no buffer of a type that is read here.
    fn buffer(
        &mut self,
        value: &Bound<'py, PyAny>,
        name: Name<'_, 'py>,
        depth: usize,
    ) -> PyResult<bool> {
        let mut view = MaybeUninit::uninit();
        // SAFETY: the view is read only after it was filled, and is released once. Each item lies
        // where its shape and strides say, and has the type that its format says.
        unsafe {
            if ffi::PyObject_GetBuffer(value.as_ptr(), view.as_mut_ptr(), ffi::PyBUF_RECORDS_RO)
                != 0
            {
                ffi::PyErr_Clear();
                return Ok(false);
            }
            let view = view.assume_init_mut();
            let format = CStr::from_ptr(view.format).to_bytes();
            let own = format.strip_prefix(b"<").filter(|_| cfg!(target_endian = "little"));
            let read = match (own.or(format.strip_prefix(b"=")).unwrap_or(format), view.itemsize) {
                (b"d", _) => Some(self.items::<f64>(view, name)),
                (b"f", _) => Some(self.items::<f32>(view, name)),
                (b"e", _) => Some(self.items::<f16>(view, name)),
                (b"l" | b"q", 8) => Some(self.items::<i64>(view, name)),
                (b"L" | b"Q", 8) => Some(self.items::<u64>(view, name)),
                (b"i" | b"l", 4) => Some(self.items::<i32>(view, name)),
                (b"I" | b"L", 4) => Some(self.items::<u32>(view, name)),
                (b"?" | b"b" | b"B" | b"h" | b"H", _) => Some(Ok(())),
                // An object takes far longer to read than a number.
                (b"O", _)
                    if self
                        .visitor
                        .skips(TypeId::of::<PyAny>(), 16 * view.len as usize, extent(view))
                        .unwrap_or(false) =>
                {
                    Some(Ok(()))
                }
                (b"O", _) => Some(addresses(view).take(self.most()).try_for_each(|at| {
                    let item = (at as *const *mut ffi::PyObject).read_unaligned();
                    let item = Bound::from_borrowed_ptr_or_opt(value.py(), item);
                    item.map_or(Ok(()), |item| self.value(&item, name, depth + 1))
                })),
                _ => None,
            };
            ffi::PyBuffer_Release(view);
            Ok(read.transpose()?.is_some())
        }
    }

    unsafe fn items<T: Native>(
        &mut self,
        view: &ffi::Py_buffer,
        name: Name<'_, 'py>,
    ) -> PyResult<()> {
        let (start, count) = (view.buf.cast::<T>(), view.len as usize / size_of::<T>());
        // SAFETY: the caller vouches for the view.
        unsafe {
            if count > 0 && start.is_aligned() && ffi::PyBuffer_IsContiguous(view, b'A' as _) != 0 {
                return self.column(slice::from_raw_parts(start, count), None, name);
            }
            if count == 0
                || self.visitor.skips(TypeId::of::<T>(), count, extent(view))?
                || !self.visitor.wants(T::IS_FLOAT)
            {
                return Ok(());
            }
            let mut items = addresses(view).map(|at| (at as *const T).read_unaligned()).peekable();
            while items.peek().is_some() {
                self.blocks(&items.by_ref().take(BLOCK).collect::<Vec<_>>(), None, name)?;
            }
        }
        Ok(())
    }

    fn column<T: Native>(
        &mut self,
        values: &[T],
        nulls: Option<&NullBuffer>,
        name: Name<'_, 'py>,
    ) -> PyResult<()> {
        let Range { start, end } = values.as_ptr_range();
        let is_skipped =
            self.visitor.skips(TypeId::of::<T>(), values.len(), start as usize..end as usize)?;
        match !is_skipped && self.visitor.wants(T::IS_FLOAT) {
            true => self.blocks(values, nulls, name),
            false => Ok(()),
        }
    }

    fn blocks<T: Native>(
        &mut self,
        values: &[T],
        nulls: Option<&NullBuffer>,
        name: Name<'_, 'py>,
    ) -> PyResult<()> {
        let bits = self.visitor.needs().1;
        for (start, block) in (0..).step_by(BLOCK).zip(values.chunks(BLOCK)) {
            // The first few values spare the scan of a column of large IDs.
            let is_large =
                || T::reaches(&block[..block.len().min(8)], bits) || T::reaches(block, bits);
            if !self.visitor.is_done() && ((T::IS_FLOAT && self.reads_all_floats) || is_large()) {
                let rows = (start..).zip(block);
                let valid = rows.filter(|(row, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row)));
                self.visitor.block(name, valid.map(|(_, value)| *value))?;
            }
        }
        Ok(())
    }

    fn array<'a>(&mut self, array: &'a ArrayRef, name: Name<'_, 'py>) -> PyResult<()> {
        macro_rules! column {
            ($type:ty) => {
                self.column(array.as_primitive::<$type>().values(), array.nulls(), name)
            };
        }
        let mut rows = (0..array.len().min(self.most())).filter(|&row| array.is_valid(row));
        let is_source = self.visitor.needs().0;
        let text: &dyn Fn(usize) -> &'a [u8] = match array.data_type() {
            DataType::Float64 => return column!(Float64Type),
            DataType::Float32 => return column!(Float32Type),
            DataType::Float16 => return column!(Float16Type),
            DataType::Int64 => return column!(Int64Type),
            DataType::UInt64 => return column!(UInt64Type),
            DataType::Int32 => return column!(Int32Type),
            DataType::UInt32 => return column!(UInt32Type),
            DataType::Timestamp(..) | DataType::Duration(_) if is_source => {
                let counts = arrow_cast::cast(array, &DataType::Int64);
                return counts.map_or(Ok(()), |counts| self.array(&counts, name));
            }
            DataType::Utf8 if is_source => &|row| array.as_string::<i32>().value(row).as_bytes(),
            DataType::LargeUtf8 if is_source => {
                &|row| array.as_string::<i64>().value(row).as_bytes()
            }
            DataType::Utf8View if is_source => &|row| array.as_string_view().value(row).as_bytes(),
            wide if is_source && !wide.is_integer() && exactcmp::is_numeric(wide) => {
                return rows.try_for_each(|row| match Number::from_row(array, row) {
                    Ok(Some(number)) => {
                        self.visitor.cell(name, Cell::Wide(Box::new(number)), false)
                    }
                    _ => Ok(()),
                });
            }
            _ => {
                let data = array.to_data();
                let mut children = data.child_data().iter().cloned().map(make_array);
                return children.try_for_each(|child| self.array(&child, name));
            }
        };
        rows.try_for_each(|row| self.text(text(row), name))
    }

    /// Reads each number in a text of any format, by the rule of `docs/meaning.md`.
    fn text(&mut self, text: &[u8], name: Name<'_, 'py>) -> PyResult<()> {
        if !self.visitor.needs().0 {
            return Ok(());
        }
        let text = &text[..text.len().min(self.most().saturating_mul(1000))];
        let digits =
            |from: usize| from + text[from..].iter().take_while(|it| it.is_ascii_digit()).count();
        let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
        let mut end = 0;
        while let Some(skipped) = text[end..].iter().position(u8::is_ascii_digit) {
            let first = end + skipped;
            let whole = digits(first);
            end = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
            let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
            let has_exponent = matches!(text.get(end), Some(b'e' | b'E')) && is_digit(exponent);
            if has_exponent {
                end = digits(exponent);
            } else if end - first < 8 {
                continue;
            }
            let bytes = &text[first - usize::from(text[..first].ends_with(b"-"))..end];
            let token = str::from_utf8(bytes).unwrap_or_default();
            let cell = match (token.parse::<i128>(), || token.parse::<f64>().unwrap_or(f64::NAN)) {
                (Ok(integer), _) => Cell::Integer(integer),
                (_, nearest) if is_printed_float(bytes, nearest()) => nearest().cell(),
                _ => match Number::parse_decimal(token) {
                    Ok(number) if token.len() < 400 => Cell::Wide(Box::new(number)),
                    _ => continue,
                },
            };
            self.visitor.cell(name, cell, true)?;
            if self.visitor.is_done() {
                break;
            }
        }
        Ok(())
    }
}

/// Whether an array's memory is gone. NumPy does not keep a mapping from being closed.
fn is_unmapped(array: &Bound<PyAny>) -> PyResult<bool> {
    let (py, mut owner) = (array.py(), array.clone());
    while class_of(&owner.get_type())?.is_buffer {
        let Some(base) = owner.getattr_opt(intern!(py, "base"))? else { break };
        owner = base;
    }
    let is_mapping = !owner.is_none() && owner.get_type().name()? == "mmap";
    Ok(is_mapping && owner.getattr("closed")?.is_truthy()?)
}

/// The bytes from a buffer's lowest item to its highest.
unsafe fn extent(view: &ffi::Py_buffer) -> Range<usize> {
    // SAFETY: as in `addresses`.
    let spans = (0..view.ndim as usize)
        .map(|at| unsafe { (*view.shape.add(at) - 1) * *view.strides.add(at) });
    let (low, high) =
        spans.fold((0, view.itemsize), |(low, high), span| (low + span.min(0), high + span.max(0)));
    (view.buf as usize).wrapping_add_signed(low)..(view.buf as usize).wrapping_add_signed(high)
}

/// The address of each item of a buffer. An axis that only repeats its items is read once.
unsafe fn addresses(view: &ffi::Py_buffer) -> impl Iterator<Item = usize> + use<> {
    // SAFETY: a view that was asked for its strides has a shape and a stride for each axis.
    let axis = |at| unsafe { (*view.shape.add(at), *view.strides.add(at)) };
    let axes = (0..view.ndim as usize).rev().map(axis);
    let axes: Vec<_> = axes.filter(|&(length, stride)| stride != 0 || length == 0).collect();
    let start = view.buf as isize;
    (0..axes.iter().map(|axis| axis.0).product::<isize>()).map(move |index| {
        let step = |(at, rest), &(length, stride)| (at + rest % length * stride, rest / length);
        axes.iter().fold((start, index), step).0 as usize
    })
}
