//! Mixed columns (unions), dictionaries and run-end encoding, alone and nested.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{ArrowNativeType, NullBuffer};
use exactcmp::Number;

use crate::casts::check_cast;
use crate::entry_points::number;
use crate::hashes::check_hashes;
use crate::rounding::check_promote;
use crate::support::check::{Rotation, check};
use crate::support::column::Column;
use crate::support::generate::Generator;
use crate::support::kind::{F16, F32, F64, I64, Kind, U64, field};
use crate::support::oracle::{Relation, Value, Verdict};

const ROWS: usize = 150;
const MEMBERS: [Kind; 7] =
    [F64, I64, F32, U64, Kind::Decimal(128, 2), Kind::BigInt, Kind::UInt(128)];

/// Builds columns whose values cluster around a few anchors, so that any two often nearly tie.
struct Encoder {
    generator: Generator,
    anchors: Vec<Value>,
}

type Build<'a> = &'a dyn Fn(&mut Encoder, usize) -> Column;

impl Encoder {
    fn new(seed: u64) -> Self {
        let anchors = vec![
            Value::int((1_i64 << 53) + 1),
            Value::int(u64::MAX),
            Value::Scaled((-1).into(), -1),
            Value::f64(f64::NAN),
        ];
        Self { generator: Generator::new(seed), anchors }
    }

    /// With nulls. Sliced, like every column built here, so that children have offsets too.
    fn plain(&mut self, kind: Kind, rows: usize) -> Column {
        let anchors: Vec<_> =
            (0..rows + 1).map(|_| self.anchors[self.generator.below(4)].clone()).collect();
        let values = self.generator.all_near(kind, &anchors);
        self.generator.nullable(kind, &values).slice(1, rows)
    }

    fn dictionary<K: ArrowDictionaryKeyType>(&mut self, rows: usize, values: Build) -> Column {
        let values = values(self, 20);
        let valid: NullBuffer = (0..rows + 3).map(|_| self.generator.below(8) != 0).collect();
        // A key beneath a null may point outside the values.
        let key = |valid| self.generator.below(if valid { 20 } else { 100 });
        let keys: Vec<usize> = valid.iter().map(key).collect();
        let cell = |(&key, valid): (&usize, bool)| valid.then(|| values.cells[key].clone())?;
        let cells = keys.iter().zip(&valid).map(cell).collect();
        let keys = keys.into_iter().map(K::Native::usize_as).collect();
        let array = DictionaryArray::<K>::new(PrimitiveArray::new(keys, Some(valid)), values.array);
        Column::new(Arc::new(array), cells).slice(3, rows)
    }

    fn runs<R: RunEndIndexType>(&mut self, rows: usize, values: Build) -> Column {
        let mut ends = vec![3];
        while ends[ends.len() - 1] < rows + 6 {
            ends.push(ends[ends.len() - 1] + [1, 1, 1, 2, 3, 4, 9, 66][self.generator.below(8)]);
        }
        let values = values(self, ends.len());
        let mut cells = vec![];
        for (&end, cell) in ends.iter().zip(&values.cells) {
            cells.resize(end, cell.clone());
        }
        let ends = PrimitiveArray::from_iter_values(ends.into_iter().map(R::Native::usize_as));
        let array = RunArray::<R>::try_new(&ends, &values.array).unwrap();
        Column::new(Arc::new(array), cells).slice(4, rows)
    }

    /// Type ids are neither consecutive nor ascending, and dense rows may share a value.
    fn union(&mut self, rows: usize, dense: bool, members: &[Build]) -> Column {
        let type_id = |member: usize| 127 - 9 * member as i8;
        let stored = if dense { 30 } else { rows + 2 };
        let children: Vec<Column> = members.iter().map(|build| build(self, stored)).collect();
        let picks: Vec<(usize, usize)> = (0..rows + 2)
            .map(|row| (self.generator.below(members.len()), row * stored / (rows + 2)))
            .collect();
        let member_field = |(member, child): (usize, &Column)| {
            (type_id(member), field(&member.to_string(), child.array.data_type()))
        };
        let array = UnionArray::try_new(
            children.iter().enumerate().map(member_field).collect(),
            picks.iter().map(|&(member, _)| type_id(member)).collect(),
            dense.then(|| picks.iter().map(|&(_, offset)| offset as i32).collect()),
            children.iter().map(|child| child.array.clone()).collect(),
        );
        let cells = picks.iter().map(|&(member, offset)| children[member].cells[offset].clone());
        Column::new(Arc::new(array.unwrap()), cells.collect()).slice(2, rows)
    }

    fn mixed(&mut self, rows: usize, dense: bool, kinds: &[Kind]) -> Column {
        let builds: Vec<_> = kinds.iter().map(|&kind| plain(kind)).collect();
        self.union(rows, dense, &builds.iter().map(|build| build as Build).collect::<Vec<_>>())
    }
}

fn plain(kind: Kind) -> impl Fn(&mut Encoder, usize) -> Column {
    move |encoder, rows| encoder.plain(kind, rows)
}

fn nulls(_: &mut Encoder, rows: usize) -> Column {
    Column::new(Arc::new(NullArray::new(rows)), vec![None; rows])
}

/// Against plain columns, scalars and each other; as scalars; sliced; empty.
fn check_encoded(encoder: &mut Encoder, columns: &[Column]) {
    let mut rotation = Rotation::default();
    for column in columns {
        assert!(exactcmp::is_numeric(column.array.data_type()));
        for kind in [F64, I64] {
            check(column, &encoder.plain(kind, ROWS));
        }
        for other in MEMBERS.map(|kind| encoder.plain(kind, ROWS)).iter().chain(columns) {
            rotation.check(column, other);
            for row in [0, 70, ROWS - 1] {
                rotation.check(column, &other.scalar(row));
                rotation.check(&column.scalar(row), other);
            }
            rotation.check(&column.slice(67, 65), &other.slice(1, 65));
            rotation.check(&column.slice(9, 0), &other.slice(ROWS, 0));
        }
        check_promote(column);
        check_unary(column);
        check_unary(&column.slice(67, 3));
        for (row, cell) in column.cells.iter().enumerate() {
            let actual = Number::from_row(&column.array, row).unwrap();
            match (actual, cell) {
                (Some(actual), Some(cell)) if cell.is_nan() => {
                    assert_eq!(actual.to_string(), "nan")
                }
                (actual, cell) => assert_eq!(actual, cell.as_ref().map(number), "row {row}"),
            }
        }
    }
}

/// Hashes, casts, joins, keys and sets take whatever the comparisons take.
fn check_unary(column: &Column) {
    check_hashes(column);
    check_cast(column, F64);
    let is_equal = |a: usize, b: usize| {
        let verdict = Verdict::of(column.cells[a].as_ref(), column.cells[b].as_ref());
        verdict.relation == Relation::Ordered(Ordering::Equal)
    };
    let rows = || 0..column.len();
    let pairs = rows().flat_map(|a| rows().map(move |b| (a, b))).filter(|&(a, b)| is_equal(a, b));
    let (left, right): (Vec<_>, Vec<_>) = pairs.map(|(a, b)| (a as i64, b as i64)).unzip();
    let array = column.array.as_ref();
    let joined = exactcmp::join_indices(&[array], &[array], exactcmp::JoinKind::Inner).unwrap();
    assert_eq!(joined, (left.into(), right.into()));

    let keys = exactcmp::key(array).unwrap();
    let key = |row| keys.is_valid(row).then(|| keys.value(row));
    let found = exactcmp::isin(array, &array.slice(0, 1)).unwrap();
    for row in rows() {
        assert_eq!(key(row).is_some() && key(row) == key(0), is_equal(row, 0));
        let expected = column.cells[row].as_ref().map(|_| is_equal(row, 0));
        assert_eq!(found.is_valid(row).then(|| found.value(row)), expected);
    }
}

#[test]
fn dense_and_sparse_unions() {
    let mut encoder = Encoder::new(90);
    let mut columns = vec![];
    for dense in [true, false] {
        columns.push(encoder.mixed(ROWS, dense, &[I64, F64]));
        columns.push(encoder.mixed(ROWS, dense, &MEMBERS));
        columns.push(encoder.mixed(ROWS, dense, &[F16]));
        columns.push(encoder.union(ROWS, dense, &[&nulls, &plain(F64), &plain(F64)]));
    }
    check_encoded(&mut encoder, &columns);
}

#[test]
fn dictionaries_with_every_key_type() {
    let mut encoder = Encoder::new(91);
    let columns = [
        encoder.dictionary::<Int8Type>(ROWS, &plain(F64)),
        encoder.dictionary::<Int16Type>(ROWS, &plain(I64)),
        encoder.dictionary::<Int32Type>(ROWS, &plain(Kind::BigInt)),
        encoder.dictionary::<Int64Type>(ROWS, &plain(Kind::Decimal(64, 1))),
        encoder.dictionary::<UInt8Type>(ROWS, &plain(F32)),
        encoder.dictionary::<UInt16Type>(ROWS, &plain(U64)),
        encoder.dictionary::<UInt32Type>(ROWS, &plain(Kind::Int(128))),
        encoder.dictionary::<UInt64Type>(ROWS, &nulls),
    ];
    check_encoded(&mut encoder, &columns);
}

#[test]
fn a_dictionary_of_null_keys_may_have_no_values() {
    let mut encoder = Encoder::new(92);
    let array = DictionaryArray::new(Int32Array::new_null(ROWS), I64.array(&[], None));
    check_encoded(&mut encoder, &[Column::new(Arc::new(array), vec![None; ROWS])]);
}

#[test]
fn runs_with_every_end_type() {
    let mut encoder = Encoder::new(93);
    let columns = [
        encoder.runs::<Int16Type>(ROWS, &plain(F64)),
        encoder.runs::<Int32Type>(ROWS, &plain(I64)),
        encoder.runs::<Int64Type>(ROWS, &plain(Kind::Decimal(256, 1))),
        encoder.runs::<Int32Type>(ROWS, &plain(Kind::BigInt)),
        encoder.runs::<Int32Type>(ROWS, &nulls),
    ];
    check_encoded(&mut encoder, &columns);
}

#[test]
fn encodings_inside_encodings() {
    let mut encoder = Encoder::new(94);
    let dictionary: Build = &|e, rows| e.dictionary::<Int8Type>(rows, &plain(I64));
    let runs: Build = &|e, rows| e.runs::<Int32Type>(rows, &plain(F64));
    let mixed: Build = &|e, rows| e.mixed(rows, true, &[U64, F32, Kind::BigDecimal]);
    let mut columns = vec![];
    for inner in [dictionary, runs, mixed] {
        columns.push(encoder.dictionary::<Int32Type>(ROWS, inner));
        columns.push(encoder.runs::<Int64Type>(ROWS, inner));
    }
    for dense in [true, false] {
        columns.push(encoder.union(ROWS, dense, &[dictionary, runs, mixed]));
    }
    check_encoded(&mut encoder, &columns);
}

#[test]
fn encoded_columns_longer_than_a_task() {
    let mut encoder = Encoder::new(95);
    let rows = 12_289;
    let mixed = encoder.mixed(rows, true, &[I64, F64, Kind::BigInt]);
    let dictionary = encoder.dictionary::<Int32Type>(rows, &plain(F64));
    let runs = encoder.runs::<Int32Type>(rows, &plain(I64));
    let mut rotation = Rotation::default();
    for (left, right) in [(&mixed, &dictionary), (&dictionary, &runs), (&runs, &mixed)] {
        rotation.check(left, right);
        rotation.check(left, &encoder.plain(F64, 1).scalar(0));
    }
}
