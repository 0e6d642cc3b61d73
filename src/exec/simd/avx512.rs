//! Eight lanes on AVX-512.

use std::arch::x86_64::{
    __m512i, _CMP_EQ_OQ, _CMP_LE_OQ, _CMP_LT_OQ, _MM_FROUND_NO_EXC, _MM_FROUND_TO_NEG_INF,
    _MM_FROUND_TO_POS_INF,
};

use pulp::{cast, x86::V4};

use super::{DirectedRounding, Simd, methods};

const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;

impl Simd for V4 {
    const LANES: usize = 8;
    type Vector = __m512i;
    type Mask = u8;

    methods! { simd;
        float_add(a: Vector, b: Vector) -> Vector = cast(simd.avx512f._mm512_add_pd(cast(a), cast(b)));
        float_sub(a: Vector, b: Vector) -> Vector = cast(simd.avx512f._mm512_sub_pd(cast(a), cast(b)));
        float_max(a: Vector, b: Vector) -> Vector = cast(simd.avx512f._mm512_max_pd(cast(a), cast(b)));
        float_floor(a: Vector) -> Vector = cast(simd.avx512f._mm512_roundscale_pd::<DOWN>(cast(a)));
        float_ceil(a: Vector) -> Vector = cast(simd.avx512f._mm512_roundscale_pd::<UP>(cast(a)));
        float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            cast(simd.avx512f._mm512_fmsub_pd(cast(a), cast(b), cast(c)));
        float_lt(a: Vector, b: Vector) -> Mask = simd.avx512f._mm512_cmp_pd_mask::<_CMP_LT_OQ>(cast(a), cast(b));
        float_le(a: Vector, b: Vector) -> Mask = simd.avx512f._mm512_cmp_pd_mask::<_CMP_LE_OQ>(cast(a), cast(b));
        float_eq(a: Vector, b: Vector) -> Mask = simd.avx512f._mm512_cmp_pd_mask::<_CMP_EQ_OQ>(cast(a), cast(b));
        add(a: Vector, b: Vector) -> Vector = simd.avx512f._mm512_add_epi64(a, b);
        sub(a: Vector, b: Vector) -> Vector = simd.avx512f._mm512_sub_epi64(a, b);
        and(a: Vector, b: Vector) -> Vector = simd.avx512f._mm512_and_si512(a, b);
        or(a: Vector, b: Vector) -> Vector = simd.avx512f._mm512_or_si512(a, b);
        xor(a: Vector, b: Vector) -> Vector = simd.avx512f._mm512_xor_si512(a, b);
        shift_left(a: Vector, counts: Vector) -> Vector = simd.avx512f._mm512_sllv_epi64(a, counts);
        shift_right(a: Vector, counts: Vector) -> Vector = simd.avx512f._mm512_srlv_epi64(a, counts);
        signed_lt(a: Vector, b: Vector) -> Mask = simd.avx512f._mm512_cmplt_epi64_mask(a, b);
        word_eq(a: Vector, b: Vector) -> Mask = simd.avx512f._mm512_cmpeq_epi64_mask(a, b);
        select(mask: Mask, if_true: Vector, if_false: Vector) -> Vector =
            simd.avx512f._mm512_mask_blend_epi64(mask, if_false, if_true);
        bit_length(a: Vector) -> Vector = simd.sub(simd.splat(64), simd.avx512cd._mm512_lzcnt_epi64(a));
    }

    methods! { _simd;
        mask_and(a: Mask, b: Mask) -> Mask = a & b;
        mask_or(a: Mask, b: Mask) -> Mask = a | b;
        mask_xor(a: Mask, b: Mask) -> Mask = a ^ b;
    }

    #[inline(always)]
    fn splat(self, bits: u64) -> __m512i {
        cast([bits; 8])
    }

    #[inline(always)]
    fn mask_splat(self, value: bool) -> u8 {
        u8::from(value).wrapping_neg()
    }

    #[inline(always)]
    fn mask_bits(self, mask: u8) -> u64 {
        u64::from(mask)
    }

    #[inline(always)]
    fn pack_bytes(self, bytes: [u8; 64]) -> u64 {
        self.avx512bw._mm512_movepi8_mask(cast(bytes))
    }

    #[inline(always)]
    fn spread_bits(self, bits: [u8; 4]) -> [u8; 32] {
        Simd::spread_bits(*self, bits)
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        Simd::prefetch(*self, address);
    }
}

impl DirectedRounding for V4 {
    methods! { simd;
        signed_round_down(a: Vector) -> Vector = cast(simd.avx512dq._mm512_cvt_roundepi64_pd::<DOWN>(a));
        signed_round_up(a: Vector) -> Vector = cast(simd.avx512dq._mm512_cvt_roundepi64_pd::<UP>(a));
        unsigned_round_down(a: Vector) -> Vector = cast(simd.avx512dq._mm512_cvt_roundepu64_pd::<DOWN>(a));
        unsigned_round_up(a: Vector) -> Vector = cast(simd.avx512dq._mm512_cvt_roundepu64_pd::<UP>(a));
    }
}
