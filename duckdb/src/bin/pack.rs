//! Writes `exactcmp.duckdb_extension` beside itself, from the library that Cargo built with it,
//! and a readable copy of its licences, `exactcmp.LICENSES.txt`.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::{env, fs, io};

/// They go in the file itself, as plain text, because it is copied about alone.
const LICENCES: &str = concat!(
    "\n",
    include_str!("../../../LICENSE"),
    "\n",
    include_str!("../../../LICENSE-MIT"),
    include_str!("../../../LICENSE-APACHE"),
    "\n",
    include_str!("../../../THIRD-PARTY-NOTICES"),
);

fn main() -> io::Result<()> {
    let program = env::current_exe()?;
    let library =
        program.with_file_name("deps").join(format!("{DLL_PREFIX}exactcmp_duckdb{DLL_SUFFIX}"));
    let extension = program.with_file_name("exactcmp.duckdb_extension");
    // A running DuckDB may have the old file mapped, so that is replaced and not overwritten.
    let unfinished = extension.with_extension("unfinished");
    let parts = [fs::read(library)?, LICENCES.into(), exactcmp_duckdb::footer()];
    fs::write(&unfinished, parts.concat())?;
    fs::rename(unfinished, &extension)?;
    fs::write(program.with_file_name("exactcmp.LICENSES.txt"), LICENCES)?;
    println!("{}", extension.display());
    Ok(())
}
