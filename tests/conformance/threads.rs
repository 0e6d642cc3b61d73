//! Inputs long enough to be split into tasks, and which threads get them.

use arrow_array::{Float64Array, Int64Array};
use exactcmp::{Operator, Options, Strategy, Threading};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::support::check::{Question, Rotation};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F32, F64, I64, Kind, U64};
use crate::support::machine::{engines, is_child, run_in_child};
use crate::support::oracle::{Value, Verdict};

/// A prime, so that no two words or tasks hold the same rows.
const PERIOD: usize = 1009;

fn pool() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(3).build().unwrap()
}

fn repeated<T: Clone>(period: &[T], rows: usize) -> Vec<T> {
    period.iter().cycle().take(rows).cloned().collect()
}

fn long_column(kind: Kind, period: &[Value], rows: usize, null_step: usize) -> Column {
    Column::with_nulls(kind, &repeated(period, rows), |row| (row % PERIOD) % null_step != 1)
}

fn check_lengths(pairs: &[(Kind, Kind)], lengths: &[usize]) {
    const OFFSET: usize = 5;
    let mut generator = Generator::new(20);
    let (mut rotation, mut scalar_rotation) = (Rotation::default(), Rotation::default());
    let rows = OFFSET + lengths.iter().max().unwrap();
    for &(left, right) in pairs {
        let (a, b) = generator.near_ties(left, right, PERIOD);
        let (left, right) = (long_column(left, &a, rows, 7), long_column(right, &b, rows, 11));
        let scalar = right.scalar(0);
        let against = |right: &Column| -> Vec<Verdict> {
            repeated(&left.slice(0, PERIOD).verdicts(right), rows).split_off(OFFSET)
        };
        let (verdicts, scalar_verdicts) = (against(&right), against(&scalar));
        pool().install(|| {
            for &len in lengths {
                let (a, b) = (left.array.slice(OFFSET, len), right.array.slice(OFFSET, len));
                rotation.check_verdicts(&a, &b, &verdicts[..len]);
                scalar_rotation.check_verdicts(&a, &scalar, &scalar_verdicts[..len]);
            }
        });
    }
}

#[test]
fn lengths_around_the_tasks_of_the_fused_kernels() {
    check_lengths(&[(F64, I64), (F32, U64), (I64, U64)], &[131_072, 131_073, 196_607, 196_609]);
}

#[test]
fn lengths_around_the_tasks_of_the_cascade() {
    let others = [I64, U64, Kind::UInt(128), Kind::Decimal(128, 2), Kind::BigInt];
    check_lengths(&others.map(|kind| (F64, kind)), &[8191, 8192, 8193, 12_287, 12_288, 12_289]);
}

#[test]
fn one_thread_gives_the_same_answers_as_several() {
    let (a, b) = Generator::new(21).near_ties(F64, I64, PERIOD);
    let (left, right) = (long_column(F64, &a, 140_000, 7), long_column(I64, &b, 140_000, 11));
    let pool = pool();
    for options in engines() {
        for question in [Question::Apply(Operator::LtEq), Question::Compare, Question::Classify] {
            let ask = |threading| question.ask(options.with_threading(threading), &left, &right);
            let several = pool.install(|| ask(Threading::Auto)).unwrap();
            assert!(ask(Threading::Single).unwrap() == several, "{question:?} with {options:?}");
        }
    }
}

fn compare_identifiers(options: Options, rows: usize) {
    let floats = Float64Array::from_value((1u64 << 60) as f64, rows);
    let integers = Int64Array::from_value((1 << 60) + 1, rows);
    assert_eq!(options.apply(Operator::Lt, &floats, &integers).unwrap().true_count(), rows);
}

/// Rayon builds its global pool on first use, and only once.
fn global_pool_was_used() -> bool {
    ThreadPoolBuilder::new().build_global().is_err()
}

#[test]
fn work_stays_on_the_calling_thread_or_in_its_pool() {
    if !is_child() {
        return run_in_child("threads::work_stays_on_the_calling_thread_or_in_its_pool", None);
    }
    for (strategy, small) in [(Strategy::Auto, 131_072), (Strategy::Cascade, 8192)] {
        let options = Options::new().with_strategy(strategy);
        compare_identifiers(options, small);
        compare_identifiers(options.with_threading(Threading::Single), 4 * small);
        pool().install(|| compare_identifiers(options, 4 * small));
    }
    assert!(!global_pool_was_used());
}

#[test]
fn large_inputs_go_to_rayon() {
    if !is_child() {
        return run_in_child("threads::large_inputs_go_to_rayon", None);
    }
    compare_identifiers(Options::new(), 131_073);
    assert!(global_pool_was_used());
}
