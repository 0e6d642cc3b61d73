//! Tallies in which one estimate decides, with its value worked out in the comments.

use super::*;

/// The number of the first group of repeats.
const REPEATS: usize = 17;

/// Each entry is the rows that hold each value, their crowding, and how many values have no
/// candidate, one and two.
fn tally(groups: &[(usize, usize, [usize; 3])]) -> RecoveryTally {
    let mut tally = RecoveryTally::default();
    for &(rows, crowding, values) in groups {
        for (candidates, count) in values.into_iter().enumerate() {
            for _ in 0..count {
                tally.add_value(candidates, crowding, rows);
                tally.add_rows(candidates, rows);
            }
        }
    }
    tally
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12 * expected, "{found} is not {expected}");
}

fn doubted(tally: &RecoveryTally, intact_rows: u64) -> Vec<usize> {
    let doubts = tally.doubts(intact_rows);
    (0..2 * REPEATS).filter(|&number| doubts.includes(number as u8)).collect()
}

#[test]
fn merged_tallies_count_the_rows_and_values_of_both() {
    let mut merged = tally(&[(1, 3, [2, 3, 5]), (4, 16, [1, 7, 0])]);
    merged.merge(&tally(&[(1, 3, [7, 11, 13]), (3, 16, [0, 2, 6]), (1, 0, [0, 1, 0])]));
    assert_eq!(merged.rows, [13, 49, 36]);
    assert_eq!(merged.totals(), [[9, 15, 18], [1, 9, 6]]);
    let lone_rows = [0, 3, REPEATS + 16].map(|number| merged.rows_in(Doubts(1 << number)));
    assert_eq!(lone_rows, [1, 14, 34]);
}

#[test]
fn the_odds_of_a_neighbour_are_the_larger_estimate() {
    let group = |lone| Group { values: [0, lone, 0], lone_rows: lone };
    // 4 windows are filled and 12 empty, and 5 pairs have 10 IDs.
    assert_close(group(40).odds_of_neighbour(4, 5), 4.0 / 12.0);
    assert_close(group(20).odds_of_neighbour(4, 5), 10.0 / 20.0);
}

#[test]
fn a_match_speaks_for_a_complete_table_as_far_as_it_could_have_failed() {
    // Half of the windows are filled around the 20, so they count as 10. That makes 15 matches.
    let with = |unmatched| tally(&[(1, 8, [unmatched, 20, 0]), (2, 0, [0, 5, 0])]);
    assert_close(with(3).odds_of_missing(2.0), 4.0 / 16.0);
    // At odds of 2, every 3 matches halve the chance.
    assert_close(with(0).odds_of_missing(2.0), 1.0 / 32.0);
}

#[test]
fn a_groups_misses_are_estimated_from_the_table_within_its_own_limits() {
    // The odds of a neighbour are 1/3, so 1,000 lone candidates count as 750 matches.
    let risk = |others| tally(&[(1, 4, [9, 1000, 0]), others]).risk(4, false);
    assert_close(risk((1, 0, [0, 0, 0])), 10.0 / 751.0 / 3.0);
    // No fewer than its own 9 misses, and no more than 9 + 2 * 3 + 3.
    assert_close(risk((1, 0, [0, 5000, 0])), 9.0 / 3.0 / 1000.0);
    assert_close(risk((1, 0, [5000, 0, 0])), 18.0 / 3.0 / 1000.0);
}

#[test]
fn misses_beside_filled_windows_count_against_the_group_they_would_have_joined() {
    let singles = [(1, 2, [0, 100, 0]), (1, 3, [64, 0, 0])];
    let tally = tally(&[singles, [(2, 2, [0, 200, 0]), (2, 3, [32, 0, 0])]].concat());
    // Each miss has 3 filled windows among the 32 beside it.
    assert_close(tally.risk(2, false), 6.0 / 100.0);
    assert_close(tally.risk(REPEATS + 2, false), 9.0 / 200.0);
}

#[test]
fn repeats_that_miss_too_seldom_hide_two_ids() {
    // Half of the single rows find nothing, so 100 of 200 repeats should, give or take 3 * 10.
    let with = |misses| tally(&[(1, 0, [2000, 2000, 0]), (2, 0, [misses, 200 - misses, 0])]);
    assert_eq!(
        [10, 69, 70, 100].map(|misses| with(misses).merged_repeats()),
        [60.0, 1.0, 0.0, 0.0]
    );
    assert_close(with(10).risk(REPEATS, false), 60.0 / 190.0);
    assert_close(with(10).risk(0, false), 60.0 / 2000.0);
}

#[test]
fn repeats_are_judged_only_where_they_are_under_a_tenth() {
    let with = |half| tally(&[(1, 0, [half, half, 0]), (2, 0, [10, 190, 0])]);
    assert_eq!([999, 1000, 1001].map(|half| with(half).merged_repeats()), [0.0, 0.0, 60.0]);
}

#[test]
fn a_pair_is_assumed_where_most_rows_have_several_candidates() {
    let pairs = |misses, several| tally(&[(1, 0, [misses, 10, several])]).pairs(0);
    assert_eq!([9, 10, 11].map(|several| pairs(1, several)), [9, 10, 12]);
    assert_eq!([9, 10, 11].map(|several| pairs(0, several)), [0, 0, 12]);
}

#[test]
fn a_pair_is_assumed_among_under_50_rare_repeats() {
    let with = |singles, repeats| tally(&[(1, 0, [1, singles, 0]), (2, 0, [0, repeats, 0])]);
    assert_eq!([49, 50, 51].map(|repeats| with(1000, repeats).pairs(REPEATS)), [1, 0, 0]);
    assert_eq!([0, 16, REPEATS + 1].map(|number| with(1000, 49).pairs(number)), [0, 0, 1]);
    assert_eq!(with(100, 49).pairs(REPEATS), 0);
}

#[test]
fn only_a_copy_is_trusted_where_the_ids_are_dense() {
    let dense = [(1, 15, [0, 10, 0]), (1, 16, [0, 10, 0])];
    let with = |more| tally(&[dense[0], dense[1], more]);
    assert_eq!(doubted(&tally(&dense), 20), [0; 0]);
    assert_eq!(doubted(&tally(&dense), 21), [15, 16]);
    assert_eq!(doubted(&with((1, 0, [1, 0, 0])), 21), [15, 16]);
    // Two rows claim one ID.
    assert_eq!(doubted(&with((2, 0, [0, 1, 0])), 22), [16]);
}

#[test]
fn the_safest_groups_share_one_wrong_id_in_4000_rows() {
    // 96 near misses make 3 wrong values in each group: 3 single rows, or 6 rows of the repeats,
    // which are the safer.
    let with_rows = |rows: usize| {
        let mut tally = tally(&[(1, 0, [0, 3200, 0]), (1, 1, [96, 0, 0]), (2, 0, [0, 6400, 0])]);
        tally.add_rows(1, rows - 16_096);
        doubted(&tally, 0)
    };
    assert_eq!(with_rows(23_900), [REPEATS]);
    assert_eq!(with_rows(24_100), [0]);
    assert_eq!(with_rows(35_900), [0]);
    assert_eq!(with_rows(36_100), [0; 0]);
}

#[test]
fn no_row_is_mended_at_a_risk_of_over_one_in_100() {
    // 32 near misses make one wrong ID, which a million rows could well afford.
    let among = |lone| {
        let mut tally = tally(&[(1, 0, [0, lone, 0]), (1, 1, [32, 0, 0])]);
        tally.add_rows(1, 1_000_000);
        doubted(&tally, 0)
    };
    assert_eq!([99, 100].map(among), [vec![0], vec![]]);
}

#[test]
fn the_note_blames_missing_ids_only_if_some_row_finds_nothing() {
    let note = |misses, doubts| tally(&[(1, 0, [misses, 7, 0])]).note(Doubts(doubts));
    assert_eq!(note(2, 0), None);
    let [complete, lacking] = [0, 2].map(|misses| note(misses, 1).unwrap());
    assert!(complete.starts_with("left 7 rows with one candidate null: the rows cannot show"));
    assert!(lacking.contains("seems to lack some true IDs (no candidate for 2 of 9 rows)"));
}
