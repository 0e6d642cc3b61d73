//! Float64 against Int64: the fused kernels and the cascade.

use std::cell::LazyCell;
use std::time::Duration;

use arrow_array::{Float64Array, Int64Array};
use arrow_schema::DataType;
use exactcmp::Strategy;

use crate::contenders::{
    ARROW, arrow_promotion, equal_exponent_rows, exact, exact_in_pool, one_thread,
};
use crate::cpython::{CPYTHON, CPython};
use crate::harness::{Case, Contender, Harness, Peer};
use crate::oracle::{Answers, Op, Value};
use crate::workloads::Workload;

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

    fn exactcmp(&self, strategy: Strategy, op: Op) -> Contender<'_> {
        let options = one_thread().with_strategy(strategy);
        exact(options, op, &self.floats, &self.integers, &self.exact)
    }

    fn cascade_in_pool(&self, threads: usize, op: Op) -> Contender<'_> {
        let options = one_thread().with_strategy(Strategy::Cascade);
        exact_in_pool(threads, options, op, &self.floats, &self.integers, &self.exact)
    }

    fn arrow(&self, op: Op) -> Contender<'_> {
        arrow_promotion(DataType::Float64, op, &self.floats, &self.integers, &self.promoted)
    }
}

pub fn run(harness: &mut Harness) {
    for size in Size::ALL {
        for workload in [Workload::Small, Workload::Ids, Workload::Mixed, Workload::Nulls] {
            fused(harness, workload, size);
        }
    }
    cascade_settled(harness, Size::Batch);
    cascade_equal_exponent(harness, Size::Cache);
}

fn cases(group: &'static str, job: &str, workload: Workload, size: Size) -> [(Case, Op); 2] {
    let (size_name, size_label) = size.name_and_label();
    let case = |op: Op| Case {
        group,
        name: format!("{}/{size_name}", workload.name()),
        operator: op.to_string(),
        rows: size.rows(),
        job: format!("{job}, {size_label} rows"),
        measurement_time: Duration::from_millis(if size == Size::Batch { 150 } else { 400 }),
    };
    Op::ALL.map(|op| (case(op), op))
}

fn fused(harness: &mut Harness, workload: Workload, size: Size) {
    let columns = LazyCell::new(|| Columns::new(workload, size));
    for (case, op) in cases("engine/fused", "Float64 and Int64", workload, size) {
        harness.measure(case, || {
            // Arrow goes last, so that the close contests are between neighbouring turns.
            let mut peers = Vec::from_iter(simd_peer(&columns, size, op));
            peers.push((ARROW, columns.arrow(op)));
            (columns.exactcmp(Strategy::Auto, op), peers)
        });
    }
}

/// The limit that counts at the size.
#[cfg(target_arch = "x86_64")]
fn simd_peer(columns: &Columns, size: Size, op: Op) -> Option<Peer<'_>> {
    use crate::simd_peers::{promotion, reading};

    let isa = exactcmp::Isa::current().expect("a usable EXACTCMP_ISA");
    let Columns { floats, integers, promoted, .. } = columns;
    Some(match size {
        Size::Batch => {
            ("Promotion in one SIMD loop", promotion(isa, op, floats, integers, promoted)?)
        }
        Size::Cache => return None,
        Size::Memory => ("Only reading them", reading(isa, floats.values(), integers.values())?),
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn simd_peer(_: &Columns, _: Size, _: Op) -> Option<Peer<'_>> {
    None
}

fn cascade_settled(harness: &mut Harness, size: Size) {
    let columns =
        LazyCell::new(|| Columns::new(Workload::Settled, size).with_equal_exponent_rows(0));
    let job = "The cascade, no equal exponents";
    for (case, op) in cases("engine/cascade", job, Workload::Settled, size) {
        harness.measure(case, || {
            (columns.exactcmp(Strategy::Cascade, op), vec![(ARROW, columns.arrow(op))])
        });
    }
}

fn cascade_equal_exponent(harness: &mut Harness, size: Size) {
    let columns =
        LazyCell::new(|| Columns::new(Workload::Ids, size).with_equal_exponent_rows(size.rows()));
    let cpython = LazyCell::new(|| {
        let integers = columns.integers.values().iter().map(|&id| id.into());
        CPython::start(columns.floats.values(), integers)
    });
    let job = "The cascade, only equal exponents";
    for (case, op) in cases("engine/cascade", job, Workload::Ids, size) {
        harness.measure(case, || {
            let peer = (CPYTHON, cpython.contender(op, &columns.exact));
            (columns.exactcmp(Strategy::Cascade, op), vec![peer])
        });
    }
    for (case, op) in cases("engine/threads", "The same on two threads", Workload::Ids, size) {
        harness.measure(case, || {
            (columns.cascade_in_pool(2, op), vec![("One thread", columns.cascade_in_pool(1, op))])
        });
    }
}
