//! Tells file formats apart.

use std::path::Path;

use anyhow::{Result, bail, ensure};

pub enum Format {
    Csv,
    Parquet,
    IpcFile,
    IpcStream,
}

impl Format {
    /// Goes by the first bytes. The extension comes second, so that a Parquet or Arrow file with a
    /// damaged start is reported as such, and not as strange text.
    pub fn detect(path: &Path, start: &[u8]) -> Result<Self> {
        ensure!(!start.is_empty(), "the file is empty");
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match (start, extension.to_str().unwrap_or_default()) {
            // 0x15 opens a Thrift struct, and sets Parquet apart from a column named PAR1.
            ([b'P', b'A', b'R', b'1', 0x15, ..], _) => Self::Parquet,
            ([b'A', b'R', b'R', b'O', b'W', b'1', 0, ..], _) => Self::IpcFile,
            ([0xff, 0xff, 0xff, 0xff, ..], _) => Self::IpcStream,
            ([0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..], _) => {
                bail!("the file is compressed; decompress it first")
            }
            ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                bail!("the file is a spreadsheet or a ZIP archive; save or extract it as CSV first")
            }
            (_, "parquet" | "pq") => Self::Parquet,
            (_, "arrow" | "feather" | "ipc") => Self::IpcFile,
            (_, "arrows") => Self::IpcStream,
            _ => Self::Csv,
        })
    }
}
