//! Seeded random queries. SQLite compares an integer with a float exactly.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float32Array, Float64Array, Int32Array, Int64Array};
use datafusion::prelude::SessionContext;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rusqlite::types::Value;
use rusqlite::{Connection, params};

use crate::support::*;

const ROWS: i64 = 24;
const INTEGERS: [i64; 13] =
    [0, 1, 2, 1 << 24, (1 << 24) + 1, P - 1, P, P + 1, P + 2, -P, -P - 1, i64::MAX, i64::MIN];
#[rustfmt::skip]
const FLOATS: [&str; 10] = [
    "0.0", "1.5", "2.0", "16777216.0", "9007199254740991.0", "9007199254740992.0", "9007199254740994.0",
    "-9007199254740992.0", "9223372036854775808.0", "-9223372036854775808.0",
];
const OPERATORS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];

/// Tables `a`, `b` and `c`, in both engines. In `b` the column `k` is a float, and elsewhere an integer.
fn load(random: &mut StdRng, contexts: [&SessionContext; 2], zero: f64) -> Connection {
    let sqlite = Connection::open_in_memory().unwrap();
    let floats: Vec<f64> =
        FLOATS.iter().map(|text| text.parse().unwrap()).chain([zero, f64::INFINITY]).collect();
    for (text, float) in FLOATS.iter().zip(&floats) {
        assert_eq!(
            sqlite.query_row(&format!("SELECT {text}"), [], |row| row.get::<_, f64>(0)).unwrap(),
            *float
        );
    }
    for name in ["a", "b", "c"] {
        fn column<T: Copy>(random: &mut StdRng, values: &[T]) -> Vec<Option<T>> {
            (0..ROWS)
                .map(|_| random.random_bool(0.88).then(|| *values.choose(random).unwrap()))
                .collect()
        }
        let (i, f) = (column(random, &INTEGERS), column(random, &floats));
        let s = column(random, &[0, 2, 1 << 24, (1 << 24) + 1]);
        // SQLite has no float32 to round a literal to, so none rounds to one of these.
        let g = column(random, &[0.0, 1.5, 16777216.0, (2 * P) as f32, i64::MAX as f32]);
        // With no declared types, SQLite converts nothing.
        sqlite.execute(&format!("CREATE TABLE {name} (id, i, f, s, g, k)"), []).unwrap();
        for n in 0..ROWS as usize {
            let k = if name == "b" { Value::from(f[n]) } else { Value::from(i[n]) };
            let row = params![n as i64, i[n], f[n], s[n], g[n], k];
            sqlite.execute(&format!("INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?)"), row).unwrap();
        }
        let (i, f): (ArrayRef, ArrayRef) =
            (Arc::new(Int64Array::from(i)), Arc::new(Float64Array::from(f)));
        let batch = table([
            ("id", Arc::new(Int64Array::from_iter_values(0..ROWS)) as ArrayRef),
            ("k", if name == "b" { f.clone() } else { i.clone() }),
            ("i", i),
            ("f", f),
            ("s", Arc::new(Int32Array::from(s))),
            ("g", Arc::new(Float32Array::from(g))),
        ]);
        for context in contexts {
            context.register_batch(name, batch.clone()).unwrap();
        }
    }
    sqlite
}

fn sqlite_rows(sqlite: &Connection, query: &str) -> Vec<String> {
    let mut statement = sqlite.prepare(query).unwrap_or_else(|error| panic!("{query}: {error}"));
    let width = statement.column_count();
    let rows = statement.query_map([], |row| {
        let cell = |index| {
            row.get_unwrap::<_, Option<i64>>(index).map_or("null".to_owned(), |n| n.to_string())
        };
        Ok((0..width).map(cell).collect::<Vec<_>>().join(","))
    });
    let mut rows: Vec<_> = rows.unwrap().map(Result::unwrap).collect();
    rows.sort();
    rows
}

struct Queries(StdRng);

impl Queries {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn column(&mut self, table: &str) -> String {
        format!("{table}.{}", self.pick(&["i", "i", "f", "f", "s", "g"]))
    }

    /// A column of each table, of which one is an integer and the other a float.
    fn mixed(&mut self, left: &str, right: &str) -> (String, String) {
        let (ours, theirs) = self.pick(&[("i", "f"), ("f", "i"), ("s", "g"), ("g", "i")]);
        (format!("{left}.{ours}"), format!("{right}.{theirs}"))
    }

    fn literal(&mut self) -> String {
        match self.0.random_range(0..15) {
            0 => "NULL".to_owned(),
            1..8 => self.pick(&INTEGERS).to_string(),
            _ => self.pick(&FLOATS).to_owned(),
        }
    }

    fn value(&mut self, table: &str) -> String {
        if self.0.random_bool(0.5) { self.column(table) } else { self.literal() }
    }

    fn condition(&mut self, table: &str, depth: u32) -> String {
        let (x, y, z) = (self.column(table), self.value(table), self.value(table));
        let (not, operator) = (self.pick(&["", "NOT "]), self.pick(&OPERATORS));
        match self.0.random_range(0..if depth == 0 { 9 } else { 13 }) {
            0 => format!("{x} {operator} {y}"),
            1 => format!("{y} {operator} {x}"),
            2 => format!("({x} IS {not}DISTINCT FROM {y})"),
            3 => format!("{x} {not}BETWEEN {y} AND {z}"),
            4 => format!("{x} {not}IN ({y}, {z})"),
            5 => {
                let items: Vec<_> =
                    (0..self.0.random_range(1..8)).map(|_| self.literal()).collect();
                format!("{x} {not}IN ({})", items.join(", "))
            }
            6 => format!("CASE {x} WHEN {y} THEN 1 WHEN {z} THEN 2 END = {}", self.pick(&[1, 2])),
            7 => format!("NULLIF({x}, {y}) IS {not}NULL"),
            8 => format!("NULLIF({x}, {y}) {operator} {z}"),
            9 => format!("NOT ({})", self.condition(table, depth - 1)),
            10 => format!("CASE WHEN {} THEN 1 ELSE 0 END = 0", self.condition(table, depth - 1)),
            _ => {
                let [first, second] = [(); 2].map(|()| self.condition(table, depth - 1));
                format!("(({first}) {} ({second}))", self.pick(&["AND", "OR"]))
            }
        }
    }

    fn on_one_table(&mut self) -> String {
        let condition = self.condition("a", 2);
        match self.0.random_range(0..5) {
            0 | 1 => format!("SELECT id FROM a WHERE {condition}"),
            2 | 3 => format!("SELECT id, CAST(({condition}) AS INTEGER) FROM a"),
            _ => format!("SELECT count(*) FROM a GROUP BY ({condition})"),
        }
    }

    fn join(&mut self) -> String {
        let ((x, y), (u, v)) = (self.mixed("a", "b"), self.mixed("b", "c"));
        let (side, operator) = (self.pick(&["", "LEFT", "RIGHT", "FULL"]), self.pick(&OPERATORS));
        let join = format!("SELECT a.id, b.id FROM a {side} JOIN b");
        match self.0.random_range(0..9) {
            0 => format!("{join} ON {x} = {y}"),
            1 => format!("{join} ON {x} = {y} AND {} {operator} {u}", self.column("a")),
            2 => format!("{join} ON {x} {operator} {y} OR {}", self.condition("b", 0)),
            3 => format!("{join} ON ({x} IS NOT DISTINCT FROM {y})"),
            4 => format!("{join} ON NOT ({x} = {y} AND a.id < 12)"),
            5 => format!("{join} USING (k)"),
            6 => format!(
                "SELECT l, r FROM (SELECT id AS l, {x} AS v FROM a) p NATURAL {side} JOIN (SELECT id AS r, {y} AS v FROM b) q"
            ),
            7 => format!("SELECT a.id, b.id, c.id FROM a, c, b WHERE {x} = {y} AND {u} = {v}"),
            _ => format!("{join} ON {x} = {y} WHERE {}", self.condition("b", 0)),
        }
    }

    /// For DataFusion, and for SQLite, which has no ANY or ALL.
    fn subquery(&mut self) -> [String; 2] {
        let ((x, y), (u, v)) = (self.mixed("a", "b"), self.mixed("a", "b"));
        let (not, operator) = (self.pick(&["", "NOT "]), self.pick(&OPERATORS));
        let rows = format!(
            "FROM b WHERE {}",
            self.pick(&[
                "b.id < 3",
                "b.id >= 0",
                "b.id < 0",
                "b.f IS NOT NULL AND b.i IS NOT NULL AND b.g IS NOT NULL"
            ])
        );
        let set = self.pick(&["INTERSECT", "EXCEPT"]);
        let matching = |test| format!("EXISTS (SELECT 1 {rows} AND ({x} {operator} {y}) {test})");
        let any = format!("SELECT id FROM a WHERE {x} {operator} ANY (SELECT {y} {rows})");
        let same = match self.0.random_range(0..11) {
            0 => return [any, format!("SELECT id FROM a WHERE {}", matching("IS TRUE"))],
            1 => {
                return [
                    any.replace("ANY", "ALL"),
                    format!("SELECT id FROM a WHERE NOT {}", matching("IS NOT TRUE")),
                ];
            }
            2 | 3 => format!("SELECT id FROM a WHERE {x} {not}IN (SELECT {y} {rows})"),
            4 => format!("SELECT id FROM a WHERE a.id = 0 OR {not}({x} IN (SELECT {y} {rows}))"),
            5 => format!("SELECT id FROM a WHERE {not}EXISTS (SELECT 1 {rows} AND {x} = {y})"),
            6 => format!("SELECT id, (SELECT count(*) {rows} AND {y} = {x}) FROM a"),
            7 => format!("SELECT id FROM a WHERE {x} {operator} (SELECT max({y}) {rows})"),
            8 => format!("SELECT id FROM a WHERE {x} IN (SELECT {y} {rows} AND {u} = {v})"),
            9 => format!(
                "SELECT count(*) FROM (SELECT {x} AS p, {u} AS q FROM a {set} SELECT {y} AS p, {v} AS q {rows}) t"
            ),
            _ => format!("SELECT a.i FROM a {set} SELECT b.f {rows}"),
        };
        [same.clone(), same]
    }
}

fn for_both(query: String) -> [String; 2] {
    [query.clone(), query]
}

async fn check(seed: u64, count: usize, zero: f64, query: impl Fn(&mut Queries) -> [String; 2]) {
    let (mut queries, ours, native) = (Queries(StdRng::seed_from_u64(seed)), exact(), native());
    let sqlite = load(&mut queries.0, [&ours, &native], zero);
    let mut natively_wrong = 0;
    for _ in 0..count {
        let [query, for_sqlite] = query(&mut queries);
        let expected = sqlite_rows(&sqlite, &for_sqlite);
        assert_eq!(rows(&ours, &query).await, expected, "{query}");
        if natively_wrong < 10 {
            natively_wrong +=
                usize::from(try_rows(&native, &query).await.is_ok_and(|rows| rows != expected));
        }
    }
    assert_eq!(natively_wrong, 10, "the data has too few near ties");
}

#[tokio::test]
async fn expressions() {
    // The engine's own CASE and NULLIF tell -0.0 from 0.0, even where nothing is coerced.
    check(1, 800, 0.0, |queries| for_both(queries.on_one_table())).await;
}

#[tokio::test]
async fn joins() {
    check(2, 300, -0.0, |queries| for_both(queries.join())).await;
}

#[tokio::test]
async fn subqueries_and_set_operations() {
    check(3, 300, -0.0, Queries::subquery).await;
}
