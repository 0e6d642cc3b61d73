//! Inspects a row group's column chunks: how much memory they need, and whether they can be read.

use std::sync::Arc;

use parquet::basic::{Compression, Encoding, Type};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;

use super::FORMAT;
use crate::read::bytes::SharedFile;
use crate::read::guard::guarded;

/// About how much memory a chunk takes once it is decoded.
pub fn decoded_bytes(chunk: &ColumnChunkMetaData, file: &SharedFile) -> u64 {
    let values = chunk.num_values();
    let contents = match chunk.column_type() {
        Type::BYTE_ARRAY => chunk.unencoded_byte_array_data_bytes().unwrap_or_else(|| {
            values.saturating_mul(dictionary_entry_bytes(chunk, file).unwrap_or(0))
        }),
        Type::FIXED_LEN_BYTE_ARRAY => {
            values.saturating_mul(chunk.column_descr().type_length().into())
        }
        _ => 0,
    };
    contents.saturating_add(values.saturating_mul(8)).max(chunk.uncompressed_size()).max(0) as u64
}

/// The mean size of the entries in a chunk's dictionary, if it has one. A dictionary stores a long
/// string once however many rows repeat it, so the stored size understates the decoded size.
fn dictionary_entry_bytes(chunk: &ColumnChunkMetaData, file: &SharedFile) -> Option<i64> {
    chunk
        .encodings()
        .find(|it| matches!(it, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY))?;
    let first = guarded(FORMAT, || {
        SerializedPageReader::new(Arc::new(file.clone()), chunk, 0, None)?.get_next_page()
    });
    let Page::DictionaryPage { buf, num_values, .. } = first.ok()?? else { return None };
    (buf.len() as i64).checked_div(num_values.into())
}

/// About how much of a chunk its decoder holds: one page, both as stored and decompressed, and the
/// dictionary with a decoded copy. Most writers end a page at 1 MB, but DuckDB makes one of a whole
/// chunk.
pub fn page_bytes(chunk: &ColumnChunkMetaData, file: &SharedFile) -> usize {
    const USUAL_PAGE_BYTES: i64 = 1 << 20;
    let bytes = chunk.uncompressed_size().saturating_add(chunk.compressed_size());
    let first_page = || {
        let mut pages = SerializedPageReader::new(Arc::new(file.clone()), chunk, 0, None)?;
        if pages.peek_next_page()?.is_some_and(|page| page.is_dict) {
            pages.skip_next_page()?;
        }
        pages.peek_next_page()
    };
    let page = (bytes > USUAL_PAGE_BYTES).then(|| guarded(FORMAT, first_page).ok()?).flatten();
    let values = page.and_then(|page| page.num_levels);
    let page_share = values.map_or(1.0, |values| values as f64 / chunk.num_values() as f64);
    let dictionary_start = chunk.dictionary_page_offset().filter(|&start| start > 0);
    let dictionary = dictionary_start.map_or(0, |at| chunk.data_page_offset().saturating_sub(at));
    let dictionary_share = (dictionary as f64 / chunk.compressed_size() as f64).clamp(0.0, 1.0);
    let held = 2.0 * dictionary_share + (1.0 - dictionary_share) * page_share.min(1.0);
    (bytes as f64 * held) as usize
}

pub fn unsupported(chunk: &ColumnChunkMetaData) -> Option<&'static str> {
    if chunk.file_path().is_some_and(|path| !path.is_empty()) {
        Some("its rows in another file; read the folder that holds both")
    } else {
        (chunk.compression() == Compression::LZO)
            .then_some("LZO compression, which is not supported")
    }
}

/// Whether a chunk looks encrypted. The decoder does not expose the footer's record of that, so
/// this checks the layout: an encrypted chunk is a chain of modules, each preceded by its length.
pub fn is_encrypted(chunk: &ColumnChunkMetaData, file: &SharedFile) -> bool {
    const NONCE_BYTES: u32 = 12;
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
    let (mut at, end) = (start, start.saturating_add(chunk.compressed_size() as u64));
    while at < end {
        let length = file.get_bytes(at, 4).ok().and_then(|bytes| bytes.first_chunk().copied());
        match length.map(u32::from_le_bytes) {
            Some(length) if length >= NONCE_BYTES => at += 4 + u64::from(length),
            _ => return false,
        }
    }
    at == end && at > start
}
