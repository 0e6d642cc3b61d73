//! Contains the panics of Arrow's and Parquet's decoders, which index and assert on what a file
//! tells them.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a step of a decoder, and turns both its errors and its panics into one kind of message.
pub fn guarded<T, E: Display>(format: &str, step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    IS_GUARDED.set(was_guarded);
    match outcome {
        Ok(result) => result.map_err(|error| unreadable(format, error)),
        Err(_) => Err(unreadable(format, "its contents contradict its metadata")),
    }
}

pub fn unreadable(format: &str, cause: impl Display) -> anyhow::Error {
    anyhow!("cannot be read as {format}, and may be corrupt or truncated: {cause}")
}
