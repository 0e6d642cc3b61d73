//! Damaged files give an answer or a message, and never a crash.

use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, RecordBatch};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::*;

fn pairs() -> RecordBatch {
    let rows = (0..40).map(|row| (row % 7 != 0).then_some(row % 11));
    table([
        ("a", Arc::new(Int64Array::from_iter(rows.clone()))),
        ("b", Arc::new(Float64Array::from_iter(rows.map(|row| row.map(|i| i as f64))))),
    ])
}

#[track_caller]
fn check_ends_cleanly(contents: &[u8]) {
    let damaged = file(contents);
    let output = compare_command(&damaged, &["a", "b"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    let others: Vec<_> = message.lines().filter(|line| !line.starts_with("note: ")).collect();
    let is_clean = match (output.status.code(), others.as_slice()) {
        (Some(0), []) => true,
        (Some(2), [error]) => output.stdout.is_empty() && error.starts_with("error: "),
        _ => false,
    };
    assert!(is_clean, "{}: {message}\n{}", output.status, contents.escape_ascii());
}

#[test]
fn truncated_binary_files_are_refused() {
    for bytes in in_each_format(&pairs()) {
        let near_the_end = bytes.len() - 9..bytes.len();
        for length in (8..bytes.len()).step_by(61).chain(near_the_end) {
            // A stream may end without its marker, which is its last eight bytes.
            if bytes[length..] == *b"\xff\xff\xff\xff\0\0\0\0" {
                continue;
            }
            let cut = file(&bytes[..length]);
            refuses(&cut, &["a", "b"], &[cut.path().to_str().unwrap(), "corrupt or truncated"]);
        }
    }
}

#[test]
fn binary_files_with_changed_bytes() {
    let mut random = StdRng::seed_from_u64(1);
    for bytes in in_each_format(&pairs()) {
        for _ in 0..150 {
            let mut damaged = bytes.clone();
            for _ in 0..3 {
                damaged[random.random_range(0..bytes.len())] = random.random();
            }
            check_ends_cleanly(&damaged);
        }
    }
}

#[test]
fn random_text() {
    #[rustfmt::skip]
    let pieces: [&[u8]; 24] = [
        b"a", b"b", b",", b",", b";", b"\t", b"\"", b"\n", b"\n", b"\r", b" ", b"#", b"1", b"234",
        b"1,2\n", b".", b"e", b"-", b"'", b"nan", b"\0", b"\xff", b"\xc2\xa0", b"\xe2\x88\x92",
    ];
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..300 {
        let starts: [&[u8]; 5] = [b"", b"\xff\xfe", b"a,b\n", b"a,b\n1,", b"a;b\n1;"];
        let mut text = starts.choose(&mut random).unwrap().to_vec();
        for _ in 0..random.random_range(0..12) {
            text.extend_from_slice(pieces.choose(&mut random).unwrap());
        }
        check_ends_cleanly(&text);
    }
}

#[test]
fn files_of_other_kinds_are_named() {
    let cases: [(&str, &[u8], &str); 8] = [
        (".csv", b"", "empty"),
        (".csv", b"\n \n", "no header"),
        (".parquet", b"<html>Not found</html>", "cannot be read as Parquet"),
        (".arrow", b"<html>Not found</html>", "cannot be read as Arrow IPC"),
        (".gz", b"\x1f\x8b\x08\0", "cannot be read as gzip"),
        (".zst", b"\x28\xb5\x2f\xfd", "decompress"),
        (".xlsx", b"PK\x03\x04", "spreadsheet"),
        (".csv", b"a\0,\0b\0\n\0", "byte order mark"),
    ];
    for (suffix, contents, cause) in cases {
        refuses(file_ending_in(suffix, contents), &["a", "b"], &[cause]);
    }
}
