//! Float64 against decimals and big integers.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::iter::repeat_n;
use std::time::Duration;

use arrow_schema::DataType;

use crate::contenders::{ARROW, arrow_promotion, equal_exponent_rows, exact, one_thread};
use crate::cpython::{CPYTHON, CPython};
use crate::harness::{Case, Contender, Harness};
use crate::oracle::{Answers, Op, float_cmp_decimal};
use crate::workloads_wide::{WideColumns, WideWorkload, settled_big_integers};

const ROWS: usize = 1 << 20;
/// Fewer, because at 20,000 bits these rows already take 164 MB.
const SETTLED_ROWS: usize = 1 << 16;

struct Checked {
    columns: WideColumns,
    exact: Answers,
}

impl Checked {
    fn new(columns: WideColumns) -> Self {
        let rows = columns.floats.values().iter().zip(&columns.unscaled);
        let exact = Answers::new(
            rows.map(|(&float, unscaled)| Some(float_cmp_decimal(float, unscaled, columns.scale))),
        );
        Self { columns, exact }
    }

    fn settled(bits: u64) -> Self {
        let columns = settled_big_integers(SETTLED_ROWS, bits);
        assert_eq!(equal_exponent_rows(&columns.floats, &columns.column), 0);
        Self::new(columns)
    }

    fn exactcmp(&self, op: Op) -> Contender<'_> {
        let WideColumns { floats, column, .. } = &self.columns;
        exact(one_thread(), op, floats, column, &self.exact)
    }
}

pub fn run(harness: &mut Harness) {
    let wide_decimals = "Decimals of 64 to 200 bits";
    for (workload, job) in [
        (WideWorkload::Prices, "Decimal128(18, 2) prices"),
        (WideWorkload::Decimal64Bits, wide_decimals),
        (WideWorkload::Decimal100Bits, wide_decimals),
        (WideWorkload::Decimal200Bits, wide_decimals),
        (WideWorkload::BigIntegers, "Integers of 65 to 1,000 bits"),
    ] {
        against_peer(harness, workload, job);
    }
    digit_counts(harness);
}

fn case(name: &str, job: &str, rows: usize, op: Op) -> Case {
    Case {
        group: "wide",
        name: name.into(),
        operator: op.to_string(),
        rows,
        job: job.into(),
        measurement_time: Duration::from_millis(300),
    }
}

fn against_peer(harness: &mut Harness, workload: WideWorkload, job: &str) {
    let data = LazyCell::new(|| Checked::new(workload.generate(ROWS)));
    let cpython = LazyCell::new(|| {
        let WideColumns { floats, unscaled, .. } = &data.columns;
        CPython::start(floats.values(), unscaled.iter().cloned())
    });
    for op in Op::ALL {
        harness.measure(case(workload.name(), job, ROWS, op), || {
            let WideColumns { floats, column, .. } = &data.columns;
            let peer = if let WideWorkload::BigIntegers = workload {
                (CPYTHON, cpython.contender(op, &data.exact))
            } else {
                // The floats are the promoted values, so promotion finds every row equal.
                let promoted = Answers::new(repeat_n(Some(Ordering::Equal), ROWS));
                (ARROW, arrow_promotion(DataType::Float64, op, floats, column, &promoted))
            };
            (data.exactcmp(op), vec![peer])
        });
    }
}

fn digit_counts(harness: &mut Harness) {
    let (short, long) =
        (LazyCell::new(|| Checked::settled(128)), LazyCell::new(|| Checked::settled(20_000)));
    for op in Op::ALL {
        let case = case("settled", "Integers of 20,000 bits, no ties, 2^16 rows", SETTLED_ROWS, op);
        harness
            .measure(case, || (long.exactcmp(op), vec![("Those of 128 bits", short.exactcmp(op))]));
    }
}
