//! Lists the branches of CPython's comparison that one pair of numbers goes through, with the
//! reason why each applies or not. The core decides which branch applies, and this file only words
//! it.

use std::cmp::Ordering;

use exactcmp::internal::Ratio;
use exactcmp::{Branch, Number};
use exactcmp_batch::terminal::{counted, shorten};
use serde::Serialize;

use super::value::NumberFacts;

#[derive(Serialize)]
pub struct Step {
    pub branch: &'static str,
    pub applies: bool,
    pub reason: String,
}

/// Returns a step for each branch up to `last`, which is the branch that decides.
pub fn up_to(last: Branch, a: &NumberFacts, b: &NumberFacts) -> Vec<Step> {
    let (float, other) = if a.is_float() { (a, b) } else { (b, a) };
    let step = |branch: Branch| Step {
        branch: branch.name(),
        applies: branch == last,
        reason: reason(branch, branch == last, float, other),
    };
    Branch::ALL[..=last as usize].iter().copied().map(step).collect()
}

fn reason(branch: Branch, applies: bool, float: &NumberFacts, other: &NumberFacts) -> String {
    let kind = other.r#type;
    let size = |verdict: &str| match (other.bit_length, &other.fraction) {
        (Some(bits), _) => format!("the {kind} has {}, {verdict}", counted(bits, "bit")),
        (None, Some(_)) => "the decimal is not whole".to_owned(),
        (None, None) => "the decimal's exponent alone shows its size".to_owned(),
    };
    match (branch, applies) {
        (Branch::NonFinite, true) => format!("the float is {}, which decides alone", float.repr),
        (Branch::NonFinite, false) => "the float is finite".to_owned(),
        (Branch::Sign, true) => {
            format!("the float is {} and the {kind} is {}", sign(float), sign(other))
        }
        (Branch::Sign, false) => format!("both are {}", sign(float)),
        (Branch::Huge, true) => size("and no finite float has over 1,024"),
        (Branch::Huge, false) => size("not over 1,024"),
        (Branch::Fits48, true) => size("so it converts exactly and floats can be compared"),
        (Branch::Fits48, false) => size("over 48"),
        (Branch::Exponent, _) => match (&float.fraction, &other.fraction) {
            (Some(ours), Some(theirs)) => {
                let (ours, theirs) = (ours.frexp_exponent(), theirs.frexp_exponent());
                let measure = if other.bit_length.is_some() { "bit length" } else { "own" };
                format!("the float's frexp exponent is {ours}, the {kind}'s {measure} {theirs}")
            }
            _ => "the decimal is nearer zero than any other float".to_owned(),
        },
        (Branch::EqualExponent, _) => modf(float, other),
    }
}

fn sign(value: &NumberFacts) -> &'static str {
    match value.sign {
        ..0 => "negative",
        0 => "zero",
        1.. => "positive",
    }
}

/// Words the last branch, where CPython splits the float into its whole part and its fraction.
fn modf(float: &NumberFacts, other: &NumberFacts) -> String {
    let (Some(ratio), Some(integer)) =
        (&float.fraction, other.fraction.as_ref().and_then(Ratio::as_integer))
    else {
        return "the two ratios are cross-multiplied, as big integers".to_owned();
    };
    let whole = ratio.whole_part();
    let fraction = Number::from(float.nearest.fract());
    let ending = match whole.cmp(integer) {
        Ordering::Less => "the whole part is less",
        Ordering::Equal => "the whole part ties, so the fraction decides",
        Ordering::Greater => "the whole part is greater",
    };
    format!("modf gives {} and {fraction}; {ending}", shorten(&whole.to_string()))
}
