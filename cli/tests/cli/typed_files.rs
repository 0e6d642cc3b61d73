//! Parquet and Arrow IPC files.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    Decimal128Array, DictionaryArray, Float64Array, Int8Array, Int64Array, NullArray, StringArray,
    TimestampNanosecondArray,
};
use arrow_ipc::CompressionType;
use exactcmp::wide;
use parquet::basic::Compression;
use serde_json::json;

use crate::support::*;

const TWO_TO_53: i64 = 1 << 53;

#[test]
fn rows_are_numbered_across_batches_with_every_codec() {
    let integers = (1..=40_000).map(|row| if row == 39_999 { TWO_TO_53 + 1 } else { row });
    let pairs = table([
        ("float", Arc::new(Float64Array::from_iter_values(integers.clone().map(|i| i as f64)))),
        ("unread", Arc::new(NullArray::new(40_000))),
        ("integer", Arc::new(Int64Array::from_iter_values(integers))),
    ]);
    let codecs = [
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::BROTLI(Default::default()),
        Compression::ZSTD(Default::default()),
    ];
    let ipc = [
        ipc_file(&pairs, Some(CompressionType::LZ4_FRAME)),
        ipc_stream(&pairs, Some(CompressionType::ZSTD)),
    ];
    for bytes in codecs.map(|codec| parquet(&pairs, codec)).into_iter().chain(ipc) {
        let report = compare(file(bytes), &["Integer", " float"]);
        assert_eq!(counts(&report), [0, 39_999, 1, 0, 0, 1]);
        let example = json!({
            "row": 39_999, "line": null, "left": "9007199254740993", "right": "9007199254740992.0",
            "exact": "greater", "promoted": "equal",
        });
        assert_eq!(report["examples"], json!([example]));
    }
}

#[test]
fn big_integers() {
    let beyond_floats = format!("1{}", "0".repeat(400));
    let rows = [
        (Some(beyond_floats.as_str()), f64::MAX),
        (Some(&beyond_floats), f64::INFINITY),
        (Some("1267650600228229401496703205377"), 1.2676506002282294e30),
        (Some("-1267650600228229401496703205376"), -1.2676506002282294e30),
        (None, 1.0),
    ];
    let pairs = table([
        ("big", wide::bigint_from_text(rows.map(|row| row.0)).unwrap()),
        ("wide", wide::int128([0, 0, 1 << 100, -(1 << 100) - 1, 1].map(Some))),
        ("float", Arc::new(Float64Array::from_iter_values(rows.map(|row| row.1)))),
    ]);
    for stored in in_each_format(&pairs).map(file) {
        let report = compare(&stored, &["big", "float"]);
        assert_eq!(counts(&report), [1, 1, 2, 0, 1, 2]);
        assert_eq!(branches(&report), [("non_finite", 1), ("huge", 1), ("equal_exponent", 2)]);
        assert_eq!(report["examples"][0]["left"], beyond_floats);
        assert_eq!(counts(&compare(&stored, &["float", "wide"])), [0, 2, 3, 0, 0, 1]);
    }
}

#[test]
fn decimals_dictionaries_and_nulls() {
    let prices = Decimal128Array::from(vec![Some(10), Some(25), Some(30), None]);
    let floats = Arc::new(Float64Array::from(vec![0.3, 0.25, 0.1]));
    let pairs = table([
        ("price", Arc::new(prices.with_precision_and_scale(18, 2).unwrap())),
        ("float", Arc::new(DictionaryArray::new(Int8Array::from(vec![2, 1, 0, 0]), floats))),
        ("nothing", Arc::new(NullArray::new(4))),
    ]);
    for stored in in_each_format(&pairs).map(file) {
        assert_eq!(counts(&compare(&stored, &["price", "float"])), [1, 1, 1, 0, 1, 2]);
        assert_eq!(counts(&compare(&stored, &["float", "nothing"])), [0, 0, 0, 0, 4, 0]);
    }
}

#[test]
fn text_columns_need_a_type() {
    let ids = [Some("9007199254740993"), None, Some("7")];
    let pairs = table([
        ("id", Arc::new(StringArray::from_iter(ids))),
        ("coded", Arc::new(DictionaryArray::<Int8Type>::from_iter(ids))),
        ("word", Arc::new(StringArray::from(vec!["1", "2", "three"]))),
        ("float", Arc::new(Float64Array::from(vec![TWO_TO_53 as f64, 0.0, 7.0]))),
    ]);
    for stored in in_each_format(&pairs).map(file) {
        refuses(&stored, &["id", "float"], &["Utf8", "Float64", "--type id="]);
        for name in ["id", "coded"] {
            let report = compare(&stored, &[name, "float", "--type", &format!("{name}=integer")]);
            assert_eq!(counts(&report), [0, 1, 1, 0, 1, 1]);
        }
        refuses(
            &stored,
            &["word", "float", "--type=word=decimal"],
            &["row 3", "\"word\"", "\"three\""],
        );
        refuses(&stored, &["float", "float", "--type=float=integer"], &["stored as Float64"]);
    }
}

#[test]
fn other_types_and_unknown_columns_are_refused_even_without_rows() {
    let empty = table([
        ("time", Arc::new(TimestampNanosecondArray::from_iter_values([]))),
        ("count", Arc::new(Int64Array::from_iter_values([]))),
    ]);
    for stored in in_each_format(&empty).map(file) {
        refuses(&stored, &["count", "time"], &["Int64", "Timestamp", "give --unit"]);
        refuses(
            &stored,
            &["count", "size"],
            &[r#"no column "size"; the columns are "time", "count""#],
        );
        assert_eq!(counts(&compare(&stored, &["count", "count"])), [0; 6]);
    }
}
