//! Tells file formats apart.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::bytes::{Input, as_utf8, first_bytes};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// With its delimiter.
    Csv(u8),
    JsonLines,
    /// Written only as a copy of such an array's rows.
    JsonArray,
    /// Never written.
    Xlsx,
    Parquet,
    IpcFile,
    IpcStream,
}

impl Format {
    /// What a file's name says, with or without `.gz` at its end.
    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        Some(match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "csv" => Self::Csv(b','),
            "tsv" | "tab" => Self::Csv(b'\t'),
            "jsonl" | "ndjson" | "json" => Self::JsonLines,
            "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Self::Xlsx,
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" | "ipc" => Self::IpcFile,
            "arrows" => Self::IpcStream,
            _ => return None,
        })
    }

    /// Goes by the first bytes. The name comes second, so that a Parquet or Arrow file with a
    /// damaged start is reported as such, and not as strange text.
    pub(super) fn detect(named: Option<Self>, input: &mut Input) -> Result<Self> {
        let start = first_bytes(input.peek(), 8)?;
        ensure!(!start.is_empty(), "the file is empty");
        Ok(match (start.as_slice(), named) {
            // A control byte sets Parquet apart from a column named PAR1.
            ([b'P', b'A', b'R', b'1', 0x15 | 0x19, ..], _) => Self::Parquet,
            ([b'A', b'R', b'R', b'O', b'W', b'1', 0, ..], _) => Self::IpcFile,
            ([0xff, 0xff, 0xff, 0xff, ..], _) => Self::IpcStream,
            (
                [0x1f, 0x8b, ..]
                | [0x28, 0xb5, 0x2f, 0xfd, ..]
                | [0xfd, b'7', b'z', b'X', b'Z', ..]
                | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..],
                _,
            ) => bail!("the file is compressed, and not just by gzip; decompress it first"),
            ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                bail!("the file is a spreadsheet or a ZIP archive; save or extract it as CSV first")
            }
            (_, Some(named)) if named != Self::Xlsx => named,
            _ => match first_bytes(as_utf8(input.peek()), 1024)?.trim_ascii_start() {
                [b'{', ..] | [b'[', b'{' | b'\n', ..] => Self::JsonLines,
                _ => Self::Csv(b','),
            },
        })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv(_) | Self::JsonLines | Self::JsonArray)
    }

    /// Whether its cells, read verbatim, are JSON values.
    pub(crate) fn has_json_cells(self) -> bool {
        matches!(self, Self::JsonLines | Self::JsonArray | Self::Xlsx)
    }
}
