//! Where results go.

use std::fs;

use crate::support::*;

#[test]
fn a_target_is_replaced_only_on_success_even_if_it_is_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    let text = "a,b\n1,1\n2,x\n";
    fs::write(&path, text).unwrap();
    fails(&mut command("filter {} b gt 0 -o {}", &[&path, &path]), &["line 3"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    let summary = succeeds(&mut command("filter {} a gt 1 -o {}", &[&path, &path]));
    assert_eq!(summary, "Kept 1 of 2 rows.\n");
    assert_eq!(fs::read_to_string(&path).unwrap(), "a,b\n2,x\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let nowhere = folder.path().join("missing/out.csv");
    fails(&mut command("filter {} a gt 1 -o {}", &[&path, &nowhere]), &["cannot write to"]);
}

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    let rows = file("a\n1\n");
    for line in ["audit {}", "diff {} {}", "filter {} a gt 0", "explain 1 2"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        succeeds(command(line, &[&rows, &rows]).stdout(writer));
    }
}

#[test]
fn reports_escape_control_characters() {
    let left = file("k,n\x1b[2J,t\u{9b},only\x07\n\x1b,9007199254740993,a\x1b,x\n\u{9b},1,b,x\n");
    let right = file("k,n\x1b[2J,t\u{9b}\n\x1b,1,\u{202e}\n");
    for line in
        ["audit {}", "audit {} --json", "diff {} {}", "diff {} {} --on k", "diff {} {} --json"]
    {
        let output = command(line, &[&left, &right]).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        assert!(output.stdout.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~')), "{line}");
    }
}

#[test]
fn each_command_has_examples() {
    for name in ["audit", "diff", "filter", "explain"] {
        let help = succeeds(exactcmp().args([name, "--help"]));
        assert!(help.split_once("Examples:").unwrap().1.contains(&format!("exactcmp {name} ")));
    }
}
