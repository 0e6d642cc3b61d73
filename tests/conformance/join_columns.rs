//! Joins on several key columns, and on ones that are not numeric.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use exactcmp::{JoinKind, Options, join_indices};

use crate::joins::check_join;
use crate::support::generate::Generator;
use crate::support::samples::{SAMPLES, settings};

const WORDS: [Option<&str>; 5] = [
    None,
    Some(""),
    Some("a"),
    Some("a\0"),
    Some("a text longer than one block of the row format"),
];

fn words(generator: &mut Generator, rows: usize) -> Vec<Option<&'static str>> {
    (0..rows).map(|_| WORDS[generator.below(WORDS.len())]).collect()
}

/// Each is a slice of a longer array.
fn encodings(words: &[Option<&str>]) -> Vec<ArrayRef> {
    let padded = || [&[Some("x"); 2], words, &[None]].concat();
    let dictionary: DictionaryArray<Int8Type> = padded().into_iter().collect();
    let runs: RunArray<Int32Type> = padded().into_iter().collect();
    let rows = 0..dictionary.len() as i32;
    let ends = Int32Array::from_iter_values(rows.clone().map(|row| row + 1));
    let arrays: [ArrayRef; 7] = [
        Arc::new(StringArray::from(padded())),
        Arc::new(LargeStringArray::from(padded())),
        Arc::new(StringViewArray::from(padded())),
        Arc::new(RunArray::try_new(&ends, &dictionary).unwrap()),
        Arc::new(DictionaryArray::new(Int32Array::from_iter_values(rows), Arc::new(runs.clone()))),
        Arc::new(dictionary),
        Arc::new(runs),
    ];
    arrays.iter().map(|array| array.slice(2, words.len())).collect()
}

#[test]
fn text_matches_whatever_its_encoding() {
    let mut generator = Generator::new(550);
    for rows in [0, 20] {
        let (left, right) = (words(&mut generator, 25), words(&mut generator, rows));
        for a in encodings(&left) {
            for b in encodings(&right) {
                for kind in JoinKind::ALL {
                    check_join(Options::new(), (&[&a], &left), (&[&b], &right), kind);
                }
            }
        }
    }
}

#[test]
fn two_numbers_and_a_text() {
    const ROWS: usize = 120;
    let mut generator = Generator::new(551);
    let samples: Vec<_> = SAMPLES.iter().filter(|sample| sample.ranks.len() >= ROWS).collect();
    for (turn, (options, nan)) in settings().take(120).enumerate() {
        let [left, right] = [0, 1].map(|side| {
            let number = samples[generator.below(samples.len())];
            let bits: Vec<_> = (0..ROWS).map(|_| generator.below(2) as u8).collect();
            let bit_column: ArrayRef = match side {
                0 => Arc::new(UInt8Array::from(bits.clone())),
                _ => Arc::new(Float32Array::from_iter_values(bits.iter().map(|&bit| bit.into()))),
            };
            let (words, keys) = (words(&mut generator, ROWS), number.keys(nan));
            let text = encodings(&words).swap_remove(generator.below(7));
            let keys: Vec<_> =
                (0..ROWS).map(|row| Some((keys[row]?, words[row]?, bits[row]))).collect();
            ([number.array().slice(0, ROWS), text, bit_column], keys)
        });
        let [a, b] = [&left.0, &right.0].map(|side| side.each_ref().map(|column| column.as_ref()));
        check_join(options, (&a, &left.1), (&b, &right.1), JoinKind::ALL[turn / 2 % 6]);
    }
}

#[test]
fn text_does_not_run_from_one_column_into_the_next() {
    let [a, b, c, d] = ["ab", "c", "a", "bc"].map(|text| StringArray::from(vec![text]));
    assert_eq!(join_indices(&[&a, &b], &[&c, &d], JoinKind::Inner).unwrap().0.len(), 0);
}

#[test]
fn a_column_of_the_null_type_matches_nothing_of_any_type() {
    let (nulls, text) = (NullArray::new(2), StringArray::from(vec![None, Some("")]));
    for kind in JoinKind::ALL {
        check_join(Options::new(), (&[&nulls], &[None; 2]), (&[&text], &[None, Some("")]), kind);
    }
}

#[test]
fn instants_match_across_time_zones() {
    let instants = TimestampSecondArray::from(vec![1, 2]);
    let [a, b] = ["+01:00", "-05:00"].map(|zone| instants.clone().with_timezone(zone));
    let keys = [Some(1), Some(2)];
    check_join(Options::new(), (&[&a], &keys), (&[&b], &keys), JoinKind::Outer);
}

#[test]
fn rounded_matches_need_the_other_keys_to_match() {
    let ids = Int64Array::from(vec![(1 << 60) + 1; 2]);
    let floats = Float64Array::from(vec![(1_u64 << 60) as f64; 3]);
    let (a, b) = (StringArray::from(vec!["a", "b"]), StringArray::from(vec!["a", "c", "a"]));
    let counts = Options::new().rounded_matches(&[&ids, &a], &[&floats, &b]).unwrap();
    assert_eq!(counts, (vec![2, 0].into(), vec![1, 0, 1].into()));
}

#[test]
fn columns_that_do_not_pair_up_are_refused() {
    let refused = |left: &[&dyn Array], right: &[&dyn Array], cause: &str| {
        let message = join_indices(left, right, JoinKind::Inner).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    };
    let (one, two) = (Int64Array::from(vec![1]), Int64Array::from(vec![1, 2]));
    refused(&[], &[], "0 and 0 key columns");
    refused(&[&one], &[&one, &one], "1 and 2 key columns");
    refused(&[&one, &one], &[&one, &two], "the right key columns differ in length, 1 and 2 rows");
    refused(&[&one], &[&StringArray::from(vec!["1"])], "cannot join Int64 with Utf8");
    let seconds = TimestampSecondArray::from(vec![1]);
    let millis = TimestampMillisecondArray::from(vec![1, 1000]);
    assert_eq!(join_indices(&[&seconds], &[&millis], JoinKind::Inner).unwrap().1.values(), &[1]);
    refused(&[&seconds], &[&seconds.clone().with_timezone("+00:00")], "one time has a zone");
}
