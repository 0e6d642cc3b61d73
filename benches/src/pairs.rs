//! Every pair of primitive types, as two columns and as a column and a scalar.

use std::cell::LazyCell;
use std::time::Duration;

use arrow_array::{ArrayRef, Scalar};
use arrow_schema::DataType::{self, *};

use crate::contenders::{ARROW, arrow_promotion, exact, one_thread};
use crate::harness::{Case, Harness};
use crate::oracle::{Answers, Op, Value};
use crate::workloads::{Halves, column_of, shared_numbers};

const ROWS: usize = 1 << 20;
/// Every type holds 100, so no case is settled by the range of the column's type.
const SCALAR: Halves = Halves(200);

static TYPES: [(&str, DataType); 11] = [
    ("f16", Float16),
    ("f32", Float32),
    ("f64", Float64),
    ("i8", Int8),
    ("i16", Int16),
    ("i32", Int32),
    ("i64", Int64),
    ("u8", UInt8),
    ("u16", UInt16),
    ("u32", UInt32),
    ("u64", UInt64),
];

const COLUMNS: (&str, &str) = ("pairs/columns", "Every pair of the 11 primitive types");
const SCALARS: (&str, &str) = ("pairs/scalar", "The same, with a scalar");

struct Column {
    array: ArrayRef,
    values: Vec<Value>,
}

impl Column {
    fn new(numbers: &[Halves], data_type: &DataType) -> Self {
        let array = column_of(numbers, data_type);
        let values = Value::all_of(&array);
        Self { array, values }
    }
}

/// The exact answers, and those after promotion to `common`.
fn answers(
    rows: impl Iterator<Item = (Value, Value)> + Clone,
    common: &DataType,
) -> (Answers, Answers) {
    let exact = Answers::new(rows.clone().map(|(left, right)| left.exact_cmp(right)));
    // Any other common type holds both sides exactly.
    let promoted = match common {
        Float64 => {
            Answers::new(rows.map(|(left, right)| left.promoted().partial_cmp(&right.promoted())))
        }
        _ => exact.repeat(1),
    };
    (exact, promoted)
}

pub fn run(harness: &mut Harness) {
    let options = one_thread();
    let numbers = LazyCell::new(|| shared_numbers(ROWS));
    let case = |(group, job): (_, &str), left: &str, right: &str, op: Op| Case {
        group,
        name: format!("{left}-{right}"),
        operator: op.to_string(),
        rows: ROWS,
        job: job.into(),
        measurement_time: Duration::from_millis(60),
    };

    for (index, (left_name, left_type)) in TYPES.iter().enumerate() {
        let left = LazyCell::new(|| Column::new(&numbers.0, left_type));

        for (right_name, right_type) in &TYPES[index..] {
            let common = common_type(left_type, right_type);
            let right = LazyCell::new(|| Column::new(&numbers.1, right_type));
            let answers = LazyCell::new(|| {
                answers(left.values.iter().copied().zip(right.values.iter().copied()), &common)
            });
            for op in Op::ALL {
                harness.measure(case(COLUMNS, left_name, right_name, op), || {
                    let (left, right) = (&left.array, &right.array);
                    let arrow =
                        (ARROW, arrow_promotion(common.clone(), op, left, right, &answers.1));
                    (exact(options, op, left, right, &answers.0), vec![arrow])
                });
            }
        }

        for (right_name, right_type) in &TYPES {
            let common = common_type(left_type, right_type);
            let Column { array, values } = Column::new(&[SCALAR], right_type);
            let scalar = Scalar::new(array);
            // Arrow is given its scalar already in the common type.
            let cast_scalar = Scalar::new(column_of(&[SCALAR], &common));
            let answers = LazyCell::new(|| {
                answers(left.values.iter().map(|&left| (left, values[0])), &common)
            });
            for op in Op::ALL {
                harness.measure(case(SCALARS, left_name, right_name, op), || {
                    let left = &left.array;
                    let arrow = (
                        ARROW,
                        arrow_promotion(common.clone(), op, left, &cast_scalar, &answers.1),
                    );
                    (exact(options, op, left, &scalar, &answers.0), vec![arrow])
                });
            }
        }
    }
}

/// NumPy's `promote_types`: the smallest type that holds both, or else Float64.
fn common_type(left: &DataType, right: &DataType) -> DataType {
    [Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float16, Float32]
        .into_iter()
        .find(|wide| holds(wide, left) && holds(wide, right))
        .unwrap_or(Float64)
}

fn holds(wide: &DataType, narrow: &DataType) -> bool {
    let kind = |data_type: &DataType| (data_type.is_floating(), data_type.is_signed_integer());
    // Unsigned, signed, float: each kind holds the ones before it, given more bits.
    (kind(wide) == kind(narrow) && wide.primitive_width() == narrow.primitive_width())
        || (kind(wide) >= kind(narrow) && wide.primitive_width() > narrow.primitive_width())
}
