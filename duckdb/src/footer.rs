//! What DuckDB looks for at the end of a shared library before it loads one.

use std::env::consts::{ARCH, OS};

const FIELD_BYTES: usize = 32;
const SIGNATURE_BYTES: usize = 256;

/// The bytes that make an unsigned extension of a library built for this platform.
pub fn footer() -> Vec<u8> {
    let system = if OS == "macos" { "osx" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    let flavour = if cfg!(target_env = "musl") { "_musl" } else { "" };
    let platform = format!("{system}_{processor}{flavour}");
    // DuckDB reads them from the last, which is the number of the layout.
    let fields = ["", "", "", "C_STRUCT", env!("CARGO_PKG_VERSION"), crate::C_API, &platform, "4"];
    let mut footer = vec![0; fields.len() * FIELD_BYTES + SIGNATURE_BYTES];
    for (place, field) in footer.chunks_mut(FIELD_BYTES).zip(fields) {
        place[..field.len()].copy_from_slice(field.as_bytes());
    }
    footer
}
