//! Why two numbers compare as they do.

mod steps;
mod value;

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use exactcmp::{NanRule, Number, pair};
use serde::Serialize;

use self::steps::Step;
use self::value::Value;
use crate::terminal::Align::Left;
use crate::terminal::{shorten, table};

/// `docs/reports.md` gives each field's meaning.
#[derive(Serialize)]
pub struct Explanation {
    a: Value,
    b: Value,
    branch: Option<&'static str>,
    steps: Vec<Step>,
    verdict: &'static str,
    rounded: bool,
    promoted: &'static str,
    naive_wrong: bool,
}

pub fn explain(a: &Number, b: &Number, nan: NanRule) -> Result<Explanation> {
    let (left, right) = (Value::of(a)?, Value::of(b)?);
    let exact = pair::compare(a, b, nan);
    let promoted = pair::compare(left.nearest, right.nearest, nan);
    let branch = pair::classify(a, b);
    Ok(Explanation {
        branch: branch.map(|branch| branch.name()),
        steps: branch.map(|branch| steps::up_to(branch, &left, &right)).unwrap_or_default(),
        verdict: outcome(exact),
        rounded: exact != Some(Ordering::Equal) && pair::eq_rounded(a, b, nan),
        promoted: outcome(promoted),
        naive_wrong: exact != promoted,
        a: left,
        b: right,
    })
}

fn outcome(ordering: Option<Ordering>) -> &'static str {
    match ordering {
        Some(Ordering::Less) => "less",
        Some(Ordering::Equal) => "equal",
        Some(Ordering::Greater) => "greater",
        None => "unordered",
    }
}

fn relation(outcome: &str) -> &'static str {
    match outcome {
        "less" => "A < B",
        "equal" => "A == B",
        "greater" => "A > B",
        _ => "unordered, so only A != B holds",
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (name, value) in [("A", &self.a), ("B", &self.b)] {
            writeln!(f, "{name} = {}  ({})", shorten(&value.repr), value.r#type)?;
            writeln!(f, "{}", table([Left, Left], value.facts()))?;
        }
        match self.branch {
            Some(branch) => {
                let steps = self.steps.iter().map(|step| {
                    let answer = if step.applies { "yes" } else { "no" };
                    [step.branch.to_owned(), answer.to_owned(), step.reason.clone()]
                });
                writeln!(f, "Branch: {branch}\n{}", table([Left; 3], steps))?;
            }
            None if self.a.is_float() => writeln!(f, "No branch: two floats compare directly.\n")?,
            None => writeln!(f, "No branch: neither is a float, so their digits decide.\n")?,
        }
        let rounded = if self.rounded { " (the float is the other side, rounded)" } else { "" };
        writeln!(f, "Exactly:   {}{rounded}", relation(self.verdict))?;
        writeln!(
            f,
            "Promoted:  {}, which is {}: as float64 they are {} and {}",
            relation(self.promoted),
            if self.naive_wrong { "wrong" } else { "right" },
            self.a.float64,
            self.b.float64,
        )
    }
}
