//! Joins on numeric keys, row for row and in order.

use std::collections::HashMap;
use std::hash::Hash;

use arrow_array::{Array, Int8Array, Int64Array};
use arrow_schema::ArrowError;
use exactcmp::{JoinKind, Options};

use crate::support::generate::Generator;
use crate::support::kind::{FLOATS, I64, Kind, U64, pairs_across};
use crate::support::oracle::Verdict;
use crate::support::samples::{SAMPLES, settings};

type Row = (Option<i64>, Option<i64>);

/// The rows of `theirs` that have each of our keys.
fn partners<K: Hash + Eq>(ours: &[Option<K>], theirs: &[Option<K>]) -> Vec<Vec<i64>> {
    let mut rows: HashMap<&K, Vec<i64>> = HashMap::new();
    for (row, key) in (0..).zip(theirs) {
        key.iter().for_each(|key| rows.entry(key).or_default().push(row));
    }
    let of = |key: &Option<K>| rows.get(key.as_ref()?).cloned();
    ours.iter().map(|key| of(key).unwrap_or_default()).collect()
}

fn expected_rows<K: Hash + Eq>(
    left: &[Option<K>],
    right: &[Option<K>],
    kind: JoinKind,
) -> Vec<Row> {
    let swapped = |kind| expected_rows(right, left, kind).into_iter().map(|(a, b)| (b, a));
    match kind {
        JoinKind::Right => return swapped(JoinKind::Left).collect(),
        JoinKind::Outer => {
            let rows = expected_rows(left, right, JoinKind::Left);
            return rows.into_iter().chain(swapped(JoinKind::Anti)).collect();
        }
        _ => {}
    }
    let mut rows = vec![];
    for (row, partners) in (0..).zip(partners(left, right)) {
        let pairs = partners.iter().map(|&partner| (Some(row), Some(partner)));
        match kind {
            JoinKind::Left | JoinKind::Anti if partners.is_empty() => rows.push((Some(row), None)),
            JoinKind::Anti => {}
            JoinKind::Semi => rows.extend(pairs.take(1)),
            _ => rows.extend(pairs),
        }
    }
    rows
}

/// A side's key columns, and for each row a key that is `None` if it matches nothing.
pub type Keyed<'a, K> = (&'a [&'a dyn Array], &'a [Option<K>]);

#[track_caller]
pub fn check_join<K: Hash + Eq>(options: Options, left: Keyed<K>, right: Keyed<K>, kind: JoinKind) {
    let types: Vec<_> = left.0.iter().chain(right.0).map(|column| column.data_type()).collect();
    let expected = expected_rows(left.1, right.1, kind);
    let (ours, theirs) = options.join_indices(left.0, right.0, kind).unwrap();
    assert_eq!([ours.len(), theirs.len()], [expected.len(); 2], "{kind} {types:?} {options:?}");
    let wrong = ours.iter().zip(&theirs).zip(&expected).find(|(actual, row)| actual != *row);
    assert_eq!(wrong, None, "{kind} {types:?} {options:?}");
    assert_eq!(options.join_len(left.0, right.0, kind).unwrap(), expected.len() as u128);
}

#[test]
fn every_pair_of_types_and_encodings() {
    let mut generator = Generator::new(540);
    let mut settings = settings();
    for (left, right) in SAMPLES.iter().flat_map(|a| SAMPLES.iter().map(move |b| (a, b))) {
        for (options, nan) in settings.by_ref().take(2) {
            let kind = JoinKind::ALL[generator.below(JoinKind::ALL.len())];
            let keys = [left.keys(nan), right.keys(nan)];
            check_join(options, (&[left.array()], &keys[0]), (&[right.array()], &keys[1]), kind);
        }
    }
}

#[test]
fn every_kind_on_every_short_pattern_of_keys() {
    let mut sides = vec![vec![]];
    for shorter in 0..13 {
        let longer = [None, Some(1), Some(2)].map(|key| [&sides[shorter][..], &[key]].concat());
        sides.extend(longer);
    }
    for (left, right) in sides.iter().flat_map(|a| sides.iter().map(move |b| (a, b))) {
        let (a, b) = (Int64Array::from(left.clone()), Int64Array::from(right.clone()));
        for kind in JoinKind::ALL {
            check_join(Options::new(), (&[&a], left), (&[&b], right), kind);
        }
    }
}

#[test]
fn keys_for_another_engine_match_as_the_values_do() {
    let mut settings = settings();
    for (turn, left) in SAMPLES.iter().enumerate() {
        for (right, (options, nan)) in SAMPLES.iter().skip(turn % 3).step_by(3).zip(&mut settings) {
            let (a, b) = options.join_keys(left.array(), right.array()).unwrap();
            assert_eq!(a.data_type(), b.data_type());
            let [a, b] = [&a, &b].map(|keys| as_bytes(keys));
            assert_eq!(partners(&a, &b), partners(&left.keys(nan), &right.keys(nan)));
        }
    }
}

fn as_bytes(keys: &dyn Array) -> Vec<Option<Vec<u8>>> {
    match keys.as_any().downcast_ref::<Int64Array>() {
        Some(words) => words.iter().map(|word| Some(word?.to_le_bytes().to_vec())).collect(),
        None => {
            let bytes = arrow_array::cast::AsArray::as_binary::<i64>(keys);
            bytes.iter().map(|bytes| bytes.map(<[u8]>::to_vec)).collect()
        }
    }
}

#[test]
fn rounded_matches_count_the_pairs_that_only_rounding_makes_equal() {
    let mut generator = Generator::new(541);
    let others = [I64, U64, Kind::Decimal(128, 2), Kind::BigInt, Kind::BigDecimal];
    let mut pairs = pairs_across(&FLOATS, &[&FLOATS[..], &others].concat());
    pairs.extend(pairs_across(&others, &[FLOATS[1], I64]));
    let mut total = 0;
    for ((left, right), (options, _)) in pairs.into_iter().zip(settings()) {
        let (left, right) = generator.nullable_columns(left, right, 40);
        let left = left.runs().slice(1, 60);
        let (mut ours, mut theirs) = (vec![0; left.len()], vec![0; right.len()]);
        for (a, ours) in left.cells.iter().zip(&mut ours) {
            for (b, theirs) in right.cells.iter().zip(&mut theirs) {
                let rounded = i64::from(Verdict::of(a.as_ref(), b.as_ref()).rounded);
                (*ours, *theirs, total) = (*ours + rounded, *theirs + rounded, total + rounded);
            }
        }
        let actual = options.rounded_matches(&[&left.array], &[&right.array]).unwrap();
        assert_eq!(actual, (ours.into(), theirs.into()), "{:?} {:?}", left.array, right.array);
    }
    assert!(total > 100, "only {total} rounded pairs");
}

#[test]
fn a_join_too_large_to_allocate_is_an_error() {
    // 2^44 pairs of row numbers are 256 TiB, more than a process can address.
    let ones = Int8Array::from(vec![1; 1 << 22]);
    match exactcmp::join_indices(&[&ones], &[&ones], JoinKind::Outer) {
        Err(ArrowError::MemoryError(message)) => assert!(message.contains("17592186044416 rows")),
        other => panic!("{:?}", other.map(|rows| rows.0.len())),
    }
}
