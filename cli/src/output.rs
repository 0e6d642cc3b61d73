//! Prints reports on standard output, and notes and errors on standard error.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use exactcmp_batch::terminal::{escape, is_terminal_control};
use exactcmp_files::{Format, Target};
use serde::Serialize;

use crate::progress;

/// The notes that have been printed so far, without repeats.
static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints a report as JSON or as text.
pub fn report(report: &(impl Serialize + Display), as_json: bool) -> Result<()> {
    print(&if as_json { json(report)? } else { report.to_string() })
}

/// Prints a report, with the notes in `last` on standard error. A JSON report also lists every note
/// of the whole run under the key `notes`.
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

/// Opens the `-o` file of `diff` or `recover`, and chooses its format from its extension.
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

/// Serialises a report as indented JSON. JSON requires escapes for only some of the characters that
/// a terminal acts on, so this escapes the rest.
fn json(report: &impl Serialize) -> Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(report)?.chars() {
        match character != '\n' && is_terminal_control(character) {
            true => text += &format!("\\u{:04x}", u32::from(character)),
            false => text.push(character),
        }
    }
    Ok(text + "\n")
}

/// Prints each note that has not been printed before.
pub fn notes(notes: &[String]) {
    let mut printed = NOTES.lock().unwrap_or_else(PoisonError::into_inner);
    let mut known: HashSet<_> = printed.iter().collect();
    let new: Vec<_> = notes.iter().filter(|&note| known.insert(note)).cloned().collect();
    new.iter().for_each(|note| print_message("note", note));
    printed.extend(new);
}

/// Writes a line on standard error.
pub fn print_message(kind: &str, message: &str) {
    progress::suspend(|| {
        // If standard error cannot be written, there is nowhere to report that.
        let _ = writeln!(io::stderr(), "{kind}: {}", escape(message));
    });
}
