//! Tests the two ways in which the command ends without unwinding: running out of memory, and a
//! signal.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Filters standard input to `kept.csv`, and gives it rows until its temporary file is there.
fn filtering(folder: &Path, shell_setup: &str) -> Child {
    let script = format!("{shell_setup}; exec \"$0\" filter - id gt 0 -o kept.csv");
    let mut child = Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_exactcmp")])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let input = child.stdin.as_mut().unwrap();
    input.write_all(b"id,text\n").unwrap();
    while fs::read_dir(folder).unwrap().count() == 0 {
        input.write_all(&b"1,a\n".repeat(10_000)).unwrap();
    }
    child
}

fn send(signal: i32, child: &Child) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn running_out_of_memory_is_an_error_that_leaves_no_file() {
    for megabytes in [180, 220] {
        let folder = tempfile::tempdir().unwrap();
        let mut child = filtering(folder.path(), &format!("ulimit -v {}", megabytes << 10));
        // One endless cell.
        let (input, more) = (child.stdin.as_mut().unwrap(), vec![b'x'; 1 << 20]);
        while input.write_all(&more).is_ok() {}
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(message.contains("out of memory"), "{message}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    }
}

#[test]
fn a_small_budget_works_under_any_larger_limit() {
    let rows: String = (0..100_000_u64).map(|row| format!("{}\n", (1 << 60) + 7 * row)).collect();
    let ids = crate::support::file(format!("id\n{rows}"));
    for megabytes in [300, 350, 400, 450] {
        let script =
            format!("ulimit -v {}; exec \"$0\" audit \"$1\" --memory 1MB", megabytes << 10);
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_exactcmp")]).arg(ids.path());
        assert_eq!(command.output().unwrap().status.code(), Some(1), "{megabytes} MB");
    }
}

#[test]
fn a_signal_ends_the_command_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut child = filtering(folder.path(), "trap '' HUP");
    // Waiting on the child would close its standard input, and the command would finish normally.
    let _input = child.stdin.take();
    send(libc::SIGHUP, &child);
    send(libc::SIGTERM, &child);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
