//! Reads a number in the plainest notation, such as `-12`, `0.5` or `1.2e+18`, in one pass that also
//! gives what the check for lost digits needs.

use exactcmp::internal::float_rounding_to;
use wide::u8x32;

/// A cell's bytes, and whatever follows them.
pub type Window = [u8; 40];

const MOST_DIGITS: usize = 19;
const POWERS_OF_TEN: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; MOST_DIGITS + 1], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

#[derive(Clone, Copy)]
pub struct PlainNumber {
    is_negative: bool,
    digits: u64,
    /// The power of ten of the last digit, if there is a point or an exponent.
    place: Option<i32>,
}

impl PlainNumber {
    /// Reads the window's first `length` bytes. Gives `None` for over 19 digits, and for any other
    /// spelling, such as `007`, `+1` or `.5`.
    #[inline(always)]
    pub fn read(window: &Window, length: usize) -> Option<Self> {
        (length < 32).then_some(())?;
        let values = u8x32::new(*window.first_chunk()?) - u8x32::splat(b'0');
        let stops = !values.min(u8x32::splat(9)).simd_eq(values).to_bitmask() | u32::MAX << length;
        let digits_from = |start: usize| (stops >> (start % 32)).trailing_zeros() as usize;

        let is_negative = length > 0 && window[0] == b'-';
        let (start, mut place) = (usize::from(is_negative), None);
        let count = digits_from(start);
        let is_zero = window[start] == b'0';
        (1..=if is_zero { 1 } else { MOST_DIGITS }).contains(&count).then_some(())?;
        let (mut digits, mut end) = (value_of(window, start, count), start + count);
        if end < length && window[end % 32] == b'.' {
            let places = digits_from(end + 1);
            (places > 0 && count - usize::from(is_zero) + places <= MOST_DIGITS).then_some(())?;
            digits = digits * POWERS_OF_TEN[places] + value_of(window, end + 1, places);
            (end, place) = (end + 1 + places, Some(-(places as i32)));
        }
        if end < length {
            let sign = window[end % 32 + 1];
            let start = end + 1 + usize::from(matches!(sign, b'+' | b'-'));
            let is_exponent = window[end % 32] | 0x20 == b'e' && start < length;
            (is_exponent && length - start <= 3 && start + digits_from(start) == length)
                .then_some(())?;
            let exponent = value_of_few(window, start, length - start) as i32;
            place = Some(place.unwrap_or(0) + if sign == b'-' { -exponent } else { exponent });
        }
        Some(Self { is_negative, digits, place })
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        self.place.is_some()
    }

    /// The int64 that prints as these digits.
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        let magnitude =
            i64::try_from(self.digits).ok().filter(|&it| it > 0 || !self.is_negative)?;
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// The float64, if it plainly loses no digit. An integer must be short.
    #[inline(always)]
    pub fn float(self) -> Option<f64> {
        (self.is_float() || self.digits < POWERS_OF_TEN[15]).then_some(())?;
        let magnitude = float_rounding_to(self.digits, self.place.unwrap_or(0))?;
        Some(f64::from_bits(magnitude.to_bits() | u64::from(self.is_negative) << 63))
    }
}

/// The value of 1 to 19 digits.
#[inline(always)]
fn value_of(window: &Window, start: usize, count: usize) -> u64 {
    const EIGHT: u64 = POWERS_OF_TEN[8];
    if count <= 8 {
        return value_of_few(window, start, count);
    }
    let leading = match count {
        ..=16 => value_of_few(window, start, count - 8),
        _ => {
            value_of_few(window, start, count - 16) * EIGHT
                + value_of_few(window, start + count - 16, 8)
        }
    };
    leading * EIGHT + value_of_few(window, start + count - 8, 8)
}

/// The value of 1 to 8 digits. Each step joins neighbours: digits, then pairs, then fours.
#[inline(always)]
fn value_of_few(window: &Window, start: usize, count: usize) -> u64 {
    let bytes = window[start % 32..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    let digits = bytes << (64 - 8 * count) & 0x0f0f_0f0f_0f0f_0f0f;
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}
