//! Writes `exactcmp.duckdb_extension` beside itself, from the library that Cargo built with it.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let program = env::current_exe()?;
    let library =
        program.with_file_name("deps").join(format!("{DLL_PREFIX}exactcmp_duckdb{DLL_SUFFIX}"));
    let extension = program.with_file_name("exactcmp.duckdb_extension");
    // A running DuckDB may have the old file mapped, so that is replaced and not overwritten.
    let unfinished = extension.with_extension("unfinished");
    fs::write(&unfinished, [fs::read(library)?, exactcmp_duckdb::footer()].concat())?;
    fs::rename(unfinished, &extension)?;
    println!("{}", extension.display());
    Ok(())
}
