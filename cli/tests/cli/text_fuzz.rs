//! Damaged CSV and JSON Lines give an answer or a message, and never a crash.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::*;

#[rustfmt::skip]
const PIECES: [&[u8]; 24] = [
    b"a", b",", b";", b"\t", b"\"", b"\"\"", b"\n", b"\r", b" ", b"#", b"9", b".", b"e", b"-", b"{",
    b"}", b"[", b":", b"\\", b"\\ud800", b"NaN", b"\0", b"\xff", b"\xef\xbb\xbf",
];

fn fuzz(seed: u64, sound: &str) {
    let mut random = StdRng::seed_from_u64(seed);
    let (out, mut readable) = (file_ending_in(".arrow", ""), 0);
    for _ in 0..80 {
        let mut text = Vec::from(sound);
        for _ in 0..random.random_range(1..4) {
            let start = random.random_range(0..text.len());
            let end = text.len().min(start + random.random_range(0..3));
            text.splice(start..end, PIECES.choose(&mut random).unwrap().iter().copied());
        }
        let damaged = file(&text);
        let filter = ["filter {} a gt 0", "filter {} a gt 0 --json", "filter {} a ne b -o {}"];
        for line in ["audit {}", "diff {} {}", filter.choose(&mut random).unwrap()] {
            let second = if line.starts_with("diff") { &damaged } else { &out };
            let output = command(line, &[&damaged, second]).output().unwrap();
            let message = String::from_utf8(output.stderr).unwrap();
            let others: Vec<_> = message.lines().filter(|it| !it.starts_with("note: ")).collect();
            let is_clean = match (output.status.code(), others.as_slice()) {
                (Some(0), []) => true,
                // No table differs from itself.
                (Some(1), []) => line.starts_with("audit"),
                (Some(2), [error]) => error.starts_with("error: ") && output.stdout.is_empty(),
                _ => false,
            };
            assert!(is_clean, "{line}: {}: {message}\n{}", output.status, text.escape_ascii());
            readable += usize::from(others.is_empty());
        }
    }
    assert!(readable > 10, "the damage is too heavy to test much");
}

#[test]
fn csv() {
    fuzz(1, "Title\na,b,c\r\n9007199254740993,2.5,\"x,\"\"y\"\"\nz\"\n\n-1,nan,w\n3,,\n");
}

#[test]
fn json_lines() {
    fuzz(
        2,
        "{\"a\":9007199254740993,\"b\":\"2.5\",\"c\":\"some longer text\"}\n{\"b\":NaN,\"a\":-1,\"c\":[{}]}\n",
    );
}
