//! Each query in an exact session, beside the same query in a plain one.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch};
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
    rows: usize,
}

fn id(row: usize) -> i64 {
    FIRST_ID + STEP * row as i64
}

/// `i` ascends, and `f` is the ID of a random row.
fn batches(partners: &[usize]) -> Result<Vec<RecordBatch>> {
    let batch = |(index, partners): (usize, &[usize])| {
        let integers = Int64Array::from_iter_values(
            (0..partners.len()).map(|row| id(index * BATCH_ROWS + row)),
        );
        let floats = Float64Array::from_iter_values(partners.iter().map(|&row| id(row) as f64));
        Ok(RecordBatch::try_from_iter([
            ("i", Arc::new(integers) as ArrayRef),
            ("f", Arc::new(floats)),
        ])?)
    };
    partners.chunks(BATCH_ROWS).enumerate().map(batch).collect()
}

fn queries(partners: &[usize]) -> [Query; 4] {
    let below = partners.iter().enumerate().filter(|(row, partner)| row < partner).count();
    let above = format!("WHERE i > {}.0", id(ROWS - ROWS / 4 - 1));
    let query =
        |job, from: &str, rows| Query { job, sql: format!("SELECT count(*) FROM {from}"), rows };
    let against_literal = "Filter against a literal, in memory and in Parquet";
    [
        query("Filter, BIGINT < DOUBLE", "t WHERE i < f", below),
        query(against_literal, &format!("t {above}"), ROWS / 4),
        query(against_literal, &format!("stored {above}"), ROWS / 4),
        query("Join", "t a JOIN t b ON a.i = b.f", ROWS),
    ]
}

fn contender<'a>(
    runtime: &'a Runtime,
    context: &'a SessionContext,
    query: &'a Query,
) -> Contender<'a> {
    let call = move || runtime.block_on(async { context.sql(&query.sql).await?.collect().await });
    Contender::checked(ROWS, call, |result| {
        let count =
            result.expect("a valid query")[0].column(0).as_primitive::<Int64Type>().value(0);
        assert_eq!(count as usize, query.rows, "{}", query.sql);
    })
}

fn main() -> Result<()> {
    let runtime = Runtime::new()?;
    let mut random = StdRng::seed_from_u64(7);
    let partners: Vec<_> = (0..ROWS).map(|_| random.random_range(0..ROWS)).collect();
    let batches = batches(&partners)?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("ids.parquet");
    let mut writer = ArrowWriter::try_new(File::create(&path)?, batches[0].schema(), None)?;
    batches.iter().try_for_each(|batch| writer.write(batch))?;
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
            let [plain, exact] = contexts.each_ref().map(|each| contender(&runtime, each, query));
            (exact, vec![("A plain session", plain)])
        });
    }
    harness.report.print("DataFusion");
    Ok(())
}
