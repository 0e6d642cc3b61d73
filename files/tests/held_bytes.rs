//! A scan says how much of a file its threads hold, which the reports take from their budget.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use exactcmp_files::{Monitor, Origin, ReadOptions, Reading, Request, Source, Wanted};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use tempfile::TempDir;

const ROWS: usize = 250_000;
/// The size of the table's one column.
const BYTES: usize = 8 * ROWS;

struct Unwatched;

impl Monitor for Unwatched {}

fn table() -> RecordBatch {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ROWS as i64));
    RecordBatch::try_from_iter([("id", ids)]).unwrap()
}

fn pages_of(rows: usize) -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_data_page_size_limit(2 * BYTES)
        .set_data_page_row_count_limit(rows)
}

fn write_parquet(path: &Path, properties: WriterPropertiesBuilder) {
    let (table, file) = (table(), File::create(path).unwrap());
    let mut writer = ArrowWriter::try_new(file, table.schema(), Some(properties.build())).unwrap();
    writer.write(&table).unwrap();
    writer.close().unwrap();
}

/// With no memory to spare, one thread reads.
fn held_by_one_thread(path: &Path) -> usize {
    let (wanted, options) = (Wanted::columns(&[], true), ReadOptions::new(Arc::new(Unwatched)));
    let mut source = Source::open(Origin::Path(path), wanted, &options).unwrap();
    let request =
        Request { columns: vec![(0, Reading::Exact)], memory: Some(0), ..Request::default() };
    source.scan(request, Ok).unwrap().held_bytes
}

#[test]
fn a_folder_counts_as_the_part_with_the_largest_pages() {
    let folder = TempDir::new().unwrap();
    let [small, large] = ["0.parquet", "1.parquet"].map(|name| folder.path().join(name));
    write_parquet(&small, pages_of(ROWS / 50));
    write_parquet(&large, pages_of(ROWS).set_compression(Compression::SNAPPY));
    assert!(fs::metadata(&large).unwrap().len() < fs::metadata(&small).unwrap().len());
    assert!(held_by_one_thread(&small) < BYTES / 10);
    assert!((BYTES..2 * BYTES).contains(&held_by_one_thread(&large)));
    assert_eq!(held_by_one_thread(folder.path()), held_by_one_thread(&large));
}

#[test]
fn a_dictionary_counts_whole_however_small_the_pages_are() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("t.parquet");
    let properties = pages_of(ROWS / 50).set_dictionary_enabled(true);
    write_parquet(&path, properties.set_dictionary_page_size_limit(2 * BYTES));
    assert!(held_by_one_thread(&path) >= 2 * BYTES);
}

#[test]
fn an_arrow_batch_counts_as_it_is_once_decompressed() {
    let (folder, table) = (TempDir::new().unwrap(), table());
    let path = folder.path().join("t.arrow");
    for compression in [None, Some(CompressionType::ZSTD), Some(CompressionType::LZ4_FRAME)] {
        let options = IpcWriteOptions::default().try_with_compression(compression).unwrap();
        let file = File::create(&path).unwrap();
        let mut writer = FileWriter::try_new_with_options(file, &table.schema(), options).unwrap();
        writer.write(&table).unwrap();
        writer.finish().unwrap();
        assert!((BYTES..2 * BYTES).contains(&held_by_one_thread(&path)), "{compression:?}");
    }
}
