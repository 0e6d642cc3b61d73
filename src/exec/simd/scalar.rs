//! One lane, in portable Rust.

use super::{Simd, methods};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[inline(always)]
fn float(bits: u64) -> f64 {
    f64::from_bits(bits)
}

impl Simd for Portable {
    const LANES: usize = 1;
    type Vector = u64;
    type Mask = bool;

    methods! { _simd;
        float_add(a: Vector, b: Vector) -> Vector = (float(a) + float(b)).to_bits();
        float_sub(a: Vector, b: Vector) -> Vector = (float(a) - float(b)).to_bits();
        float_max(a: Vector, b: Vector) -> Vector = float(a).max(float(b)).to_bits();
        float_floor(a: Vector) -> Vector = float(a).floor().to_bits();
        float_ceil(a: Vector) -> Vector = float(a).ceil().to_bits();
        float_mul_sub(a: Vector, b: Vector, c: Vector) -> Vector =
            float(a).mul_add(float(b), -float(c)).to_bits();
        float_lt(a: Vector, b: Vector) -> Mask = float(a) < float(b);
        float_le(a: Vector, b: Vector) -> Mask = float(a) <= float(b);
        float_eq(a: Vector, b: Vector) -> Mask = float(a) == float(b);
        add(a: Vector, b: Vector) -> Vector = a.wrapping_add(b);
        sub(a: Vector, b: Vector) -> Vector = a.wrapping_sub(b);
        and(a: Vector, b: Vector) -> Vector = a & b;
        or(a: Vector, b: Vector) -> Vector = a | b;
        xor(a: Vector, b: Vector) -> Vector = a ^ b;
        shift_left(a: Vector, counts: Vector) -> Vector = a.unbounded_shl(counts as u32);
        shift_right(a: Vector, counts: Vector) -> Vector = a.unbounded_shr(counts as u32);
        signed_lt(a: Vector, b: Vector) -> Mask = a.cast_signed() < b.cast_signed();
        word_eq(a: Vector, b: Vector) -> Mask = a == b;
        select(mask: Mask, if_true: Vector, if_false: Vector) -> Vector =
            std::hint::select_unpredictable(mask, if_true, if_false);
        bit_length(a: Vector) -> Vector = u64::from(64 - a.leading_zeros());
        mask_and(a: Mask, b: Mask) -> Mask = a & b;
        mask_or(a: Mask, b: Mask) -> Mask = a | b;
        mask_xor(a: Mask, b: Mask) -> Mask = a ^ b;
    }

    #[inline(always)]
    fn splat(self, bits: u64) -> u64 {
        bits
    }

    #[inline(always)]
    fn mask_splat(self, value: bool) -> bool {
        value
    }

    #[inline(always)]
    fn mask_bits(self, mask: bool) -> u64 {
        u64::from(mask)
    }

    #[inline(always)]
    fn pack_bytes(self, bytes: [u8; 64]) -> u64 {
        let mut word = 0;
        for (group, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
            // Byte `n` keeps bit `n`, and the product sums all eight bytes into the top one.
            let bits = u64::from_le_bytes(*eight) & 0x8040_2010_0804_0201;
            word |= (bits.wrapping_mul(0x0101_0101_0101_0101) >> 56) << (8 * group);
        }
        word
    }
}
