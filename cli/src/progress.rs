//! A progress bar on standard error, in bytes of input. It shows only on a terminal.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use exactcmp_files::Monitor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// The bar appears only after this delay, so a short run shows none.
const DELAY: Duration = Duration::from_millis(500);

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
    bar.with_style(style("{wide_bar} {percent:>3}%  {elapsed} "))
});

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are constant")
}

pub fn start() {
    // If the thread cannot start, the command runs without a bar.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(DELAY);
        if !BAR.is_finished() {
            BAR.set_draw_target(ProgressDrawTarget::stderr());
        }
    });
}

/// Clears the bar, and keeps it from coming back.
pub fn finish() {
    BAR.finish_and_clear();
    BAR.set_draw_target(ProgressDrawTarget::hidden());
}

/// Hides the bar while something else is written.
pub fn suspend(write: impl FnOnce()) {
    BAR.suspend(write);
}

/// Reports reading progress to the bar. All the files of one command share the same bar.
pub struct Bar;

impl Monitor for Bar {
    fn expect(&self, bytes: Option<u64>) {
        match bytes {
            Some(bytes) => BAR.inc_length(bytes),
            None => BAR.set_style(style("{spinner} {bytes}  {elapsed}")),
        }
    }

    fn advance(&self, bytes: u64) {
        BAR.inc(bytes);
    }
}
