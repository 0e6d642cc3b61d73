//! The same queries in a plain session and in an exact one.

use datafusion::error::Result;
use datafusion::prelude::SessionContext;

const TABLES: [&str; 2] = [
    "CREATE TABLE orders (id BIGINT) AS VALUES (9007199254740992), (9007199254740993)",
    "CREATE TABLE refunds (id DOUBLE) AS VALUES (9007199254740992.0)",
];
const QUERIES: [&str; 2] = [
    "SELECT id FROM orders WHERE id = 9007199254740992.0",
    "SELECT orders.id FROM orders JOIN refunds ON orders.id = refunds.id",
];

#[tokio::main]
async fn main() -> Result<()> {
    let (native, exact) = (SessionContext::new(), SessionContext::new());
    exactcmp_datafusion::make_exact(&exact);
    for table in TABLES {
        native.sql(table).await?;
        exact.sql(table).await?;
    }
    for query in QUERIES {
        println!("\n{query}");
        for (name, context) in [("DataFusion alone", &native), ("With exactcmp", &exact)] {
            println!("{name}:");
            context.sql(query).await?.show().await?;
        }
    }
    Ok(())
}
