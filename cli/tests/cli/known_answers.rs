//! The published data sets' known answers, through audit, diff and filter.

use std::fs;

use crate::support::*;

#[test]
fn what_float64_changes() {
    let cases = [
        ("sdss_dr14_ids_paired.csv", "objid", 9990, Some(5174)),
        ("tumvi_room4_mocap_ns.csv", "#timestamp [ns]", 13_075, Some(13_075)),
        ("eth_genesis_wei.csv", "wei", 1219, None),
        ("eth_token_transfer_values.csv", "value", 111, None),
        ("formats/aggregate_test_100.csv", "c6", 100, None),
        ("formats/aggregate_test_100.csv", "c10", 99, None),
    ];
    for (name, column, changed, distinct) in cases {
        let Some(path) = real_data(name) else { return };
        let column = &audit(path)["columns"][column];
        assert_eq!(column["changed_by_float64"], changed, "{name}");
        assert!(distinct.is_none_or(|distinct| column["distinct_after_float64"] == distinct));
    }
    let report = audit(real_data("formats/delta_binary_packed.parquet").unwrap());
    let columns = report["columns"].as_object().unwrap().values();
    assert_eq!(columns.map(|it| it["changed_by_float64"].as_u64().unwrap()).sum::<u64>(), 2218);
}

#[test]
fn rows_kept() {
    let cases = [
        ("sdss_dr14_ids_paired.csv", "objid lt objid_15d", 5130),
        ("sdss_dr14_ids_paired.csv", "specobjid eq specobjid_15d", 668),
        ("sdss_dr14_ids_paired.csv", "specobjid ge 9223372036854775808", 22),
        ("eth_genesis_wei.csv", "wei ge 18446744073709551616", 8763),
        ("eth_token_transfer_values.csv", "value ge 18446744073709551616", 75),
    ];
    for (name, condition, kept) in cases {
        let Some(path) = real_data(name) else { return };
        assert_eq!(filter(path, condition).lines().count(), 1 + kept, "{condition}");
    }
}

#[test]
fn the_damaged_sdss_table() {
    let Some(intact) = real_data("sdss_dr14_intact.csv") else { return };
    let damaged = real_data("sdss_dr14_damaged_15digits.csv").unwrap();
    assert_eq!(verdicts(&diff(&intact, &damaged), "objid"), [0, 240, 9760, 0]);
    assert_eq!(
        report(&mut command("diff {} {} --on objid", &[&intact, &damaged]))["rows_compared"],
        0
    );
    assert_eq!(audit(damaged)["columns"]["objid"]["looks_rounded"], true);
}

#[test]
fn every_test_file_opens_and_survives_a_filter() {
    let Some(folder) = real_data("formats") else { return };
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| !path.ends_with("LICENSE.txt")).collect();
    assert!(paths.len() >= 19);
    for path in paths {
        let report = audit(&path);
        assert_eq!(diff(&path, &path)["ok"], true, "{path:?}");
        let column = report["columns"].as_object().unwrap().keys().next().unwrap();
        let all = format!("{column} not_distinct {column} --nan greatest");
        for suffix in [".parquet", ".arrow"] {
            assert_eq!(diff(&path, filter_into(&path, &all, suffix).0)["ok"], true, "{path:?}");
        }
        for suffix in [".csv", ".jsonl"] {
            assert_eq!(filter_into(&path, &all, suffix).1["kept"], report["rows"], "{path:?}");
        }
    }
}
