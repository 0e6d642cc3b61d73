use std::path::Path;

use datafusion::arrow::array::{Array, ArrayRef, RecordBatch};
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::physical_plan::displayable;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};

pub const P: i64 = 1 << 53;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn native() -> SessionContext {
    SessionContext::new_with_config(SessionConfig::new().with_target_partitions(2))
}

pub fn exact() -> SessionContext {
    let context = native();
    exactcmp_datafusion::make_exact(&context);
    context
}

pub fn table<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    let nullable = columns.into_iter().map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(nullable).unwrap()
}

/// Each row as its cells between commas, sorted.
pub async fn rows_of(frame: DataFrame) -> datafusion::error::Result<Vec<String>> {
    let mut rows = Vec::new();
    for batch in frame.collect().await? {
        for row in 0..batch.num_rows() {
            let cell = |column: &ArrayRef| match column.is_null(row) {
                true => "null".to_owned(),
                false => array_value_to_string(column, row).unwrap(),
            };
            rows.push(batch.columns().iter().map(cell).collect::<Vec<_>>().join(","));
        }
    }
    rows.sort();
    Ok(rows)
}

pub async fn try_rows(
    context: &SessionContext,
    query: &str,
) -> datafusion::error::Result<Vec<String>> {
    rows_of(context.sql(query).await?).await
}

pub async fn rows(context: &SessionContext, query: &str) -> Vec<String> {
    try_rows(context, query).await.unwrap_or_else(|error| panic!("{query}: {error}"))
}

pub async fn physical_plan(context: &SessionContext, query: &str) -> String {
    let plan = context.sql(query).await.unwrap().create_physical_plan().await.unwrap();
    displayable(&*plan).indent(false).to_string()
}
