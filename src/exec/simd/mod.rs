//! The vector operations that kernels need, over pulp's proofs that the CPU has them.
//!
//! Everything here must inline into a closure given to `vectorize`. An intrinsic outside of one
//! still works, but as a function call.

use bytemuck::Pod;

use crate::options::{Isa, Token};

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

pub(crate) use scalar::Portable;

/// Vectors of 64-bit lanes. The method decides whether the bits are floats or integers.
pub(crate) trait Simd: Copy {
    const LANES: usize;
    type Vector: Pod;
    type Mask: Copy;

    fn splat(self, bits: u64) -> Self::Vector;
    fn float_add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn float_sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn float_max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn float_floor(self, a: Self::Vector) -> Self::Vector;
    fn float_ceil(self, a: Self::Vector) -> Self::Vector;
    /// `a * b - c`, rounded once.
    fn float_mul_sub(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn float_lt(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn float_le(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn float_eq(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;

    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// A count of 64 gives zero; larger ones give any value.
    fn shift_left(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
    /// Shifts zeros in. A count of 64 gives zero; larger ones give any value.
    fn shift_right(self, a: Self::Vector, counts: Self::Vector) -> Self::Vector;
    fn signed_lt(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn word_eq(self, a: Self::Vector, b: Self::Vector) -> Self::Mask;
    fn select(
        self,
        mask: Self::Mask,
        if_true: Self::Vector,
        if_false: Self::Vector,
    ) -> Self::Vector;

    fn mask_splat(self, value: bool) -> Self::Mask;
    fn mask_and(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_or(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn mask_xor(self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    /// One bit per lane, the first lane lowest.
    fn mask_bits(self, mask: Self::Mask) -> u64;
    /// One bit for each byte, which is all zeros or all ones.
    fn pack_bytes(self, bytes: [u8; 64]) -> u64;

    /// Asks for a cache line. The address may be past the end of the data.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    #[inline(always)]
    fn mask_not(self, mask: Self::Mask) -> Self::Mask {
        self.mask_xor(mask, self.mask_splat(true))
    }

    #[inline(always)]
    fn is_negative(self, a: Self::Vector) -> Self::Mask {
        self.signed_lt(a, self.splat(0))
    }

    #[inline(always)]
    fn mask_select(
        self,
        mask: Self::Mask,
        if_true: Self::Mask,
        if_false: Self::Mask,
    ) -> Self::Mask {
        self.mask_or(self.mask_and(mask, if_true), self.mask_and(self.mask_not(mask), if_false))
    }

    /// Writes a bit for each of 32 rows. `mask_at` gives the mask of the lanes from a row on.
    #[inline(always)]
    fn store_bits(self, out: &mut [u8; 4], mask_at: impl Fn(usize) -> Self::Mask) {
        for (eight, out) in out.iter_mut().enumerate() {
            let mut bits = 0;
            for group in 0..8 / Self::LANES {
                let first = group * Self::LANES;
                bits |= self.mask_bits(mask_at(8 * eight + first)) << first;
            }
            *out = bits as u8;
        }
    }

    /// Those 32 rows as a byte each, 0 or 1.
    #[inline(always)]
    fn mask_bytes(self, negated: bool, mask_at: impl Fn(usize) -> Self::Mask) -> [u8; 32] {
        let mut bits = [0; 4];
        self.store_bits(&mut bits, mask_at);
        let flip = u32::from(negated).wrapping_neg();
        self.spread_bits((u32::from_le_bytes(bits) ^ flip).to_le_bytes())
    }

    /// A byte for each bit: 0 or 1.
    #[inline(always)]
    fn spread_bits(self, bits: [u8; 4]) -> [u8; 32] {
        static BYTES: [[u8; 8]; 256] = {
            let (mut table, mut index) = ([[0; 8]; 256], 0);
            while index < 8 * 256 {
                table[index / 8][index % 8] = (index / 8) as u8 >> (index % 8) & 1;
                index += 1;
            }
            table
        };
        bytemuck::cast(bits.map(|byte| BYTES[usize::from(byte)]))
    }

    /// The low 32 bits of `a` under the high 32 of `b`, whose low ones are zero.
    #[inline(always)]
    fn with_high_half(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.or(self.and(a, self.splat(0xffff_ffff)), b)
    }

    /// The position of the highest set bit, counting from one. Zero gives zero or less.
    #[inline(always)]
    fn bit_length(self, a: Self::Vector) -> Self::Vector {
        // With no count of leading zeros: each half, in place, is a float exactly, and the larger
        // of the two has the exponent of the whole.
        let (two_to_84, two_to_52) = (self.splat(0x453 << 52), self.splat(0x433 << 52));
        let high = self.or(self.shift_right(a, self.splat(32)), two_to_84);
        let low = self.with_high_half(a, two_to_52);
        let larger =
            self.float_max(self.float_sub(high, two_to_84), self.float_sub(low, two_to_52));
        self.sub(self.shift_right(larger, self.splat(52)), self.splat(1022))
    }
}

/// Conversions from integers to floats that round in a chosen direction.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(crate) trait DirectedRounding: Simd {
    fn signed_round_down(self, a: Self::Vector) -> Self::Vector;
    fn signed_round_up(self, a: Self::Vector) -> Self::Vector;
    fn unsigned_round_down(self, a: Self::Vector) -> Self::Vector;
    fn unsigned_round_up(self, a: Self::Vector) -> Self::Vector;
}

/// Compiles `$body` once per instruction set, with `$simd` bound to its `Simd`, and runs the
/// token's. A macro, because closures cannot be generic.
macro_rules! vectorize {
    ($token:expr, |$simd:pat_param| $body:expr) => {
        vectorize!($token, |$simd| $body, avx512: $body)
    };
    ($token:expr, |$simd:pat_param| $body:expr, avx512: $avx512:expr) => {
        match $token {
            #[cfg(target_arch = "x86_64")]
            $crate::options::Token::Avx512(simd) => simd.vectorize(
                #[inline(always)]
                move || {
                    let $simd = simd;
                    $avx512
                },
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::options::Token::Avx2(simd) => simd.vectorize(
                #[inline(always)]
                move || {
                    let $simd = simd;
                    $body
                },
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::options::Token::Neon(simd) => simd.vectorize(
                #[inline(always)]
                move || {
                    let $simd = simd;
                    $body
                },
            ),
            $crate::options::Token::Scalar => {
                let $simd = $crate::exec::simd::Portable;
                $body
            }
        }
    };
}

/// Runs `work` compiled for the current instruction set, or for `widest` if that is narrower. It must
/// inline, and so must all that it calls.
#[inline(always)]
pub fn vectorized<T>(widest: Isa, work: impl FnOnce() -> T) -> T {
    let isa = Isa::current().ok().map(|isa| if isa == Isa::Avx512 { widest } else { isa });
    vectorize!(isa.and_then(Token::new).unwrap_or(Token::Scalar), |_| work())
}

/// Starts to load an item into the cache, and does not wait for it.
#[inline(always)]
pub fn prefetch<T: Copy>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V1::try_new() {
        simd.sse
            ._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::from_ref(item).cast());
    }
    // Nothing depends on this read, so the processor goes on past it.
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(*item);
}

/// Implements methods of `Simd` that are one expression each.
macro_rules! methods {
    ($simd:ident; $($name:ident($($argument:ident: $type:ident),*) -> $result:ident = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::$type),*) -> Self::$result {
            let $simd = self;
            $body
        }
    )*};
}

use methods;
pub(crate) use vectorize;
