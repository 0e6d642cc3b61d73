//! Which rows reach the slow path.

use num_bigint::BigInt;

use super::slow_path::SEEN;
use crate::column::{Column, Native};
use crate::exec::context::Context;
use crate::options::predicate::Predicate;
use crate::options::{Isa, Operator, Options, Strategy, Threading};

/// Asserts which of the repeating `cases` reach the slow path, on every instruction set.
fn assert_slow_rows<T: Native + Into<BigInt>>(strategy: Strategy, cases: &[(f64, T, bool)]) {
    // Over one tile, and ragged, so that stale padding would show.
    let rows = || cases.iter().cycle().take(1_100);
    let (floats, integers): (Vec<f64>, Vec<T>) = rows().map(|case| (case.0, case.1)).unzip();
    let slow = rows().filter(|case| case.2);
    let expected: Vec<_> =
        slow.map(|case| (case.0, Into::<BigInt>::into(case.1).into_parts().1)).collect();
    for isa in Isa::ALL {
        if !isa.is_available() {
            let notice = format!("skipped: slow path on {isa}, which this CPU lacks\n");
            std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
            continue;
        }
        let options = Options::new().with_isa(isa).with_threading(Threading::Single);
        let context = Context::new(&options.with_strategy(strategy)).unwrap();
        let less = [Predicate::new(Operator::Lt, options.nan)];
        let (left, right) = (Column::new(&floats[..]), Column::new(&integers[..]));
        super::test(context, &less, &left, &right, floats.len());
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
