//! `-o` writes where its path leads, and loses nothing that was there.

#![cfg(target_os = "linux")]

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::*;

const ROWS: &str = "a\n1\n2\n";
const KEPT: &str = "a\n2\n";
const NOBODY: u32 = 65534;

/// A folder that anyone can enter, with `in.csv`.
fn folder() -> TempDir {
    let folder = tempdir().unwrap();
    set_mode(folder.path(), 0o777);
    fs::write(folder.path().join("in.csv"), ROWS).unwrap();
    folder
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn filter_to(folder: &TempDir, name: &str) -> Command {
    let mut command = command(&format!("filter in.csv a gt 1 -o {name}"), &[]);
    command.current_dir(folder);
    command
}

fn contents(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

fn is_root(folder: &TempDir) -> bool {
    let is_root = fs::metadata(folder).unwrap().uid() == 0;
    if !is_root {
        let _ = writeln!(std::io::stderr(), "SKIPPED a test of owners, which needs root");
    }
    is_root
}

#[test]
fn a_descriptor_is_appended_to() {
    let folder = folder();
    symlink("/dev/stdout", folder.path().join("link")).unwrap();
    let cases = [
        ("/dev/stdout", 1),
        ("/dev/fd/1", 1),
        ("link", 1),
        ("/dev/stderr", 2),
        ("/proc/self/fd/7", 7),
    ];
    for (name, descriptor) in cases {
        fs::write(folder.path().join("all.csv"), "old\n").unwrap();
        let script = format!("exec \"$0\" filter in.csv a gt 1 -o {name} {descriptor}>>all.csv");
        let mut shell = Command::new("sh");
        succeeds(shell.args(["-c", &script, env!("CARGO_BIN_EXE_exactcmp")]).current_dir(&folder));
        assert_eq!(contents(&folder, "all.csv"), format!("old\n{KEPT}"), "{name}");
    }
}

#[test]
fn what_follows_on_standard_output_comes_after_the_rows() {
    let folder = folder();
    let mut shared = File::create(folder.path().join("all.csv")).unwrap();
    shared.write_all(b"before\n").unwrap();
    succeeds(filter_to(&folder, "/dev/stdout").stdout(shared.try_clone().unwrap()));
    shared.write_all(b"after\n").unwrap();
    assert_eq!(contents(&folder, "all.csv"), format!("before\n{KEPT}after\n"));
}

#[test]
fn a_descriptor_is_used_as_the_shell_opened_it() {
    let folder = folder();
    let shell = |script: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_exactcmp")]).current_dir(&folder);
        shell
    };
    succeeds(&mut shell("{ \"$0\" filter in.csv a gt 1 -o /dev/fd/3; echo end >&3; } 3>all.csv"));
    assert_eq!(contents(&folder, "all.csv"), format!("{KEPT}end\n"));
    fails(&mut shell("\"$0\" filter in.csv a gt 1 -o /dev/fd/3 3<in.csv"), &["cannot write"]);
    fails(&mut shell("\"$0\" filter in.csv a gt 1 >>in.csv"), &["the input file"]);
    assert_eq!(contents(&folder, "in.csv"), ROWS);
}

#[test]
fn links_stay_links_and_lead_to_the_rows() {
    let folder = folder();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("sub")).unwrap();
    symlink("../new.csv", path("sub/second.csv")).unwrap();
    symlink("sub/second.csv", path("first.csv")).unwrap();
    succeeds(&mut filter_to(&folder, "first.csv"));
    assert!(path("first.csv").is_symlink() && path("sub/second.csv").is_symlink());
    assert_eq!(contents(&folder, "new.csv"), KEPT);

    for old in ["x", "a file that is longer than the rows\n"] {
        fs::write(path("new.csv"), old).unwrap();
        let _ = fs::remove_file(path("hard.csv"));
        fs::hard_link(path("new.csv"), path("hard.csv")).unwrap();
        fails(command("filter in.csv a gt b -o hard.csv", &[]).current_dir(&folder), &["b"]);
        assert_eq!(contents(&folder, "hard.csv"), old);
        succeeds(&mut filter_to(&folder, "hard.csv"));
        assert_eq!([contents(&folder, "hard.csv"), contents(&folder, "new.csv")], [KEPT; 2]);
    }

    symlink("loop.csv", path("loop.csv")).unwrap();
    fails(&mut filter_to(&folder, "loop.csv"), &["loop.csv", "symbolic links"]);
}

#[test]
fn the_owner_and_permissions_stay_whoever_writes() {
    let folder = folder();
    if !is_root(&folder) {
        return;
    }
    // The build's own folder may be closed to other users.
    let program = folder.path().join("program");
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_exactcmp"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let out = folder.path().join("out.csv");
    let run = |writer, owner, mode| {
        fs::write(&out, "old").unwrap();
        chown(&out, Some(owner), Some(owner)).unwrap();
        set_mode(&out, mode);
        let mut command = Command::new(&program);
        command.args("filter in.csv a gt 1 -o out.csv".split(' ')).current_dir(&folder);
        let succeeded = command.uid(writer).gid(writer).output().unwrap().status.success();
        let status = fs::metadata(&out).unwrap();
        assert_eq!((status.uid(), status.gid(), status.mode() & 0o777), (owner, owner, mode));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        (succeeded, contents(&folder, "out.csv"))
    };
    assert_eq!(run(0, NOBODY, 0o640), (true, KEPT.to_owned()));
    assert_eq!(run(NOBODY, 0, 0o666), (true, KEPT.to_owned()));
    assert_eq!(run(NOBODY, 0, 0o644), (false, "old".to_owned()));
    set_mode(folder.path(), 0o755);
    assert_eq!(run(NOBODY, NOBODY, 0o600), (true, KEPT.to_owned()));
}
