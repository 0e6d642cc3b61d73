//! The queries of TPC-H and TPC-DS give their plain results.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::kernels::substring::substring;
use datafusion::arrow::compute::{DatePart, date_part};
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::Result;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult};
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarUDF, Volatility, create_udf, lit};
use datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};

use crate::support::*;

#[tokio::test]
async fn tpc_h() {
    check("tpch", 22).await;
}

#[tokio::test]
async fn tpc_ds() {
    check("tpcds", 99).await;
}

fn skip(suite: &str, why: &str) {
    // Unlike `eprintln!`, this is not captured by the test harness.
    let _ = writeln!(std::io::stderr(), "SKIPPED {suite}: {why}");
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

async fn check(suite: &str, count: usize) {
    let Some(data) = std::env::var_os("EXACTCMP_TEST_DATA").filter(|name| !name.is_empty()) else {
        return skip(suite, "EXACTCMP_TEST_DATA is not set");
    };
    let folder = tempfile::tempdir().unwrap();
    let mut generator = Command::new("tpcgen-cli");
    match generator.args([suite, "parquet", "-q", "-s", "0.01", "-o"]).arg(folder.path()).status() {
        Ok(status) => assert!(status.success()),
        Err(error) => return skip(suite, &format!("cannot run tpcgen-cli: {error}")),
    }
    // With one partition, floats are summed in the same order each time.
    let [ours, plain] = [(); 2].map(|()| {
        let mut context =
            SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
        context.register_expr_planner(Arc::new(SubstringAndYear::new())).unwrap();
        context
    });
    exactcmp_datafusion::make_exact(&ours);
    for path in files(folder.path(), "parquet") {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let options = ParquetReadOptions::default();
        plain.register_parquet(name, path.to_str().unwrap(), options).await.unwrap();
        ours.register_table(name, plain.table_provider(name).await.unwrap()).unwrap();
    }

    let (queries, mut changed) = (files(&repository().join(data).join(suite), "sql"), 0);
    assert_eq!(queries.len(), count);
    for path in queries {
        let text = in_dialect(&std::fs::read_to_string(&path).unwrap());
        for query in text.split(';').filter(|it| it.to_lowercase().contains("select")) {
            if analyzed(&ours, query).await != analyzed(&plain, query).await {
                changed += 1;
                assert_eq!(rows(&ours, query).await, rows(&plain, query).await, "{path:?}");
            }
        }
    }
    assert!(changed > 0, "no query compares a decimal with a float");
}

/// DataFusion's parser does not take `date + 30 days`.
fn in_dialect(text: &str) -> String {
    [14, 30, 60, 90].iter().fold(text.to_owned(), |text, days| {
        text.replace(&format!(" {days} days"), &format!(" INTERVAL '{days}' DAY"))
    })
}

/// The plan once its types are settled. All that follows is the same in both sessions.
async fn analyzed(context: &SessionContext, query: &str) -> String {
    let frame = context.sql(query).await.unwrap_or_else(|error| panic!("{query}: {error}"));
    let (state, plan) = frame.into_parts();
    let plan = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {});
    plan.unwrap().display_indent().to_string()
}

/// The two functions that the queries need from features of DataFusion that we do not build.
#[derive(Debug)]
struct SubstringAndYear {
    substring: ScalarUDF,
    year: ScalarUDF,
}

impl SubstringAndYear {
    fn new() -> Self {
        use DataType::{Date32, Int32, Int64, Utf8};
        let part = |values: &[ColumnarValue]| {
            let number =
                |at: usize| values[at].to_array(1).unwrap().as_primitive::<Int64Type>().value(0);
            Ok(substring(&values[0].to_array(1)?, number(1) - 1, Some(number(2) as u64))?.into())
        };
        let year = |values: &[ColumnarValue]| {
            Ok(date_part(&values[0].to_array(1)?, DatePart::Year)?.into())
        };
        let immutable = Volatility::Immutable;
        Self {
            substring: create_udf(
                "substr",
                vec![Utf8, Int64, Int64],
                Utf8,
                immutable,
                Arc::new(part),
            ),
            year: create_udf("year", vec![Date32], Int32, immutable, Arc::new(year)),
        }
    }
}

impl ExprPlanner for SubstringAndYear {
    fn plan_substring(&self, arguments: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        Ok(PlannerResult::Planned(self.substring.call(arguments)))
    }

    fn plan_extract(&self, mut arguments: Vec<Expr>) -> Result<PlannerResult<Vec<Expr>>> {
        assert_eq!(arguments.remove(0), lit("YEAR"));
        Ok(PlannerResult::Planned(self.year.call(arguments)))
    }
}
