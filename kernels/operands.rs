//! The facts about a float and an integer that the definitions are written in.

use super::families::{Family, Spelling};
use super::vocabulary::{Float, Mask, Word, float, word};

const SIGN_BIT: u64 = 1 << 63;
/// What a word has beyond a float's 52 bits of fraction.
const DROPPED_BITS: u64 = 12;

/// The float side of a comparison.
pub struct FloatFacts {
    pub value: Float,
    pub finite: Mask,
    pub negative: Mask,
    pub positive: Mask,
    /// The significand of a normal float, with its first bit at the top.
    pub leading_word: Word,
}

impl FloatFacts {
    pub fn new() -> Self {
        let value = Float::input("float");
        let magnitude = (value.bits() & word(!SIGN_BIT)).named("float_magnitude");
        Self {
            value,
            finite: (magnitude - float(f64::INFINITY).bits()).is_negative().named("finite"),
            negative: value.lt(float(0.0)).named("float_negative"),
            positive: float(0.0).lt(value).named("float_positive"),
            leading_word: ((value.bits() << word(11)) | word(SIGN_BIT)).named("significand"),
        }
    }
}

/// The integer side of a comparison.
pub struct IntegerFacts {
    pub max_bits: u64,
    pub negative: Mask,
    pub positive: Mask,
    /// For a magnitude of 12 bits or fewer, it may be any smaller number.
    pub bit_length: Word,
    /// The first 64 bits of the magnitude, with the first at the top.
    pub leading_word: Word,
    /// The value in two's complement, where it fits.
    low_word: Word,
    /// A magnitude of one word, without its `DROPPED_BITS`.
    upper_bits: Option<Word>,
}

impl IntegerFacts {
    pub fn new(family: &Family) -> Self {
        match family.spelling {
            Spelling::Head => Self::from_head(family),
            Spelling::Signed | Spelling::Unsigned => Self::from_limbs(family),
        }
    }

    fn from_head(family: &Family) -> Self {
        let (signed_length, leading_word) = (Word::limb(0), Word::limb(1));
        let negative = signed_length.is_negative().named("negative");
        let bit_length = negate_if(negative, signed_length).named("bit_length");
        Self {
            max_bits: family.max_bits,
            negative,
            positive: word(0).signed_lt(signed_length).named("positive"),
            bit_length,
            leading_word,
            low_word: negate_if(negative, leading_word >> (word(64) - bit_length)),
            upper_bits: None,
        }
    }

    fn from_limbs(family: &Family) -> Self {
        let negative = match family.spelling {
            Spelling::Signed => Word::limb(family.limbs - 1).is_negative().named("negative"),
            _ => Mask::always(false),
        };
        // The highest non-zero limb of the magnitude, the limb below it and the bits below it.
        let mut top = negate_if(negative, Word::limb(0)).named("magnitude");
        let (mut next, mut below, mut previous) = (word(0), word(0), top);
        let mut zero = Word::limb(0).is_zero();
        for index in 1..family.limbs {
            // Negation inverts a limb, and adds one while all the limbs below it are zero.
            let limb = Word::limb(index);
            let negated = zero.select(word(0), word(u64::MAX)) - limb;
            let magnitude = negative.select(negated, limb).named("magnitude");
            let empty = magnitude.is_zero().named("empty");
            top = empty.select(top, magnitude).named("top");
            next = empty.select(next, previous).named("next");
            below = empty.select(below, word(64 * index as u64)).named("bits_below");
            previous = magnitude;
            zero = zero & limb.is_zero();
        }
        let positive = match (family.spelling, family.limbs) {
            (Spelling::Signed, 1) => word(0).signed_lt(Word::limb(0)),
            _ => !(negative | zero),
        };
        let top_length = top.bit_length();
        let upper_bits = (family.limbs == 1).then(|| (top >> word(DROPPED_BITS)).named("upper"));
        let bit_length = upper_bits.map_or_else(|| below + top_length, length_from_upper_bits);
        let leading_word = (top << (word(64) - top_length)) | (next >> top_length);
        Self {
            max_bits: family.max_bits,
            negative,
            positive: positive.named("positive"),
            bit_length: bit_length.named("bit_length"),
            leading_word: leading_word.named("leading_word"),
            low_word: Word::limb(0),
            upper_bits,
        }
    }

    pub fn has_more_bits_than(&self, bits: u64) -> Mask {
        if self.max_bits <= bits {
            return Mask::always(false);
        }
        match self.upper_bits {
            Some(upper) => (word((1 << (bits - DROPPED_BITS)) - 1) - upper).is_negative(),
            None => (word(bits) - self.bit_length).is_negative(),
        }
    }

    /// A float with the value's sign and exponent, where the value has 13 to 1,024 bits.
    pub fn power_of_two(&self) -> Float {
        let magnitude = (self.bit_length + word(1022)) << word(52);
        (magnitude | self.negative.select(word(SIGN_BIT), word(0))).as_float().named("power_of_two")
    }

    /// The value as a float, where its magnitude is below 2^51.
    ///
    /// Floats in [2^52, 2^53) are one apart. Adding the value to the bits of the middle one steps
    /// that many floats away without leaving the range, and subtracting the middle one is exact.
    pub fn small_as_float(&self) -> Float {
        let middle = float((3_u64 << 51) as f64);
        ((self.low_word + middle.bits()).as_float() - middle).named("integer_as_float")
    }
}

/// They are a float exactly, whose exponent gives the length.
fn length_from_upper_bits(upper: Word) -> Word {
    let offset = float(2_f64.powi(64));
    (((upper | offset.bits()).as_float() - offset).bits() >> word(52)) - word(1022)
}

fn negate_if(condition: Mask, value: Word) -> Word {
    condition.select(word(0) - value, value)
}
