//! `exactcmp audit`.

use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, StringArray};
use serde_json::json;

use crate::support::*;

const P: i64 = 1 << 53;

#[test]
fn changes_collisions_and_rounded_ids_in_each_format() {
    let ids = [Some(P), Some(P + 1), Some(P + 1), Some((1 << 24) + 1), None];
    let ids = table([
        ("id", Arc::new(Int64Array::from_iter(ids))),
        ("copy", Arc::new(Float64Array::from(vec![2e18, 3e18, 4e18, 5e18, 6e18]))),
        ("name", Arc::new(StringArray::from(vec!["x"; 5]))),
    ]);
    let csv = "id,copy,name\n9007199254740992,2e18,x\n9007199254740993,3e18,x\n\
               9007199254740993,4e18,x\n16777217,5e18,x\n,6e18,x\n";
    for bytes in in_each_format(&ids).into_iter().chain([csv.into()]) {
        let report = audit(file(bytes));
        let keys = [
            "null",
            "changed_by_float64",
            "changed_by_float32",
            "distinct",
            "distinct_after_float64",
        ];
        assert_eq!(keys.map(|key| report["columns"]["id"][key].clone()), [1, 2, 3, 3, 2]);
        assert_eq!(report["columns"]["copy"]["looks_rounded"], true);
        assert_eq!(report["not_numeric"], json!(["name"]));
        assert_eq!(report["ok"], false);
    }
}

#[test]
fn a_wide_integer_after_many_small_ones_is_exact() {
    let wide = "1234567890123456789012345678901234";
    let report = audit(file(format!("id,x\n{}{wide},1\n", "12345678,1234567\n".repeat(70_000))));
    let column = &report["columns"]["id"];
    assert_eq!(column["changed_by_float64"], 1);
    let example = column["examples"].as_array().unwrap().last().unwrap();
    assert_eq!([&example["row"], &example["line"]], [70_001, 70_002]);
    assert_eq!(example["value"], wide);
}

#[test]
fn a_type_decides_what_a_cell_is() {
    let prices = file("price,code\n0.10,12e345\n0.5,7\n");
    let report = report(&mut command("audit {} --type price=decimal --type code=text", &[&prices]));
    assert_eq!(report["columns"]["price"]["changed_by_float64"], 1);
    assert_eq!(report["not_numeric"], json!(["code"]));
}

#[test]
fn separators_are_settled_or_refused() {
    let amounts = file("n;amount\n1;9.007.199.254.740.993\n2;1,5\n");
    fails(&mut command("audit {}", &[&amounts]), &["line 2", "--decimal-mark comma"]);
    let report = report(&mut command("audit {} --decimal-mark comma", &[&amounts]));
    assert_eq!(report["columns"]["amount"]["changed_by_float64"], 1);
    assert_eq!(report["columns"]["amount"]["fractions"], 1);
}

#[test]
fn a_change_is_shown_in_digits_that_differ() {
    let amounts = file("wei,price\n449965000000000000000,0.10000000000000000001\n");
    let output = command("audit {} --type price=decimal", &[&amounts]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    // From Python's `decimal.Decimal(float)`.
    assert!(text.contains("449965000000000000000 becomes 449964999999999967232\n"), "{text}");
    assert!(text.contains("0.10000000000000000001 becomes 0.1\n"), "{text}");
}
