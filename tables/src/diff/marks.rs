//! Finds the characters in which two cells differ, for a page to mark.

use itertools::Itertools;

/// The most characters of a cell that are shown, and how many of them precede the first difference.
const SHOWN: usize = 120;
const LEAD: usize = 30;

/// Runs of a cell's text, each with whether it differs from the other cell.
pub type Runs = Vec<(bool, String)>;

/// A float such as `1.2345678901234568e+18` with all its digits, so that they line up with an ID's.
pub fn in_full(cell: &str, type_name: &str) -> String {
    let float = match type_name {
        "Float32" => cell.parse::<f32>().ok().map(f64::from),
        _ => cell.parse::<f64>().ok(),
    };
    match float.filter(|float| cell.contains("e+") && float.abs() < 1e40) {
        Some(float) => format!("{float:.0}"),
        None => cell.to_owned(),
    }
}

/// Cells of one length differ place by place. Others differ between their common start and end.
pub fn differing(cells: [&str; 2]) -> [Runs; 2] {
    let [left, right] = cells.map(|cell| cell.chars().collect::<Vec<_>>());
    let start = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
    let ends = left[start..].iter().rev().zip(right[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    [(&left, &right), (&right, &left)].map(|(ours, theirs)| {
        let differs = |at: usize| match ours.len() == theirs.len() {
            true => ours[at] != theirs[at],
            false => (start..ours.len() - end).contains(&at),
        };
        let is_long = left.len().max(right.len()) > SHOWN;
        let first = if is_long { start.saturating_sub(LEAD) } else { 0 };
        let shown = first..ours.len().min(first + SHOWN);
        let gap = |is_cut: bool| is_cut.then(|| (false, "...".to_owned()));
        let runs = shown.clone().chunk_by(|&at| differs(at));
        let runs =
            runs.into_iter().map(|(differs, run)| (differs, run.map(|at| ours[at]).collect()));
        gap(first > 0).into_iter().chain(runs).chain(gap(shown.end < ours.len())).collect()
    })
}
