//! Published data sets, and the Apache projects' test files.

use std::fmt::Debug;
use std::fs;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Float64Array, Int64Array, UInt64Array};
use parquet::basic::Compression;

use crate::support::*;

fn csv_column<T: FromStr<Err: Debug>>(path: &Path, index: usize) -> Vec<T> {
    let text = fs::read_to_string(path).unwrap();
    let cells = text.lines().skip(1).map(|line| line.split(',').nth(index).unwrap());
    cells.map(|cell| cell.parse().unwrap()).collect()
}

fn check_sdss_pairs(path: &Path) {
    for strategy in ["auto", "cascade"] {
        let objid = compare(path, &["objid", "objid_15d", "--strategy", strategy]);
        assert_eq!(counts(&objid), [5130, 0, 4870, 0, 0, 240]);
        assert_eq!(branches(&objid), [("equal_exponent", 10_000)]);
        let specobjid = compare(path, &["specobjid", "specobjid_15d", "--strategy", strategy]);
        assert_eq!(counts(&specobjid), [4633, 668, 4699, 0, 0, 0]);
    }
    assert_eq!(counts(&compare(path, &["objid_15d", "objid"])), [4870, 0, 5130, 0, 0, 240]);
}

#[test]
fn sdss_pairs_in_csv() {
    let Some(path) = real_data("sdss_dr14_ids_paired.csv") else {
        return;
    };
    check_sdss_pairs(&path);
}

#[test]
fn sdss_pairs_in_parquet_and_ipc() {
    let Some(path) = real_data("sdss_dr14_ids_paired.csv") else {
        return;
    };
    let pairs = table([
        ("objid", Arc::new(Int64Array::from(csv_column::<i64>(&path, 0)))),
        ("objid_15d", Arc::new(Float64Array::from(csv_column::<f64>(&path, 1)))),
        ("specobjid", Arc::new(UInt64Array::from(csv_column::<u64>(&path, 3)))),
        ("specobjid_15d", Arc::new(Float64Array::from(csv_column::<f64>(&path, 4)))),
    ]);
    for bytes in in_each_format(&pairs) {
        check_sdss_pairs(file(bytes).path());
    }
}

#[test]
fn real_title_line_and_real_header_with_a_hash() {
    let Some(path) = real_data("sdss_dr14_intact.csv") else {
        return;
    };
    assert_eq!(counts(&compare(&path, &["objid", "specobjid"])), [3401, 0, 6599, 0, 0, 0]);
    refuses(&path, &["x", "y"], &[r#"the columns are "objid", "ra", "dec""#]);

    let Some(path) = real_data("tumvi_room4_mocap_ns.csv") else {
        return;
    };
    for timestamp in ["#timestamp [ns]", "timestamp [ns]"] {
        let report = compare(&path, &[timestamp, "p_RS_R_x [m]"]);
        assert_eq!(counts(&report), [0, 0, 13_075, 0, 0, 0]);
        assert_eq!(branches(&report), [("sign", 4646), ("exponent", 8429)]);
    }
}

/// Promotion gets a row wrong exactly when float64 changes its value.
#[test]
fn integers_against_their_float_copies() {
    let cases: [(&str, usize, Counts); 5] = [
        ("eth_genesis_wei.csv", 0, [573, 7674, 646, 0, 0, 1219]),
        ("eth_token_transfer_values.csv", 2, [57, 180, 54, 0, 0, 111]),
        ("tumvi_room4_mocap_ns.csv", 0, [6536, 0, 6539, 0, 0, 13_075]),
        ("formats/aggregate_test_100.csv", 5, [47, 0, 53, 0, 0, 100]),
        ("formats/aggregate_test_100.csv", 9, [38, 1, 61, 0, 0, 99]),
    ];
    for (name, index, expected) in cases {
        let Some(path) = real_data(name) else { return };
        let (integers, floats) =
            (csv_column::<String>(&path, index), csv_column::<f64>(&path, index));
        let mut text = "exact,copy\n".to_owned();
        text.extend(
            integers.iter().zip(&floats).map(|(integer, float)| format!("{integer},{float:e}\n")),
        );
        let pairs = table([
            ("exact", exactcmp::wide::bigint_from_text(integers.iter().map(Some)).unwrap()),
            ("copy", Arc::new(Float64Array::from(floats))),
        ]);
        for bytes in [text.into_bytes(), parquet(&pairs, Compression::SNAPPY)] {
            assert_eq!(counts(&compare(file(bytes), &["exact", "copy"])), expected, "{name}");
        }
    }
}

#[test]
fn float64_changes_9990_sdss_ids_and_2218_delta_packed_values() {
    let changed = |integers: Int64Array| {
        let floats: Float64Array = integers.unary(|integer| integer as f64);
        let pairs = table([("a", Arc::new(integers)), ("b", Arc::new(floats))]);
        counts(&compare(file(ipc_file(&pairs, None)), &["a", "b"]))[5]
    };
    let Some(path) = real_data("sdss_dr14_ids_paired.csv") else {
        return;
    };
    assert_eq!(changed(csv_column::<i64>(&path, 0).into()), 9990);

    let Some(path) = real_data("formats/delta_binary_packed.parquet") else {
        return;
    };
    let stored = parquet_table(&path);
    let columns =
        stored.columns().iter().filter_map(|column| column.as_primitive_opt::<Int64Type>());
    assert_eq!(changed(columns.flatten().collect()), 2218);
}

#[test]
fn every_binary_test_file() {
    const SPLIT: &str = "byte_stream_split_extended.gzip.parquet";
    const PRIMITIVE: &str = "generated_primitive.arrow_file";
    #[rustfmt::skip]
    let cases: [(&str, &str, &str, Counts); 24] = [
        ("alltypes_plain.parquet", "bigint_col", "double_col", [4, 4, 0, 0, 0, 0]),
        ("alltypes_plain.parquet", "float_col", "int_col", [0, 4, 4, 0, 0, 0]),
        (SPLIT, "float16_plain", "float16_byte_stream_split", [0, 200, 0, 0, 0, 0]),
        (SPLIT, "float16_plain", "double_plain", [104, 0, 96, 0, 0, 0]),
        (SPLIT, "float16_byte_stream_split", "int32_plain", [200, 0, 0, 0, 0, 0]),
        (SPLIT, "decimal_plain", "float16_plain", [0, 0, 200, 0, 0, 0]),
        (SPLIT, "decimal_byte_stream_split", "int32_byte_stream_split", [197, 0, 3, 0, 0, 0]),
        ("concatenated_gzip_members.parquet", "long_col", "long_col", [0, 513, 0, 0, 0, 0]),
        ("delta_binary_packed.parquet", "bitwidth64", "bitwidth63", [88, 1, 111, 0, 0, 0]),
        ("float16_nonzeros_and_nans.parquet", "x", "x", [0, 6, 0, 1, 1, 0]),
        ("float16_zeros_and_nans.parquet", "x", "x", [0, 1, 0, 1, 1, 0]),
        ("nan_in_stats.parquet", "x", "x", [0, 1, 0, 1, 0, 0]),
        ("byte_array_decimal.parquet", "value", "value", [0, 24, 0, 0, 0, 0]),
        ("fixed_length_decimal.parquet", "value", "value", [0, 24, 0, 0, 0, 0]),
        ("int32_decimal.parquet", "value", "value", [0, 24, 0, 0, 0, 0]),
        ("int64_decimal.parquet", "value", "value", [0, 24, 0, 0, 0, 0]),
        ("generated_decimal.arrow_file", "f35", "f34", [3, 0, 2, 0, 12, 0]),
        ("generated_decimal256.arrow_file", "f0", "f32", [2, 0, 4, 0, 11, 0]),
        ("generated_decimal32.arrow_file", "f0", "f6", [1, 0, 4, 0, 12, 0]),
        ("generated_decimal64.arrow_file", "f15", "f14", [3, 0, 1, 0, 13, 0]),
        (PRIMITIVE, "int64_nullable", "float32_nullable", [7, 0, 4, 0, 26, 0]),
        (PRIMITIVE, "uint64_nonnullable", "int64_nonnullable", [9, 2, 26, 0, 0, 0]),
        ("generated_primitive_no_batches.arrow_file", "int64_nullable", "float64_nullable", [0; 6]),
        ("generated_primitive_zerolength.arrow_file", "int64_nullable", "float64_nullable", [0; 6]),
    ];
    for (name, left, right, expected) in cases {
        let Some(path) = real_data(&format!("formats/{name}")) else {
            return;
        };
        assert_eq!(counts(&compare(path, &[left, right])), expected, "{name}: {left}, {right}");
    }
}

/// Each file holds 1.00 to 24.00. Of each three floats, one is just above, one equal, one just below.
#[test]
fn each_decimal_storage_against_neighbouring_floats() {
    for storage in ["byte_array", "fixed_length", "int32", "int64"] {
        let Some(path) = real_data(&format!("formats/{storage}_decimal.parquet")) else {
            return;
        };
        let floats = (1..=24u8).map(|whole| {
            let float = f64::from(whole);
            [float.next_up(), float, float.next_down()][usize::from(whole % 3)]
        });
        let pairs = table([
            ("value", parquet_table(&path).column(0).clone()),
            ("float", Arc::new(Float64Array::from_iter_values(floats))),
        ]);
        let report = compare(file(parquet(&pairs, Compression::SNAPPY)), &["value", "float"]);
        assert_eq!(counts(&report), [8, 8, 8, 0, 0, 0], "{storage}");
    }
}
