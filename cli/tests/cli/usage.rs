//! Arguments, environment and output.

use std::path::PathBuf;

use exactcmp::Isa;
use serde_json::json;

use crate::support::*;

const COLUMNS: &[&str] = &["id", "id_as_float"];

fn sample() -> PathBuf {
    repository().join("datasets/sample.csv")
}

#[test]
fn json_has_its_keys_in_order() {
    let report = compare(sample(), COLUMNS);
    let keys: Vec<_> = report.as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "rows",
            "less",
            "equal",
            "greater",
            "unordered",
            "null",
            "naive_wrong",
            "branches",
            "examples",
            "notes"
        ]
    );
    assert_eq!(counts(&report), [4, 3, 4, 1, 1, 5]);
    assert_eq!(
        report["branches"],
        json!({"non_finite": 1, "sign": 1, "huge": 0, "fits_48": 3, "exponent": 2, "equal_exponent": 5})
    );
}

#[test]
fn the_manual_shows_the_real_output() {
    let manual = std::fs::read_to_string(repository().join("docs/command-line.md")).unwrap();
    let output = succeeds(&mut compare_command(&sample(), COLUMNS));
    assert!(output.contains("gets 5 rows wrong") && manual.contains(&output), "{output}");
}

#[test]
fn help_has_examples() {
    for arguments in [&["--help"][..], &["compare", "--help"]] {
        assert!(succeeds(exactcmp().args(arguments)).contains("exactcmp compare orders.csv"));
    }
}

#[test]
fn bad_arguments() {
    refuses("no-such-file.csv", COLUMNS, &["no-such-file.csv"]);
    refuses(repository().join("datasets"), COLUMNS, &["datasets"]);
    refuses(sample(), &["id"], &["<RIGHT>"]);
    let cases = [
        ("--nan=least", "greatest"),
        ("--strategy=fast", "cascade"),
        ("--type=id", "COLUMN=TYPE"),
        ("--type=id=money", "decimal"),
    ];
    for (option, hint) in cases {
        refuses(sample(), &["id", "id_as_float", option], &[hint]);
    }
}

#[test]
fn the_instruction_set_can_be_pinned_to_any_that_the_processor_has() {
    let expected = succeeds(&mut compare_command(&sample(), COLUMNS));
    for isa in Isa::ALL {
        let mut command = compare_command(&sample(), COLUMNS);
        command.env("EXACTCMP_ISA", isa.name());
        if isa.is_available() {
            assert_eq!(succeeds(&mut command), expected);
        } else {
            fails(&mut command, &[isa.name()]);
        }
    }
    let no_rows = file("a,b\n");
    fails(
        compare_command(&no_rows, &["a", "b"]).env("EXACTCMP_ISA", "mmx"),
        &["EXACTCMP_ISA", "mmx"],
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    succeeds(compare_command(&sample(), COLUMNS).stdout(writer));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    fails(compare_command(&sample(), COLUMNS).stdout(full), &["standard output"]);
}

#[test]
fn control_characters_from_a_file_are_escaped() {
    let table = file("a\x1b[2J,b,c\u{202e}\n9007199254740993,9007199254740992.0,\x07\u{9b}\n");
    let outputs = [
        succeeds(&mut compare_command(&table, &["a\x1b[2J", "b"])),
        refuses(&table, &["b", "d"], &[r"a\u{1b}[2J", r"c\u{202e}"]),
        refuses(&table, &["b", "c\u{202e}"], &[r"\u{7}\u{9b}"]),
    ];
    for output in outputs {
        assert!(output.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')), "{output:?}");
    }
}
