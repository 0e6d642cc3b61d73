//! The measurements of one run, as a Markdown table.

/// exactcmp's time and a peer's, in nanoseconds per row.
#[derive(Clone, Copy)]
pub struct Times {
    pub ours: f64,
    pub peer: f64,
}

/// All the cases of one job against one peer.
struct Row {
    job: String,
    peer: &'static str,
    /// For each operator, in the order in which they came.
    times: Vec<(String, Vec<Times>)>,
}

impl Row {
    /// Several cases of one operator give a range.
    fn cell(&self, figure: fn(&Times) -> f64) -> String {
        let by_operator = self.times.iter().map(|(_, times)| {
            let [least, most] = [f64::min, f64::max]
                .map(|pick| rounded(times.iter().map(figure).reduce(pick).unwrap_or_default()));
            if least == most { least } else { format!("{least}–{most}") }
        });
        by_operator.collect::<Vec<_>>().join(" / ")
    }
}

#[derive(Default)]
pub struct Report(Vec<Row>);

impl Report {
    pub fn add(&mut self, job: &str, peer: &'static str, operator: &str, times: Times) {
        let new_row = || Row { job: job.into(), peer, times: Vec::new() };
        let row = find_or_push(&mut self.0, |row| row.job == job && row.peer == peer, new_row);
        let new_cases = || (operator.into(), Vec::new());
        find_or_push(&mut row.times, |(name, _)| name == operator, new_cases).1.push(times);
    }

    /// Prints nothing if nothing was measured. `scripts/bench` takes the lines that start with `|`.
    pub fn print(&self, subject: &str) {
        if !self.0.is_empty() {
            println!(
                "| {subject} | exactcmp, ns per row | Against | Times faster |\n|---|--:|---|--:|"
            );
        }
        for row in &self.0 {
            let (ours, ratio) =
                (row.cell(|times| times.ours), row.cell(|times| times.peer / times.ours));
            println!("| {} | {ours} | {} | {ratio} |", row.job, row.peer);
        }
    }
}

fn find_or_push<T>(
    items: &mut Vec<T>,
    is_wanted: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> &mut T {
    let index = items.iter().position(is_wanted).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    });
    &mut items[index]
}

fn rounded(number: f64) -> String {
    let decimals = match number {
        10.0.. => 0,
        2.0.. => 1,
        _ => 2,
    };
    format!("{number:.decimals$}")
}
