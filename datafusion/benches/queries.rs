//! Each query in an exact session, beside the same query in a plain one. Prints a Markdown table.

use std::fs::File;
use std::sync::Arc;
use std::time::Instant;

use datafusion::arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, RecordBatch};
use datafusion::arrow::datatypes::Int64Type;
use datafusion::datasource::MemTable;
use datafusion::error::Result;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::prelude::{ParquetReadOptions, SessionContext};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

const ROWS: usize = 1 << 24;
const BATCH_ROWS: usize = 8192;
const FIRST_ID: i64 = 1 << 60;
/// IDs this far apart are all floats, so both sessions give the same rows and do the same work.
const STEP: i64 = 256;
const SECONDS_PER_CASE: f64 = 6.0;

struct Case {
    name: &'static str,
    query: String,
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

fn cases(partners: &[usize]) -> [Case; 6] {
    let below = partners.iter().enumerate().filter(|(row, partner)| row < partner).count();
    let equal = partners.iter().enumerate().filter(|(row, partner)| row == *partner).count();
    let above = format!("WHERE i > {}.0", id(ROWS - ROWS / 4 - 1));
    let case = |name, query: &str, rows| Case {
        name,
        query: format!("SELECT count(*) FROM {query}"),
        rows,
    };
    [
        case("Filter, `i < f`", "t WHERE i < f", below),
        case("Filter, `i = f`", "t WHERE i = f", equal),
        Case {
            name: "Filter, `i < f`, with the rows returned",
            query: "SELECT i FROM t WHERE i < f".to_owned(),
            rows: below,
        },
        case("Filter against a literal", &format!("t {above}"), ROWS / 4),
        case("Filter against a literal, in Parquet", &format!("stored {above}"), ROWS / 4),
        case("Join", "t a JOIN t b ON a.i = b.f", ROWS),
    ]
}

async fn seconds(context: &SessionContext, case: &Case) -> Result<f64> {
    let start = Instant::now();
    let result = context.sql(&case.query).await?.collect().await?;
    let seconds = start.elapsed().as_secs_f64();
    let rows = match case.query.contains("count(*)") {
        true => result[0].column(0).as_primitive::<Int64Type>().value(0) as usize,
        false => result.iter().map(RecordBatch::num_rows).sum(),
    };
    assert_eq!(rows, case.rows, "{}", case.query);
    Ok(seconds)
}

#[tokio::main]
async fn main() -> Result<()> {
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
        context
            .register_parquet("stored", &path.to_string_lossy(), ParquetReadOptions::default())
            .await?;
    }

    println!("| DataFusion | Native, ms | Exact, ms | Exact / native |\n|---|--:|--:|--:|");
    for case in cases(&partners) {
        // Taking turns spreads a noisy neighbour over both.
        let (mut times, start) = ([Vec::new(), Vec::new()], Instant::now());
        while times[0].len() < 9 || start.elapsed().as_secs_f64() < SECONDS_PER_CASE {
            for (context, times) in contexts.iter().zip(&mut times) {
                times.push(seconds(context, &case).await?);
            }
        }
        let [native, exact] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            1e3 * times[times.len() / 2]
        });
        println!("| {} | {native:.1} | {exact:.1} | {:.2} |", case.name, exact / native);
    }
    Ok(())
}
