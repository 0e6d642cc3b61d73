//! Decimals of every width and scale, and wide values at the edges of their shortcuts.

use arrow_array::{Decimal32Array, Decimal128Array, Float64Array, Int64Array};
use num_bigint::BigInt;

use crate::support::check::{Rotation, check};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, U64};
use crate::support::oracle::Value;

/// Bits, and the greatest scale that Arrow allows.
const WIDTHS: [(u32, i8); 4] = [(32, 9), (64, 18), (128, 38), (256, 76)];

#[test]
fn every_scale_of_every_width() {
    let mut generator = Generator::new(60);
    let mut rotation = Rotation::default();
    for (bits, max_scale) in WIDTHS {
        for scale in i8::MIN..=max_scale {
            let (other_bits, other_max) = WIDTHS[generator.below(4)];
            let other_scale = scale.saturating_add(generator.below(9) as i8 - 4).min(other_max);
            let narrow = [F16, F32, I64, U64, Kind::Int(8)][generator.below(5)];
            for other in [F64, narrow, Kind::Decimal(other_bits, other_scale)] {
                let (left, right) = generator.columns(Kind::Decimal(bits, scale), other, 30);
                rotation.check(&left, &right);
                rotation.check(&left, &right.scalar(0));
                rotation.check(&left.scalar(0), &right);
            }
        }
    }
}

#[test]
fn scales_as_far_apart_as_they_can_be() {
    let mut generator = Generator::new(61);
    for (bits, max_scale) in WIDTHS {
        let coarse = Kind::Decimal(bits, i8::MIN);
        let (left, right) = generator.columns(Kind::Decimal(bits, max_scale), coarse, 100);
        check(&left, &right);
    }
}

/// Blocks whose values are all small may take a shortcut; one larger value must prevent it.
fn check_small_values_with_outliers(kind: Kind, other: Kind, bits: u32, rotation: &mut Rotation) {
    let mut generator = Generator::new(bits.into());
    let stored = |unscaled: BigInt| kind.hold(&Value::Scaled(unscaled, kind.exponent()));
    let small = std::iter::repeat_with(|| stored(generator.integer(bits))).flatten();
    let mut values: Vec<Value> = small.take(1024 + 384).collect();
    let edge = BigInt::from(1) << bits;
    let outliers: [BigInt; 5] = [&edge + 0, &edge + 1, -&edge, -&edge - 1, &edge * 3 + 1];
    for (word, outlier) in outliers.into_iter().filter_map(stored).enumerate() {
        values[1024 + 64 * word + [0, 63, 7, 32, 1][word]] = outlier;
    }
    let others = generator.all_near(other, &values);
    let (left, right) = (Column::of(kind, &values), Column::of(other, &others));
    let verdicts = left.verdicts(&right);
    for _ in 0..3 {
        rotation.check_verdicts(&left, &right, &verdicts);
    }
    // Each outlier again, as the only one in the whole input.
    for start in (1024..1024 + 320).step_by(64) {
        let (a, b) = (left.array.slice(start, 64), right.array.slice(start, 64));
        rotation.check_verdicts(&a, &b, &verdicts[start..][..64]);
    }
}

/// One multiply-add is exact only while the unscaled value and the power of ten are exact floats.
#[test]
fn unscaled_values_around_2_to_the_53_at_scales_around_22() {
    let mut rotation = Rotation::default();
    for (width, max_scale) in &WIDTHS[1..] {
        for scale in [-1, 0, 1, 2, 18, 22, 23].into_iter().filter(|scale| scale <= max_scale) {
            for (other, bits) in [(F64, 51), (F64, 53), (F32, 53)] {
                let kind = Kind::Decimal(*width, scale);
                check_small_values_with_outliers(kind, other, bits, &mut rotation);
            }
        }
    }
}

/// Beyond 2^53 the multiply-add needs a second term, and beyond scale 17 its ties are in doubt.
#[test]
fn unscaled_values_around_2_to_the_63_at_scales_around_17() {
    let mut rotation = Rotation::default();
    for width in [64, 128, 256] {
        for scale in [-3, 0, 3, 9, 16, 17, 18] {
            for (other, bits) in [(F64, 55), (F64, 63), (I64, 63)] {
                let kind = Kind::Decimal(width, scale);
                check_small_values_with_outliers(kind, other, bits, &mut rotation);
            }
        }
    }
}

#[test]
fn wide_types_holding_narrower_values() {
    let mut rotation = Rotation::default();
    let decimals = [(128, 0), (256, 0), (128, 2)].map(|(bits, scale)| Kind::Decimal(bits, scale));
    for kind in [Kind::Int(128), Kind::UInt(128), Kind::BigInt].into_iter().chain(decimals) {
        for (other, bits) in [(F64, 63), (F64, 64), (F64, 127), (I64, 63), (U64, 64)] {
            check_small_values_with_outliers(kind, other, bits, &mut rotation);
        }
    }
}

#[test]
fn values_beyond_the_declared_precision_compare_as_stored() {
    let stored = [i128::MAX, i128::MIN, 12_345, -1_000];
    let array = Decimal128Array::from(stored.to_vec()).with_precision_and_scale(3, 1).unwrap();
    let cells = stored.map(|unscaled| Some(Value::Scaled(unscaled.into(), -1)));
    let column = Column::new(std::sync::Arc::new(array), cells.to_vec());
    let mut generator = Generator::new(62);
    for kind in [F64, I64, Kind::Decimal(128, 1), Kind::Decimal(256, 5)] {
        let values: Vec<Value> = cells.iter().flatten().cloned().collect();
        let other = Column::of(kind, &generator.all_near(kind, &values));
        check(&column, &other);
        check(&column, &other.scalar(2));
    }
}

#[test]
fn a_tenth_is_not_its_float_but_a_half_is() {
    let prices = Decimal32Array::from(vec![10, 50, 200]).with_precision_and_scale(5, 2).unwrap();
    let floats = Float64Array::from(vec![0.1, 0.5, 2.0]);
    assert_eq!(exactcmp::compare(&prices, &floats).unwrap().values(), &[-1, 0, 0]);
    assert_eq!(exactcmp::eq_rounded(&prices, &floats).unwrap().true_count(), 3);
    let integers = Int64Array::from(vec![0, 1, 2]);
    assert_eq!(exactcmp::compare(&prices, &integers).unwrap().values(), &[1, -1, 0]);
}
