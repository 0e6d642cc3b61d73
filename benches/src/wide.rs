//! Float64 against decimals and big integers.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::iter::repeat_n;
use std::time::Duration;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use arrow_select::concat::concat;
use exactcmp::Isa;

use crate::contenders::{arrow_promotion, equal_exponent_rows, exact, one_thread};
use crate::cpython::CPython;
use crate::harness::{Case, Contender, Harness, Peer};
use crate::oracle::{Answers, Op, float_cmp_decimal};
use crate::report::{Ratio, Shape, Table, Target};
use crate::workloads_wide::{WideColumns, WideWorkload, settled_big_integers};

const ROWS: usize = 1 << 20;
/// Fewer, because at 20,000 bits these rows already take 164 MB.
const SETTLED_ROWS: usize = 1 << 16;
/// How far two times per row may differ and still count as the same.
const FLAT: Target = Target(1.25);

static DECIMALS: Table = Table {
    title: "Decimals",
    caption: "2^20 rows against their rounded floats. The peer is arrow's `cast` to Float64, then `cmp`.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Column", "ISA", "exactcmp", "arrow"]),
};
static BIG_INTEGERS: Table = Table {
    title: "Big integers",
    caption: "2^20 rows against their rounded floats. The peer is CPython's \
              `list(map(operator.lt, floats, integers))`, or `operator.eq`, on the same values.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Column", "ISA", "exactcmp", "CPython"]),
};
static DIGITS: Table = Table {
    title: "Big integers settled before the slow path",
    caption: "2^16 rows, each settled by its sign or its size, against the same with 128-bit integers.",
    ratio: Ratio::Time,
    shape: Shape::List(&["Integers", "ISA", "These", "128 bits"]),
};
static TEN_TIMES: Table = Table {
    title: "Ten times the rows",
    caption: "The longer columns are ten copies of the shorter ones.",
    ratio: Ratio::Time,
    shape: Shape::List(&["Column", "ISA", "10 × 2^20 rows", "2^20 rows"]),
};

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

    fn exactcmp(&self, isa: Isa, op: Op) -> Contender<'_> {
        let WideColumns { floats, column, .. } = &self.columns;
        exact(one_thread(isa), op, floats, column, &self.exact)
    }
}

pub fn run(harness: &mut Harness) {
    for (workload, speedup) in [
        (WideWorkload::Decimal64Bits, 3.0),
        (WideWorkload::Prices, 2.0),
        (WideWorkload::Decimal100Bits, 1.0),
        (WideWorkload::Decimal200Bits, 1.0),
        (WideWorkload::BigIntegers, 5.0),
    ] {
        let data = LazyCell::new(|| Checked::new(workload.generate(ROWS)));
        against_peer(harness, workload, Target(speedup), || &data);
        ten_times(harness, workload, || &data);
    }
    digit_counts(harness);
}

fn case(group: &'static str, (name, label): (&str, &str), rows: usize, isa: Isa, op: Op) -> Case {
    Case {
        group,
        name: format!("{name}/{isa}"),
        op,
        rows,
        labels: vec![label.into(), isa.to_string()],
        measurement_time: Duration::from_millis(300),
    }
}

fn against_peer<'a>(
    harness: &mut Harness,
    workload: WideWorkload,
    target: Target,
    data: impl Fn() -> &'a Checked,
) {
    let names = (workload.name(), workload.description());
    let cpython = LazyCell::new(|| {
        let WideColumns { floats, unscaled, .. } = &data().columns;
        CPython::start(floats.values(), unscaled.iter().cloned())
    });
    for isa in harness.isas() {
        for op in Op::ALL {
            harness.measure(case("wide/peer", names, ROWS, isa, op), || {
                let WideColumns { floats, column, .. } = &data().columns;
                let (table, contender) = if let WideWorkload::BigIntegers = workload {
                    (&BIG_INTEGERS, cpython.contender(op, &data().exact))
                } else {
                    // The floats are the promoted values, so promotion finds every row equal.
                    let promoted = Answers::new(repeat_n(Some(Ordering::Equal), ROWS));
                    (&DECIMALS, arrow_promotion(DataType::Float64, op, floats, column, &promoted))
                };
                let peer = Peer { table, target: Some(target), contender };
                (data().exactcmp(isa, op), vec![peer])
            });
        }
    }
}

/// Growth does not depend on the operator or the instruction set, so one of each is enough.
fn ten_times<'a>(harness: &mut Harness, workload: WideWorkload, data: impl Fn() -> &'a Checked) {
    let names = (workload.name(), workload.description());
    let (isa, op) = (harness.isas()[0], Op::Lt);
    let ten_copies = |array: &dyn Array| -> ArrayRef { concat(&[array; 10]).expect("one type") };
    let longer = LazyCell::new(|| {
        let WideColumns { floats, column, .. } = &data().columns;
        (ten_copies(floats), ten_copies(column))
    });
    harness.measure(case("wide/ten-times", names, 10 * ROWS, isa, op), || {
        let shorter =
            Peer { table: &TEN_TIMES, target: Some(FLAT), contender: data().exactcmp(isa, op) };
        let answers = data().exact.repeat(10);
        (exact(one_thread(isa), op, &longer.0, &longer.1, &answers), vec![shorter])
    });
}

fn digit_counts(harness: &mut Harness) {
    let short = LazyCell::new(|| Checked::settled(128));
    for (bits, label) in [(1_000, "1,000 bits"), (4_000, "4,000 bits"), (20_000, "20,000 bits")] {
        let long = LazyCell::new(|| Checked::settled(bits));
        let name = format!("{bits}-bit");
        for isa in harness.isas() {
            for op in Op::ALL {
                harness.measure(
                    case("wide/settled", (&name, label), SETTLED_ROWS, isa, op),
                    || {
                        let peer = Peer {
                            table: &DIGITS,
                            target: Some(FLAT),
                            contender: short.exactcmp(isa, op),
                        };
                        (long.exactcmp(isa, op), vec![peer])
                    },
                );
            }
        }
    }
}
