//! Columns on both sides of each limit. The expected answers are worked out in the comments.

use super::*;

/// Returns odd numbers of `length` digits, spread evenly at every scale, and under 2^53.
fn intact(length: u32, count: u128) -> Vec<u128> {
    let least = 10_u128.pow(length - 1);
    let golden = 6_180_339_887_498_949 / 10_u128.pow(17 - length);
    (1..=count).map(|at| (least * (1 + at % 7) + at * golden % least) | 1).collect()
}

/// Returns `count` values of `length` digits, of which `cut` have just `digits` significant digits.
fn partly_cut(length: u32, digits: u32, cut: usize, count: u128) -> Vec<u128> {
    let (mut values, unit) = (intact(length, count), 10_u128.pow(length - digits));
    values[..cut].iter_mut().for_each(|value| *value = ((*value / unit) | 1) * unit);
    values
}

fn mixture(values: Vec<u128>) -> Mixture {
    Mixture::of(&Sample::of(values.into_iter()))
}

fn cuts(values: Vec<u128>) -> Vec<(u32, RangeInclusive<u32>)> {
    mixture(values).cuts.into_iter().map(|cut| (cut.digits, cut.lengths)).collect()
}

#[test]
fn five_values_that_end_in_a_zero_prove_a_cut_and_four_do_not() {
    // 10^-5 < 2^-16 < 10^-4.
    for (length, lengths) in [(9, 9..=11), (11, 11..=11), (12, 12..=u32::MAX), (16, 16..=u32::MAX)]
    {
        assert_eq!(cuts(partly_cut(length, length - 1, 4, 4)), []);
        assert_eq!(cuts(partly_cut(length, length - 1, 5, 5)), [(length - 1, lengths)]);
    }
}

#[test]
fn a_cut_to_under_six_digits_must_be_in_one_value_of_a_hundred() {
    assert_eq!(cuts(partly_cut(13, 5, 3, 300)), [(5, 12..=u32::MAX)]);
    assert_eq!(cuts(partly_cut(13, 5, 3, 301)), []);
    assert_eq!(cuts(partly_cut(13, 6, 3, 301)), [(6, 12..=u32::MAX)]);
}

#[test]
fn a_spreadsheets_cut_is_ruled_out_by_enough_values_with_no_surplus() {
    let lacks = |cut, count| mixture(partly_cut(16, 15, cut, count)).lacks_spreadsheet_cut;
    // One in ten fits by chance, and eight must be expected to.
    assert_eq!([lacks(0, 79), lacks(0, 81)], [false, true]);
    // Hoeffding's bound gives 3.3 bits for 17 of 100, and 4.3 for 18.
    assert_eq!([lacks(17, 100), lacks(18, 100), lacks(100, 100)], [true, false, false]);
}

#[test]
fn a_float32_is_proven_by_16_lost_bits_of_values_that_are_not_round() {
    let has = |step: u128, count| {
        mixture((0..count).map(|at| (1 << 27) + (2 * at + 1) * step).collect()).has_float32
    };
    assert_eq!([has(16, 3), has(16, 4)], [false, true]);
    // These have 13 significant bits, and 12.
    assert_eq!([has(1 << 15, 20), has(1 << 16, 20)], [true, false]);
}

#[test]
fn the_chance_of_a_cut_is_the_known_step_over_the_cuts_unit() {
    let milder = |lengths| [Cut { digits: 11, lengths, is_proven: true }];
    let chance = |value, digits, milder: &[Cut]| chance_of_cut(value, kept(value), digits, milder);
    assert_eq!(chance(1_234_567_890_000, 9, &[]), 1e-4);
    assert_eq!(chance(1_234_567_890_000, 9, &milder(12..=20)), 1e-2);
    assert_eq!(chance(1_234_567_890_000, 9, &milder(14..=20)), 1e-4);
    // Float32s are 8 apart here, and every 125th is a multiple of 1,000.
    assert_eq!(chance(123_457_000, 6, &[]), 1.0 / 125.0);
    // Float64s are 256 apart at the first, and 1,024 at the second.
    assert_eq!(chance(1_234_567_890_123_450_000, 15, &[]), 0.0256);
    assert_eq!(chance(9_123_456_789_012_345_000, 16, &[]), 1.0);
}

fn is_step(digits: u32, values: impl Iterator<Item = u128>) -> bool {
    let cut = Cut { digits, lengths: digits + 1..=u32::MAX, is_proven: true };
    is_own_step(&cut, &values.map(|value| (value, kept(value))).collect::<Vec<_>>())
}

#[test]
fn uncut_values_that_keep_to_a_narrow_band_show_a_step() {
    // The values fill `width` of the 1,000 places between round numbers, from `first` on.
    for (first, width, count) in itertools::iproduct!([1, 140], [2, 30, 500, 830, 840], 2..100) {
        let place = |at: u128| first + at * (width - 1) / (count - 1);
        let values = (0..count).map(|at| 123_456_000 + 1000 * at + place(at));
        let chance = count as f64 * (width as f64 / 1000.0).powi(count as i32 - 1);
        let expected = 6 * (1000 - width) > 1000 && chance <= 1.0 / 65_536.0;
        assert_eq!(is_step(6, values), expected, "{first} {width} {count}");
    }
}

#[test]
fn a_band_may_lie_on_both_sides_of_the_round_numbers() {
    // Four uncut values in 3 places of 1,000 have a chance of 2^-23, and three have one of 2^-15.2.
    let values = |count| (0..count).map(|at| 123_456_000 + 5000 * at + 2 * (at % 2) - 1);
    assert_eq!([3, 4].map(|count| is_step(6, values(count))), [false, true]);
}

#[test]
fn round_values_and_one_burst_show_no_step() {
    let round = || (0..100).map(|at| 123_456_000 + 1000 * at);
    assert!(!is_step(6, round()));
    assert!(!is_step(6, round().chain(123_456_001..123_456_050)));
}

#[test]
fn the_places_that_floats_skip_are_not_empty() {
    // Floats are even here. Leaving out one last digit of five has a chance of under 2^-50.
    let values =
        |digits: u128| (0..200).map(move |at| 9_100_000_000_000_000 + 10 * at + at % digits * 2);
    assert_eq!([5, 4].map(|digits| is_step(15, values(digits))), [false, true]);
}

fn counts(rows: &RoundRows) -> [(usize, usize, f64); 2] {
    rows.0.map(|count| (count.trials, count.seen, (count.expected() * 1e6).round() / 1e6))
}

#[test]
fn round_rows_are_counted_alike_in_any_parts() {
    // The first two are too short and too long. The units of six digits are then 10, 100, 100, 100,
    // 1,000 and 1,000, and the last four lie where float32s are 2, 2, 8 and 16 apart.
    let rows = [
        999_999,
        10_u128.pow(15),
        1_000_000,
        (1 << 24) - 1,
        1 << 24,
        20_001_700,
        123_457_000,
        200_000_001,
    ];
    for at in 0..=rows.len() {
        let [mut merged, rest] =
            [&rows[..at], &rows[at..]].map(|it| RoundRows::of(it.iter().copied()));
        merged.merge(&rest);
        assert_eq!(counts(&merged), [(6, 3, 0.132), (4, 3, 1.1875)], "{at}");
    }
}

#[test]
fn round_rows_need_more_evidence_where_ids_repeat() {
    let are_too_many = |first: u128, step: u128, ids: u128, repeats: &[usize]| {
        let rows = || {
            (0..ids).flat_map(|at| vec![first + at * step; repeats[at as usize % repeats.len()]])
        };
        RoundRows::of(rows()).are_too_many(&Sample::of(rows()))
    };
    // Each row gives 3.3 bits for six digits, or 4 bits for a float32.
    for repeats in [1, 3] {
        assert_eq!(are_too_many(1_234_560, 10, 4, &[repeats]), [false, false]);
        assert_eq!(are_too_many(1_234_560, 10, 5, &[repeats]), [true, false]);
        assert_eq!(are_too_many(200_000_016, 16, 3, &[repeats]), [false, false]);
        assert_eq!(are_too_many(200_000_016, 16, 4, &[repeats]), [false, true]);
    }
    // The median ID sets the bar: 9 rows are too many if it is in one, but not if it is in two.
    assert_eq!(are_too_many(1_234_560, 10, 5, &[1, 3]), [true, false]);
    assert_eq!(are_too_many(1_234_560, 10, 5, &[2, 2, 1, 1, 3]), [false, false]);
}
