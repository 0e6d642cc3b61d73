//! Reports and messages, on standard output and standard error.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use exactcmp_batch::terminal::{escape, is_command};
use exactcmp_files::{Format, Target};
use serde::Serialize;

use crate::progress;

/// The notes so far, each once.
static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints a whole report, for programs or for people.
pub fn report(report: &(impl Serialize + Display), as_json: bool) -> Result<()> {
    print(&if as_json { json(report)? } else { report.to_string() })
}

/// Prints a report on files, and then the `last` notes. Its JSON has every note.
pub fn report_with_notes(
    report: &(impl Serialize + Display),
    as_json: bool,
    last: &[String],
) -> Result<()> {
    if !as_json {
        return print(&report.to_string()).map(|()| notes(last));
    }
    notes(last);
    let mut report = serde_json::to_value(report)?;
    report["notes"] = NOTES.lock().unwrap_or_else(PoisonError::into_inner).clone().into();
    print(&json(&report)?)
}

/// A file for the rows that go with a report, in the format that its name gives.
pub fn table_file(path: &Path) -> Result<(Format, Target)> {
    let format = Format::of_name(path).filter(|format| *format != Format::Xlsx).with_context(|| {
        format!(
            "cannot write {}: give it a name that ends in .csv, .tsv, .jsonl, .parquet or .arrow",
            path.display()
        )
    })?;
    Ok((format, Target::file(path)?))
}

fn print(text: &str) -> Result<()> {
    progress::finish();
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
    let mut told = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut known: HashSet<_> = told.iter().collect();
    let new: Vec<_> = notes.iter().filter(|&note| known.insert(note)).cloned().collect();
    new.iter().for_each(|note| tell("note", note));
    told.extend(new);
}

/// Writes a line on standard error.
pub fn tell(kind: &str, message: &str) {
    progress::suspend(|| {
        // With stderr gone too, the exit code is all that is left to say.
        let _ = writeln!(io::stderr(), "{kind}: {}", escape(message));
    });
}
