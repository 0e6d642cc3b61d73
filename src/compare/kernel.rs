//! The generated kernels, and the loop that runs one over a tile of rows.

use std::mem::MaybeUninit;

use arrow_buffer::i256;
use bytemuck::{Zeroable, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::column::Kind;
use crate::exec::heads::HeadRow;
use crate::exec::simd::{DirectedRounding, Simd, vectorize};
use crate::exec::tiles::{Block, Limbs, prefetch_beyond};
use crate::number::Size;
use crate::options::predicate::Relation;
use crate::options::{Branch, Token};

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// Floats and integers of `N` limbs, in as many blocks as there are words to write.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, const N: usize> {
    pub floats: &'a [Block<f64>],
    pub integers: &'a [Block<[u64; N]>],
    /// `10^scale`, for the decimal kernels.
    pub power_of_ten: f64,
    /// Whether the columns are small enough to be in the cache already.
    pub cached: bool,
}

impl<'a, const N: usize> Tile<'a, N> {
    #[inline]
    pub(crate) fn new<T: Limbs<N>>(floats: &'a [Block<f64>], integers: &'a [Block<T>]) -> Self {
        Self { floats, integers: T::limbs(integers), power_of_ten: 1.0, cached: false }
    }

    /// The tile without its first `blocks` blocks.
    #[inline]
    pub(crate) fn skip(self, blocks: usize) -> Self {
        Self { floats: &self.floats[blocks..], integers: &self.integers[blocks..], ..self }
    }
}

/// One vector's worth of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S: Simd, const N: usize> {
    pub float: S::Vector,
    pub limbs: [S::Vector; N],
    pub power_of_ten: S::Vector,
}

/// Computes `K` masks from floats and integers of `N` limbs.
pub(crate) trait Kernel<const N: usize, const K: usize> {
    fn run<S: Simd>(simd: S, lanes: Lanes<S, N>) -> [S::Mask; K];

    /// The same masks, by a method that needs directed rounding if the kernel has one.
    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    fn run_directed<S: DirectedRounding>(simd: S, lanes: Lanes<S, N>) -> [S::Mask; K] {
        Self::run(simd, lanes)
    }
}

/// A kernel bound to its loop: writes `K` mask words for each block.
pub(crate) type Sweep<const N: usize, const K: usize> = fn(Token, Tile<N>, &mut [[u64; K]]);

/// The same for a kernel of one mask, as a byte for each row. With `true`, it negates them.
pub(crate) type ByteSweep<const N: usize> = fn(Token, Tile<N>, bool, &mut [Block<MaybeUninit<u8>>]);

/// A kernel for each relation. The first mask is where the relation holds; the second, if any, is
/// the rows that the kernel leaves pending.
pub(crate) type Relations<const N: usize, const K: usize> = ByRelation<Sweep<N, K>>;

pub(crate) struct ByRelation<T> {
    pub eq: T,
    pub lt: T,
    pub lt_eq: T,
    pub gt: T,
    pub gt_eq: T,
}

impl<T: Copy> ByRelation<T> {
    pub(crate) fn get(&self, relation: Relation) -> T {
        match relation {
            Relation::Eq => self.eq,
            Relation::Lt => self.lt,
            Relation::LtEq => self.lt_eq,
            Relation::Gt => self.gt,
            Relation::GtEq => self.gt_eq,
        }
    }
}

/// A family's SIMD pass over the cascade.
pub(crate) struct Cascade<const N: usize> {
    pub settle: Relations<N, 2>,
    /// The rows of each branch.
    pub classify: Sweep<N, { Branch::ALL.len() }>,
}

/// The kernels of one row of `kernels/families.rs`.
pub(crate) struct Family<const N: usize> {
    pub cascade: Cascade<N>,
    /// Decides every row, with no branches.
    pub fused: Option<Relations<N, 1>>,
    pub fused_bytes: Option<ByRelation<ByteSweep<N>>>,
    /// Decides the rows whose integer is small.
    pub two_halves: Option<Relations<N, 2>>,
    pub decimal: Option<Relations<N, 2>>,
}

/// What to do with a family, whose rows are read as `T`. `with_family` picks it for a column.
pub(crate) trait FamilyWork {
    type Output;

    fn run<T: Limbs<N>, const N: usize>(self, family: &Family<N>) -> Self::Output;
}

/// What a branch's kernel gives: where it applies, where it cannot decide, then each relation's rows.
type Verdict<S> = [<S as Simd>::Mask; 7];

/// Where a relation holds and the rows that are pending, given those from the branches after this one.
#[inline(always)]
fn overrule<S: Simd>(
    simd: S,
    [applies, undecided, relations @ ..]: Verdict<S>,
    relation: usize,
    [holds, pending]: [S::Mask; 2],
) -> [S::Mask; 2] {
    let holds = simd.mask_select(applies, relations[relation], holds);
    [holds, simd.mask_select(applies, undecided, pending)]
}

/// Takes the rows that a branch applies to from those still open.
#[inline(always)]
fn claim<S: Simd>(simd: S, [applies, ..]: Verdict<S>, open: &mut S::Mask) -> S::Mask {
    let taken = simd.mask_and(*open, applies);
    *open = simd.mask_and(*open, simd.mask_not(applies));
    taken
}

pub(crate) fn sweep<G: Kernel<N, K>, const N: usize, const K: usize>(
    token: Token,
    tile: Tile<N>,
    words: &mut [[u64; K]],
) {
    vectorize!(
        token,
        |simd| for_each_block(simd, tile, words, #[inline(always)] |lanes| G::run(simd, lanes)),
        avx512: for_each_block(simd, tile, words, #[inline(always)] |lanes| G::run_directed(simd, lanes))
    )
}

#[inline(always)]
fn for_each_block<S: Simd, const N: usize, const K: usize>(
    simd: S,
    tile: Tile<N>,
    words: &mut [[u64; K]],
    kernel: impl Fn(Lanes<S, N>) -> [S::Mask; K],
) {
    let power_of_ten = simd.splat(tile.power_of_ten.to_bits());
    // The one-mask kernels are so short that prefetching costs them time on cached data.
    let prefetch_blocks = K == 1 && !tile.cached;
    for ((floats, integers), words) in tile.floats.iter().zip(tile.integers).zip(words) {
        if prefetch_blocks {
            prefetch_beyond(simd, floats);
            prefetch_beyond(simd, integers);
        }
        if K == 1 {
            let halves: &mut [[u8; 4]] = cast_slice_mut(words);
            for (half, out) in halves.iter_mut().enumerate() {
                simd.store_bits(
                    out,
                    #[inline(always)]
                    |first| kernel(load(floats, integers, 32 * half + first, power_of_ten))[0],
                );
            }
            continue;
        }
        // A byte at a time: asked for whole words, the compiler assembles them in vector
        // registers, which takes longer than the comparison.
        let bytes: &mut [[u8; 8]] = cast_slice_mut(words);
        let lines = (floats.as_chunks::<8>().0, integers.as_chunks::<8>().0);
        #[allow(clippy::needless_range_loop)]
        for eight in 0..8 {
            prefetch_beyond(simd, &lines.0[eight]);
            prefetch_beyond(simd, &lines.1[eight]);
            let mut bits = [0; K];
            for group in 0..8 / S::LANES {
                let first = group * S::LANES;
                let masks = kernel(load(floats, integers, 8 * eight + first, power_of_ten));
                for index in 0..K {
                    bits[index] |= simd.mask_bits(masks[index]) << first;
                }
            }
            for index in 0..K {
                bytes[index][eight] = bits[index] as u8;
            }
        }
    }
}

pub(crate) fn sweep_bytes<G: Kernel<N, 1>, const N: usize>(
    token: Token,
    tile: Tile<N>,
    negated: bool,
    out: &mut [Block<MaybeUninit<u8>>],
) {
    vectorize!(
        token,
        |simd| write_bytes(simd, tile, negated, out, #[inline(always)] |lanes| G::run(simd, lanes)),
        avx512: write_bytes(simd, tile, negated, out, #[inline(always)] |lanes| G::run_directed(simd, lanes))
    )
}

#[inline(always)]
fn write_bytes<S: Simd, const N: usize>(
    simd: S,
    tile: Tile<N>,
    negated: bool,
    out: &mut [Block<MaybeUninit<u8>>],
    kernel: impl Fn(Lanes<S, N>) -> [S::Mask; 1],
) {
    let power_of_ten = simd.splat(tile.power_of_ten.to_bits());
    for ((floats, integers), out) in tile.floats.iter().zip(tile.integers).zip(out) {
        if !tile.cached {
            prefetch_beyond(simd, floats);
            prefetch_beyond(simd, integers);
        }
        for (half, out) in out.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let bytes = simd.mask_bytes(
                negated,
                #[inline(always)]
                |first| kernel(load(floats, integers, 32 * half + first, power_of_ten))[0],
            );
            for index in 0..32 {
                out[index].write(bytes[index]);
            }
        }
    }
}

/// The lanes of a block from row `first` on.
#[inline(always)]
fn load<S: Simd, const N: usize>(
    floats: &Block<f64>,
    integers: &Block<[u64; N]>,
    first: usize,
    power_of_ten: S::Vector,
) -> Lanes<S, N> {
    let float = pod_read_unaligned(cast_slice(&floats[first..][..S::LANES]));
    let mut limbs = [S::Vector::zeroed(); N];
    for (index, limb) in limbs.iter_mut().enumerate() {
        *limb = load_limb::<S, N>(&integers[first..][..S::LANES], index);
    }
    Lanes { float, limbs, power_of_ten }
}

/// The same limb of each row. The compiler turns this into loads and shuffles.
#[inline(always)]
fn load_limb<S: Simd, const N: usize>(rows: &[[u64; N]], limb: usize) -> S::Vector {
    if N == 1 {
        return pod_read_unaligned(cast_slice(rows));
    }
    let mut vector = S::Vector::zeroed();
    let lanes: &mut [u64] = cast_slice_mut(bytes_of_mut(&mut vector));
    for (lane, row) in lanes.iter_mut().zip(rows) {
        *lane = row[limb];
    }
    vector
}
