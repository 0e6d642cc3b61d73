//! Turns the keys of both sides into integers, in a unit of which every key is a multiple.
//!
//! A float is a multiple of a power of two, and a decimal of a power of ten. So the unit is
//! `2^-twos * 5^-fives`. IDs then fit 64 bits, and nanoseconds against float seconds fit 128.

use std::borrow::Cow;
use std::f64::consts::LOG2_10;

use arrow_schema::ArrowError;
use num_bigint::{BigInt, BigUint};
use num_traits::ToPrimitive;

use crate::Result;
use crate::column::operand::Operand;
use crate::column::{Column, Values};
use crate::compare::nearest::nearest_doubles;
use crate::exec::context::{Context, Grain};
use crate::exec::map::each;
use crate::exec::simd::vectorize;
use crate::number::{Head, Number};
use crate::ops::cast::whole_part;
use crate::options::Token;

const MOST_BITS: u64 = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Grid {
    twos: i64,
    fives: i64,
    /// No finite key's magnitude is above `2^log2`.
    log2: f64,
    has_infinity: bool,
    /// Not every side is known to ascend throughout, with no NaN.
    pub may_descend: bool,
}

impl Grid {
    pub(super) fn new(context: Context, sides: &[Operand; 2]) -> Result<Self> {
        const TASK: usize = Grain::Coarse as usize;
        let of_parts = sides.iter().flat_map(|side| &side.leaves).flat_map(|leaf| {
            context.tasks(leaf.len().div_ceil(TASK), leaf.len(), Grain::Coarse, move |task| {
                let rows = (task * TASK).saturating_sub(1)..leaf.len().min((task + 1) * TASK);
                let part = leaf.slice(rows);
                Self {
                    may_descend: !ascends(context.token, &part),
                    ..Self::of(context.token, &part)
                }
            })
        });
        let is_encoded = sides.iter().any(|side| side.plain().is_none());
        let grid = of_parts.fold(Self { may_descend: is_encoded, ..Self::default() }, Self::joined);
        if grid.finite_bits() > MOST_BITS {
            return Err(ArrowError::InvalidArgumentError(format!(
                "the keys span more than the limit of {MOST_BITS} bits, from the largest to the \
                 finest place"
            )));
        }
        Ok(grid)
    }

    fn joined(self, other: Self) -> Self {
        Self {
            twos: self.twos.max(other.twos),
            fives: self.fives.max(other.fives),
            log2: self.log2.max(other.log2),
            has_infinity: self.has_infinity | other.has_infinity,
            may_descend: self.may_descend | other.may_descend,
        }
    }

    /// What lies under a null counts too, which can only make the integers wider.
    fn of(token: Token, column: &Column) -> Self {
        if column.precision().is_some() {
            return Self::of_floats(token, &doubles(token, column));
        }
        let of_decimal =
            |places: i64, log2| Self { twos: places, fives: places, log2, ..Self::default() };
        if let Values::I64(values) = &column.values {
            let bits =
                vectorize!(token, |_| values.iter().fold(0, |all, it| all | it.unsigned_abs()));
            let log2 = f64::from(64 - bits.leading_zeros()) - f64::from(column.scale) * LOG2_10;
            return of_decimal(column.scale.into(), log2);
        }
        let heads = (0..column.len()).filter_map(|row| column.head(row));
        let grids = heads.filter(|head| head.sign != 0).map(|head| {
            let log2 = head.bit_length as f64 + head.exponent as f64 * LOG2_10;
            of_decimal(head.exponent.saturating_neg(), log2)
        });
        grids.fold(of_decimal(column.scale.into(), 0.0), Self::joined)
    }

    fn of_floats(token: Token, floats: &[f64]) -> Self {
        const INFINITY: u64 = f64::INFINITY.to_bits();
        // The bits of floats without a sign are in the floats' own order.
        let (finest, largest, has_infinity) = vectorize!(token, |_| {
            let (mut finest, mut largest, mut has_infinity) = (1_f64.to_bits(), 0, false);
            for float in floats {
                let magnitude = float.abs().to_bits();
                has_infinity |= magnitude == INFINITY;
                let bits = if magnitude == 0 || magnitude >= INFINITY {
                    1_f64.to_bits()
                } else {
                    magnitude
                };
                let without_last_bit = if bits << 12 == 0 { 0 } else { bits & (bits - 1) };
                let last_bit = f64::from_bits(bits) - f64::from_bits(without_last_bit);
                (finest, largest) = (finest.min(last_bit.to_bits()), largest.max(bits));
            }
            (finest, largest, has_infinity)
        });
        let exponent = |bits| Head::of_float(f64::from_bits(bits)).map_or(0, |it| it.bit_length);
        Self {
            twos: 1 - exponent(finest),
            log2: exponent(largest) as f64,
            has_infinity,
            ..Self::default()
        }
    }

    /// Every finite key's integer has a magnitude below 2 to this power.
    fn finite_bits(&self) -> u64 {
        let bits = self.log2 + self.twos as f64 + self.fives as f64 * (LOG2_10 - 1.0);
        // The margin covers the rounding of the logarithms, if there are any.
        (if self.fives == 0 && bits.fract() == 0.0 { bits } else { (bits + 1e-6).ceil() }) as u64
    }

    /// The bits that a key's magnitude needs. Only a big integer has room for an infinity.
    pub(super) fn bits(&self) -> u64 {
        if self.has_infinity { self.finite_bits().max(128) + 3 } else { self.finite_bits() }
    }

    pub(super) fn bytes_per_key(&self) -> usize {
        match self.bits() {
            ..=127 => 16,
            bits => 48 + bits as usize / 8,
        }
    }

    /// An infinity is further from every finite key than any two of those are from each other.
    pub(super) fn integer(&self, number: &Number) -> BigInt {
        match number.as_float().filter(|float| !float.is_finite()) {
            Some(float) => BigInt::from(float.signum() as i8) << (self.finite_bits() + 2),
            None => number.truncated_times(self.twos, self.fives),
        }
    }

    /// The greatest distance within a tolerance, or `None` if every distance is.
    pub(super) fn limit<D: TryFrom<BigUint>>(&self, tolerance: &Number) -> Option<D> {
        let (head, beyond_all) = (tolerance.head()?, BigUint::from(2_u8) << self.finite_bits());
        let limit = match head.log2() {
            _ if head.sign == 0 => BigUint::ZERO,
            log2 if log2 < -(self.finite_bits() as f64) - 2.0 => BigUint::ZERO,
            log2 if log2 > self.log2 + 4.0 => beyond_all,
            _ => self.integer(tolerance).magnitude().clone().min(beyond_all),
        };
        D::try_from(limit).ok()
    }

    /// Fills `out` with the keys' integers, which must fit it. NaN gives any value.
    pub(super) fn fill<T>(
        &self,
        token: Token,
        column: &Column,
        out: &mut [T],
        narrow: impl Fn(i128) -> T,
    ) {
        let power = |base: i128, exponent: i64| base.wrapping_pow(exponent as u32);
        if column.precision().is_some() {
            let (floats, fives) = (doubles(token, column), power(5, self.fives));
            let twos = 2_f64.powi(self.twos as i32);
            return match self.log2 + self.twos as f64 {
                ..=63.0 if fives == 1 => vectorize!(token, |_| {
                    each(&floats, out, |float| narrow(whole_part(float * twos).into()))
                }),
                ..=63.0 => each(&floats, out, |float| {
                    narrow(i128::from((float * twos) as i64).wrapping_mul(fives))
                }),
                _ => {
                    each(&floats, out, |float| narrow(((float * twos) as i128).wrapping_mul(fives)))
                }
            };
        }
        let scale = i64::from(column.scale);
        let factor = power(2, self.twos - scale).wrapping_mul(power(5, self.fives - scale));
        if let Values::I64(values) = &column.values {
            return each(values, out, |value| narrow(i128::from(value).wrapping_mul(factor)));
        }
        for (row, out) in out.iter_mut().enumerate() {
            let scaled = column.stored_i128(row).map(|stored| stored.wrapping_mul(factor));
            let scaled = scaled.or_else(|| self.integer(&column.number(row)).to_i128());
            *out = narrow(scaled.unwrap_or_default());
        }
    }
}

/// Whether the column is of a usual type, has no NaN and ascends.
fn ascends(token: Token, column: &Column) -> bool {
    #[inline(always)]
    fn all<T: PartialOrd>(values: &[T]) -> bool {
        let next = values.get(1..).unwrap_or_default();
        values.iter().zip(next).fold(!next.is_empty(), |all, (a, b)| all & (a <= b))
    }
    match &column.values {
        Values::I64(values) => vectorize!(token, |_| all(values)),
        Values::F64(values) => vectorize!(token, |_| all(values)),
        _ => false,
    }
}

fn doubles<'a>(token: Token, floats: &'a Column) -> Cow<'a, [f64]> {
    if let Values::F64(values) = &floats.values {
        return Cow::Borrowed(values);
    }
    let mut doubles = vec![0.0; floats.len()];
    nearest_doubles(token, floats, 0, &mut doubles);
    doubles.into()
}
