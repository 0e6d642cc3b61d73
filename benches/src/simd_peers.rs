//! The two limits on a kernel's speed: promotion in one SIMD loop, and just reading the columns.
//!
//! Each comes with and without software prefetching, and the faster form is the peer.

use std::arch::x86_64::{__m256i, _CMP_EQ_OQ, _CMP_LT_OQ, _MM_HINT_T0};

use arrow_array::{Array, BooleanArray, Float64Array, Int64Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use bytemuck::{cast, cast_slice, cast_slice_mut};
use exactcmp::Isa;
use pulp::Simd;
use pulp::x86::{V3, V4};

use crate::harness::Contender;
use crate::oracle::{Answers, Op};

const PREFETCH_ROWS_AHEAD: usize = 256;

pub fn promotion<'a>(
    isa: Isa,
    op: Op,
    floats: &'a Float64Array,
    integers: &'a Int64Array,
    promoted: &Answers,
) -> Option<Contender<'a>> {
    let forms = match (isa, op) {
        (Isa::Avx512, Op::Lt) => promotion_forms::<V4, _CMP_LT_OQ>(),
        (Isa::Avx512, Op::Eq) => promotion_forms::<V4, _CMP_EQ_OQ>(),
        (Isa::Avx2, Op::Lt) => promotion_forms::<V3, _CMP_LT_OQ>(),
        (Isa::Avx2, Op::Eq) => promotion_forms::<V3, _CMP_EQ_OQ>(),
        _ => return None,
    };
    let [plain, prefetching] = forms.map(|form| {
        let check = |result| promoted.check("SIMD promotion", op, &result);
        Contender::checked(floats.len(), move || form(floats, integers), check)
    });
    Some(plain.faster_of(prefetching))
}

pub fn reading<'a>(isa: Isa, floats: &'a [f64], integers: &'a [i64]) -> Option<Contender<'a>> {
    let forms = match isa {
        Isa::Avx512 => [xor_all::<V4, false>, xor_all::<V4, true>],
        Isa::Avx2 => [xor_all::<V3, false>, xor_all::<V3, true>],
        _ => return None,
    };
    let rows = floats.iter().zip(integers);
    let expected = rows.fold(0, |all, (float, &integer)| all ^ float.to_bits() ^ integer as u64);
    let [plain, prefetching] = forms.map(|form| {
        let check = |result| assert_eq!(result, expected, "reading missed some rows");
        Contender::checked(floats.len(), move || form(floats, integers), check)
    });
    Some(plain.faster_of(prefetching))
}

type Promotion = fn(&Float64Array, &Int64Array) -> BooleanArray;

fn promotion_forms<S: Lanes, const PREDICATE: i32>() -> [Promotion; 2] {
    [promote::<S, PREDICATE, false>, promote::<S, PREDICATE, true>]
}

fn promote<S: Lanes, const PREDICATE: i32, const PREFETCH: bool>(
    floats: &Float64Array,
    integers: &Int64Array,
) -> BooleanArray {
    let simd = S::detect();
    let mut words = vec![0_u64; floats.len() / 64];
    let (float_words, integer_words) =
        (whole_words(floats.values()), whole_words(integers.values()));
    let output: &mut [[u8; 8]] = cast_slice_mut(&mut words);
    simd.enable(
        #[inline(always)]
        move || {
            for ((floats, integers), word) in float_words.iter().zip(integer_words).zip(output) {
                if PREFETCH {
                    prefetch(simd, floats, integers);
                }
                simd.promote_word::<PREDICATE>(floats, integers, word);
            }
        },
    );
    BooleanArray::new(
        BooleanBuffer::new(Buffer::from_vec(words), 0, floats.len()),
        NullBuffer::union(floats.nulls(), integers.nulls()),
    )
}

fn xor_all<S: Lanes, const PREFETCH: bool>(floats: &[f64], integers: &[i64]) -> u64 {
    let simd = S::detect();
    let lanes = simd.enable(
        #[inline(always)]
        move || {
            let mut all = simd.splat_u64s(0);
            for (floats, integers) in whole_words(floats).iter().zip(whole_words(integers)) {
                if PREFETCH {
                    prefetch(simd, floats, integers);
                }
                let (floats, _) = S::as_simd_u64s(cast_slice(floats));
                let (integers, _) = S::as_simd_u64s(cast_slice(integers));
                for (&float, &integer) in floats.iter().zip(integers) {
                    all = simd.xor_u64s(all, simd.xor_u64s(float, integer));
                }
            }
            all
        },
    );
    cast_slice::<_, u64>(&[lanes]).iter().fold(0, |all, lane| all ^ lane)
}

#[inline(always)]
fn whole_words<T>(values: &[T]) -> &[[T; 64]] {
    let (words, tail) = values.as_chunks();
    assert!(tail.is_empty(), "benchmark lengths are multiples of 64");
    words
}

#[inline(always)]
fn prefetch(simd: impl Lanes, floats: &[f64; 64], integers: &[i64; 64]) {
    let sse = simd.avx2().sse;
    for line in 0..8 {
        let row = PREFETCH_ROWS_AHEAD + 8 * line;
        sse._mm_prefetch::<_MM_HINT_T0>(floats.as_ptr().wrapping_add(row).cast());
        sse._mm_prefetch::<_MM_HINT_T0>(integers.as_ptr().wrapping_add(row).cast());
    }
}

trait Lanes: Simd {
    fn detect() -> Self;
    fn avx2(self) -> V3;
    /// Runs `body` compiled for this instruction set.
    fn enable<T>(self, body: impl FnOnce() -> T) -> T;
    fn promote_word<const PREDICATE: i32>(
        self,
        floats: &[f64; 64],
        integers: &[i64; 64],
        word: &mut [u8; 8],
    );
}

impl Lanes for V4 {
    fn detect() -> Self {
        Self::try_new().expect("AVX-512")
    }

    #[inline(always)]
    fn avx2(self) -> V3 {
        *self
    }

    #[inline(always)]
    fn enable<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn promote_word<const PREDICATE: i32>(
        self,
        floats: &[f64; 64],
        integers: &[i64; 64],
        word: &mut [u8; 8],
    ) {
        let vectors = floats.as_chunks::<8>().0.iter().zip(integers.as_chunks::<8>().0);
        for ((&floats, &integers), byte) in vectors.zip(word) {
            let promoted = self.avx512dq._mm512_cvtepi64_pd(cast(integers));
            *byte = self.avx512f._mm512_cmp_pd_mask::<PREDICATE>(cast(floats), promoted);
        }
    }
}

impl Lanes for V3 {
    fn detect() -> Self {
        Self::try_new().expect("AVX2")
    }

    #[inline(always)]
    fn avx2(self) -> V3 {
        self
    }

    #[inline(always)]
    fn enable<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn promote_word<const PREDICATE: i32>(
        self,
        floats: &[f64; 64],
        integers: &[i64; 64],
        word: &mut [u8; 8],
    ) {
        let (floats, integers) = (floats.as_chunks().0, integers.as_chunks().0);
        for (half, bytes) in word.as_chunks_mut().0.iter_mut().enumerate() {
            let mut masks = [self.avx._mm256_setzero_si256(); 8];
            for (index, mask) in masks.iter_mut().enumerate() {
                let vector = 8 * half + index;
                *mask = promote_avx2::<PREDICATE>(self, floats[vector], integers[vector]);
            }
            *bytes = pack_masks(self, masks).to_le_bytes();
        }
    }
}

/// AVX2 cannot convert an i64. Each 32-bit half becomes the mantissa of a power of two, the high
/// one biased by 2^31; taking all the biases from it is exact, so only the last addition rounds.
#[inline(always)]
fn promote_avx2<const PREDICATE: i32>(simd: V3, floats: [f64; 4], integers: [i64; 4]) -> __m256i {
    const TWO_52: i64 = 0x4330_0000_0000_0000;
    const TWO_84_63: i64 = 0x4530_0000_8000_0000;
    const TWO_84_63_52: i64 = 0x4530_0000_8010_0000;
    let V3 { avx, avx2, .. } = simd;
    let low = avx2._mm256_blend_epi32::<0b0101_0101>(cast([TWO_52; 4]), cast(integers));
    let high = avx2._mm256_srli_epi64::<32>(cast(integers));
    let high = avx2._mm256_xor_si256(high, cast([TWO_84_63; 4]));
    let high = avx._mm256_sub_pd(cast(high), cast([TWO_84_63_52; 4]));
    let promoted = avx._mm256_add_pd(high, cast(low));
    cast(avx._mm256_cmp_pd::<PREDICATE>(cast(floats), promoted))
}

/// One bit from each of 32 lanes, in fewer instructions than a `movemask` for each vector.
#[inline(always)]
fn pack_masks(simd: V3, [a, b, c, d, e, f, g, h]: [__m256i; 8]) -> i32 {
    // Packing stays within 128-bit halves, so pairs of rows come out in the wrong order.
    const ROW_ORDER: [u8; 16] = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];
    let avx2 = simd.avx2;
    let first =
        avx2._mm256_packs_epi32(avx2._mm256_packs_epi32(a, b), avx2._mm256_packs_epi32(c, d));
    let second =
        avx2._mm256_packs_epi32(avx2._mm256_packs_epi32(e, f), avx2._mm256_packs_epi32(g, h));
    let bytes =
        avx2._mm256_permute4x64_epi64::<0b11_01_10_00>(avx2._mm256_packs_epi16(first, second));
    avx2._mm256_movemask_epi8(avx2._mm256_shuffle_epi8(bytes, cast([ROW_ORDER; 2])))
}
