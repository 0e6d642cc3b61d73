//! Reports and messages, on standard output and standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use exactcmp_tables::terminal::{escape, is_command};
use serde::Serialize;

use crate::progress;

/// Prints a whole report, for programs or for people.
pub fn report(report: &(impl Serialize + Display), as_json: bool) -> Result<()> {
    progress::finish();
    let text = if as_json { json(report)? } else { report.to_string() };
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// JSON itself escapes only some of the characters that a terminal acts on.
fn json(report: &impl Serialize) -> Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(report)?.chars() {
        match character != '\n' && is_command(character) {
            true => text += &format!("\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
    }
    Ok(text + "\n")
}

pub fn notes(notes: &[String]) {
    notes.iter().for_each(|note| tell("note", note));
}

/// Writes a line on standard error.
pub fn tell(kind: &str, message: &str) {
    progress::suspend(|| {
        // With stderr gone too, the exit code is all that is left to say.
        let _ = writeln!(io::stderr(), "{kind}: {}", escape(message));
    });
}
