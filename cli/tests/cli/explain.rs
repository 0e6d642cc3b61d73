//! `exactcmp explain`.

use serde_json::{Value, json};

use crate::support::*;

fn explain(arguments: &str) -> Value {
    let text = succeeds(&mut command(&format!("explain {arguments} --json"), &[]));
    serde_json::from_str(&text).unwrap()
}

#[test]
fn the_first_integer_that_a_float_cannot_hold() {
    let arguments = "9007199254740993 9007199254740993.0";
    let report = explain(arguments);
    assert_eq!(report["a"]["bit_length"], 54);
    assert_eq!(report["a"]["digits"], json!([1, 8_388_608]));
    assert_eq!(report["b"]["repr"], "9007199254740992.0");
    assert_eq!(report["b"]["bits"]["exponent"], "10000110100");
    assert_eq!(report["b"]["hash"], "9007199254740992");
    let outcome = ["branch", "verdict", "promoted"].map(|key| report[key].clone());
    assert_eq!(outcome, ["equal_exponent", "greater", "equal"]);
    assert!(succeeds(&mut command(&format!("explain {arguments}"), &[])).lines().count() <= 40);
}

#[test]
fn negative_numbers_types_and_nan() {
    let cases = [
        ("-1 -2e3", "greater"),
        ("-inf -.5", "less"),
        ("0.1 0.1 --type a=decimal", "less"),
        ("0.1 0.1 --type b=float32", "less"),
        ("nan 1", "unordered"),
        ("nan 1 --nan greatest", "greater"),
    ];
    for (arguments, verdict) in cases {
        assert_eq!(explain(arguments)["verdict"], verdict, "{arguments}");
    }
    fails(&mut command("explain 1 one", &[]), &["B", "one"]);
}
