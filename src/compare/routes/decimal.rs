//! Floats against decimals whose scale is not zero.

use std::cmp::Ordering;

use super::Comparison;
use super::cascade::{Settled, settle_then_finish};
use crate::column::{Column, Kind, Values};
use crate::compare::kernel::{Family, FamilyWork, Relations, Tile, with_family};
use crate::exec::bitmaps::Bitmaps;
use crate::exec::one_pass::one_pass;
use crate::exec::tiles::Limbs;
use crate::number::{Head, Number};
use crate::options::predicate::Order;

pub(super) fn run(comparison: Comparison) -> Bitmaps {
    if let Some(integers) = multiplied_out(comparison) {
        return Comparison { right: &integers, ..comparison }.route();
    }
    // No family of decimals is narrower than 64 bits.
    let kind = Some(comparison.right.kind()).filter(|kind| kind.bits() >= 64).unwrap_or(Kind::I64);
    with_family(kind, AgainstDecimals(comparison))
}

/// The decimals as integers, if their scale is negative and all fit 64 bits, as seconds in
/// milliseconds do.
fn multiplied_out(Comparison { context, right, .. }: Comparison) -> Option<Column<'static>> {
    let Values::I64(values) = &right.values else { return None };
    let factor = 10_i64.checked_pow(u32::try_from(-i32::from(right.scale)).ok()?)?;
    let most = (i64::MAX / factor).unsigned_abs();
    let multiply = |value: i64| (value.wrapping_mul(factor), value.unsigned_abs() <= most);
    Some(Column { repeats: right.repeats, ..Column::new(one_pass(context, values, multiply)?) })
}

struct AgainstDecimals<'a>(Comparison<'a>);

impl FamilyWork for AgainstDecimals<'_> {
    type Output = Bitmaps;

    #[inline(always)]
    fn run<T: Limbs<N>, const N: usize>(self, family: &Family<N>) -> Bitmaps {
        let kernels = family.decimal.as_ref().expect("only families of decimals have a scale");
        run_as::<T, N>(self.0, kernels)
    }
}

fn run_as<T: Limbs<N>, const N: usize>(
    comparison: Comparison,
    kernels: &Relations<N, 2>,
) -> Bitmaps {
    let scale = comparison.right.scale;
    let power_of_ten = exact_power_of_ten(scale);
    let settle = |relation, tile: Tile<N>, words: &mut [Settled]| match power_of_ten {
        Some(power_of_ten) => {
            kernels.get(relation)(comparison.context.token, Tile { power_of_ten, ..tile }, words)
        }
        None => words.fill([0, u64::MAX]),
    };
    let rows = RowOrder {
        decimals: comparison.right,
        unit: 10_f64.powi(-i32::from(scale)),
        // 5^31 is below 2^72, so its product with a significand fits 125 bits.
        power_of_five: (0..=31).contains(&scale).then(|| 5_u128.pow(scale as u32)),
    };
    settle_then_finish::<T, N>(comparison, settle, |floats, _, pending, first| {
        Order::of_rows(pending, |bit| rows.order(floats[bit], first + bit))
    })
}

/// `10^scale`, if a float holds it.
pub(crate) fn exact_power_of_ten(scale: i8) -> Option<f64> {
    (0..=22).contains(&scale).then(|| 10_u128.pow(scale as u32) as f64)
}

/// Orders the rows that are beyond the SIMD kernel.
struct RowOrder<'a> {
    decimals: &'a Column<'a>,
    /// `10^-scale`, to within a few dozen units in the last place.
    unit: f64,
    power_of_five: Option<u128>,
}

impl RowOrder<'_> {
    #[inline]
    fn order(&self, float: f64, row: usize) -> Option<Ordering> {
        let head = self.decimals.head(row)?;
        // Every factor is far from overflow and underflow, so the estimate is within 2^-45 of the
        // decimal. A float that is further than 2^-40 from it is on the same side of both.
        let shift = f64::from_bits(((1023 + head.bit_length - 53) as u64) << 52);
        let leading = (head.leading >> 11).cast_signed() * i64::from(head.sign);
        let estimate = leading as f64 * shift * self.unit;
        if head.sign != 0 && (float - estimate).abs() <= estimate.abs() / (1_u64 << 40) as f64 {
            self.near_tie(float, row)
                .or_else(|| Number::from(float).partial_cmp(&self.decimals.number(row)))
        } else {
            float.partial_cmp(&estimate)
        }
    }

    /// Compares `float * 5^scale * 2^scale` with the unscaled value, if 128 bits are enough.
    #[inline]
    fn near_tie(&self, float: f64, row: usize) -> Option<Ordering> {
        let index = self.decimals.index(row);
        let unscaled = match &self.decimals.values {
            Values::I32(values) => values[index].into(),
            Values::I64(values) => values[index].into(),
            Values::I128(values) => values[index],
            Values::I256(values) => values[index].to_i128()?,
            _ => return None,
        };
        let head = Head::of_float(float)?;
        let product = u128::from(head.leading >> 11) * self.power_of_five?;
        // The two sides are nearly equal, so the one that is shifted fits as the other does.
        let magnitudes = match head.bit_length - 53 + i64::from(self.decimals.scale) {
            shift @ 0.. => (product << shift).cmp(&unscaled.unsigned_abs()),
            shift => product.cmp(&(unscaled.unsigned_abs() << -shift)),
        };
        Some(if float < 0.0 { magnitudes.reverse() } else { magnitudes })
    }
}
