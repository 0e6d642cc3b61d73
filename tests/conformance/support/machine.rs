//! What this machine can run, and tests that need a process of their own.

use std::env;
use std::process::Command;

use exactcmp::{Isa, Options, Strategy};

/// Options for both strategies on every instruction set that the processor has.
/// `instruction_sets.rs` reports the ones that it lacks.
pub fn engines() -> Vec<Options> {
    let available = Isa::ALL.into_iter().filter(|isa| isa.is_available());
    let both = |isa| {
        [Strategy::Auto, Strategy::Cascade]
            .map(|strategy| Options::new().with_isa(isa).with_strategy(strategy))
    };
    available.flat_map(both).collect()
}

const CHILD_MARKER: &str = "EXACTCMP_TEST_CHILD";

pub fn is_child() -> bool {
    env::var_os(CHILD_MARKER).is_some()
}

/// Runs one test again in a fresh process, where `is_child()` holds, with `EXACTCMP_ISA` as given.
pub fn run_in_child(test: &str, isa: Option<&str>) {
    // Under an emulator the child needs the emulator too.
    let runner = env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").ok();
    let runner = runner.filter(|_| cfg!(target_arch = "aarch64")).unwrap_or_default();
    let mut words: Vec<std::ffi::OsString> = runner.split_whitespace().map(Into::into).collect();
    words.push(env::current_exe().unwrap().into());

    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(["--exact", test]);
    command.env(CHILD_MARKER, "1").env_remove("EXACTCMP_ISA");
    command.envs(isa.map(|isa| ("EXACTCMP_ISA", isa)));
    let output = command.output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && stdout.contains("1 passed"),
        "EXACTCMP_ISA={isa:?}\n{stdout}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
