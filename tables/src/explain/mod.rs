//! Explains why two numbers compare as they do. `value` describes how each number is stored,
//! `steps` lists the branches that CPython would try, and this file puts both into a report.

mod steps;
mod value;

use std::cmp::Ordering;
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use exactcmp::{NanRule, Number, pair};
use exactcmp_batch::terminal::Align::Left;
use exactcmp_batch::terminal::shorten;
use serde::Serialize;

use self::steps::Step;
use self::value::NumberFacts;
use crate::page::{Page, ToPage};

/// The report on one pair of numbers. `docs/reports.md` gives each field's meaning.
#[derive(Serialize)]
pub struct Explanation {
    a: NumberFacts,
    b: NumberFacts,
    branch: Option<&'static str>,
    steps: Vec<Step>,
    verdict: &'static str,
    rounded: bool,
    promoted: &'static str,
    naive_wrong: bool,
}

pub fn explain(a: &Number, b: &Number, nan: NanRule) -> Result<Explanation> {
    let (left, right) = (NumberFacts::of(a)?, NumberFacts::of(b)?);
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

impl ToPage for Explanation {
    fn to_page(&self) -> Page {
        let mut page = Page::default();
        for (name, value) in [("A", &self.a), ("B", &self.b)] {
            let title = format!("{name} = {}  ({})", shorten(&value.repr), value.r#type);
            page.paragraph().line(title).table([Left, Left], value.facts());
        }
        page.paragraph();
        if let Some(branch) = self.branch {
            let steps = self.steps.iter().map(|step| {
                let answer = if step.applies { "yes" } else { "no" };
                [step.branch.to_owned(), answer.to_owned(), step.reason.clone()]
            });
            page.line(format!("Branch: {branch}")).table([Left; 3], steps);
        } else if self.a.is_float() {
            page.line("No branch: two floats compare directly.");
        } else {
            page.line("No branch: neither is a float, so their digits decide.");
        }
        let rounded = if self.rounded { " (the float is the other side, rounded)" } else { "" };
        page.paragraph().line(format!("Exactly:   {}{rounded}", relation(self.verdict)));
        page.line(format!(
            "Promoted:  {}, which is {}: as float64 they are {} and {}",
            relation(self.promoted),
            if self.naive_wrong { "wrong" } else { "right" },
            self.a.float64,
            self.b.float64,
        ));
        page
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.to_page().fmt(f)
    }
}
