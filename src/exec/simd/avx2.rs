//! Four lanes on AVX2.

use std::arch::x86_64::{__m256i, _CMP_EQ_OQ, _CMP_LE_OQ, _CMP_LT_OQ, _MM_HINT_T0};

use pulp::{cast, x86::V3};

use super::{Simd, methods};

impl Simd for V3 {
    const LANES: usize = 4;
    type Vector = __m256i;
    /// Only the top bit of each lane counts.
    type Mask = __m256i;

    methods! { simd;
        float_add(a: Vector, b: Vector) -> Vector = cast(simd.avx._mm256_add_pd(cast(a), cast(b)));
        float_sub(a: Vector, b: Vector) -> Vector = cast(simd.avx._mm256_sub_pd(cast(a), cast(b)));
        float_max(a: Vector, b: Vector) -> Vector = cast(simd.avx._mm256_max_pd(cast(a), cast(b)));
        float_floor(a: Vector) -> Vector = cast(simd.avx._mm256_floor_pd(cast(a)));
        float_ceil(a: Vector) -> Vector = cast(simd.avx._mm256_ceil_pd(cast(a)));
        float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            cast(simd.fma._mm256_fmsub_pd(cast(a), cast(b), cast(c)));
        float_lt(a: Vector, b: Vector) -> Mask = cast(simd.avx._mm256_cmp_pd::<_CMP_LT_OQ>(cast(a), cast(b)));
        float_le(a: Vector, b: Vector) -> Mask = cast(simd.avx._mm256_cmp_pd::<_CMP_LE_OQ>(cast(a), cast(b)));
        float_eq(a: Vector, b: Vector) -> Mask = cast(simd.avx._mm256_cmp_pd::<_CMP_EQ_OQ>(cast(a), cast(b)));
        add(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_add_epi64(a, b);
        sub(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_sub_epi64(a, b);
        and(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_and_si256(a, b);
        or(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_or_si256(a, b);
        xor(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_xor_si256(a, b);
        with_high_half(a: Vector, b: Vector) -> Vector = simd.avx2._mm256_blend_epi32::<0b1010_1010>(a, b);
        shift_left(a: Vector, counts: Vector) -> Vector = simd.avx2._mm256_sllv_epi64(a, counts);
        shift_right(a: Vector, counts: Vector) -> Vector = simd.avx2._mm256_srlv_epi64(a, counts);
        signed_lt(a: Vector, b: Vector) -> Mask = simd.avx2._mm256_cmpgt_epi64(b, a);
        word_eq(a: Vector, b: Vector) -> Mask = simd.avx2._mm256_cmpeq_epi64(a, b);
        select(mask: Mask, if_true: Vector, if_false: Vector) -> Vector =
            cast(simd.avx._mm256_blendv_pd(cast(if_false), cast(if_true), cast(mask)));
        mask_and(a: Mask, b: Mask) -> Mask = simd.and(a, b);
        mask_or(a: Mask, b: Mask) -> Mask = simd.or(a, b);
        mask_xor(a: Mask, b: Mask) -> Mask = simd.xor(a, b);
    }

    #[inline(always)]
    fn splat(self, bits: u64) -> __m256i {
        cast([bits; 4])
    }

    #[inline(always)]
    fn is_negative(self, a: __m256i) -> __m256i {
        a
    }

    #[inline(always)]
    fn mask_splat(self, value: bool) -> __m256i {
        self.splat(u64::from(value).wrapping_neg())
    }

    #[inline(always)]
    fn mask_bits(self, mask: __m256i) -> u64 {
        u64::from(self.avx._mm256_movemask_pd(cast(mask)).cast_unsigned())
    }

    #[inline(always)]
    fn pack_bytes(self, bytes: [u8; 64]) -> u64 {
        let [low, high]: [__m256i; 2] = cast(bytes);
        cast([self.avx2._mm256_movemask_epi8(low), self.avx2._mm256_movemask_epi8(high)])
    }

    #[inline(always)]
    fn store_bits(self, out: &mut [u8; 4], mask_at: impl Fn(usize) -> __m256i) {
        *out = cast(self.avx2._mm256_movemask_epi8(narrowed(self, mask_at)));
    }

    #[inline(always)]
    fn mask_bytes(self, negated: bool, mask_at: impl Fn(usize) -> __m256i) -> [u8; 32] {
        let (if_false, if_true) = (cast([u8::from(negated); 32]), cast([u8::from(!negated); 32]));
        cast(self.avx2._mm256_blendv_epi8(if_false, if_true, narrowed(self, mask_at)))
    }

    #[inline(always)]
    fn spread_bits(self, bits: [u8; 4]) -> [u8; 32] {
        let sources = cast([[0_u8; 8], [1; 8], [2; 8], [3; 8]]);
        let copies = self.avx2._mm256_shuffle_epi8(cast([u32::from_le_bytes(bits); 8]), sources);
        let kept = self.and(copies, self.splat(0x8040_2010_0804_0201));
        cast(self.avx2._mm256_min_epu8(kept, cast([1_u8; 32])))
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        self.sse._mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}

/// Eight masks as one of bytes, which costs less than taking each out of its register.
#[inline(always)]
fn narrowed(simd: V3, mask_at: impl Fn(usize) -> __m256i) -> __m256i {
    const IN_ORDER: [[u8; 16]; 2] = [[0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15]; 2];
    let avx2 = simd.avx2;
    let a = avx2._mm256_packs_epi32(mask_at(0), mask_at(4));
    let b = avx2._mm256_packs_epi32(mask_at(8), mask_at(12));
    let low = avx2._mm256_packs_epi32(a, b);
    let c = avx2._mm256_packs_epi32(mask_at(16), mask_at(20));
    let d = avx2._mm256_packs_epi32(mask_at(24), mask_at(28));
    let bytes = avx2._mm256_packs_epi16(low, avx2._mm256_packs_epi32(c, d));
    // Each half of a register was packed on its own.
    let bytes = avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(bytes);
    avx2._mm256_shuffle_epi8(bytes, cast(IN_ORDER))
}
