//! `searchsorted` against counting the rows that come before each value.

use arrow_array::{Array, Int64Array, StringArray};
use exactcmp::{Options, Side, searchsorted};

use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F64, I64};
use crate::support::oracle::Value;
use crate::support::samples::{SAMPLES, Sample, kinds, sample, settings};

/// `ranks` are those of the numbers of `sorted`, which start at row `first`.
fn check_search(options: Options, sorted: &Column, first: usize, ranks: &[usize], values: &Sample) {
    for side in [Side::Left, Side::Right] {
        let place = |rank: usize| {
            let before = |&&ours: &&usize| ours < rank || (side == Side::Right && ours == rank);
            (first + ranks.iter().filter(before).count()) as i64
        };
        assert_eq!(
            options.searchsorted(&sorted.array, values.array(), side).unwrap(),
            values.ranks.iter().map(|rank| rank.map(place)).collect::<Int64Array>(),
            "{} in {}, {side}, {options:?}",
            values.array().data_type(),
            sorted.array.data_type(),
        );
    }
}

/// The rows that are not null, in order, and their ranks.
fn ascending(sample: &Sample) -> (Vec<usize>, Vec<usize>) {
    let ranked = sample.ranks.iter().enumerate().filter_map(|(row, rank)| Some((row, (*rank)?)));
    let mut rows: Vec<_> = ranked.collect();
    rows.sort_by_key(|&(_, rank)| rank);
    rows.into_iter().unzip()
}

#[test]
fn every_type_in_every_plain_type() {
    let mut settings = settings();
    for (kind, source) in kinds().into_iter().zip(SAMPLES.iter()) {
        let (rows, ranks) = ascending(source);
        let cells = rows.iter().filter_map(|&row| source.column.cells[row].clone());
        let sorted = Column::of(kind, &cells.collect::<Vec<_>>());
        for (values, (options, _)) in SAMPLES.iter().zip(&mut settings) {
            check_search(options, &sorted, 0, &ranks, values);
        }
    }
}

#[test]
fn encoded_columns_with_nulls_at_both_ends() {
    for (turn, (source, (options, _))) in SAMPLES.iter().zip(settings()).enumerate() {
        let (rows, ranks) = ascending(source);
        let first = if rows.is_empty() { 0 } else { turn % 3 };
        let rows = [vec![None; first], rows.into_iter().map(Some).collect(), vec![None; turn % 2]];
        let sorted = source.column.dictionary(&rows.concat());
        for values in SAMPLES.iter().skip(turn % 7).step_by(7) {
            check_search(options, &sorted, first, &ranks, values);
        }
    }
}

#[test]
fn every_short_length_plain_and_in_runs() {
    let integers = Column::of(I64, &(0..70).map(Value::int).collect::<Vec<_>>());
    let halves: Vec<_> = (-1..142).map(|half| Value::f64(f64::from(half) / 2.0)).collect();
    let values = F64.array(&halves, None);
    for column in [integers.runs(), integers] {
        for sorted in (0..68).map(|len| column.slice(2, len)) {
            let cells: Vec<_> = sorted.cells.iter().flatten().collect();
            let place = |half| cells.partition_point(|cell| cell.order(half).is_lt()) as i64;
            let expected = Int64Array::from_iter_values(halves.iter().map(place));
            assert_eq!(searchsorted(&sorted.array, &values, Side::Left).unwrap(), expected);
        }
    }
}

#[test]
fn an_unsorted_column_gives_places_within_it() {
    let column = sample(&mut Generator::new(530), F64, 100);
    let unsorted = F64.array(&column.cells.iter().flatten().cloned().collect::<Vec<_>>(), None);
    let places = searchsorted(&unsorted, &unsorted, Side::Right).unwrap();
    assert!(places.values().iter().all(|place| (0..=unsorted.len() as i64).contains(place)));
}

#[test]
fn errors_name_the_cause() {
    let gapped = Int64Array::from(vec![None, Some(1), None, Some(2)]);
    let error = searchsorted(&gapped, &gapped, Side::Left).unwrap_err();
    assert!(error.to_string().contains("row 2 is a null between numbers"), "{error}");
    let error = searchsorted(&gapped, &StringArray::from(vec!["1"]), Side::Left).unwrap_err();
    assert!(error.to_string().contains("cannot search Int64 for Utf8"), "{error}");
}
