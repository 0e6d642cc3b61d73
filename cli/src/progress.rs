//! A progress bar on standard error, in bytes of input. It shows only on a terminal.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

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
    thread::spawn(|| {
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

pub fn expect(bytes: u64) {
    BAR.inc_length(bytes);
}

pub fn advance(bytes: u64) {
    BAR.inc(bytes);
}

/// Counts the bytes that are read from `reader`, which has `length` of them if that is known.
pub fn tracked<R: Read>(reader: R, length: Option<u64>) -> Tracked<R> {
    match length {
        Some(length) => expect(length),
        None => BAR.set_style(style("{spinner} {bytes}  {elapsed}")),
    }
    Tracked(reader)
}

/// indicatif's own wrapper moves the bar on a seek, and two files share this bar.
pub struct Tracked<R>(R);

impl<R: Read> Read for Tracked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| advance(read as u64))
    }
}

impl<R: Seek> Seek for Tracked<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
