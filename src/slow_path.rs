//! The last branch of the cascade, in bignum arithmetic.

use std::cmp::Ordering;

use num_bigint::BigUint;

use crate::Number;
use crate::number::Value;

/// How a float compares with an integer of one word, which has its sign and its exponent.
#[inline(always)]
pub(crate) fn order_word(float: f64, magnitude: u64) -> Ordering {
    // The exponent is the integer's bit length. Saying so lets the compiler see that neither
    // bignum needs the heap.
    order(float, frexp_exponent(float).min(64), &magnitude.into())
}

/// The same for an integer of any size.
#[inline(never)]
pub(crate) fn order_wide(float: f64, integer: &Number) -> Ordering {
    let Value::Exact { unscaled, .. } = &integer.0 else {
        unreachable!("the cascade's right side is an integer")
    };
    order(float, frexp_exponent(float), unscaled.magnitude())
}

#[inline(always)]
fn order(float: f64, exponent: u32, magnitude: &BigUint) -> Ordering {
    #[cfg(test)]
    tests::SEEN.with_borrow_mut(|seen| seen.push((float, magnitude.clone())));

    let (whole, has_fraction) = modf(float, exponent);
    // The fraction is below one, so it matters only when the whole parts tie.
    let magnitudes = whole.cmp(magnitude).then(has_fraction.cmp(&false));
    if float < 0.0 { magnitudes.reverse() } else { magnitudes }
}

/// For a finite float whose magnitude is at least one.
#[inline(always)]
fn frexp_exponent(float: f64) -> u32 {
    (float.abs().to_bits() >> 52) as u32 - 1022
}

/// The whole part of the float's magnitude, and whether there is more.
#[inline(always)]
fn modf(float: f64, exponent: u32) -> (BigUint, bool) {
    let significand = float.to_bits() << 11 | 1 << 63;
    match exponent {
        ..=64 => {
            ((significand >> (64 - exponent)).into(), significand.unbounded_shl(exponent) != 0)
        }
        _ => (BigUint::from(significand) << (exponent - 64), false),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use num_bigint::{BigInt, BigUint};

    use crate::slice::{self, Side};
    use crate::{Isa, Operator, Options, Strategy, Threading};

    thread_local! {
        pub(super) static SEEN: RefCell<Vec<(f64, BigUint)>> = const { RefCell::new(Vec::new()) };
    }

    /// Asserts which of the repeating `cases` reach the slow path, on every instruction set.
    fn assert_slow_rows<T: Copy + Into<BigInt>>(strategy: Strategy, cases: &[(f64, T, bool)])
    where
        for<'a> &'a [T]: Side,
    {
        // Over one tile, and ragged, so that stale padding would show.
        let rows = || cases.iter().cycle().take(1_100);
        let (floats, integers): (Vec<f64>, Vec<T>) = rows().map(|case| (case.0, case.1)).unzip();
        let slow = rows().filter(|case| case.2);
        let expected: Vec<_> = slow.map(|case| (case.0, case.1.into().into_parts().1)).collect();
        for isa in Isa::ALL {
            if !isa.is_available() {
                let notice = format!("skipped: slow path on {isa}, which this CPU lacks\n");
                std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
                continue;
            }
            let options = Options::new().with_isa(isa).with_threading(Threading::Single);
            let options = options.with_strategy(strategy);
            slice::apply(Operator::Lt, &floats, &integers[..], &options).unwrap();
            assert_eq!(SEEN.take(), expected, "{isa}");
        }
    }

    /// With whether CPython's `frexp(f)[1] == i.bit_length() > 48` and the signs agree.
    const CASES: [(f64, i64, bool); 13] = [
        (f64::NAN, 1 << 60, false),
        (f64::INFINITY, i64::MAX, false),
        (-1.2e18, 1 << 60, false),
        (0.0, 0, false),
        (5.0, 5, false),
        (281474976710655.0, (1 << 48) - 1, false),
        (281474976710656.0, 1 << 48, true),
        (281474976710655.5, 1 << 48, false),
        (9007199254740992.0, (1 << 53) + 1, true),
        (-2e18, -(1 << 60), true),
        (9223372036854775808.0, i64::MAX, false),
        (-9223372036854775808.0, i64::MIN, true),
        (1e300, 1 << 60, false),
    ];

    #[test]
    fn the_cascade_sends_equal_exponent_rows_and_no_others() {
        assert_slow_rows(Strategy::Cascade, &CASES);
    }

    #[test]
    fn the_fused_kernels_send_none() {
        assert_slow_rows(Strategy::Auto, &CASES.map(|(float, integer, _)| (float, integer, false)));
    }

    #[test]
    fn wide_rows_are_sent_only_if_their_leading_words_tie() {
        let float = (1_u128 << 100) as f64;
        let cases = [
            (float, 1_i128 << 100, true),
            (float, (1 << 100) + (1 << 37) - 1, true),
            (float, (1 << 100) + (1 << 37), false),
            (float, (1 << 100) - 1, false),
            (float, -(1 << 100), false),
        ];
        assert_slow_rows(Strategy::Cascade, &cases);
        assert_slow_rows(Strategy::Auto, &cases);
    }
}
