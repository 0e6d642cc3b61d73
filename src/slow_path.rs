//! The last branch of the cascade, in bignum arithmetic.

use std::cmp::Ordering;

use num_bigint::BigUint;
use num_traits::FromPrimitive;

use crate::column::{Column, Values};
use crate::number::Value;

/// How a float compares with a row's integer, which has its sign and its exponent.
#[inline]
pub(crate) fn order(float: f64, integers: &Column, row: usize) -> Ordering {
    #[cfg(test)]
    tests::ROWS.with_borrow_mut(|rows| rows.push(row));

    let (whole, has_fraction) = modf(float.abs());
    // The fraction is below one, so it matters only when the whole parts tie.
    let magnitudes = whole.cmp(&magnitude(integers, row)).then(has_fraction.cmp(&false));
    if float < 0.0 { magnitudes.reverse() } else { magnitudes }
}

/// The whole part of a positive, finite float, and whether there is more.
#[inline]
fn modf(float: f64) -> (BigUint, bool) {
    const TWO_TO_64: f64 = (1_u128 << 64) as f64;
    if float < TWO_TO_64 {
        let whole = float as u64;
        (whole.into(), whole as f64 != float)
    } else {
        (BigUint::from_f64(float).unwrap_or_default(), false)
    }
}

#[inline]
fn magnitude(integers: &Column, row: usize) -> BigUint {
    match &integers.values {
        Values::I64(values) => values[integers.index(row)].unsigned_abs().into(),
        Values::U64(values) => values[integers.index(row)].into(),
        _ => match integers.number(row).0 {
            Value::Exact { unscaled, .. } => unscaled.into_parts().1,
            Value::Float(..) => unreachable!("the cascade's right side is an integer"),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use crate::slice::{self, Side};
    use crate::{Isa, Operator, Options, Strategy, Threading};

    thread_local! {
        pub(super) static ROWS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    }

    /// Asserts which of the repeating `cases` reach the slow path, on every instruction set.
    fn assert_slow_rows<T: Copy>(strategy: Strategy, cases: &[(f64, T, bool)])
    where
        for<'a> &'a [T]: Side,
    {
        // Over one tile, and ragged, so that stale padding would show.
        let rows = || cases.iter().cycle().take(1_100);
        let (floats, integers): (Vec<f64>, Vec<T>) = rows().map(|case| (case.0, case.1)).unzip();
        let expected: Vec<_> =
            rows().enumerate().filter(|(_, case)| case.2).map(|(row, _)| row).collect();
        for isa in Isa::ALL {
            if !isa.is_available() {
                let notice = format!("skipped: slow path on {isa}, which this CPU lacks\n");
                std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
                continue;
            }
            let options = Options::new().with_isa(isa).with_threading(Threading::Single);
            let options = options.with_strategy(strategy);
            slice::apply(Operator::Lt, &floats, &integers[..], &options).unwrap();
            assert_eq!(ROWS.take(), expected, "{isa}");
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
