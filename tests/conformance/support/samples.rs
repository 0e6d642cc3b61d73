//! A column of every type and encoding, with many values in common, and the oracle's view of them.

use std::sync::{Arc, LazyLock};

use arrow_array::{Array, NullArray};
use exactcmp::{NanRule, Number, Options};
use num_bigint::BigInt;

use super::check::NAN_RULES;
use super::column::Column;
use super::generate::Generator;
use super::kind::{F16, F32, F64, I64, Kind, NARROW, U64, WIDE};
use super::machine::engines;
use super::oracle::{Value, Width};

const ROWS: usize = 131;

pub fn kinds() -> Vec<Kind> {
    let decimals = [(32, 0), (64, 0), (128, -40), (256, 70)];
    [&NARROW[..], &WIDE, &decimals.map(|(bits, scale)| Kind::Decimal(bits, scale))].concat()
}

pub fn anchors() -> Vec<Value> {
    let powers = [7, 8, 16, 31, 53, 63, 64, 127, 128, 255].map(|power| BigInt::from(1) << power);
    let integers = powers.into_iter().flat_map(|power: BigInt| [-&power, power]).map(Value::int);
    let floats = [0.0, -0.0, -1.0, 0.25, 1e3, 1e22, f64::NAN, -f64::NAN, f64::INFINITY];
    let decimals = [(1, -1), (-1999, -2), (1, 45), (i64::MAX, 0)];
    let decimals = decimals.map(|(digits, power)| Value::Scaled(digits.into(), power));
    integers
        .chain(floats.map(Value::f64))
        .chain([Value::f64(-f64::INFINITY)])
        .chain(decimals)
        .collect()
}

/// With nulls, and sliced.
pub fn sample(generator: &mut Generator, kind: Kind, rows: usize) -> Column {
    let anchors = anchors();
    let value = |_| match anchors.get(generator.below(anchors.len() + 6)) {
        Some(anchor) => generator.near(kind, anchor),
        None => generator.value(kind),
    };
    let values: Vec<_> = (0..rows + 3).map(value).collect();
    generator.nullable(kind, &values).slice(3, rows)
}

fn columns() -> Vec<Column> {
    let mut generator = Generator::new(500);
    let picks: Vec<_> = (0..ROWS).map(|row| (row % 9 != 2).then(|| generator.below(60))).collect();
    let mut plain = |kind| sample(&mut generator, kind, ROWS);
    let mut columns: Vec<_> = kinds().into_iter().map(&mut plain).collect();
    let nulls = Column::new(Arc::new(NullArray::new(ROWS)), vec![None; ROWS]);
    let [a, b, c, d, e] = [F64, I64, U64, Kind::BigDecimal, F16].map(&mut plain);
    let mixed = Column::union(&[&a, &b, &c, &d, &e, &nulls], true);
    for values in [&plain(F32), &c, &plain(Kind::BigInt), &mixed] {
        columns.push(values.dictionary(&picks).slice(2, ROWS - 2));
        columns.push(values.runs().slice(4, ROWS));
    }
    columns.push(Column::union(&[&a.dictionary(&picks), &b], false).slice(1, ROWS - 1));
    columns.extend([a.slice(5, 0), d.slice(0, 0), b.runs().slice(7, 0), mixed.slice(ROWS, 0)]);
    columns.extend([mixed, nulls]);
    columns
}

pub struct Sample {
    pub column: Column,
    /// Each row's place among the distinct values of all samples, with NaN last.
    pub ranks: Vec<Option<usize>>,
}

pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let columns = columns();
    let mut values: Vec<Value> = columns.iter().flat_map(|c| c.cells.clone()).flatten().collect();
    values.sort_by(Value::order);
    values.dedup_by(|a, b| a.order(b).is_eq());
    let rank = |value: &Value| values.binary_search_by(|known| known.order(value)).unwrap();
    let ranked = |column: Column| Sample {
        ranks: column.cells.iter().map(|cell| cell.as_ref().map(rank)).collect(),
        column,
    };
    columns.into_iter().map(ranked).collect()
});

impl Sample {
    pub fn array(&self) -> &dyn Array {
        &self.column.array
    }

    /// Equal exactly when the rows match. `None` matches nothing.
    pub fn keys(&self, nan: NanRule) -> Vec<Option<usize>> {
        let matches = |cell: &Option<Value>| {
            nan == NanRule::Greatest || !cell.as_ref().is_some_and(Value::is_nan)
        };
        let rows = self.ranks.iter().zip(&self.column.cells);
        rows.map(|(rank, cell)| rank.filter(|_| matches(cell))).collect()
    }
}

/// Every engine under both NaN rules, round and round.
pub fn settings() -> impl Iterator<Item = (Options, NanRule)> {
    let both = |options: Options| NAN_RULES.map(|nan| (options.with_nan(nan), nan));
    engines().into_iter().flat_map(both).cycle()
}

/// What a row of a result stores.
pub fn read(array: &dyn Array, row: usize) -> Option<Value> {
    let number = Number::from_row(array, row).unwrap()?;
    Some(match number.as_decimal() {
        Some((unscaled, exponent)) => Value::Scaled(unscaled.clone(), exponent),
        None => Value::Float(number.as_float().unwrap(), Width::F64),
    })
}
