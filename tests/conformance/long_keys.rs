//! Casts, hashes, sets, searches and joins at the edges of words, batches and threads' tasks.

use std::collections::HashSet;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::*;
use arrow_schema::DataType;
use exactcmp::{JoinKind, Options, Side, Threading, ValueSet};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::joins::check_join;
use crate::support::generate::Generator;
use crate::support::samples::settings;

const LENGTHS: [usize; 13] =
    [1, 63, 64, 65, 255, 257, 4095, 4096, 4097, 8192, 8193, 12_289, 131_073];
const BASE: i64 = 1 << 53;

/// Five threads build a table in four shards.
fn in_pool(work: impl FnOnce() + Send) {
    ThreadPoolBuilder::new().num_threads(5).build().unwrap().install(work);
}

/// Integers just above 2^53, where a double holds the even ones alone. They repeat, and some are
/// null.
fn identifiers(generator: &mut Generator, rows: usize) -> Vec<Option<i64>> {
    (0..rows)
        .map(|_| (generator.below(9) != 0).then(|| BASE + generator.below(rows) as i64))
        .collect()
}

fn integers(ids: &[Option<i64>]) -> Int64Array {
    Int64Array::from([&[None; 3], ids].concat()).slice(3, ids.len())
}

fn even(ids: &[Option<i64>]) -> Vec<Option<i64>> {
    ids.iter().map(|id| id.filter(|id| id % 2 == 0)).collect()
}

fn floats(ids: &[Option<i64>]) -> Float64Array {
    ids.iter().map(|id| id.map(|id| id as f64)).collect()
}

fn decimals(ids: &[Option<i64>], scale: u8) -> Decimal128Array {
    let unscaled = ids.iter().map(|id| id.map(|id| i128::from(id) * 10_i128.pow(scale.into())));
    unscaled.collect::<Decimal128Array>().with_precision_and_scale(38, scale as i8).unwrap()
}

#[test]
fn casts_hashes_sets_and_searches() {
    let mut generator = Generator::new(560);
    in_pool(|| {
        for (rows, (options, _)) in LENGTHS.into_iter().rev().zip(settings()) {
            let ids = identifiers(&mut generator, rows);
            let others = even(&identifiers(&mut generator, rows));
            let members: HashSet<_> = others.iter().flatten().collect();
            let mut sorted: Vec<_> = others.iter().copied().filter(Option::is_some).collect();
            sorted.sort();
            let found = ids.iter().map(|id| id.map(|id| members.contains(&id))).collect();
            let place = |id| sorted.partition_point(|&known| known < Some(id)) as i64;
            let places: Int64Array = ids.iter().map(|id| id.map(place)).collect();
            let (set, sorted) =
                (ValueSet::new(&floats(&others), options).unwrap(), floats(&sorted));

            let keys = Int32Array::from_iter_values((0..rows as i32).rev());
            let reversed: Int64Array = ids.iter().rev().collect();
            let dictionary = DictionaryArray::new(keys, std::sync::Arc::new(reversed));
            let columns: [&dyn Array; 3] = [&integers(&ids), &dictionary, &decimals(&ids, 2)];
            for column in columns.into_iter().take(if rows > 20_000 { 2 } else { 3 }) {
                let label = format!("{rows} rows of {}, {options:?}", column.data_type());
                let doubles = options.cast_or_null(column, &DataType::Float64).unwrap();
                assert_eq!(doubles.as_primitive::<Float64Type>(), &floats(&even(&ids)), "{label}");
                let back = options.cast(&doubles, &DataType::Int64).unwrap();
                assert_eq!(back.as_primitive(), &integers(&even(&ids)), "{label}");
                assert_eq!(options.hash(column).unwrap(), integers(&ids), "{label}");
                assert_eq!(set.contains(column).unwrap(), found, "{label}");
                assert_eq!(options.searchsorted(&sorted, column, Side::Left).unwrap(), places);
            }
        }
    });
}

#[test]
fn a_cast_names_the_first_loss_of_all_its_tasks() {
    let odd = |row| BASE + i64::from(row >= 70_001);
    let ids = Int64Array::from_iter_values((0..200_000).map(odd));
    in_pool(|| {
        let error = exactcmp::cast(&ids, &DataType::Float64).unwrap_err();
        assert!(error.to_string().contains("row 70001 is 9007199254740993"), "{error}");
    });
}

#[test]
fn joins() {
    let mut generator = Generator::new(561);
    in_pool(|| {
        for (turn, (rows, (options, _))) in LENGTHS.into_iter().zip(settings()).enumerate() {
            let left = identifiers(&mut generator, rows);
            let right = even(&identifiers(&mut generator, rows));
            let (a, b) = (integers(&left), floats(&right));
            check_join(options, (&[&a], &left), (&[&b], &right), JoinKind::Outer);
            let (a, b) = (decimals(&left, 1), decimals(&right, 3));
            check_join(options, (&[&a], &left), (&[&b], &right), JoinKind::ALL[turn % 6]);
        }
    });
}

#[test]
fn keys_in_arithmetic_progression() {
    for step in [1 << 32, (1 << 61) - 1, 1 << 64] {
        let multiples =
            |times: i128| -> Vec<_> { (0..20_000).map(|n| Some(n * times * step)).collect() };
        let (left, right) = (multiples(2), multiples(3));
        let [a, b] = [&left, &right].map(|keys| match step < 1 << 40 {
            true => {
                make_array(Int64Array::from_iter(keys.iter().map(|k| k.map(|k| k as i64))).into())
            }
            false => exactcmp::wide::int128(keys.iter().copied()),
        });
        let options = Options::new().with_threading(Threading::Single);
        check_join(options, (&[&a], &left), (&[&b], &right), JoinKind::Outer);
        let expected: Vec<_> = (0..20_000).map(|n| n % 3 == 0).collect();
        assert_eq!(exactcmp::isin(&a, &b).unwrap(), expected.into());
    }
}

#[test]
fn threads_may_race_to_be_the_first_to_use_a_set() {
    let values = Float64Array::from_iter_values((0..140_000).map(|half| f64::from(half) / 2.0));
    let set = ValueSet::new(&values, Options::new()).unwrap();
    let column = Int64Array::from_iter_values(60_000..80_000);
    in_pool(|| {
        (0..8).into_par_iter().for_each(|_| {
            assert_eq!(set.contains(&column).unwrap().true_count(), 10_000);
        });
    });
}
