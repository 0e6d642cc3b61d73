//! Reads numbers in the plainest notation, such as `-12`, `0.5` or `1.2e+18`, as their digits and
//! the place of the last. That gives both the value and what the check for lost digits needs.
//!
//! A first loop only fetches the last bytes of each cell. The second is the same arithmetic for every
//! cell, so the compiler does it for several cells at a time.

use exactcmp::internal::float_rounding_to;

/// How many cells are read together.
pub const GROUP: usize = 64;
const MOST_DIGITS: u64 = 19;
/// Times a byte, it is that byte in each of a word's eight.
const EACH: u64 = u64::from_le_bytes([1; 8]);

#[derive(Clone, Copy)]
pub struct PlainNumber {
    is_negative: bool,
    digits: u64,
    /// The power of ten of the last digit.
    place: i32,
    /// Whether it has a point or an exponent.
    pub is_float: bool,
    has_exponent: bool,
}

impl PlainNumber {
    /// The int64 that prints as these digits.
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        let magnitude =
            i64::try_from(self.digits).ok().filter(|&it| it > 0 || !self.is_negative)?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// Whether Python prints its float as just these characters. It may say no where that is so.
    #[inline(always)]
    pub fn is_as_printed(self, float: f64) -> bool {
        let is_trimmed = (self.place == -1) | ((self.place < 0) & !self.digits.is_multiple_of(10));
        let is_short =
            (self.digits < 10_u64.pow(15)) & ((float.abs() >= 1e-4) | (self.digits == 0));
        !self.has_exponent & is_trimmed & is_short
    }

    /// The float64, if it plainly loses no digit. An integer must be short.
    #[inline(always)]
    pub fn float(self) -> Option<f64> {
        (self.is_float || self.digits < 10_u64.pow(15)).then_some(())?;
        let magnitude = float_rounding_to(self.digits, self.place)?;
        Some(f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63))
    }
}

/// A group of cells, whose mantissas are read from `WORDS` words of eight bytes. Without `FLOATS`,
/// only integers are read.
pub struct PlainNumbers<const WORDS: usize, const FLOATS: bool> {
    /// The bytes that end where the mantissa does.
    words: [[u64; GROUP]; WORDS],
    /// The mantissa's length without its sign, and then 0 for a cell that is not plain.
    lengths: [u64; GROUP],
    digits: [u64; GROUP],
    /// How many digits follow the point.
    places: [u64; GROUP],
    exponents: [Option<i16>; GROUP],
    are_negative: [bool; GROUP],
}

impl<const WORDS: usize, const FLOATS: bool> PlainNumbers<WORDS, FLOATS> {
    #[inline(always)]
    pub fn new() -> Self {
        let [lengths, digits, places] = [[0; GROUP]; 3];
        Self {
            words: [[0; GROUP]; WORDS],
            lengths,
            digits,
            places,
            exponents: [None; GROUP],
            are_negative: [false; GROUP],
        }
    }

    /// Reads up to `GROUP` cells, which start and end at `spans`.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], spans: &[[u32; 2]]) {
        for (at, &[start, end]) in (0..GROUP).zip(spans) {
            self.fetch(at, text, start as usize, end as usize);
        }
        for at in 0..GROUP {
            self.convert(at);
        }
    }

    /// Gives `None` for over 19 digits, and for any other spelling, such as `007`, `+1` or `.5`.
    #[inline(always)]
    pub fn get(&self, at: usize) -> Option<PlainNumber> {
        let (exponent, places) =
            if FLOATS { (self.exponents[at], self.places[at]) } else { (None, 0) };
        (self.lengths[at] != 0).then_some(PlainNumber {
            is_negative: self.are_negative[at],
            digits: self.digits[at],
            place: i32::from(exponent.unwrap_or(0)) - places as i32,
            is_float: places > 0 || exponent.is_some(),
            has_exponent: exponent.is_some(),
        })
    }

    #[inline(always)]
    fn fetch(&mut self, at: usize, text: &[u8], start: usize, mut end: usize) {
        let first = word_before(text, start + 8);
        let is_negative = first as u8 == b'-';
        let (first, start) =
            (first >> (8 * u8::from(is_negative)), start + usize::from(is_negative));
        if FLOATS {
            let exponent = exponent_in(word_before(text, end), end.saturating_sub(start));
            self.exponents[at] = exponent.map(|(value, _)| value);
            end -= exponent.map_or(0, |(_, length)| length);
        }
        match text.get(end.wrapping_sub(8 * WORDS)..end) {
            Some(bytes) => (0..WORDS)
                .for_each(|index| self.words[index][at] = word_before(bytes, 8 * index + 8)),
            None => (0..WORDS).for_each(|index| {
                self.words[WORDS - 1 - index][at] = word_before(text, end.saturating_sub(8 * index))
            }),
        }
        // A digit comes first, and if it is 0, no other follows.
        let is_plain = (first & 0xf0 == 0x30) & (first & 0xf0ff != 0x3030);
        self.lengths[at] = if is_plain { end.saturating_sub(start) as u64 } else { 0 };
        self.are_negative[at] = is_negative;
    }

    #[inline(always)]
    fn convert(&mut self, at: usize) {
        let length = self.lengths[at];
        // Each byte's value as a digit, and 0 before the mantissa.
        let mut values = [0; WORDS];
        for (index, value) in values.iter_mut().enumerate() {
            let outside = (8 * (WORDS - index) as u64).saturating_sub(length);
            let inside = if outside < 8 { u64::MAX << (8 * outside) } else { 0 };
            *value = (self.words[index][at] ^ (EACH * u64::from(b'0'))) & inside;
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
            length > 8 * WORDS as u64 || (WORDS == 3 && values[0] << (8 * (MOST_DIGITS - 16)) != 0);
        let is_faulty = (faults != 0) | is_too_long | ((has_point != 0) & (places == 0));
        self.lengths[at] = if is_faulty { 0 } else { length };
        (self.digits[at], self.places[at]) = (digits, places);
    }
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
