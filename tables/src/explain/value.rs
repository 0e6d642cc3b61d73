//! Describes how one number is stored: its bits or digits, its exact value and its hash.

use anyhow::{Result, ensure};
use arrow_array::Array;
use arrow_schema::DataType;
use exactcmp::Number;
use exactcmp::internal::{Ratio, all_digits};
use exactcmp_batch::engine;
use exactcmp_batch::terminal::shorten;
use half::f16;
use itertools::Itertools;
use serde::Serialize;

/// The longest number that can be explained, in bits. It is just over 10,000 digits.
const MAX_BITS: u64 = 33_220;
const DIGIT_BITS: u32 = 30;
const SHOWN_DIGITS: usize = 8;

#[derive(Default, Serialize)]
pub struct NumberFacts {
    pub r#type: &'static str,
    pub repr: String,
    exact: String,
    /// Numerator and denominator, in lowest terms.
    ratio: Option<[String; 2]>,
    /// The hash is text, like every number here that a JSON parser could round.
    hash: String,
    pub float64: String,
    bits: Option<Bits>,
    pub bit_length: Option<u64>,
    digits: Option<Vec<u32>>,
    #[serde(skip)]
    pub nearest: f64,
    #[serde(skip)]
    pub sign: i8,
    #[serde(skip)]
    pub fraction: Option<Ratio>,
}

#[derive(Serialize)]
struct Bits {
    sign: String,
    exponent: String,
    mantissa: String,
    #[serde(skip)]
    meaning: String,
}

impl NumberFacts {
    pub fn of(number: &Number) -> Result<Self> {
        let length = number.as_decimal().map_or(0, |(unscaled, _)| unscaled.bits());
        ensure!(length <= MAX_BITS, "a number of {length} bits is past the limit of 10,000 digits");
        let column = number.to_scalar().into_inner();
        let nearest = exactcmp::promote(&column)?.value(0);
        let mut value = Self {
            repr: number.to_string(),
            exact: all_digits(number).to_string(),
            fraction: Ratio::of(number),
            hash: engine().hash(&column)?.value(0).to_string(),
            float64: Number::from(nearest).to_string(),
            nearest,
            sign: number.partial_cmp(&0.into()).map_or(0, |ordering| ordering as i8),
            ..Self::default()
        };
        match (number.as_decimal(), column.data_type()) {
            (Some((_, exponent)), _) => value.describe_decimal(exponent),
            (None, DataType::Float16) => {
                value.describe_float("float16", f16::from_f64(nearest).to_bits().into(), 5, 10);
            }
            (None, DataType::Float32) => {
                value.describe_float("float32", (nearest as f32).to_bits().into(), 8, 23);
            }
            (None, _) => value.describe_float("float64", nearest.to_bits(), 11, 52),
        }
        value.ratio = value
            .fraction
            .as_ref()
            .map(|ratio| [ratio.numerator.to_string(), ratio.denominator.to_string()]);
        Ok(value)
    }

    pub fn is_float(&self) -> bool {
        self.bits.is_some()
    }

    fn describe_decimal(&mut self, exponent: i64) {
        self.r#type = if exponent == 0 { "integer" } else { "decimal" };
        if let Some(whole) = self.fraction.as_ref().and_then(Ratio::as_integer) {
            let magnitude = whole.magnitude();
            let digit = |start| {
                (0..DIGIT_BITS)
                    .map(move |bit| u32::from(magnitude.bit(start + u64::from(bit))) << bit)
            };
            let starts = (0..whole.bits()).step_by(DIGIT_BITS as usize);
            self.digits = Some(starts.map(|start| digit(start).sum()).collect());
            self.bit_length = Some(whole.bits());
        }
    }

    fn describe_float(
        &mut self,
        name: &'static str,
        bits: u64,
        exponent_bits: usize,
        mantissa_bits: usize,
    ) {
        self.r#type = name;
        let mantissa = bits & ((1 << mantissa_bits) - 1);
        let stored = (bits >> mantissa_bits & ((1 << exponent_bits) - 1)).cast_signed();
        let bias = (1 << (exponent_bits - 1)) - 1;
        let power = stored.max(1) - bias;
        self.bits = Some(Bits {
            sign: (bits >> (exponent_bits + mantissa_bits)).to_string(),
            exponent: format!("{stored:0exponent_bits$b}"),
            mantissa: format!("{mantissa:0mantissa_bits$b}"),
            meaning: match stored {
                _ if !self.nearest.is_finite() => "all ones: not finite".to_owned(),
                0 => format!("all zeros: the value is 0.mantissa * 2^{power}"),
                _ => format!("{stored} - {bias}: the value is 1.mantissa * 2^{power}"),
            },
        });
    }

    /// Returns the lines that describe the number to a reader, each as a label and a text.
    pub fn facts(&self) -> Vec<[String; 2]> {
        let mut facts = Vec::new();
        let mut add = |name: &str, text: String| facts.push([name.to_owned(), text]);
        if let Some(Bits { sign, exponent, mantissa, meaning }) = &self.bits {
            add("sign", sign.clone());
            add("exponent", format!("{exponent}  ({meaning})"));
            add("mantissa", mantissa.clone());
            add("exact value", self.exact.clone());
        }
        if let (Some(length), Some(digits)) = (self.bit_length, &self.digits) {
            let shown = digits.iter().take(SHOWN_DIGITS).join(", ");
            let more = digits.len().saturating_sub(SHOWN_DIGITS);
            let more = if more > 0 { format!(", and {more} more") } else { String::new() };
            add("bit length", length.to_string());
            add("digits", format!("[{shown}{more}]  (base 2^30, lowest first, as in CPython)"));
        }
        if let Some([top, bottom]) = self.ratio.as_ref().filter(|_| self.r#type != "integer") {
            add("ratio", format!("{} / {}", shorten(top), shorten(bottom)));
        }
        add("hash", self.hash.clone());
        facts
    }
}
