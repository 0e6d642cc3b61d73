//! A progress bar on standard error, in bytes of input. It shows only on a terminal.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use exactcmp_files::Monitor;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A shorter run shows nothing.
const DELAY: Duration = Duration::from_millis(500);

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
    bar.with_style(style("{wide_bar} {percent:>3}%  {elapsed} "))
});

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are constant")
}

pub fn start() {
    // Without a thread there is no bar.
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

/// Every file that a command reads moves the one bar.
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
