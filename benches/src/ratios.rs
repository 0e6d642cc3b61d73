//! Times exactcmp against its peers. `scripts/bench` runs this and prints the tables that it
//! writes to the file named by `EXACTCMP_BENCH_REPORT`.

mod contenders;
mod cpython;
mod engine;
mod harness;
mod oracle;
mod pairs;
mod report;
#[cfg(target_arch = "x86_64")]
mod simd_peers;
mod wide;
#[path = "../../datasets/workloads.rs"]
mod workloads;
#[path = "../../datasets/workloads_wide.rs"]
mod workloads_wide;

fn main() -> std::io::Result<()> {
    let mut harness = harness::Harness::from_args();
    engine::run(&mut harness);
    pairs::run(&mut harness);
    wide::run(&mut harness);
    match std::env::var_os("EXACTCMP_BENCH_REPORT") {
        Some(path) => std::fs::write(path, harness.into_report().to_markdown()),
        None => Ok(()),
    }
}
