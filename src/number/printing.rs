//! What a float prints as, and which text a float's printer could have written. `docs/meaning.md`
//! defines both.

use std::cmp::Ordering;
use std::f64::consts::LOG10_2;

use arrow_schema::DataType;
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;

use super::{Number, Precision, Rounding, Value, all_digits, float_parts};

/// Any decimal of this many digits comes back from a float64 of normal size.
pub const SAFE_DIGITS: usize = 15;

/// A finite float as the decimal that it prints as, and any other value as it is.
///
/// That decimal lies in the float's own rounding interval. So floats keep their order, and no two
/// print as one number.
pub fn prints_as(number: &Number) -> Number {
    match number.float() {
        Some((float, precision)) if float.abs() < precision.exact_range() => {
            let (digits, exponent) = precision.shortest_digits(float);
            Number::decimal(signed(float, digits.into()), exponent)
        }
        _ => all_digits(number),
    }
}

/// The number that a cell spells, with its last written place as the exponent. `nearest` is its
/// nearest float64. `None` if that is not finite, or is zero though the cell is not.
pub fn as_written(cell: &[u8], nearest: f64) -> Option<Number> {
    let Written { first, rest, place } = Written::of(cell, nearest)?;
    let mut digits = BigUint::from(first);
    if !rest.is_empty() {
        digits = digits * BigUint::from(10_u8).pow(rest.len() as u32)
            + BigUint::from_radix_be(&rest, 10)?;
    }
    Some(Number::decimal(signed(nearest, digits), place))
}

/// The float64 nearest to `digits * 10^place`, if rounding it to that place gives those digits
/// again, so that a printer could have written them.
///
/// This is the usual case of [`Precision::float_printed_as`], with no text to parse twice. It also
/// gives `None` for a tie at that place, and if the place is beyond 27 either way.
#[inline(always)]
pub fn float_rounding_to(digits: u64, place: i32) -> Option<f64> {
    let places = place.unsigned_abs() as usize;
    let five = *POWERS_OF_FIVE[..=27].get(places)? as u64;
    let power_of_two = |power: i32| f64::from_bits(u64::from((1023 + power).cast_unsigned()) << 52);
    if digits == 0 {
        return Some(0.0);
    }
    if let Some(exact @ ..0x7fff_0000_0000_0000) = digits.checked_mul(five).filter(|_| place >= 0) {
        // The number is `exact * 2^place`, and the processor rounds it.
        let nearest = exact as i64 as f64;
        let is_near = 2 * (nearest as i64).abs_diff(exact as i64) < five;
        return is_near.then_some(nearest * power_of_two(place));
    }
    // The number is `(whole + rest / step) * 2^power`, and `whole` has at most 53 bits. A unit of
    // the last place is `unit / step` on that scale.
    let (whole, rest, step, unit, power): (u128, u128, u128, u128, i32) = if place >= 0 {
        let exact = u128::from(digits) * u128::from(five);
        let shift = (128 - exact.leading_zeros()).saturating_sub(53);
        (exact >> shift, exact % (1 << shift), 1 << shift, five.into(), place + shift as i32)
    } else {
        let (step, zeros) = (five << five.leading_zeros(), digits.leading_zeros());
        let shift = zeros + 52 + u32::from(digits << zeros < step);
        let (dividend, step) = (u128::from(digits) << shift, u128::from(step));
        let (whole, power) = (dividend / step, place + five.leading_zeros() as i32 - shift as i32);
        (whole, dividend - whole * step, step, 1 << shift, power)
    };
    let rounds_up = 2 * rest + whole % 2 > step;
    let nearest = (whole as i64 + i64::from(rounds_up)) as f64 * power_of_two(power);
    (2 * rest.min(step - rest) < unit).then_some(nearest)
}

/// A cell's magnitude: its digits, times `10^place`.
struct Written {
    /// The first 38 digits, after any leading zeros.
    first: u128,
    /// The value of each further digit.
    rest: Vec<u8>,
    place: i64,
}

impl Written {
    /// Only the cell's digits are read, so its decimal mark and separators may be of any locale. The
    /// power of ten comes from `nearest`, which is within a factor of two of the number even among
    /// subnormals. With the error of `rough_log2`, that is 1.09 bits, or a third of a digit.
    #[inline]
    fn of(cell: &[u8], nearest: f64) -> Option<Self> {
        let (mut short, mut bytes) = (0_u64, cell.iter().take_while(|&&byte| byte | 0x20 != b'e'));
        while short < 10_u64.pow(18)
            && let Some(byte) = bytes.next()
        {
            if byte.is_ascii_digit() {
                short = 10 * short + u64::from(byte - b'0');
            }
        }
        if !nearest.is_finite() || nearest == 0.0 {
            return (nearest == 0.0 && short == 0).then_some(Self {
                first: 0,
                rest: vec![],
                place: 0,
            });
        }
        let (mut first, mut rest) = (u128::from(short), Vec::new());
        // Short of 19 digits, the mantissa has ended, and what follows is the exponent.
        for byte in bytes.take_while(|_| short >= 10_u64.pow(18)).filter(|it| it.is_ascii_digit()) {
            match first < 10_u128.pow(37) {
                true => first = 10 * first + u128::from(byte - b'0'),
                false => rest.push(byte - b'0'),
            }
        }
        let tens = (rough_log2(nearest) - rough_log2(first as f64)) * LOG10_2;
        Some(Self {
            first,
            place: (tens + 0.5_f64.copysign(tens)) as i64 - rest.len() as i64,
            rest,
        })
    }

    /// Whether the float, rounded to the last written place with ties to even, has these digits.
    /// `None` if that takes more than 128 bits.
    #[inline]
    fn is_rounding_of(&self, float: f64) -> Option<bool> {
        let (significand, power) = float_parts(float);
        // The float is `exact / unit` times `10^place`, with both of them integers.
        let scaled = |value: u128, twos: i64, fives: i64| {
            let value = value.checked_mul(*POWERS_OF_FIVE.get(fives.max(0) as usize)?)?;
            (twos < value.leading_zeros().into()).then(|| value << twos.max(0))
        };
        let exact = scaled(significand.into(), power - self.place, -self.place)?;
        let unit = scaled(1, self.place - power, self.place).filter(|_| self.rest.is_empty())?;
        let distance = exact.abs_diff(self.first.checked_mul(unit)?).checked_mul(2)?;
        Some(distance < unit || (distance == unit && self.first.is_even()))
    }
}

const POWERS_OF_FIVE: [u128; 55] = {
    let (mut powers, mut at) = ([1; 55], 1);
    while at < powers.len() {
        powers[at] = 5 * powers[at - 1];
        at += 1;
    }
    powers
};

/// Of the magnitude, and at most 0.09 too low: between two powers of two, it is a straight line.
#[inline]
fn rough_log2(float: f64) -> f64 {
    let (significand, power) = float_parts(float);
    let zeros = significand.leading_zeros();
    let fraction = (significand << zeros >> 11) as i64 as f64 / (1_u64 << 52) as f64 - 1.0;
    (power + 63 - i64::from(zeros)) as f64 + fraction
}

fn signed(like: f64, magnitude: BigUint) -> BigInt {
    BigInt::from_biguint(if like < 0.0 { Sign::Minus } else { Sign::Plus }, magnitude)
}

impl Precision {
    /// `None` if the type is not a plain float's.
    pub fn of_type(data_type: &DataType) -> Option<Self> {
        match data_type {
            DataType::Float16 => Some(Self::Half),
            DataType::Float32 => Some(Self::Single),
            DataType::Float64 => Some(Self::Double),
            _ => None,
        }
    }

    /// `None` for an integer or a decimal.
    pub fn of_number(number: &Number) -> Option<Self> {
        number.float().map(|(_, precision)| precision)
    }

    /// The nearest float of this type, rounded once. An overflow gives an infinity.
    pub fn nearest(self, number: &Number) -> f64 {
        number.round(self, Rounding::Nearest)
    }

    /// Whether the nearest float of this type does not print as the number.
    pub fn loses(self, number: &Number) -> bool {
        prints_as(&Number(Value::Float(self.nearest(number), self))) != prints_as(number)
    }

    /// The float of this type whose printer could have written the cell, if there is one. `nearest`
    /// is the cell's nearest float64.
    #[inline]
    pub fn float_printed_as(self, cell: &[u8], nearest: f64) -> Option<f64> {
        match self == Self::Double && cell.len() <= SAFE_DIGITS && nearest.is_normal() {
            true => Some(nearest),
            false => self.float_printed_at_length(cell, nearest),
        }
    }

    fn float_printed_at_length(self, cell: &[u8], nearest: f64) -> Option<f64> {
        if !nearest.is_finite() {
            // The words `inf` and `nan` are floats, and `1e400` is not.
            return (!cell.iter().any(u8::is_ascii_digit)).then_some(nearest);
        }
        let written = Written::of(cell, nearest)?;
        let float = match self {
            Self::Double => nearest,
            _ => Some(self.nearest(&as_written(cell, nearest)?)).filter(|it| it.is_finite())?,
        };
        let is_rounding = written.is_rounding_of(float).or_else(|| {
            let number = as_written(cell, nearest)?;
            Some(rounded_to_place(float, written.place) == *number.as_decimal()?.0.magnitude())
        })?;
        (is_rounding || self.is_shortest(cell, &written, float)).then_some(float)
    }

    fn is_shortest(self, cell: &[u8], written: &Written, float: f64) -> bool {
        // With no exponent, a printer fills up to the point with zeros, and may add `.0`.
        let is_filled =
            (-1..=0).contains(&written.place) && !cell.iter().any(|byte| b"eE".contains(byte));
        let is_padded = written.first.is_multiple_of(10) || !written.rest.is_empty();
        (is_filled || !is_padded) && {
            let (digits, exponent) = self.shortest_digits(float);
            as_written(cell, float) == Some(Number::decimal(signed(float, digits.into()), exponent))
        }
    }

    /// Below this, the type holds every integer.
    pub(crate) fn exact_range(self) -> f64 {
        (1_u64 << self.shape().0) as f64
    }

    /// A finite float's magnitude as `digits * 10^exponent`, with the fewest digits that read back
    /// as it. Of several, they are the nearest, and on a tie the even ones.
    pub(crate) fn shortest_digits(self, float: f64) -> (u64, i64) {
        let (magnitude, mut buffer) = (float.abs(), zmij::Buffer::new());
        let (mut digits, mut exponent) = match self {
            Self::Double => digits_of(buffer.format_finite(magnitude)),
            Self::Single => digits_of(buffer.format_finite(magnitude as f32)),
            Self::Half => {
                // Above a power of two the interval is wider, so the next number up may be in it
                // though the nearest is not. Five digits always serve.
                let nearest = (0..5).map(|places| digits_of(&format!("{magnitude:.places$e}")));
                let mut tries =
                    nearest.flat_map(|(digits, tens)| [(digits, tens), (digits + 1, tens)]);
                let reads_back = |&(digits, tens): &(u64, i64)| {
                    self.nearest(&Number::decimal(digits.into(), tens)) == magnitude
                };
                tries.find(reads_back).expect("five digits tell every float16")
            }
        };
        while digits != 0 && digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        (digits, if digits == 0 { 0 } else { exponent })
    }
}

/// For a printer's text of up to 19 digits, with no sign.
fn digits_of(printed: &str) -> (u64, i64) {
    let (mantissa, exponent) = printed.split_once('e').unwrap_or((printed, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.bytes().chain(fraction.bytes());
    let digits = digits.fold(0, |all, digit| 10 * all + u64::from(digit - b'0'));
    (digits, exponent.parse::<i64>().unwrap_or(0) - fraction.len() as i64)
}

/// A finite float's magnitude in units of `10^place`, to nearest, with ties to even.
fn rounded_to_place(float: f64, place: i64) -> BigUint {
    let (halves, is_exact) = Number::from(float).magnitude().times(1, (-place).into()).whole_part();
    let rest = match (halves.is_odd(), is_exact) {
        (false, _) => Ordering::Less,
        (true, true) => Ordering::Equal,
        (true, false) => Ordering::Greater,
    };
    let units = halves >> 1_u8;
    let rounds_up = rest.is_gt() || (rest.is_eq() && units.is_odd());
    units + u8::from(rounds_up)
}
