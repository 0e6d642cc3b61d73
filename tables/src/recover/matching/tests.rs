use super::*;
use crate::damage::Traces;

/// The middle of a bucket that reaches 2^16 to each side, if the only damage is a float64's.
const MIDDLE: i128 = (1 << 60) + (1 << 40);

/// Returns the crowding around a window of 11 IDs, with intact IDs at these distances from `id`.
fn crowding_of(id: i128, offsets: &[i128]) -> usize {
    let mut known: Vec<_> = offsets.iter().map(|offset| (0, id + offset)).collect();
    known.sort_unstable();
    let (below, above) = known.split_at(known.partition_point(|it| it.1 < id));
    crowding([below, above], id, &(id - 5..=id + 5), &Windows::new(&Traces::default(), false))
}

#[test]
fn crowding_counts_the_filled_windows_of_the_fuller_side() {
    let filled = |offsets: [i128; 3]| {
        let windows = (0..16).map(|at| 6 + 11 * at..=16 + 11 * at);
        windows.filter(|window| offsets.iter().any(|it| window.contains(it))).count()
    };
    for (id, near, far) in itertools::iproduct!([MIDDLE, -MIDDLE], 6..30, 31..200) {
        for side in [1, -1] {
            let found = crowding_of(id, &[side * near, side * (near + 1), side * far, -side * 6]);
            assert_eq!(found, filled([near, near + 1, far]), "{id} {side} {near} {far}");
        }
    }
    assert_eq!(crowding_of(MIDDLE, &[]), 0);
    assert_eq!(crowding_of(MIDDLE, &Vec::from_iter(6..1000)), 16);
}

#[test]
fn ids_of_another_bucket_do_not_crowd() {
    // From this ID up, the nearest float is the first of the next bucket.
    let edge = MIDDLE + (1 << 16) - 128;
    assert_eq!(crowding_of(edge - 50, &[10, 30, 49, 50, 70, 90]), 3);
}
