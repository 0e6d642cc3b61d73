//! Recognises unsupported file formats by their first bytes, so that they get a clear error instead
//! of being read as text.

use anyhow::{Result, bail};

use super::separators::is_line_end;

const COMPRESSED: [&[u8]; 6] = [
    b"\x1f\x8b",
    b"\x28\xb5\x2f\xfd",
    b"\xfd7zXZ",
    b"\x04\x22\x4d\x18",
    b"7z\xbc\xaf",
    b"\xff\x06\0\0sNaPpY",
];

/// Each signature's offset in the file, its bytes, and the kind of file that it marks.
const SIGNATURES: [(usize, &[u8], &str); 15] = [
    (0, b"ORC", "an ORC file"),
    (0, b"Obj\x01", "an Avro file"),
    (0, b"SQLite format 3\0", "an SQLite database"),
    (8, b"DUCK", "a DuckDB database"),
    (4, b"Standard Jet DB", "an Access database"),
    (4, b"Standard ACE DB", "an Access database"),
    (0, b"\x89HDF", "an HDF5 file"),
    (0, b"\x93NUMPY", "a NumPy array"),
    (0, b"\x80\x04\x95", "a Python pickle"),
    (0, b"\x80\x05\x95", "a Python pickle"),
    (0, b"<stata_dta>", "a Stata file"),
    (0, b"$FL2@(#)", "an SPSS file"),
    (12, b"\xc2\xea\x81\x60", "a SAS data set"),
    (0, b"RDX3\nX\n", "an R data file"),
    (0, b"X\n\0\0\0", "an R data file"),
];

/// Returns an error that names the format, if `start` is the start of a known unsupported file.
pub fn refuse(start: &[u8]) -> Result<()> {
    let has = |at: usize, bytes: &[u8]| start.get(at..).is_some_and(|it| it.starts_with(bytes));
    if COMPRESSED.iter().any(|bytes| has(0, bytes)) || (has(0, b"BZh") && has(4, b"1AY")) {
        bail!("the file is compressed, and not just by gzip; decompress it first");
    }
    if has(257, b"ustar\0") || has(257, b"ustar  \0") {
        bail!("the file is a tar archive; extract it first");
    }
    // A signature counts only if the file also has control bytes, because a CSV file may well start
    // with a column named ORCID.
    let known = SIGNATURES.iter().find(|(at, bytes, _)| has(*at, bytes));
    let kind = known.filter(|_| start.iter().any(is_control)).map(|(_, _, kind)| *kind);
    if let Some(kind) = kind.or(has(0, b"%PDF-").then_some("a PDF document")) {
        bail!("the file is {kind}, which cannot be read; export its table as Parquet or CSV first");
    }
    Ok(())
}

/// Whether a file of no known format looks binary. The cells of a CSV file may hold any bytes, so
/// the first line must look binary too.
pub fn is_binary(start: &[u8]) -> bool {
    let first_line = start.split(is_line_end).next().unwrap_or_default();
    let is_odd = str::from_utf8(first_line).is_err() || first_line.iter().any(is_control);
    let controls = start.iter().filter(|byte| is_control(byte)).count();
    is_odd && str::from_utf8(start).is_err() && controls > start.len() / 20
}

pub fn is_control(byte: &u8) -> bool {
    byte.is_ascii_control() && !byte.is_ascii_whitespace()
}
