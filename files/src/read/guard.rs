//! Turns panics in Arrow's and Parquet's decoders into errors. The decoders index and assert on
//! values from the file, so a corrupt file can make them panic. Any other panic is a bug in
//! exactcmp, and must not be blamed on the file.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, anyhow};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Runs a step of a decoder, and turns both its errors and its panics into an error that says the
/// file cannot be read as `format`. Any exactcmp code that runs inside the step must be wrapped in
/// [`unguarded`].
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
    let is_the_decoders = IS_GUARDED.replace(was_guarded);
    match outcome {
        Ok(result) => result.map_err(|error| failure(format, &error.to_string())),
        Err(_) if is_the_decoders => {
            Err(unreadable(format, "its contents contradict its metadata"))
        }
        Err(panic) => panic::resume_unwind(panic),
    }
}

/// Runs exactcmp code that a decoder calls back into. If that code panics, `IS_GUARDED` stays
/// false, so the enclosing [`guarded`] resumes the panic instead of blaming the file.
pub fn unguarded<T>(step: impl FnOnce() -> T) -> T {
    let was_guarded = IS_GUARDED.replace(false);
    let result = step();
    IS_GUARDED.set(was_guarded);
    result
}

/// Words a decoder's error for the user. The decoders' error types do not distinguish an
/// unsupported feature from a damaged file, so this looks at the message.
fn failure(format: &str, cause: &str) -> anyhow::Error {
    let words = ["nyi:", "not yet implemented", "not supported", "unsupported"];
    if words.iter().any(|words| cause.to_lowercase().contains(words)) {
        return anyhow!(
            "cannot be read as {format}: it uses a feature that is not supported: {cause}"
        );
    }
    unreadable(format, cause)
}

pub fn unreadable(format: &str, cause: impl Display) -> anyhow::Error {
    anyhow!("cannot be read as {format}, and may be corrupt or truncated: {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decoders_panic_is_blamed_on_the_file_even_after_a_call_back() {
        let error = guarded("Parquet", || -> Result<()> {
            unguarded(|| ());
            panic!("index out of bounds")
        });
        assert!(error.unwrap_err().to_string().contains("may be corrupt"));
    }

    #[test]
    fn our_panic_inside_a_decoder_stays_a_panic() {
        let decode = || guarded("Parquet", || -> Result<()> { unguarded(|| panic!("our bug")) });
        let panic = panic::catch_unwind(decode).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"our bug"));
    }
}
