//! The generated kernels, and the loop that runs one over a tile of rows.

use std::array;

use bytemuck::{Zeroable, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::Branch;
use crate::predicate::Relation;
pub(crate) use crate::simd::{DirectedRounding, Simd};
use crate::simd::{Token, vectorize};
use crate::tiles::{Block, Limbs, prefetch_beyond};

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));

/// Floats and integers of `N` limbs, in as many blocks as there are words to write.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, const N: usize> {
    pub floats: &'a [Block<f64>],
    pub integers: &'a [Block<[u64; N]>],
    /// `10^scale`, for the decimal kernels.
    pub power_of_ten: f64,
}

impl<'a, const N: usize> Tile<'a, N> {
    #[inline]
    pub(crate) fn new<T: Limbs<N>>(floats: &'a [Block<f64>], integers: &'a [Block<T>]) -> Self {
        Self { floats, integers: T::limbs(integers), power_of_ten: 1.0 }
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

/// A family's SIMD pass over the cascade.
pub(crate) struct Cascade<const N: usize> {
    /// Less, equal, greater, and pending for the slow path.
    pub settle: Sweep<N, 4>,
    /// The rows of each branch.
    pub classify: Sweep<N, { Branch::ALL.len() }>,
}

/// A 64-bit family's fused kernels.
pub(crate) struct Fused {
    pub eq: Sweep<1, 1>,
    pub lt: Sweep<1, 1>,
    pub lt_eq: Sweep<1, 1>,
    pub gt: Sweep<1, 1>,
    pub gt_eq: Sweep<1, 1>,
}

impl Fused {
    pub(crate) fn get(&self, relation: Relation) -> Sweep<1, 1> {
        match relation {
            Relation::Eq => self.eq,
            Relation::Lt => self.lt,
            Relation::LtEq => self.lt_eq,
            Relation::Gt => self.gt,
            Relation::GtEq => self.gt_eq,
        }
    }
}

/// Chains branch kernels: each one takes the rows it applies to from those still open.
pub(crate) struct Pass<S: Simd> {
    simd: S,
    open: S::Mask,
    order: [S::Mask; 3],
    branches: [S::Mask; Branch::ALL.len()],
    next: usize,
}

impl<S: Simd> Pass<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S) -> Self {
        let none = simd.mask_splat(false);
        Self { simd, open: simd.mask_splat(true), order: [none; _], branches: [none; _], next: 0 }
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, [applies, less, equal, greater]: [S::Mask; 4]) {
        let simd = self.simd;
        let taken = simd.mask_and(self.open, applies);
        self.open = simd.mask_xor(self.open, taken);
        self.order = [
            simd.mask_or(self.order[0], simd.mask_and(taken, less)),
            simd.mask_or(self.order[1], simd.mask_and(taken, equal)),
            simd.mask_or(self.order[2], simd.mask_and(taken, greater)),
        ];
        self.branches[self.next] = taken;
        self.next += 1;
    }

    /// Passes over a branch that the family cannot reach.
    #[inline(always)]
    pub(crate) fn skip(&mut self) {
        self.next += 1;
    }

    #[inline(always)]
    pub(crate) fn branches(self) -> [S::Mask; Branch::ALL.len()] {
        self.branches
    }

    #[inline(always)]
    pub(crate) fn settled(self) -> [S::Mask; 4] {
        let (simd, [less, equal, greater]) = (self.simd, self.order);
        let undecided = simd.mask_not(simd.mask_or(less, greater));
        let pending = simd.mask_and(self.branches[Branch::EqualExponent as usize], undecided);
        [less, equal, greater, pending]
    }
}

pub(crate) fn sweep<G: Kernel<N, K>, const N: usize, const K: usize>(
    token: Token,
    tile: Tile<N>,
    words: &mut [[u64; K]],
) {
    #[cfg(target_arch = "x86_64")]
    if let Token::Avx512(simd) = token {
        return simd.vectorize(
            #[inline(always)]
            move || {
                for_each_block(
                    simd,
                    tile,
                    words,
                    #[inline(always)]
                    |lanes| G::run_directed(simd, lanes),
                )
            },
        );
    }
    vectorize!(token, |simd| for_each_block(
        simd,
        tile,
        words,
        #[inline(always)]
        |lanes| G::run(simd, lanes)
    ))
}

#[inline(always)]
fn for_each_block<S: Simd, const N: usize, const K: usize>(
    simd: S,
    tile: Tile<N>,
    words: &mut [[u64; K]],
    kernel: impl Fn(Lanes<S, N>) -> [S::Mask; K],
) {
    let power_of_ten = simd.splat(tile.power_of_ten.to_bits());
    for ((floats, integers), words) in tile.floats.iter().zip(tile.integers).zip(words) {
        let mut bits = [0; K];
        for group in 0..64 / S::LANES {
            let first = group * S::LANES;
            let (floats, integers) = (&floats[first..][..S::LANES], &integers[first..][..S::LANES]);
            if first % 8 == 0 {
                prefetch_beyond(simd, floats.as_ptr().cast::<[f64; 8]>());
                prefetch_beyond(simd, integers.as_ptr().cast::<[[u64; N]; 8]>());
            }
            let float = pod_read_unaligned(cast_slice(floats));
            let limbs = array::from_fn(
                #[inline(always)]
                |limb| load_limb::<S, N>(integers, limb),
            );
            let masks = kernel(Lanes { float, limbs, power_of_ten });
            for index in 0..K {
                bits[index] |= simd.mask_bits(masks[index]) << first;
            }
        }
        *words = bits;
    }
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
