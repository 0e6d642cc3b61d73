//! exactcmp and arrow as contenders, both through their public Arrow APIs.

use arrow_array::{Array, BooleanArray, Datum};
use arrow_ord::cmp;
use arrow_schema::DataType;
use exactcmp::{Branch, Operator, Options, Threading};
use rayon::ThreadPoolBuilder;

use crate::harness::Contender;
use crate::oracle::{Answers, Op};

pub const ARROW: &str = "arrow's `cast`, then `cmp`";

pub type Side<'a> = &'a (dyn Datum + Sync);

pub fn one_thread() -> Options {
    Options::new().with_threading(Threading::Single)
}

pub fn exact<'a>(
    options: Options,
    op: Op,
    left: Side<'a>,
    right: Side<'a>,
    answers: &Answers,
) -> Contender<'a> {
    let call = move || apply(options, op, left, right);
    Contender::checked(answers.rows(), call, |result| answers.check("exactcmp", op, &result))
}

pub fn exact_in_pool<'a>(
    threads: usize,
    options: Options,
    op: Op,
    left: Side<'a>,
    right: Side<'a>,
    answers: &Answers,
) -> Contender<'a> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().expect("a thread pool");
    let options = options.with_threading(Threading::Auto);
    let call = move || pool.install(|| apply(options, op, left, right));
    Contender::checked(answers.rows(), call, |result| {
        answers.check("exactcmp in a pool", op, &result)
    })
}

fn apply(options: Options, op: Op, left: Side, right: Side) -> BooleanArray {
    let operator = match op {
        Op::Lt => Operator::Lt,
        Op::Eq => Operator::Eq,
    };
    options.apply(operator, left, right).expect("comparable columns")
}

/// `cast`, then `cmp`. A side that already has the common type is not cast.
pub fn arrow_promotion<'a>(
    common: DataType,
    op: Op,
    left: Side<'a>,
    right: Side<'a>,
    promoted: &Answers,
) -> Contender<'a> {
    let kernel = match op {
        Op::Lt => cmp::lt,
        Op::Eq => cmp::eq,
    };
    let call = move || {
        let temporaries = [left, right].map(|side| {
            let (array, _) = side.get();
            (array.data_type() != &common)
                .then(|| arrow_cast::cast(array, &common).expect("a numeric cast"))
        });
        let [cast_left, cast_right] =
            temporaries.each_ref().map(|cast| cast.as_ref().map(|array| array as &dyn Datum));
        kernel(cast_left.unwrap_or(left), cast_right.unwrap_or(right)).expect("one type")
    };
    Contender::checked(promoted.rows(), call, |result| promoted.check("arrow", op, &result))
}

/// How many rows reach the slow path, to confirm that a workload is what its table says.
pub fn equal_exponent_rows(left: Side, right: Side) -> usize {
    let branches = exactcmp::classify(left, right).expect("comparable columns");
    assert_eq!(branches.null_count(), 0);
    let keys = branches.keys().values().iter();
    keys.filter(|&&key| Branch::ALL[key as usize] == Branch::EqualExponent).count()
}
