//! Version 0.1.0's public items and SQL functions. Mend the crate, and only ever add to this file.

use std::sync::Arc;

use datafusion::logical_expr::ScalarUDF;
use datafusion::prelude::SessionContext;

use crate::support::{exact, native, rows};

const _: fn(&SessionContext) = exactcmp_datafusion::make_exact;
const _: fn() -> Vec<Arc<ScalarUDF>> = exactcmp_datafusion::functions;

/// With their answers for a lesser, an equal and a greater number, and for a null.
const FUNCTIONS: [(&str, &str); 8] = [
    ("exact_eq", "false,true,false,null"),
    ("exact_ne", "true,false,true,null"),
    ("exact_lt", "true,false,false,null"),
    ("exact_le", "true,true,false,null"),
    ("exact_gt", "false,false,true,null"),
    ("exact_ge", "false,true,true,null"),
    ("exact_distinct", "true,false,true,true"),
    ("exact_not_distinct", "false,true,false,false"),
];

#[tokio::test]
async fn sql_functions_keep_their_names_and_order() {
    let (functions, alone) = (exactcmp_datafusion::functions(), native());
    for (at, (name, answers)) in FUNCTIONS.into_iter().enumerate() {
        assert_eq!(functions[at].name(), name);
        alone.register_udf(ScalarUDF::clone(&functions[at]));
        let calls = ["1", "2", "3", "NULL"].map(|left| format!("{name}({left}, 2.0)"));
        for context in [&alone, &exact()] {
            assert_eq!(rows(context, &format!("SELECT {}", calls.join(", "))).await, [answers]);
        }
    }
}
