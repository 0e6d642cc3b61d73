//! `exactcmp diff`.

use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array};
use serde_json::json;

use crate::support::*;

#[test]
fn each_verdict_across_formats() {
    let ids = [Some(1), Some((1 << 60) + 1), Some(3), None, None];
    let left = table([
        ("id", Arc::new(Int64Array::from_iter(ids))),
        ("x", Arc::new(Float64Array::from(vec![f64::NAN, -0.0, 0.5, 1.0, 2.0]))),
    ]);
    let right = file(" ID ,x\n1.0,nan\n1152921504606846976.0,0\n4,.5\n5,1\n,2\n");
    for bytes in in_each_format(&left) {
        let report = diff(file(bytes), &right);
        assert_eq!(verdicts(&report, "id"), [2, 1, 1, 1]);
        assert_eq!(verdicts(&report, "x"), [5, 0, 0, 0]);
    }
}

#[test]
fn cells_of_34_digits_that_differ_in_the_last() {
    let [left, right] =
        [4, 5].map(|last| file(format!("n\n123456789012345678901234567890123{last}\n")));
    assert_eq!(verdicts(&diff(left, right), "n"), [0, 0, 1, 0]);
}

#[test]
fn keys_pair_exactly_and_leftovers_are_reported() {
    let left = file("id,v,old\n1,a,0\n9007199254740993,b,0\n3,c,0\n7,x,0\n7,y,0\n");
    let right =
        file("{\"id\":3.0,\"v\":\"C\"}\n{\"id\":9007199254740992.0}\n{\"v\":\"a\",\"id\":1}\n");
    let report = report(&mut command("diff {} {} --on ID", &[&left, &right]));
    assert_eq!(verdicts(&report, "v"), [1, 0, 1, 0]);
    assert_eq!([&report["left"]["extra_rows"], &report["right"]["extra_rows"]], [3, 1]);
    assert_eq!(report["left"]["duplicate_keys"], 1);
    assert_eq!(report["left"]["extra_columns"], json!(["old"]));
    fails(&mut command("diff {} {} --on key", &[&left, &right]), &[r#""id", "v", "old""#]);
}

#[test]
fn skipped_blank_rows_are_pointed_out() {
    let (left, right) = (file("n\n1\n\n3\n"), file("n\n1\nNA\n3\n"));
    let output = command("diff {} {}", &[&left, &right]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("--keep-blank-rows"));
    let report = report(&mut command("diff {} {} --keep-blank-rows", &[&left, &right]));
    assert_eq!(verdicts(&report, "n"), [3, 0, 0, 0]);
}

#[test]
fn only_one_side_can_be_standard_input() {
    fails(&mut command("diff - -", &[]), &["only one"]);
}

#[test]
fn a_null_word_is_a_word_in_a_column_of_text() {
    let (left, right) = (file("n,c\n1,NA\n2,None\n3,\n"), file("n,c\n1,\n2,nil\n3,\n"));
    assert_eq!(verdicts(&diff(&left, &right), "c"), [1, 0, 1, 1]);
    let report = report(&mut command("diff {} {} --type c=text", &[&left, &right]));
    assert_eq!(verdicts(&report, "c"), [1, 0, 1, 1]);
}
