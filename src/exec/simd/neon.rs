//! Two lanes on NEON.

use std::arch::aarch64::{uint8x16_t, uint64x2_t};

use pulp::{aarch64::Neon, cast};

use super::{Simd, methods};

impl Simd for Neon {
    const LANES: usize = 2;
    type Vector = uint64x2_t;
    type Mask = uint64x2_t;

    methods! { simd;
        float_add(a: Vector, b: Vector) -> Vector = cast(simd.neon.vaddq_f64(cast(a), cast(b)));
        float_sub(a: Vector, b: Vector) -> Vector = cast(simd.neon.vsubq_f64(cast(a), cast(b)));
        float_max(a: Vector, b: Vector) -> Vector = cast(simd.neon.vmaxq_f64(cast(a), cast(b)));
        float_floor(a: Vector) -> Vector = cast(simd.neon.vrndmq_f64(cast(a)));
        float_ceil(a: Vector) -> Vector = cast(simd.neon.vrndpq_f64(cast(a)));
        float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            cast(simd.neon.vfmaq_f64(simd.neon.vnegq_f64(cast(c)), cast(a), cast(b)));
        float_lt(a: Vector, b: Vector) -> Mask = simd.neon.vcltq_f64(cast(a), cast(b));
        float_le(a: Vector, b: Vector) -> Mask = simd.neon.vcleq_f64(cast(a), cast(b));
        float_eq(a: Vector, b: Vector) -> Mask = simd.neon.vceqq_f64(cast(a), cast(b));
        add(a: Vector, b: Vector) -> Vector = simd.neon.vaddq_u64(a, b);
        sub(a: Vector, b: Vector) -> Vector = simd.neon.vsubq_u64(a, b);
        and(a: Vector, b: Vector) -> Vector = simd.neon.vandq_u64(a, b);
        or(a: Vector, b: Vector) -> Vector = simd.neon.vorrq_u64(a, b);
        xor(a: Vector, b: Vector) -> Vector = simd.neon.veorq_u64(a, b);
        shift_left(a: Vector, counts: Vector) -> Vector = simd.neon.vshlq_u64(a, cast(counts));
        shift_right(a: Vector, counts: Vector) -> Vector = simd.shift_left(a, simd.sub(simd.splat(0), counts));
        signed_lt(a: Vector, b: Vector) -> Mask = simd.neon.vcltq_s64(cast(a), cast(b));
        word_eq(a: Vector, b: Vector) -> Mask = simd.neon.vceqq_u64(a, b);
        select(mask: Mask, if_true: Vector, if_false: Vector) -> Vector = simd.neon.vbslq_u64(mask, if_true, if_false);
        mask_and(a: Mask, b: Mask) -> Mask = simd.and(a, b);
        mask_or(a: Mask, b: Mask) -> Mask = simd.or(a, b);
        mask_xor(a: Mask, b: Mask) -> Mask = simd.xor(a, b);
    }

    #[inline(always)]
    fn splat(self, bits: u64) -> uint64x2_t {
        cast([bits; 2])
    }

    #[inline(always)]
    fn mask_splat(self, value: bool) -> uint64x2_t {
        self.splat(u64::from(value).wrapping_neg())
    }

    #[inline(always)]
    fn mask_bits(self, mask: uint64x2_t) -> u64 {
        self.neon.vaddvq_u64(self.and(mask, cast([1_u64, 2])))
    }

    #[inline(always)]
    fn pack_bytes(self, bytes: [u8; 64]) -> u64 {
        // Each byte keeps its own bit, and three rounds of pairwise sums merge eight into one.
        let neon = self.neon;
        let weights: uint8x16_t = cast([0x8040_2010_0804_0201_u64; 2]);
        let [a, b, c, d]: [uint8x16_t; 4] = cast(bytes);
        let first = neon.vpaddq_u8(neon.vandq_u8(a, weights), neon.vandq_u8(b, weights));
        let second = neon.vpaddq_u8(neon.vandq_u8(c, weights), neon.vandq_u8(d, weights));
        let fours = neon.vpaddq_u8(first, second);
        neon.vgetq_lane_u64::<0>(cast(neon.vpaddq_u8(fours, fours)))
    }
}
