//! Each query in an exact session, beside the same query in a plain one.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::{
    ArrayRef, AsArray, Decimal128Array, Float64Array, Int64Array, RecordBatch,
};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::prelude::{ParquetReadOptions, SessionContext};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tokio::runtime::Runtime;

use crate::harness::{Case, Contender, Harness};

#[path = "../../benches/src/harness.rs"]
mod harness;
#[path = "../../benches/src/report.rs"]
mod report;

const ROWS: usize = 1 << 24;
const BATCH_ROWS: usize = 8192;
const FIRST_ID: i64 = 1 << 60;
/// IDs this far apart are all floats, so both sessions give the same rows and do the same work.
const STEP: i64 = 256;

struct Query {
    job: &'static str,
    sql: String,
    /// The count in a plain session, and in an exact one.
    counts: [usize; 2],
}

fn id(row: usize) -> i64 {
    FIRST_ID + STEP * row as i64
}

/// An ID that no float holds. It rounds to `id(partner)`: up for an odd partner, and down otherwise.
fn lost_id(partner: usize) -> i64 {
    id(partner) + if is_odd(partner) { -7 } else { 7 }
}

fn is_odd(partner: usize) -> bool {
    partner % 2 == 1
}

/// `i` ascends, and `f` is the ID of a random row, its partner. `lost` rounds to `f`, and `price` is
/// the row's number in cents, as `x` is the partner's. `some_f` and `some_price` have a null where
/// the partner is odd.
fn batches(partners: &[usize]) -> Result<Vec<RecordBatch>> {
    let batch = |(index, partners): (usize, &[usize])| {
        let rows = || (0..partners.len()).map(|row| index * BATCH_ROWS + row);
        let partners = || partners.iter().copied();
        let floats = || partners().map(|partner| id(partner) as f64);
        let kept = || partners().map(|partner| !is_odd(partner));
        let cents = |cents: Decimal128Array| cents.with_precision_and_scale(12, 2).map(Arc::new);
        let some_floats = kept().zip(floats()).map(|(is_kept, float)| is_kept.then_some(float));
        let some_prices = kept().zip(rows()).map(|(is_kept, row)| is_kept.then_some(row as i128));
        let amounts = partners().map(|partner| partner as f64 / 100.0);
        Ok(RecordBatch::try_from_iter([
            ("i", Arc::new(Int64Array::from_iter_values(rows().map(id))) as ArrayRef),
            ("f", Arc::new(Float64Array::from_iter_values(floats()))),
            ("lost", Arc::new(Int64Array::from_iter_values(partners().map(lost_id)))),
            ("some_f", Arc::new(Float64Array::from_iter(some_floats))),
            ("price", cents(rows().map(|row| row as i128).collect())?),
            ("some_price", cents(some_prices.collect())?),
            ("x", Arc::new(Float64Array::from_iter_values(amounts))),
        ])?)
    };
    partners.chunks(BATCH_ROWS).enumerate().map(batch).collect()
}

fn queries(partners: &[usize]) -> Vec<Query> {
    let count = |holds: fn(usize, usize) -> bool| {
        partners.iter().enumerate().filter(|&(row, &partner)| holds(row, partner)).count()
    };
    let below = count(|row, partner| row < partner);
    let above = format!("WHERE i > {}.0", id(ROWS - ROWS / 4 - 1));
    let query = |job, from: &str, counts| Query {
        job,
        sql: format!("SELECT count(*) FROM {from}"),
        counts,
    };
    let against_literal = "Filter against a literal, in memory and in Parquet";
    vec![
        query("Filter, BIGINT < DOUBLE", "t WHERE i < f", [below; 2]),
        query(against_literal, &format!("t {above}"), [ROWS / 4; 2]),
        query(against_literal, &format!("stored {above}"), [ROWS / 4; 2]),
        query("Join", "t a JOIN t b ON a.i = b.f", [ROWS; 2]),
        query(
            "Filter, BIGINT < DOUBLE, every row a tie",
            "t WHERE lost < f",
            [0, count(|_, partner| is_odd(partner))],
        ),
        query(
            "Filter, DECIMAL(12, 2) < DOUBLE",
            "t WHERE price < x + 0.005",
            [count(|row, partner| row <= partner); 2],
        ),
        query(
            "`coalesce` of DOUBLE and BIGINT",
            "t WHERE coalesce(some_f, i) < f",
            [count(|row, partner| is_odd(partner) && row < partner); 2],
        ),
        query(
            "`greatest` of DOUBLE and BIGINT",
            "t WHERE greatest(f, i) > f",
            [count(|row, partner| row > partner); 2],
        ),
        query(
            "`coalesce` of DECIMAL(12, 2) and DOUBLE",
            "t WHERE coalesce(some_price, x) < 80000.005",
            [count(|row, partner| (if is_odd(partner) { partner } else { row }) <= 8_000_000); 2],
        ),
    ]
}

fn contender<'a>(
    runtime: &'a Runtime,
    context: &'a SessionContext,
    sql: &'a str,
    expected: usize,
) -> Contender<'a> {
    let call = move || runtime.block_on(async { context.sql(sql).await?.collect().await });
    Contender::checked(ROWS, call, |result| {
        let count =
            result.expect("a valid query")[0].column(0).as_primitive::<Int64Type>().value(0);
        assert_eq!(count as usize, expected, "{sql}");
    })
}

fn main() -> Result<()> {
    let runtime = Runtime::new()?;
    let mut random = StdRng::seed_from_u64(7);
    let partners: Vec<_> = (0..ROWS).map(|_| random.random_range(0..ROWS)).collect();
    let batches = batches(&partners)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ids.parquet");
    let stored = |batch: &RecordBatch| batch.project(&[0, 1]);
    let mut writer =
        ArrowWriter::try_new(File::create(&path)?, stored(&batches[0])?.schema(), None)?;
    batches.iter().try_for_each(|batch| writer.write(&stored(batch)?))?;
    writer.close()?;

    let contexts = [SessionContext::new(), SessionContext::new()];
    exactcmp_datafusion::make_exact(&contexts[1]);
    for context in &contexts {
        let per_partition = batches.len().div_ceil(context.state().config().target_partitions());
        let partitions = batches.chunks(per_partition).map(<[_]>::to_vec).collect();
        context
            .register_table("t", Arc::new(MemTable::try_new(batches[0].schema(), partitions)?))?;
        let options = ParquetReadOptions::default();
        runtime.block_on(context.register_parquet("stored", &path.to_string_lossy(), options))?;
    }

    let mut harness = Harness::from_args();
    for (index, query) in queries(&partners).iter().enumerate() {
        let case = Case {
            group: "datafusion",
            name: index.to_string(),
            operator: "count".into(),
            rows: ROWS,
            job: query.job.into(),
            measurement_time: Duration::from_secs(3),
        };
        harness.measure(case, || {
            let [plain, exact] =
                [0, 1].map(|at| contender(&runtime, &contexts[at], &query.sql, query.counts[at]));
            (exact, vec![("A plain session", plain)])
        });
    }
    harness.report.print("DataFusion");
    Ok(())
}
