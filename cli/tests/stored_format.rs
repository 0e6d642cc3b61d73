//! Wide columns come back whole from Parquet and Arrow IPC, and stored files stay readable.
//!
//! `datasets/bigint_v1.*` hold `sample()` in format version 1. Never rewrite them: they stand for
//! the files that users already have.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::FileReader;
use arrow_ipc::writer::FileWriter;
use exactcmp::{ColumnBuilder, Number, wide};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};

/// Each column's name and cells, with an empty text for null.
fn sample_texts() -> [(&'static str, [String; 5]); 4] {
    let owned = |texts: [&str; 5]| texts.map(String::from);
    let ten_to_400 = format!("1{}", "0".repeat(400));
    let [min, max] = [i128::MIN, i128::MAX].map(|edge| edge.to_string());
    let unsigned_max = u128::MAX.to_string();
    [
        ("bigint", owned(["0", "-258", "", "18446744073709551617", &ten_to_400])),
        ("bigdecimal", owned(["0.10", "-1E-999999999", "", "1.5", "1E+999999999"])),
        ("int128", owned(["0", &min, "", "18446744073709551617", &max])),
        ("uint128", owned(["0", "1", "", "18446744073709551617", &unsigned_max])),
    ]
}

fn sample() -> RecordBatch {
    let columns = sample_texts().map(|(name, texts)| {
        let cells = texts.iter().map(|text| Some(text).filter(|text| !text.is_empty()));
        let column = match name {
            "bigint" => wide::bigint_from_text(cells).unwrap(),
            "int128" => wide::int128(cells.map(|cell| cell.map(|text| text.parse().unwrap()))),
            "uint128" => wide::uint128(cells.map(|cell| cell.map(|text| text.parse().unwrap()))),
            _ => decimals(cells),
        };
        (name, column)
    });
    RecordBatch::try_from_iter(columns).unwrap()
}

fn decimals<'a>(cells: impl Iterator<Item = Option<&'a String>>) -> ArrayRef {
    let mut builder = ColumnBuilder::new();
    for cell in cells {
        match cell {
            Some(text) => builder.push(Number::parse_decimal(text).unwrap()),
            None => builder.push_null(),
        }
    }
    builder.finish()
}

fn assert_is_sample(mut reader: impl RecordBatchReader) {
    let batch = reader.next().unwrap().unwrap();
    assert!(reader.next().is_none());
    let floats = Float64Array::from(vec![0.0, -0.0, 1.0, 18446744073709551616.0, f64::MAX]);
    let orders = [[0, -1, 1, 1], [1, -1, -1, 1], [0, -1, 1, -1], [0, 1, 1, -1]];
    for ((name, texts), [a, b, c, d]) in sample_texts().into_iter().zip(orders) {
        let column = batch.column_by_name(name).unwrap();
        let cell = |row| Number::from_row(column, row).unwrap().map(|number| number.to_string());
        let cells: Vec<_> = (0..column.len()).map(|row| cell(row).unwrap_or_default()).collect();
        assert_eq!(cells, texts, "{name}");
        let expected = vec![Some(a), Some(b), None, Some(c), Some(d)].into();
        assert_eq!(exactcmp::compare(column, &floats).unwrap(), expected, "{name}");
    }
}

fn write_parquet(mut file: File) -> File {
    let batch = sample();
    let mut writer = ArrowWriter::try_new(&mut file, batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
    file
}

fn write_ipc(file: File) -> File {
    let batch = sample();
    let mut writer = FileWriter::try_new(file, &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    let mut file = writer.into_inner().unwrap();
    file.rewind().unwrap();
    file
}

/// Parquet is read twice: with the embedded Arrow schema, and without it as other programs do.
fn assert_parquet_is_sample(file: &File) {
    for skip_schema in [false, true] {
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(skip_schema);
        let file = file.try_clone().unwrap();
        let builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options);
        assert_is_sample(builder.unwrap().build().unwrap());
    }
}

fn stored(name: &str) -> File {
    File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("../datasets").join(name)).unwrap()
}

#[test]
fn wide_columns_come_back_from_parquet() {
    assert_parquet_is_sample(&write_parquet(tempfile::tempfile().unwrap()));
}

#[test]
fn wide_columns_come_back_from_arrow_ipc() {
    let file = write_ipc(tempfile::tempfile().unwrap());
    assert_is_sample(FileReader::try_new(file, None).unwrap());
}

#[test]
fn stored_files_of_format_version_1_are_read() {
    assert_parquet_is_sample(&stored("bigint_v1.parquet"));
    assert_is_sample(FileReader::try_new(stored("bigint_v1.arrow"), None).unwrap());
}

#[test]
fn the_builders_still_make_the_stored_types() {
    let reader = FileReader::try_new(stored("bigint_v1.arrow"), None).unwrap();
    assert_eq!(reader.schema(), sample().schema());
}
