//! Float64 against Int64: the fused kernels and the cascade.

use std::cell::LazyCell;
use std::time::Duration;

use arrow_array::{Float64Array, Int64Array};
use arrow_schema::DataType;
use exactcmp::{Isa, Strategy};

use crate::contenders::{arrow_promotion, equal_exponent_rows, exact, exact_in_pool, one_thread};
use crate::cpython::CPython;
use crate::harness::{Case, Contender, Harness, Peer};
use crate::oracle::{Answers, Op, Value};
use crate::report::{Ratio, Shape, Table, Target};
use crate::workloads::Workload;

static ARROW: Table = Table {
    title: "Against arrow's `cast`, then `cmp`",
    caption: "Float64 against Int64, with the default strategy.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Workload", "Rows", "ISA", "exactcmp", "arrow"]),
};
#[cfg(target_arch = "x86_64")]
static SIMD_PROMOTION: Table = Table {
    title: "Against promotion in one SIMD loop",
    caption: "The loop has the same instruction set and no temporary, and builds the same kind of array.",
    ratio: Ratio::Time,
    shape: Shape::List(&["Workload", "Rows", "ISA", "exactcmp", "Promotion"]),
};
#[cfg(target_arch = "x86_64")]
static READING: Table = Table {
    title: "Against just reading both columns",
    caption: "Reading is a SIMD exclusive-or of all values. It reads no validity and writes nothing.",
    ratio: Ratio::Time,
    shape: Shape::List(&["Workload", "Rows", "ISA", "exactcmp", "Reading"]),
};
static CASCADE_SETTLED: Table = Table {
    title: "The cascade with no equal-exponent rows",
    caption: "Against arrow's `cast`, then `cmp`.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Workload", "Rows", "ISA", "Cascade", "arrow"]),
};
static CASCADE_CPYTHON: Table = Table {
    title: "The cascade with only equal-exponent rows",
    caption: "Against CPython's `list(map(operator.lt, floats, integers))`, or `operator.eq`, on the same values.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Workload", "Rows", "ISA", "Cascade", "CPython"]),
};
static CASCADE_THREADS: Table = Table {
    title: "The cascade on two threads",
    caption: "Only equal-exponent rows, in rayon pools of two threads and of one.",
    ratio: Ratio::Speedup,
    shape: Shape::List(&["Workload", "Rows", "ISA", "Two threads", "One thread"]),
};

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Batch,
    Cache,
    Memory,
}

impl Size {
    const ALL: [Self; 3] = [Self::Batch, Self::Cache, Self::Memory];

    fn rows(self) -> usize {
        match self {
            Self::Batch => 1 << 13,
            Self::Cache => 1 << 20,
            Self::Memory => 1 << 25,
        }
    }

    fn name_and_label(self) -> (&'static str, &'static str) {
        match self {
            Self::Batch => ("8k", "8,192"),
            Self::Cache => ("1m", "2^20"),
            Self::Memory => ("32m", "2^25"),
        }
    }
}

struct Columns {
    floats: Float64Array,
    integers: Int64Array,
    exact: Answers,
    promoted: Answers,
}

impl Columns {
    fn new(workload: Workload, size: Size) -> Self {
        let (floats, integers) = workload.generate(size.rows());
        let rows = || floats.values().iter().zip(integers.values());
        let exact = rows().map(|(&float, &integer)| {
            Value::Float(float).exact_cmp(Value::Integer(integer.into()))
        });
        let promoted = rows().map(|(float, &integer)| float.partial_cmp(&(integer as f64)));
        Self {
            exact: Answers::new(exact).with_nulls_of(&floats, &integers),
            promoted: Answers::new(promoted).with_nulls_of(&floats, &integers),
            floats,
            integers,
        }
    }

    fn with_equal_exponent_rows(self, expected: usize) -> Self {
        assert_eq!(equal_exponent_rows(&self.floats, &self.integers), expected);
        self
    }

    fn exactcmp(&self, strategy: Strategy, isa: Isa, op: Op) -> Contender<'_> {
        let options = one_thread(isa).with_strategy(strategy);
        exact(options, op, &self.floats, &self.integers, &self.exact)
    }

    fn cascade_in_pool(&self, threads: usize, isa: Isa, op: Op) -> Contender<'_> {
        let options = one_thread(isa).with_strategy(Strategy::Cascade);
        exact_in_pool(threads, options, op, &self.floats, &self.integers, &self.exact)
    }

    fn arrow(&self, op: Op) -> Contender<'_> {
        arrow_promotion(DataType::Float64, op, &self.floats, &self.integers, &self.promoted)
    }
}

pub fn run(harness: &mut Harness) {
    for workload in [Workload::Small, Workload::Ids, Workload::Mixed, Workload::Nulls] {
        for size in Size::ALL {
            fused(harness, workload, size);
        }
    }
    for size in Size::ALL {
        cascade_settled(harness, size);
    }
    for size in Size::ALL {
        cascade_equal_exponent(harness, size);
    }
}

fn cases(
    harness: &Harness,
    group: &'static str,
    workload: Workload,
    size: Size,
) -> Vec<(Case, Isa, Op)> {
    let (size_name, size_label) = size.name_and_label();
    let case = |isa: Isa, op| Case {
        group,
        name: format!("{}/{size_name}/{isa}", workload.name()),
        op,
        rows: size.rows(),
        labels: vec![workload.name().into(), size_label.into(), isa.to_string()],
        measurement_time: Duration::from_millis(if size == Size::Batch { 150 } else { 400 }),
    };
    let isas = harness.isas().into_iter();
    isas.flat_map(|isa| Op::ALL.map(|op| (case(isa, op), isa, op))).collect()
}

fn fused(harness: &mut Harness, workload: Workload, size: Size) {
    let columns = LazyCell::new(|| Columns::new(workload, size));
    for (case, isa, op) in cases(harness, "engine/fused", workload, size) {
        harness.measure(case, || {
            let target = match (isa, size) {
                (Isa::Avx512, Size::Cache) => Some(Target(4.0)),
                (Isa::Avx512, _) => Some(Target(5.0)),
                (Isa::Avx2, _) => Some(Target(2.5)),
                _ => None,
            };
            let arrow = Peer { table: &ARROW, target, contender: columns.arrow(op) };
            // Arrow goes last, so that the close contests are between neighbouring turns.
            let mut peers = simd_peers(&columns, size, isa, op);
            peers.push(arrow);
            (columns.exactcmp(Strategy::Auto, isa, op), peers)
        });
    }
}

#[cfg(target_arch = "x86_64")]
fn simd_peers(columns: &Columns, size: Size, isa: Isa, op: Op) -> Vec<Peer<'_>> {
    use crate::simd_peers::{promotion, reading};

    const CLOSE: Target = Target(1.15);
    let Columns { floats, integers, promoted, .. } = columns;
    let has_target = matches!((isa, size), (_, Size::Memory) | (Isa::Avx512, Size::Cache));
    let mut peers = Vec::new();
    peers.extend(promotion(isa, op, floats, integers, promoted).map(|contender| Peer {
        table: &SIMD_PROMOTION,
        target: has_target.then_some(CLOSE),
        contender,
    }));
    if size == Size::Memory {
        peers.extend(reading(isa, floats.values(), integers.values()).map(|contender| Peer {
            table: &READING,
            target: Some(CLOSE),
            contender,
        }));
    }
    peers
}

#[cfg(not(target_arch = "x86_64"))]
fn simd_peers(_: &Columns, _: Size, _: Isa, _: Op) -> Vec<Peer<'_>> {
    Vec::new()
}

fn cascade_settled(harness: &mut Harness, size: Size) {
    let columns =
        LazyCell::new(|| Columns::new(Workload::Settled, size).with_equal_exponent_rows(0));
    for (case, isa, op) in cases(harness, "engine/cascade", Workload::Settled, size) {
        harness.measure(case, || {
            let arrow = Peer {
                table: &CASCADE_SETTLED,
                target: Some(Target(1.0)),
                contender: columns.arrow(op),
            };
            (columns.exactcmp(Strategy::Cascade, isa, op), vec![arrow])
        });
    }
}

fn cascade_equal_exponent(harness: &mut Harness, size: Size) {
    // At 2^25 rows each call takes seconds, so those cases are a suite of their own.
    let (cpython_group, threads_group) = match size {
        Size::Memory => ("long/cascade", "long/threads"),
        _ => ("engine/cascade", "engine/threads"),
    };
    let columns =
        LazyCell::new(|| Columns::new(Workload::Ids, size).with_equal_exponent_rows(size.rows()));
    let cpython = LazyCell::new(|| {
        let integers = columns.integers.values().iter().map(|&id| id.into());
        CPython::start(columns.floats.values(), integers)
    });
    for (case, isa, op) in cases(harness, cpython_group, Workload::Ids, size) {
        harness.measure(case, || {
            let peer = Peer {
                table: &CASCADE_CPYTHON,
                target: Some(Target(4.0)),
                contender: cpython.contender(op, &columns.exact),
            };
            (columns.exactcmp(Strategy::Cascade, isa, op), vec![peer])
        });
    }
    // One batch stays on the calling thread.
    if size == Size::Batch {
        return;
    }
    for (case, isa, op) in cases(harness, threads_group, Workload::Ids, size) {
        harness.measure(case, || {
            let peer = Peer {
                table: &CASCADE_THREADS,
                target: Some(Target(1.7)),
                contender: columns.cascade_in_pool(1, isa, op),
            };
            (columns.cascade_in_pool(2, isa, op), vec![peer])
        });
    }
}
