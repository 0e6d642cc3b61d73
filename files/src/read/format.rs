//! Tells file formats apart.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::bytes::{Input, as_utf8, first_bytes};
use super::unsupported;

const SNIFFED_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Delimited text, with its delimiter.
    Csv(u8),
    JsonLines,
    /// A JSON array of objects. It is written only when the input is also a JSON array.
    JsonArray,
    /// A workbook. This format is read but never written.
    Xlsx,
    Parquet,
    IpcFile,
    IpcStream,
}

impl Format {
    /// The format that a file's extension names, ignoring a final `.gz`.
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

    /// Detects the format from the file's first bytes. If they match nothing, the format `named` by
    /// the extension is used, so that a Parquet or Arrow file with a damaged start is reported as
    /// damaged and not parsed as text.
    pub(super) fn detect(named: Option<Self>, input: &mut Input) -> Result<Self> {
        let start = first_bytes(input.peek(), SNIFFED_BYTES)?;
        ensure!(!start.is_empty(), "the file is empty");
        unsupported::refuse(&start)?;
        Ok(match (start.as_slice(), named) {
            // A control byte sets Parquet apart from a column named PAR1.
            ([b'P', b'A', b'R', b'1', 0x15 | 0x19, ..], _) => Self::Parquet,
            ([b'A', b'R', b'R', b'O', b'W', b'1', 0, ..], _) => Self::IpcFile,
            // These two are encrypted Parquet and Feather 1, which their readers refuse with a
            // clear message. `PARE` is followed by binary data, whereas a column named PARENT goes
            // on as text.
            ([b'P', b'A', b'R', b'E', rest @ ..], _)
                if rest.iter().take(4).any(unsupported::is_control) =>
            {
                Self::Parquet
            }
            ([b'F', b'E', b'A', b'1', 0, ..], _) => Self::IpcFile,
            ([0xff, 0xff, 0xff, 0xff, ..], _) => Self::IpcStream,
            // Every ZIP archive and old Office file goes to the workbook reader, whose error says
            // what the file is if it is not .xlsx.
            ([b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
                Self::Xlsx
            }
            // Before Arrow 0.15, a stream began with its schema's length, and the offset of its root.
            ([length, _, _, 0, 12 | 16 | 20 | 24, 0, 0, 0, ..], _) if length % 4 == 0 => {
                Self::IpcStream
            }
            (_, Some(typed @ (Self::Parquet | Self::IpcFile | Self::IpcStream))) => typed,
            _ => Self::of_text(named, &first_bytes(as_utf8(input.peek()), SNIFFED_BYTES)?)?,
        })
    }

    fn of_text(named: Option<Self>, start: &[u8]) -> Result<Self> {
        ensure!(
            !unsupported::is_binary(start),
            "the file is binary, and not Parquet, Arrow IPC or .xlsx; if it is UTF-16 text, it needs a byte order mark"
        );
        Ok(match (start.trim_ascii_start(), named) {
            (_, Some(csv @ Self::Csv(_))) => csv,
            ([b'[', ..], Some(Self::JsonLines)) => Self::JsonArray,
            (_, Some(Self::JsonLines)) | ([b'{', ..], _) => Self::JsonLines,
            // A CSV header may start with a name in brackets.
            ([b'[', b'\r' | b'\n', ..], _) => Self::JsonArray,
            ([b'[', rest @ ..], _) if matches!(rest.trim_ascii(), [b'{', ..] | [b']']) => {
                Self::JsonArray
            }
            // Many programs export HTML or text with a spreadsheet's extension.
            ([b'<', ..], Some(Self::Xlsx)) => {
                bail!("the file is HTML or XML under a spreadsheet's name; save it as .xlsx first")
            }
            _ => Self::Csv(b','),
        })
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Csv(_) | Self::JsonLines | Self::JsonArray)
    }

    /// Whether this format's cells are JSON values when they are read verbatim.
    pub(crate) fn has_json_cells(self) -> bool {
        matches!(self, Self::JsonLines | Self::JsonArray | Self::Xlsx)
    }
}
