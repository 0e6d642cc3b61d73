//! Checks a workbook's ZIP archive, and opens it.

use std::io::{BufReader, Read};

use anyhow::{Result, bail, ensure};
use calamine::{Reader, Xlsx, XlsxError};
use memchr::memmem;
use zip::ZipArchive;

use super::xml::{Archive, WorkbookIndex};
use crate::read::Monitor;
use crate::read::bytes::{SharedFile, first_bytes};
use crate::read::guard::{guarded, unreadable};

pub const FORMAT: &str = "an .xlsx spreadsheet";
/// The most that a workbook may unpack to, as a multiple of its size. Real workbooks unpack to
/// about 5 to 20 times their size.
const MAX_EXPANSION: u64 = 100;
const ALWAYS_ALLOWED_BYTES: u64 = 64 << 20;
const BLOCK_BYTES: u64 = 1 << 20;
const MERGED: &[u8] = b"mergeCell ";

pub struct Package {
    pub workbook: Xlsx<BufReader<SharedFile>>,
    /// Whether any part mentions a merged cell. Listing merged cells takes another pass over the
    /// sheet, which is skipped if this is false.
    pub may_have_merges: bool,
    pub file: SharedFile,
    pub index: WorkbookIndex,
}

impl Package {
    pub fn open(file: &SharedFile, monitor: &dyn Monitor) -> Result<Self> {
        let from_start = || BufReader::new(file.at(0));
        if first_bytes(file.at(0), 2)? != b"PK" {
            let is_locked =
                || Ok::<_, XlsxError>(matches!(Xlsx::new(from_start()), Err(XlsxError::Password)));
            ensure!(
                !guarded(FORMAT, is_locked)?,
                "the spreadsheet is encrypted; save it without a password first"
            );
            bail!(
                "the file is a legacy .xls spreadsheet, or another old Office file; save it as .xlsx first"
            );
        }
        let mut archive =
            guarded("a ZIP archive or an .xlsx spreadsheet", || ZipArchive::new(from_start()))?;
        let parts = parts(&mut archive)?;
        check_kind(&parts)?;

        let limit = ALWAYS_ALLOWED_BYTES.max(file.length.saturating_mul(MAX_EXPANSION));
        ensure!(
            parts.iter().fold(0, |sum: u64, (_, size)| sum.saturating_add(*size)) <= limit,
            "the spreadsheet unpacks to more than the limit of {MAX_EXPANSION} times its size"
        );
        // Read every part to its end, to verify its checksum and its declared size. The XML reader
        // stops before the checksum, and trusts the size.
        let mut may_have_merges = false;
        for (index, (_, size)) in parts.iter().enumerate() {
            let mut part = archive.by_index(index).map_err(|error| unreadable(FORMAT, error))?;
            let (mut block, mut length) = (Vec::new(), 0);
            loop {
                monitor.may_go_on()?;
                block.drain(..block.len().saturating_sub(MERGED.len()));
                match guarded(FORMAT, || part.by_ref().take(BLOCK_BYTES).read_to_end(&mut block))? {
                    0 => break,
                    read => length += read as u64,
                }
                ensure!(length <= *size, unreadable(FORMAT, "a part is longer than it says"));
                may_have_merges |= memmem::find(&block, MERGED).is_some();
            }
        }
        let workbook = guarded(FORMAT, || Xlsx::new(from_start()))?;
        let index = WorkbookIndex::read(&mut archive).map_err(|error| unreadable(FORMAT, error))?;
        Ok(Self { workbook, may_have_merges, file: file.clone(), index })
    }
}

/// Each part's name in lower case, and the size that it claims to unpack to.
fn parts(archive: &mut Archive) -> Result<Vec<(String, u64)>> {
    let count = archive.len();
    let describe = |index| {
        let part = archive.by_index_raw(index).map_err(|error| unreadable(FORMAT, error))?;
        Ok((String::from_utf8_lossy(part.name_raw()).to_lowercase(), part.size()))
    };
    (0..count).map(describe).collect()
}

fn check_kind(parts: &[(String, u64)]) -> Result<()> {
    let has = |end: &str| parts.iter().any(|(name, _)| name.ends_with(end));
    if has("workbook.xml.rels") {
        Ok(())
    } else if has("workbook.bin") {
        bail!("the file is a binary .xlsb spreadsheet; save it as .xlsx first")
    } else if has("mimetype") && has("content.xml") {
        bail!(
            "the file is an OpenDocument file, such as an .ods spreadsheet; save it as .xlsx first"
        )
    } else {
        bail!("the file is a ZIP archive, and not an .xlsx spreadsheet; extract it first")
    }
}
