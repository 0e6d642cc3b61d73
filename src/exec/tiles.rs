//! Hands a column to kernels in tiles that fit the first-level cache.
//!
//! A tile of the kernel's own type is borrowed. Narrower types, scalars and the ragged last tile
//! go through a buffer on the stack, so kernels exist for few types and see only whole blocks.

use std::ops::Range;

use arrow_buffer::{ToByteSlice, i256};
use half::f16;

use super::heads::{HeadRow, read_heads};
use super::simd::{Simd, vectorize};
use crate::column::{Column, Native, Values};
use crate::options::Token;

/// The rows of one bitmap word.
pub(crate) type Block<T> = [T; 64];

pub(crate) const TILE_WORDS: usize = 16;
pub(crate) const TILE_ROWS: usize = 64 * TILE_WORDS;

/// The tiles of a task: their rows, and their words within the task's.
pub(crate) fn tiles(rows: Range<usize>) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    tiles_of(rows, false)
}

/// With `unbroken`, all the whole blocks are one tile. Only borrowed tiles can be that long.
pub(crate) fn tiles_of(
    rows: Range<usize>,
    unbroken: bool,
) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let size = if unbroken { 64.max(rows.len() / 64 * 64) } else { TILE_ROWS };
    rows.clone().step_by(size).map(move |start| {
        let end = rows.end.min(start + size);
        (start..end, (start - rows.start) / 64..(end - rows.start).div_ceil(64))
    })
}

/// Asks for the memory a fixed distance after `*current`. The CPU's own prefetcher stops at every
/// page boundary.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(simd: impl Simd, current: *const T) {
    const DISTANCE: usize = 2048;
    for line in 0..size_of::<T>().div_ceil(64) {
        simd.prefetch(current.cast::<u8>().wrapping_add(DISTANCE + 64 * line));
    }
}

/// A type that kernels compute in.
pub(crate) trait Lane: Copy + Default {
    fn borrow<'a>(values: &'a Values) -> Option<&'a [Self]>;

    /// Fills `out` from index `start` of values of a narrower type.
    fn widen(token: Token, values: &Values, start: usize, out: &mut [Self]);
}

pub(crate) struct Tiles<'a, T> {
    token: Token,
    column: &'a Column<'a>,
    buffer: Option<[T; TILE_ROWS]>,
    /// Spares a tile of one block the clearing of the whole buffer.
    block: Option<Block<T>>,
}

impl<'a, T: Lane> Tiles<'a, T> {
    /// `T` must hold every value of the column's type.
    #[inline(always)]
    pub(crate) fn new(token: Token, column: &'a Column<'a>) -> Self {
        Self { token, column, buffer: None, block: None }
    }

    pub(crate) fn borrows(&self) -> bool {
        !self.column.repeats && T::borrow(&self.column.values).is_some()
    }

    /// The rows of a tile. The last block is padded with arbitrary values.
    #[inline]
    pub(crate) fn get(&mut self, rows: Range<usize>) -> &[Block<T>] {
        let Column { values, repeats, .. } = self.column;
        match T::borrow(values) {
            Some(values) if !repeats && rows.len().is_multiple_of(64) => values[rows].as_chunks().0,
            _ => self.stage(rows),
        }
    }

    #[inline(never)]
    fn stage(&mut self, rows: Range<usize>) -> &[Block<T>] {
        let Column { values, repeats, .. } = self.column;
        let load = |start: usize, out: &mut [T]| match T::borrow(values) {
            Some(values) => out.copy_from_slice(&values[start..][..out.len()]),
            None => T::widen(self.token, values, start, out),
        };
        let filler = || {
            let mut first = [T::default()];
            if *repeats {
                load(0, &mut first);
            }
            first[0]
        };
        let buffer: &mut [T] = match rows.len() {
            ..=64 => self.block.get_or_insert_with(|| [filler(); 64]),
            _ => self.buffer.get_or_insert_with(|| [filler(); TILE_ROWS]),
        };
        if !repeats {
            load(rows.start, &mut buffer[..rows.len()]);
        }
        &buffer.as_chunks().0[..rows.len().div_ceil(64)]
    }
}

/// A conversion that keeps every value.
trait Widen<T> {
    fn widen(self) -> T;
}

#[inline(always)]
fn widen_all<T: Widen<U> + Copy, U>(simd: impl Simd, values: &[T], out: &mut [U]) {
    let (blocks, rest) = values[..out.len()].as_chunks::<64>();
    let (out_blocks, out_rest) = out.as_chunks_mut::<64>();
    for (block, out) in blocks.iter().zip(out_blocks) {
        prefetch_beyond(simd, block);
        // The copy tells the compiler that input and output do not overlap.
        let block = *block;
        for index in 0..64 {
            out[index] = block[index].widen();
        }
    }
    widen_few(rest, out_rest);
}

#[inline(never)]
fn widen_few<T: Widen<U> + Copy, U>(values: &[T], out: &mut [U]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out = value.widen();
    }
}

macro_rules! lanes {
    ($($lane:ty: simd [$($fast:ident),*] plain [$($slow:ident),*];)*) => {$(
        impl Lane for $lane {
            #[inline]
            fn borrow<'a>(values: &'a Values) -> Option<&'a [Self]> {
                Self::unwrap(values)
            }

            #[allow(unused_variables)]
            fn widen(token: Token, values: &Values, start: usize, out: &mut [Self]) {
                match values {
                    $(Values::$fast(values) => {
                        let values = &values[start..];
                        vectorize!(token, |simd| widen_all(simd, values, out))
                    })*
                    $(Values::$slow(values) => widen_few(&values[start..], out),)*
                    _ => unreachable!("routes choose a lane that holds the column's type"),
                }
            }
        }
    )*};
}

lanes! {
    i8: simd [] plain [];
    u8: simd [] plain [];
    i16: simd [I8, U8] plain [];
    u16: simd [U8] plain [];
    i32: simd [I8, I16, U8, U16] plain [];
    u32: simd [U8, U16] plain [];
    i64: simd [I8, I16, I32, U8, U16, U32] plain [];
    u64: simd [U8, U16, U32] plain [];
    f16: simd [] plain [];
    f32: simd [F16, I8, I16, U8, U16] plain [];
    f64: simd [F16, F32, I8, I16, I32, U8, U16, U32] plain [];
    i128: simd [] plain [I8, I16, I32, I64, U8, U16, U32, U64];
    u128: simd [] plain [];
    i256: simd [] plain [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128];
}

macro_rules! widenings {
    ($($wide:ty: $($narrow:ty),* => |$value:ident| $body:expr;)*) => {$(
        widenings!(@each $wide, $value, $body, $($narrow),*);
    )*};
    (@each $wide:ty, $value:ident, $body:expr, $($narrow:ty),*) => {$(
        impl Widen<$wide> for $narrow {
            #[inline(always)]
            fn widen(self) -> $wide {
                let $value = self;
                $body
            }
        }
    )*};
}

widenings! {
    i16: i8, u8 => |value| value.into();
    u16: u8 => |value| value.into();
    i32: i8, i16, u8, u16 => |value| value.into();
    u32: u8, u16 => |value| value.into();
    i64: i8, i16, i32, u8, u16, u32 => |value| value.into();
    u64: u8, u16, u32 => |value| value.into();
    f32: i8, i16, u8, u16 => |value| value.into();
    f32: f16 => |value| half_to_single(value);
    f64: f32, i8, i16, i32, u8, u16, u32 => |value| value.into();
    f64: f16 => |value| half_to_single(value).into();
    i128: i8, i16, i32, i64, u8, u16, u32, u64 => |value| value.into();
    i256: i8, i16, i32, i64, u8, u16, u32, u64 => |value| i256::from_i128(value.into());
    i256: i128 => |value| i256::from_i128(value);
    i256: u128 => |value| i256::from_parts(value, 0);
}

/// Unlike `half`'s own conversion, this has no branch or feature test to stop vectorisation.
#[inline(always)]
fn half_to_single(value: f16) -> f32 {
    let (sign, magnitude) =
        (u32::from(value.to_bits() & 0x8000), u32::from(value.to_bits() & 0x7fff));
    let rebias = if magnitude >= 0x7c00 { 255 - 31 } else { 127 - 15 };
    let normal = (magnitude << 13) + (rebias << 23);
    let subnormal = (magnitude.cast_signed() as f32 / (1 << 24) as f32).to_bits();
    f32::from_bits(sign << 16 | if magnitude < 0x400 { subnormal } else { normal })
}

impl Lane for HeadRow {
    fn borrow<'a>(_: &'a Values) -> Option<&'a [Self]> {
        None
    }

    fn widen(token: Token, values: &Values, start: usize, out: &mut [Self]) {
        let Values::Big(big) = values else { unreachable!("only big integers are read as heads") };
        read_heads(token, big, start, out);
    }
}

/// A lane that the generated kernels read as `N` limbs.
pub(crate) trait Limbs<const N: usize>: Lane {
    fn limbs(blocks: &[Block<Self>]) -> &[Block<[u64; N]>];

    /// A row's magnitude, for the types of one limb.
    #[inline(always)]
    fn magnitude(limb: u64) -> u64 {
        limb
    }
}

macro_rules! limbs {
    ($($lane:ty: $count:literal $(, |$limb:ident| $magnitude:expr)?;)*) => {$(
        impl Limbs<$count> for $lane {
            #[inline]
            fn limbs(blocks: &[Block<Self>]) -> &[Block<[u64; $count]>] {
                bytemuck::cast_slice(blocks)
            }

            $(#[inline(always)]
            fn magnitude($limb: u64) -> u64 {
                $magnitude
            })?
        }
    )*};
}

limbs! {
    i64: 1, |limb| limb.cast_signed().unsigned_abs();
    u64: 1;
    i128: 2;
    u128: 2;
    HeadRow: 2;
}

impl Limbs<4> for i256 {
    #[inline]
    fn limbs(blocks: &[Block<Self>]) -> &[Block<[u64; 4]>] {
        bytemuck::cast_slice(blocks.as_flattened().to_byte_slice())
    }
}
