//! Ends work that has no memory to go on in, or that its host has interrupted.

use std::hint::black_box;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::cast::AsArray;
use arrow_array::types::ByteViewType;
use arrow_array::{Array, GenericByteViewArray, OffsetSizeTrait, downcast_run_array};
use arrow_schema::{ArrowError, DataType};

use crate::Result;

/// For the bounded work between two calls of [`require_room`], on all threads.
const HEADROOM: usize = 64 << 20;
/// Small needs come out of the headroom, until they add up to this.
const UNCHECKED: usize = 4 << 20;
/// A system that overcommits judges each request alone. So an estimate that is asked for in pieces
/// fails only at a real limit.
const PIECE: usize = 1 << 30;

/// The unit in which [`require_room`] asks for address space. No other type has its alignment, so an
/// allocator that counts bytes can tell those requests from memory that is used.
#[derive(Clone, Copy)]
#[repr(align(256))]
pub struct Room(#[allow(dead_code)] u8);

static CHECK: OnceLock<fn()> = OnceLock::new();

/// Has [`checkpoint`] call `check`, which stops the work by unwinding.
pub fn set_checkpoint(check: fn()) {
    CHECK.get_or_init(|| check);
}

/// Long work calls this between its steps.
pub fn checkpoint() {
    if let Some(check) = CHECK.get() {
        check();
    }
}

/// Call it before allocating up to this much: a failed allocation would abort the process. It asks
/// for the address space and gives it back, touching none of it.
pub fn require_room(bytes: usize) -> Result<()> {
    static SPENT: AtomicUsize = AtomicUsize::new(0);
    if bytes < UNCHECKED && SPENT.fetch_add(bytes, Relaxed) + bytes < UNCHECKED {
        return Ok(());
    }
    SPENT.store(0, Relaxed);
    let total = bytes.saturating_add(HEADROOM);
    let count = (total / PIECE).clamp(1, 1024);
    let mut pieces = vec![Vec::<Room>::new(); count];
    let units = total / count / size_of::<Room>();
    let fits = pieces.iter_mut().all(|piece| piece.try_reserve_exact(units).is_ok());
    drop(black_box(pieces));
    let cause = || format!("out of memory: there is no room for {} MB more", total / 1_000_000);
    if fits { Ok(()) } else { Err(ArrowError::MemoryError(cause())) }
}

/// About what a copy of the array's rows would take, without dictionary or run-end encoding.
pub fn plain_bytes(array: &dyn Array) -> usize {
    fn span<O: OffsetSizeTrait>(offsets: &[O]) -> (usize, usize) {
        (offsets[0].as_usize(), (offsets[offsets.len() - 1] - offsets[0]).as_usize())
    }
    /// Reading every view is not worth it if all the buffers are small beside them.
    fn viewed<T: ByteViewType>(array: &GenericByteViewArray<T>) -> usize {
        let (views, stored) =
            (16 * array.len(), array.data_buffers().iter().map(|it| it.len()).sum());
        views + if stored <= views { stored } else { array.total_buffer_bytes_used() }
    }
    let rows = array.len();
    let within = |values: &dyn Array, (start, len)| plain_bytes(&values.slice(start, len));
    let drawn_from = |values: &dyn Array| {
        let stored = match values.data_type().primitive_width() {
            Some(width) => width,
            None => values.get_buffer_memory_size().div_ceil(values.len().max(1)),
        };
        rows.saturating_mul(stored)
    };
    let values = match array.data_type() {
        DataType::Null => 0,
        DataType::Boolean => rows / 8,
        DataType::Utf8 => 8 * rows + span(array.as_string::<i32>().offsets()).1,
        DataType::LargeUtf8 => 8 * rows + span(array.as_string::<i64>().offsets()).1,
        DataType::Binary => 8 * rows + span(array.as_binary::<i32>().offsets()).1,
        DataType::LargeBinary => 8 * rows + span(array.as_binary::<i64>().offsets()).1,
        DataType::Utf8View => viewed(array.as_string_view()),
        DataType::BinaryView => viewed(array.as_binary_view()),
        DataType::FixedSizeBinary(width) => rows * *width as usize,
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            8 * rows + within(lists.values(), span(lists.offsets()))
        }
        DataType::LargeList(_) => {
            let lists = array.as_list::<i64>();
            8 * rows + within(lists.values(), span(lists.offsets()))
        }
        DataType::Map(..) => {
            8 * rows + within(array.as_map().entries(), span(array.as_map().offsets()))
        }
        DataType::FixedSizeList(..) => plain_bytes(array.as_fixed_size_list().values()),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|c| plain_bytes(c)).sum(),
        DataType::Dictionary(..) => drawn_from(array.as_any_dictionary().values()),
        other => downcast_run_array! {
            array => drawn_from(array.values()),
            _ => rows * other.primitive_width().unwrap_or(32),
        },
    };
    values + rows / 8
}
