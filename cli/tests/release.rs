//! Version 0.1.0's flags, exit codes and JSON. A script written against it must keep working: mend
//! the command, and only ever add to this file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/release").join(name)
}

/// Runs a line, split at spaces, beside the release's tables and with `left.csv` as standard input.
/// `OUT` stands for a scratch file.
fn run(line: &str) -> Output {
    let scratch = tempfile::tempdir().unwrap();
    let out = scratch.path().join("out");
    let words = line.split(' ').map(|word| word.replace("OUT", out.to_str().unwrap()));
    Command::new(env!("CARGO_BIN_EXE_exactcmp"))
        .current_dir(fixture(""))
        .stdin(File::open(fixture("left.csv")).unwrap())
        .args(words)
        .output()
        .unwrap()
}

#[track_caller]
fn prints(line: &str, code: i32) -> String {
    let Output { status, stdout, stderr } = run(line);
    assert_eq!(status.code(), Some(code), "{line}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The first place where `now` lacks or alters something of `released`. It may have more.
fn lost(released: &Value, now: &Value) -> Option<String> {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => released.iter().find_map(|(key, old)| {
            let within = match now.get(key) {
                None => " is missing".to_owned(),
                // Prose for people may be reworded.
                Some(Value::String(_)) if key == "reason" => return None,
                Some(new) => lost(old, new)?,
            };
            Some(format!(".{key}{within}"))
        }),
        (Value::Array(released), Value::Array(now)) if released.len() <= now.len() => {
            released.iter().zip(now).find_map(|(old, new)| Some(format!("[]{}", lost(old, new)?)))
        }
        _ => (released != now).then(|| format!(" was {released}, and is {now}")),
    }
}

#[test]
fn json_keeps_its_keys_and_values() {
    // Command lines, with the JSON that the release printed for each. Python's tests read it too.
    let reports = fs::read(fixture("reports.json")).unwrap();
    let reports: serde_json::Map<String, Value> = serde_json::from_slice(&reports).unwrap();
    assert!(!reports.is_empty());
    for (line, released) in reports {
        let printed = prints(&format!("{line} --json"), i32::from(released["ok"] == false));
        assert_eq!(lost(&released, &serde_json::from_str(&printed).unwrap()), None, "{line}");
    }
}

#[test]
fn exit_codes_stay() {
    for (line, code) in [
        ("audit right.csv --type id=text --type copy=text", 0),
        ("audit left.csv", 1),
        ("audit absent.csv", 2),
        ("diff left.csv left.csv", 0),
        ("diff left.csv right.csv", 1),
        ("diff left.csv right.csv --on absent", 2),
        ("diff left.csv absent.csv", 2),
        ("compare left.csv id copy", 0),
        ("compare left.csv id name", 2),
        ("filter left.csv id lt -1", 0),
        ("filter left.csv absent eq 1", 2),
        ("explain -1 -2.5", 0),
        ("explain 1 one", 2),
        ("no-such-command", 2),
        ("audit left.csv --no-such-flag", 2),
    ] {
        prints(line, code);
    }
}

#[test]
fn a_dash_stays_standard_input() {
    for (line, code) in [
        ("audit {}", 1),
        ("diff {} right.csv", 1),
        ("diff right.csv {}", 1),
        ("compare {} id copy", 0),
        ("filter {} id eq 7", 0),
    ] {
        let from = |file| prints(&format!("{} --json", line.replace("{}", file)), code);
        assert_eq!(from("-"), from("left.csv"), "{line}");
    }
}

#[test]
fn the_environment_still_pins_the_instruction_set() {
    for (name, code) in [("scalar", 0), ("", 0), ("no-such-set", 2)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_exactcmp"));
        let output = command.env("EXACTCMP_ISA", name).args(["explain", "1", "2"]).output();
        assert_eq!(output.unwrap().status.code(), Some(code), "{name}");
    }
}

#[test]
fn help_and_version_stay() {
    for flag in ["-V", "--version"] {
        assert!(prints(flag, 0).starts_with("exactcmp "));
    }
    for command in ["audit", "diff", "compare", "filter", "explain"] {
        for line in ["-h", "--help", "help", "{} -h", "{} --help", "help {}"] {
            assert!(prints(&line.replace("{}", command), 0).contains(command));
        }
    }
}

#[test]
fn every_command_that_reads_keeps_the_reading_flags() {
    let types = ["integer", "int64", "uint64", "float32", "float64", "decimal", "text", "Decimal"];
    let flags = types.map(|name| format!("--type key={name}"));
    let others = [
        "--type key=int64 --type id=decimal",
        "--decimal-mark point",
        "--decimal-mark comma --type copy=text",
        "--header-line 1",
        "--keep-blank-rows",
        "--json",
    ];
    for flag in flags.iter().map(String::as_str).chain(others) {
        prints(&format!("audit left.csv {flag}"), 1);
        prints(&format!("diff left.csv left.csv {flag}"), 0);
        prints(&format!("compare left.csv id id {flag}"), 0);
        prints(&format!("filter left.csv id eq 7 {flag}"), 0);
    }
    prints("diff left.csv left.csv --header-line 1,1", 0);
    assert!(prints("audit left.csv --header-line 0", 1).contains("column_2"));
}

#[test]
fn each_command_keeps_its_own_flags() {
    for line in [
        "diff left.csv left.csv --on key id",
        "diff left.csv left.csv --on key --on id",
        "compare left.csv id copy --nan ieee --strategy auto",
        "compare left.csv id copy --nan greatest --strategy cascade",
        "explain nan 2 --nan ieee",
        "explain nan 2 --nan greatest",
        "explain 1 2 --type a=integer --type b=int64",
        "explain 1 2 --type A=uint64 --type B=float32",
        "explain 1 2 --type a=float64 --type b=decimal",
    ] {
        prints(line, 0);
    }
    for flag in ["-o", "--output"] {
        for extension in
            "csv tsv tab jsonl ndjson json parquet pq arrow feather ipc arrows csv.gz".split(' ')
        {
            let counts = prints(&format!("filter left.csv id eq 7 {flag} OUT.{extension}"), 0);
            assert!(!counts.contains("Cy"), "the row belongs in the file: {counts}");
        }
    }
}

#[test]
fn filter_keeps_its_operators_and_defaults() {
    // The keys are 1, 2, 2 and 3, in the rows of Ada, Bob, Cy and Di.
    let kept = |condition: &str| -> Vec<String> {
        let rows = prints(&format!("filter left.csv key {condition} --json"), 0);
        let name =
            |row| serde_json::from_str::<Value>(row).unwrap()["name"].as_str().map(Into::into);
        rows.lines().map(|row| name(row).unwrap()).collect()
    };
    for (spellings, names) in [
        ("eq EQ == = not_distinct", "Bob Cy"),
        ("ne != <> distinct", "Ada Di"),
        ("lt <", "Ada"),
        ("le <=", "Ada Bob Cy"),
        ("gt >", "Di"),
        ("ge >=", "Bob Cy Di"),
    ] {
        for operator in spellings.split(' ') {
            assert_eq!(kept(&format!("{operator} 2")).join(" "), names, "{operator}");
        }
    }
    for (condition, rows) in [
        ("lt nan", 0),
        ("lt nan --nan ieee", 0),
        ("lt nan --nan greatest", 4),
        ("eq 2.00000000000000000001", 0),
        ("eq 2.00000000000000000001 --decimal", 0),
        ("eq 2 -o -", 2),
    ] {
        assert_eq!(kept(condition).len(), rows, "{condition}");
    }
}
