//! What a comparison allocates: with the fused kernels, only the result's bitmap and validity.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{Datum, DictionaryArray, Int8Array, Int32Array, RunArray};
use exactcmp::{Isa, Operator, Options, Threading};
use num_bigint::BigInt;
use rayon::ThreadPoolBuilder;

use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, U64};
use crate::support::oracle::Value;

thread_local! {
    /// Other tests run at the same time, so only the measuring threads are counted.
    static IS_COUNTED: Cell<bool> = const { Cell::new(false) };
}
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: both methods pass their arguments to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if IS_COUNTED.get() {
            ALLOCATED.fetch_add(layout.size(), Relaxed);
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const ROWS: usize = 1 << 18;
const BITMAP: usize = ROWS / 8;
/// Buffer headers and the like; well under one more bitmap.
const FIXED: usize = BITMAP / 4;

fn assert_allocates(bitmaps: usize, left: &dyn Datum, right: &dyn Datum) {
    for isa in Isa::ALL.into_iter().filter(|isa| isa.is_available()) {
        for threading in [Threading::Single, Threading::Auto] {
            for operator in
                [Operator::Lt, Operator::NotEq, Operator::Distinct, Operator::NotDistinct]
            {
                let options = Options::new().with_isa(isa).with_threading(threading);
                let before = ALLOCATED.load(Relaxed);
                options.apply(operator, left, right).unwrap();
                let bytes = ALLOCATED.load(Relaxed) - before;
                assert!(
                    (BITMAP..=bitmaps * BITMAP + FIXED).contains(&bytes),
                    "{} {operator} {} with {options:?} took {bytes} bytes; a bitmap is {BITMAP}",
                    left.get().0.data_type(),
                    right.get().0.data_type(),
                );
            }
        }
    }
}

/// Runs `measure` in a pool whose threads are the only ones counted.
fn counting(measure: impl FnOnce() + Send) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let pool = ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.broadcast(|_| IS_COUNTED.set(true));
    pool.install(measure);
    pool.broadcast(|_| IS_COUNTED.set(false));
}

#[test]
fn the_fused_kernels_allocate_only_the_result() {
    let mut generator = Generator::new(40);
    for (left, right) in [(F64, I64), (U64, F32), (F16, Kind::Int(8)), (Kind::Int(32), U64)] {
        let (a, b) = generator.near_ties(left, right, 256);
        let [a, b] = [a, b].map(|values| values.into_iter().cycle().take(ROWS).collect::<Vec<_>>());
        let plain = (left.array(&a, None), right.array(&b, None));
        let scalar = Column::of(right, &b[..1]).scalar(0);
        let nulls = |step| Some((0..ROWS).map(|row| row % step != 0).collect());
        let nullable = (left.array(&a, nulls(7)), right.array(&b, nulls(11)));
        counting(|| {
            assert_allocates(1, &plain.0, &plain.1);
            assert_allocates(1, &plain.0, &scalar);
            assert_allocates(2, &nullable.0, &nullable.1);
        });
    }
}

#[test]
fn encoded_columns_are_not_decoded_to_meet_a_scalar() {
    let values = Kind::Decimal(256, 0).array(&[Value::int(u128::MAX), Value::int(-1)], None);
    let keys = Int8Array::from_iter_values((0..ROWS).map(|row| (row % 2) as i8));
    let dictionary = DictionaryArray::new(keys, values.clone());
    let runs = RunArray::try_new(&Int32Array::from(vec![77, ROWS as i32]), &values).unwrap();
    let scalar = Column::of(F64, &[Value::f64(1.5)]).scalar(0);
    counting(|| {
        assert_allocates(4, &dictionary, &scalar);
        assert_allocates(4, &runs, &scalar);
    });
}

#[test]
fn rows_settled_before_the_slow_path_allocate_the_same_however_long_they_are() {
    let floats = F64.array(&[-1.0, f64::NAN, 1.5, f64::MAX].map(Value::f64), None);
    let [short, long] = [1_000, 200_000].map(|bits| {
        let integers = Kind::BigInt.array(&vec![Value::int(BigInt::from(1) << bits); 4], None);
        let mut bytes = 0;
        counting(|| {
            let before = ALLOCATED.load(Relaxed);
            exactcmp::lt(&floats, &integers).unwrap();
            bytes = ALLOCATED.load(Relaxed) - before;
        });
        bytes
    });
    assert!(long <= short, "{long} bytes against {short}");
}
