//! The cases that every engine runs. `datasets/sql/cases.txt` describes the format.

use datafusion::error::Result;
use datafusion::prelude::SessionContext;

use crate::support::*;

struct Case {
    statements: Vec<String>,
    /// The sorted rows, or the value that must be refused.
    expected: Result<Vec<String>, String>,
}

/// The statements that create the tables, and the cases as they are for DataFusion.
fn read(name: &str) -> (Vec<String>, Vec<Case>) {
    let text = std::fs::read_to_string(repository().join("datasets/sql").join(name)).unwrap();
    let (mut tables, mut cases) = (Vec::new(), Vec::new());
    for block in text.split("\n\n") {
        let lines = |word: &str| -> Vec<&str> {
            let after =
                |prefix: String| block.lines().filter_map(move |it| it.strip_prefix(&prefix));
            let own =
                after(format!("datafusion {word}")).map(|it| it.split(" -- ").next().unwrap());
            let own: Vec<_> = own.map(str::trim).collect();
            if own.is_empty() { after(format!("{word} ")).collect() } else { own }
        };
        if let [header] = lines("table")[..] {
            tables.push(create_table(header, &lines("row")));
        } else if let ([expected], []) = (&lines("expect")[..], &lines("skip")[..]) {
            let mut rows: Vec<_> = expected.split(' ').filter(|&it| it != "none").collect();
            rows.sort();
            cases.push(Case {
                statements: lines("sql").into_iter().map(str::to_owned).collect(),
                expected: match expected.strip_prefix("error ") {
                    Some(value) => Err(value.to_owned()),
                    None => Ok(rows.into_iter().map(str::to_owned).collect()),
                },
            });
        }
    }
    assert!(cases.len() > 100, "{name} has only {} cases", cases.len());
    (tables, cases)
}

/// The cells go in as text, which the engine cannot round first.
fn create_table(header: &str, rows: &[&str]) -> String {
    let (name, columns) = header.split_once(": ").unwrap();
    let row = |row: &&str| format!("('{}')", row.replace(" | ", "', '")).replace("'NULL'", "NULL");
    let rows: Vec<_> = rows.iter().map(row).collect();
    format!("CREATE TABLE {name} ({}) AS VALUES {}", columns.replace(" | ", ", "), rows.join(", "))
}

async fn with_tables(context: SessionContext, tables: &[String]) -> SessionContext {
    for table in tables {
        rows(&context, table).await;
    }
    context
}

/// `None` if the session gives the expected answer, and otherwise what it gave.
async fn failure(context: &SessionContext, case: &Case) -> Option<String> {
    let mut answer = Ok(Vec::new());
    for statement in &case.statements {
        if answer.is_ok() {
            answer = try_rows(context, statement).await.map_err(|error| error.to_string());
        }
    }
    context.deregister_table("target").unwrap();
    let is_right = match (&answer, &case.expected) {
        (Ok(rows), Ok(expected)) => rows == expected,
        (Err(message), Err(value)) => {
            message.contains(&format!("exactcmp: {value} ")) && message.contains("CAST")
        }
        _ => false,
    };
    (!is_right).then(|| format!("{:?} gave {answer:?}, not {:?}", case.statements, case.expected))
}

#[tokio::test]
async fn an_exact_session_gives_every_expected_answer() {
    let (tables, cases) = read("cases.txt");
    let context = with_tables(exact(), &tables).await;
    let mut failures = Vec::new();
    for case in &cases {
        failures.extend(failure(&context, case).await);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[tokio::test]
async fn an_exact_session_is_right_wherever_a_plain_one_is_and_elsewhere() {
    let (tables, cases) = read("random.txt");
    let (ours, plain) = (with_tables(exact(), &tables).await, with_tables(native(), &tables).await);
    let (mut failures, mut plainly_right) = (Vec::new(), 0);
    for case in &cases {
        let is_plain_right = failure(&plain, case).await.is_none();
        plainly_right += usize::from(is_plain_right);
        let failure = failure(&ours, case).await;
        failures.extend(failure.map(|it| format!("{it} (plain is right: {is_plain_right})")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!((20..cases.len() - 20).contains(&plainly_right), "{plainly_right} of {}", cases.len());
}
