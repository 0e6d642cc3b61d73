//! Times the core against its peers. `scripts/bench` runs this.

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

fn main() {
    let mut harness = harness::Harness::from_args();
    engine::run(&mut harness);
    pairs::run(&mut harness);
    wide::run(&mut harness);
    harness.report.print("Rust");
}
