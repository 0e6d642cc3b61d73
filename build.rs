//! Generates the kernels defined in `kernels/`.

use std::{env, error::Error, fs, path::PathBuf};

mod kernels;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    for (name, source) in kernels::generate()? {
        fs::write(folder.join(name), source)?;
    }
    Ok(())
}
