//! Generates the kernels defined in `kernels/`.

use std::{env, error::Error, fs, path::PathBuf};

mod kernels;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let target = PathBuf::from(env::var("OUT_DIR")?).join("kernels.rs");
    fs::write(target, kernels::generate(kernels::FAMILIES)?)?;
    Ok(())
}
