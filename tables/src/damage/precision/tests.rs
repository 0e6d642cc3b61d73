//! Columns on both sides of each limit. The expected answers are worked out in the comments.

use super::*;

const SINGLE: Precision = Precision { base: 2, places: 24, least: 1 << 24 };
const SIX_DIGITS: Precision = Precision { base: 10, places: 6, least: 10_u128.pow(11) };

fn stepped(start: u128, step: u128, count: u128) -> Vec<u128> {
    (0..count).map(|at| start + at * step).collect()
}

/// Returns `count` multiples of `spacing` from `start` up, of which `used` use the last place.
fn using_last_place(base: u128, [start, spacing]: [u128; 2], used: u128, count: u128) -> Vec<u128> {
    (0..count).map(|at| start + (base * at + u128::from(at < used)) * spacing).collect()
}

#[test]
fn rounding_starts_at_the_least_value() {
    let spacings = |it: Precision| [1, it.least - 1, it.least].map(|value| it.spacing(value));
    assert_eq!(spacings(SINGLE), [1, 1, 2]);
    assert_eq!(spacings(SIX_DIGITS), [1, 1, 1_000_000]);
}

#[test]
fn it_takes_four_values_that_lose_24_bits_in_all() {
    let lose =
        |bits: u32, count| SINGLE.is_used_up_by(&stepped(1 << (23 + bits), 1 << bits, count));
    assert_eq!([lose(6, 4), lose(5, 4), lose(5, 5), lose(20, 3)], [true, false, true, false]);
}

#[test]
fn only_a_few_values_may_share_a_small_factor() {
    let share = |factor: u128, count| SINGLE.is_used_up_by(&stepped(1 << 30, 128 * factor, count));
    assert_eq!([share(3, 7), share(15, 7), share(17, 7)], [true, true, false]);
    assert_eq!([share(1, 8), share(3, 8), share(3, 9)], [true, false, false]);
}

#[test]
fn five_smaller_values_in_the_unit_of_the_largest_show_a_unit() {
    let with = |smaller| [stepped(1 << 30, 128, 20), stepped(1 << 29, 128, smaller)].concat();
    assert_eq!([4, 5].map(|smaller| SINGLE.is_used_up_by(&with(smaller))), [true, false]);
}

#[test]
fn the_last_place_must_be_in_use_often_enough() {
    // Of the integers that round to floats 2 apart, 1 in 4 becomes an odd float. For floats 4 apart
    // it is 3 in 8, and half of that will do. Of decimals, three quarters of 9 in 10 will.
    for (precision, magnitude, enough, count) in [
        (SINGLE, [1 << 24, 2], 10, 80),
        (SINGLE, [1 << 25, 4], 12, 64),
        (SIX_DIGITS, [10_u128.pow(11), 1_000_000], 27, 40),
    ] {
        let values = |used| using_last_place(precision.base, magnitude, used, count);
        let found = [enough - 1, enough].map(|used| precision.is_used_up_by(&values(used)));
        assert_eq!(found, [false, true], "{magnitude:?}");
    }
}

#[test]
fn one_magnitude_that_leaves_its_last_place_unused_shows_a_unit() {
    // A float is even with a chance of 257/512 here, which is just under a bit of evidence.
    let with = |even| [stepped(1 << 30, 128, 100), stepped(1 << 31, 512, even)].concat();
    assert_eq!([10, 11].map(|even| SINGLE.is_used_up_by(&with(even))), [true, false]);
}

#[test]
fn a_last_place_that_is_always_in_use_is_a_marker_only_in_binary() {
    let with = |odd| using_last_place(2, [1 << 30, 128], odd, 7);
    assert_eq!([6, 7].map(|odd| SINGLE.is_used_up_by(&with(odd))), [true, false]);
    assert!(SIX_DIGITS.is_used_up_by(&stepped(100_001_000_000, 1_000_000, 9)));
}

#[test]
fn a_growing_spacing_is_fishers_exact_test() {
    let choose = |from: u128, count: u128| (0..count).fold(1, |it, at| it * (from - at) / (at + 1));
    for (smaller, larger, off) in itertools::iproduct!(1..12, 1..60, 0..12) {
        if off > smaller {
            continue;
        }
        let (ways, all_ways) = (choose(smaller, off), choose(smaller + larger, off));
        let expected = off >= 3 && 1024 * ways <= all_ways;
        for (precision, spacing) in [(SINGLE, 2), (SIX_DIGITS, 1_000_000)] {
            // Values under a hundredth of the larger ones are of no account.
            let start = (precision.least / 100).next_multiple_of(spacing);
            let mut values = stepped(start - 21, 2, 10);
            values.extend((0..smaller).map(|at| start + at * spacing + u128::from(at < off)));
            values.extend(stepped(precision.least, spacing, larger));
            assert_eq!(precision.spacing_grows_in(&values), expected, "{smaller} {larger} {off}");
        }
    }
}

/// Each entry is a number of pairs of floats 16 apart, and the rows of the even and the odd float.
fn shows_ties(pairs: &[(usize, [usize; 2])]) -> bool {
    let pairs = pairs.iter().flat_map(|&(count, rows)| vec![rows; count]).zip(0..);
    let rows = pairs.flat_map(|([even, odd], at)| {
        let float = (1 << 27) + 32 * at;
        [vec![float; even], vec![float + 16; odd]].concat()
    });
    SINGLE.has_ties_to_even(&Sample::of(rows))
}

#[test]
fn ties_show_when_the_even_floats_lead_too_often_for_a_fair_coin() {
    let shows =
        |won, level, lost| shows_ties(&[(won, [17, 15]), (level, [9, 9]), (lost, [15, 17])]);
    assert_eq!([shows(9, 0, 0), shows(10, 0, 0)], [false, true]);
    assert_eq!([shows(9, 30, 0), shows(10, 30, 0)], [false, true]);
    // Hoeffding's bound gives 7.8 bits for 17 of 20, and 10.6 for 18.
    assert_eq!([shows(17, 0, 3), shows(18, 0, 2)], [false, true]);
    assert_eq!([shows(0, 0, 20), shows(2, 0, 40)], [false, false]);
}

#[test]
fn a_lead_of_over_twice_the_ties_has_another_cause() {
    // One row in 16 is a tie, and the most popular value is excused. So the limit is where
    // 16 * (even - odd) - even = 2 * (even + odd), or 13 * even = 18 * odd.
    assert_eq!([18, 19].map(|even| shows_ties(&[(16, [even, 13])])), [true, false]);
}
