//! Formats the result of `compare` as text or as JSON.

use std::fmt::{self, Display, Formatter};

use exactcmp_batch::terminal::Align::{Left, Right};
use exactcmp_batch::terminal::{counted, escape, grouped, shorten, table};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::tally::{Example, Outcome, Tally};

pub struct Report<'a> {
    pub tally: Tally,
    /// The names of the left and right columns.
    pub names: [&'a str; 2],
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json(&self.tally).serialize(serializer)
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (tally, [left, right]) = (&self.tally, self.names.map(shorten));
        let parts =
            [outcomes(tally, &left, &right), promotion(tally, &left, &right), branches(tally)];
        f.write_str(&parts.join("\n"))
    }
}

fn json(tally: &Tally) -> Value {
    let mut report = json!({ "rows": tally.rows() });
    for (outcome, rows) in tally.outcomes() {
        report[outcome.name()] = rows.into();
    }
    report["naive_wrong"] = tally.naive_wrong.into();
    report["branches"] = tally
        .branches()
        .map(|(branch, rows)| (branch.name().to_owned(), rows.into()))
        .collect::<Map<_, _>>()
        .into();
    report["examples"] = tally.examples.iter().map(example_json).collect();
    report
}

/// The values are strings, since most JSON parsers would round them to float64.
fn example_json(example: &Example) -> Value {
    json!({
        "row": example.row,
        "line": example.line,
        "left": example.left,
        "right": example.right,
        "exact": example.exact.name(),
        "promoted": example.promoted.name(),
    })
}

fn outcomes(tally: &Tally, left: &str, right: &str) -> String {
    let title = format!("{left} against {right}: {}", counted(tally.rows(), "row"));
    let rows = tally.outcomes().map(|(outcome, rows)| {
        let meaning = match outcome {
            Outcome::Less => format!("{left} < {right}"),
            Outcome::Equal => format!("{left} == {right}"),
            Outcome::Greater => format!("{left} > {right}"),
            Outcome::Unordered => "a side is NaN".to_owned(),
            Outcome::Null => "a side is missing".to_owned(),
        };
        [outcome.name().to_owned(), grouped(rows), meaning]
    });
    format!("{}\n{}", escape(&title), table([Left, Right, Left], rows))
}

fn promotion(tally: &Tally, left: &str, right: &str) -> String {
    let Some(first) = tally.examples.first() else {
        return "Promotion to float64 gets no row wrong.\n".to_owned();
    };
    let shown = tally.examples.len() as u64;
    let title = format!(
        "Promotion to float64 gets {} wrong{}:",
        counted(tally.naive_wrong, "row"),
        if shown < tally.naive_wrong { format!(". The first {shown}") } else { String::new() },
    );
    let place = if first.line.is_some() { "line" } else { "row" };
    let header = [place, left, right, "exact", "promoted"].map(str::to_owned);
    let rows = tally.examples.iter().map(|example| {
        [
            example.line.unwrap_or(example.row).to_string(),
            shorten(&example.left),
            shorten(&example.right),
            example.exact.name().to_owned(),
            example.promoted.name().to_owned(),
        ]
    });
    let examples = table([Right, Right, Right, Left, Left], [header].into_iter().chain(rows));
    format!("{title}\n{examples}")
}

fn branches(tally: &Tally) -> String {
    if tally.branches().all(|(_, rows)| rows == 0) {
        return "No branch applies: no row has a float against an integer or a decimal.\n"
            .to_owned();
    }
    let rows = tally.branches().map(|(branch, rows)| [branch.name().to_owned(), grouped(rows)]);
    format!("Rows per branch:\n{}", table([Left, Right], rows))
}
