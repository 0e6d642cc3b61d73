//! What a float prints as, and which text a float's printer could have written. `docs/meaning.md`
//! defines both.

use std::cmp::Ordering;

use arrow_schema::DataType;
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;

use super::{Number, Precision, Rounding, Value, all_digits};

/// Any decimal of this many digits comes back from a float64 of normal size.
const SAFE_DIGITS: usize = 15;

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
///
/// Only the cell's digits are read, so its decimal mark and separators may be of any locale. The
/// power of ten comes from `nearest`: that is within a factor of two of the number, even among
/// subnormals, and log10(2) is under one half.
pub fn as_written(cell: &[u8], nearest: f64) -> Option<Number> {
    let mantissa = cell.iter().take_while(|byte| !matches!(byte, b'e' | b'E'));
    let digits = mantissa.filter(|byte| byte.is_ascii_digit()).map(|digit| digit - b'0');
    let mut digits = digits.skip_while(|&digit| digit == 0);
    let first = digits.by_ref().take(38).fold(0, |all, digit| 10 * all + u128::from(digit));
    if !nearest.is_finite() || nearest == 0.0 {
        return (nearest == 0.0 && first == 0).then(|| 0.into());
    }
    let (mut unscaled, rest): (_, Vec<u8>) = (BigUint::from(first), digits.collect());
    if let Some(tail) = BigUint::from_radix_be(&rest, 10).filter(|_| !rest.is_empty()) {
        unscaled = unscaled * BigUint::from(10_u8).pow(rest.len() as u32) + tail;
    }
    let exponent = (nearest.abs().log10() - (first as f64).log10()).round() as i64;
    Some(Number::decimal(signed(nearest, unscaled), exponent - rest.len() as i64))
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
        if self == Self::Double && zmij::Buffer::new().format_finite(nearest).as_bytes() == cell {
            return Some(nearest);
        }
        let written = as_written(cell, nearest)?;
        let float = if self == Self::Double { nearest } else { self.nearest(&written) };
        let (digits, place) = written.as_decimal().filter(|_| float.is_finite())?;
        let is_shortest = || {
            let (shortest, exponent) = self.shortest_digits(float);
            // With no exponent, a printer fills up to the point with zeros, and may add `.0`.
            let is_filled = (-1..=0).contains(&place) && !cell.iter().any(|b| b"eE".contains(b));
            (place == exponent || is_filled)
                && Number::decimal(signed(float, shortest.into()), exponent) == written
        };
        (rounded_to_place(float, place) == *digits.magnitude() || is_shortest()).then_some(float)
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
