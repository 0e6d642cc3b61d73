//! Reads numbers in the plainest notation, such as `-12`, `0.5` or `1.2e+18`, as their digits and
//! the place of the last. That gives both the value and what the check for lost digits needs.
//!
//! A first loop only fetches the last bytes of each cell. The second is the same arithmetic for every
//! cell, so the compiler does it for several cells at a time.

use exactcmp::Isa;
use exactcmp::internal::{float_rounding_to, vectorized};
use memchr::memchr_iter;

/// How many cells are read together.
const GROUP: usize = 64;
const MOST_DIGITS: u64 = 19;
/// Any number of fewer digits than this is a float64, and comes back from its nearest one.
const SHORT: u64 = 10_u64.pow(15);
/// Times a byte, it is that byte in each of a word's eight.
const EACH: u64 = u64::from_le_bytes([1; 8]);
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Which cells to take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    /// Each int64 that is written as it prints.
    Integers,
    /// Each cell with a point or an exponent whose float64 plainly loses no digit.
    Floats,
    /// Those, and integers of up to 15 digits, as floats.
    FloatsAndIntegers,
}

pub struct PlainNumbers {
    /// The bits of each row's int64 or float64.
    pub values: Vec<u64>,
    /// The rows that have none. Among them are those of over 19 digits, and of any other spelling,
    /// such as `007`, `+1` or `.5`.
    pub others: Vec<usize>,
    /// If true, Python prints each value as just its cell's characters.
    pub are_as_printed: bool,
}

impl PlainNumbers {
    /// Reads the cells that start and end at `spans`, of which the longest has `longest` bytes.
    pub fn read(text: &[u8], spans: &[[u32; 2]], longest: usize, taken: Taken) -> Self {
        match (longest, taken) {
            (..=8, Taken::Integers) => Self::in_groups::<1, false>(text, spans, taken),
            (_, Taken::Integers) => Self::in_groups::<3, false>(text, spans, taken),
            (..=8, _) => Self::in_groups::<1, true>(text, spans, taken),
            _ => Self::in_groups::<3, true>(text, spans, taken),
        }
    }

    fn in_groups<const WORDS: usize, const FLOATS: bool>(
        text: &[u8],
        spans: &[[u32; 2]],
        taken: Taken,
    ) -> Self {
        let mut all = Self {
            values: Vec::with_capacity(spans.len()),
            others: Vec::new(),
            are_as_printed: true,
        };
        vectorized(
            Isa::Avx512,
            #[inline(always)]
            move || {
                let mut group = Group::<WORDS, FLOATS>::EMPTY;
                for spans in spans.chunks(GROUP) {
                    group.lengths[spans.len()..].fill(0);
                    for (at, &[start, end]) in (0..GROUP).zip(spans) {
                        group.fetch(at, text, start as usize, end as usize);
                    }
                    for at in 0..GROUP {
                        group.convert(at, taken == Taken::Floats);
                    }
                    if FLOATS {
                        all.are_as_printed &=
                            group.states.iter().fold(true, |all, &it| all & (it <= OTHER));
                        group.finish_long_floats();
                    }
                    let others = memchr_iter(OTHER, &group.states[..spans.len()]);
                    all.others.extend(others.map(|at| all.values.len() + at));
                    all.values.extend_from_slice(&group.values[..spans.len()]);
                }
                all
            },
        )
    }
}

// What has become of a cell.
/// It has its value, and is written as that prints.
const AS_PRINTED: u8 = 0;
const OTHER: u8 = 1;
/// It has its value.
const READ: u8 = 2;
/// Its value is still its digits, which are too many or in too far a place for one division.
const LONG: u8 = 3;

/// Some cells, whose mantissas are read from `WORDS` words of eight bytes. Without `FLOATS`, only
/// integers are read.
struct Group<const WORDS: usize, const FLOATS: bool> {
    /// The bytes that start where the cell does.
    heads: [u64; GROUP],
    /// The bytes that end where the mantissa does.
    words: [[u64; GROUP]; WORDS],
    /// The mantissa's length with its sign.
    lengths: [u64; GROUP],
    /// The exponent or `NO_EXPONENT`, and then the power of ten of the last digit.
    places: [i64; GROUP],
    values: [u64; GROUP],
    states: [u8; GROUP],
}

const NO_EXPONENT: i64 = i64::MAX;

impl<const WORDS: usize, const FLOATS: bool> Group<WORDS, FLOATS> {
    const EMPTY: Self = Self {
        heads: [0; GROUP],
        words: [[0; GROUP]; WORDS],
        lengths: [0; GROUP],
        places: [0; GROUP],
        values: [0; GROUP],
        states: [OTHER; GROUP],
    };

    #[inline(always)]
    fn fetch(&mut self, at: usize, text: &[u8], start: usize, mut end: usize) {
        self.heads[at] = word_before(text, start + 8);
        if FLOATS {
            let exponent = exponent_in(word_before(text, end), end - start);
            self.places[at] = exponent.map_or(NO_EXPONENT, |(value, _)| value.into());
            end -= exponent.map_or(0, |(_, length)| length);
        }
        self.lengths[at] = (end - start) as u64;
        let bytes = text.get(end.wrapping_sub(8 * WORDS)..end);
        for index in 0..WORDS {
            self.words[index][at] = match bytes {
                Some(bytes) => word_before(bytes, 8 * index + 8),
                None => word_before(text, end.saturating_sub(8 * (WORDS - 1 - index))),
            };
        }
    }

    /// This has no branch on the cell.
    #[inline(always)]
    fn convert(&mut self, at: usize, needs_mark: bool) {
        let is_negative = self.heads[at] & 0xff == u64::from(b'-');
        let head = if is_negative { self.heads[at] >> 8 } else { self.heads[at] };
        let length = self.lengths[at].saturating_sub(is_negative.into());
        // A digit comes first, and if it is 0, no other follows.
        let starts_well = (length != 0) & (head & 0xf0 == 0x30) & (head & 0xf0ff != 0x3030);
        let mut words = [0; WORDS];
        for (word, all) in words.iter_mut().zip(&self.words) {
            *word = all[at];
        }
        let Mantissa { digits: value, places, ends_in_zero, is_plain } =
            mantissa::<WORDS, FLOATS>(words, length);
        if !FLOATS {
            let fits = (value <= i64::MAX as u64) & !(is_negative & (value == 0));
            self.values[at] = if is_negative { value.wrapping_neg() } else { value };
            self.states[at] = if starts_well & is_plain & fits { AS_PRINTED } else { OTHER };
            return;
        }
        let has_exponent = self.places[at] != NO_EXPONENT;
        let place = if has_exponent { self.places[at] } else { 0 }.wrapping_sub(places as i64);
        let is_taken = has_exponent | (places > 0) | (!needs_mark & (value < SHORT));
        let is_short = (value < SHORT) & (place.wrapping_neg().cast_unsigned() < 16);
        // Both are floats exactly, so the division rounds once.
        let float = value as i64 as f64 / POWERS_OF_TEN[place.wrapping_neg() as usize % 16];
        let is_trimmed = (places == 1) | ((places > 1) & !ends_in_zero);
        let is_as_printed = !has_exponent & is_trimmed & ((float >= 1e-4) | (value == 0));
        let state = if is_short { READ * u8::from(!is_as_printed) } else { LONG };
        self.states[at] = if starts_well & is_plain & is_taken { state } else { OTHER };
        self.values[at] =
            if is_short { float.to_bits() | u64::from(is_negative) << 63 } else { value };
        self.places[at] = place;
    }

    #[inline(always)]
    fn finish_long_floats(&mut self) {
        if !self.states.iter().fold(false, |any, &state| any | (state == LONG)) {
            return;
        }
        for at in 0..GROUP {
            if self.states[at] == LONG {
                let sign = u64::from(self.heads[at] & 0xff == u64::from(b'-')) << 63;
                match float_rounding_to(self.values[at], self.places[at] as i32) {
                    Some(float) => self.values[at] = float.to_bits() | sign,
                    None => self.states[at] = OTHER,
                }
            }
        }
    }
}

struct Mantissa {
    digits: u64,
    /// How many of the digits follow a point.
    places: u64,
    ends_in_zero: bool,
    /// Whether it is up to 19 digits, with at most one point, which is not last.
    is_plain: bool,
}

/// Reads the last `length` bytes of the words.
#[inline(always)]
fn mantissa<const WORDS: usize, const FLOATS: bool>(
    mut values: [u64; WORDS],
    length: u64,
) -> Mantissa {
    // Each byte becomes its value as a digit, and 0 before the mantissa.
    for (index, value) in values.iter_mut().enumerate() {
        let outside = (8 * (WORDS - index) as u64).saturating_sub(length);
        let inside = if outside < 8 { u64::MAX << (8 * outside) } else { 0 };
        *value = (*value ^ (EACH * u64::from(b'0'))) & inside;
    }
    // From the last word back, drop the point by moving up all that is before it.
    let (mut faults, mut has_point, mut after_point) = (0, 0, 0);
    for index in (0..WORDS).rev() {
        let value = values[index];
        let others = ((value.wrapping_add(EACH * 0x76) | value) >> 7) & EACH;
        if !FLOATS {
            faults |= others;
            continue;
        }
        let not_points =
            (value ^ (EACH * u64::from(b'.' ^ b'0'))) & (others << 8).wrapping_sub(others);
        faults |= not_points | (others & (others.wrapping_sub(1) | has_point));
        let moved = if others == 0 { has_point } else { (others << 8).wrapping_sub(1) };
        let earlier = if index == 0 { 0 } else { values[index - 1] >> 56 };
        values[index] = (value & !moved) | ((value << 8 | earlier) & moved);
        after_point += !moved & EACH;
        has_point |= u64::from(others != 0).wrapping_neg();
    }
    for shift in [32, 16, 8] {
        after_point += after_point >> shift;
    }
    let (places, mut digits) = (after_point & has_point & 0xff, 0_u64);
    for value in values {
        digits = digits.wrapping_mul(100_000_000).wrapping_add(value_of_eight(value));
    }
    // Zeros may come before the 19 digits, as in `0.0012345678901234567`.
    let is_too_long =
        (length > 8 * WORDS as u64) | (WORDS == 3 && values[0] << (8 * (MOST_DIGITS - 16)) != 0);
    let is_plain = (faults == 0) & !is_too_long & ((has_point == 0) | (places > 0));
    Mantissa { digits, places, ends_in_zero: values[WORDS - 1] >> 56 == 0, is_plain }
}

/// The eight bytes before `end`, with a zero for any that is outside the text.
#[inline(always)]
fn word_before(text: &[u8], end: usize) -> u64 {
    #[cold]
    fn at_the_edge(text: &[u8], end: usize) -> u64 {
        u64::from_le_bytes(std::array::from_fn(|at| {
            *text.get((end + at).wrapping_sub(8)).unwrap_or(&0)
        }))
    }
    let bytes = text.get(end.wrapping_sub(8)..end).and_then(<[u8]>::first_chunk);
    bytes.map_or_else(|| at_the_edge(text, end), |bytes| u64::from_le_bytes(*bytes))
}

/// The exponent of one or two digits that ends a word, and its length. It must leave some of the
/// cell's `length` for the mantissa.
#[inline(always)]
fn exponent_in(word: u64, length: usize) -> Option<(i16, usize)> {
    let ((sign, tens, ones), length_taken) = match word.to_le_bytes() {
        // Of a number's characters, only `e` and `E` have this bit.
        _ if word & 0x0040_4040_0000_0000 == 0 => return None,
        [.., b'e' | b'E', sign @ (b'+' | b'-'), tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => {
            ((sign, tens, ones), 4)
        }
        [.., b'e' | b'E', tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => ((b'+', tens, ones), 3),
        [.., b'e' | b'E', sign @ (b'+' | b'-'), ones @ b'0'..=b'9'] => ((sign, b'0', ones), 3),
        [.., b'e' | b'E', ones @ b'0'..=b'9'] => ((b'+', b'0', ones), 2),
        _ => return None,
    };
    let magnitude = i16::from(10 * (tens - b'0') + (ones - b'0'));
    (length_taken < length)
        .then_some((if sign == b'-' { -magnitude } else { magnitude }, length_taken))
}

/// The number that a word's eight digits spell. Each step joins neighbours: digits, pairs, fours.
#[inline(always)]
fn value_of_eight(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}
