//! How a cell becomes a number.

use tempfile::NamedTempFile;

use crate::support::*;

const COLUMNS: &[&str] = &["a", "b"];

fn tabbed(rows: &[(&str, &str)]) -> NamedTempFile {
    let mut text = "a\tb\n".to_owned();
    text.extend(rows.iter().map(|(a, b)| format!("{a}\t{b}\n")));
    file(text)
}

#[track_caller]
fn check_all_equal(rows: &[(&str, &str)], options: &[&str]) {
    let report = compare(tabbed(rows), &[COLUMNS, options].concat());
    assert_eq!(counts(&report), [0, rows.len() as u64, 0, 0, 0, 0], "{rows:?}");
}

#[test]
fn cells_of_34_digits_that_differ_in_the_last_on_a_late_line() {
    let (low, high) = ("1234567890123456789012345678901234", "1234567890123456789012345678901235");
    let report = compare(file(format!("a,b\n{}{low},{high}\n", "1,1.0\n".repeat(50_000))), COLUMNS);
    assert_eq!(counts(&report), [1, 50_000, 0, 0, 0, 1]);
    let example = &report["examples"][0];
    assert_eq!([&example["row"], &example["line"]], [50_001, 50_002]);
    assert_eq!([&example["left"], &example["right"]], [low, high]);
}

#[test]
fn a_long_float_equals_the_same_digits_with_more_zeros_in_either_column() {
    let (float, padded) = ("0.10000000000000001", "0.1000000000000000100000");
    check_all_equal(&[(float, padded), (float, float)], &[]);
    check_all_equal(&[(padded, float), (float, float)], &[]);
}

#[test]
fn a_column_may_mix_integers_and_floats() {
    let rows =
        [("9007199254740993", "9007199254740992.0"), ("0.5", "1"), ("-1", "18446744073709551615")];
    assert_eq!(counts(&compare(tabbed(&rows), COLUMNS)), [2, 0, 1, 0, 0, 1]);
}

#[test]
fn unambiguous_spellings() {
    let rows = [
        (" +1_000 ", "1e3"),
        ("007", "7."),
        ("-0.0", "0"),
        ("-Infinity", "-INF"),
        ("\u{2212}5", "-5"),
        ("1 234 567", "1234567"),
        ("1\u{202f}234.5", "1234.5"),
        ("1'234", "1234"),
        ("1.250", "1.25"),
        ("=\"9007199254740993\"", "9007199254740993"),
        ("'9007199254740993", "9007199254740993"),
    ];
    check_all_equal(&rows, &[]);
}

#[test]
fn null_words_are_null_and_nan_is_not() {
    let rows = ["", " ", "NA", "n/a", "#N/A", "<NA>", "NULL", "None", "\\N", "NaN"]
        .map(|word| (word, "1"));
    let table = tabbed(&rows);
    assert_eq!(counts(&compare(&table, COLUMNS)), [0, 0, 0, 1, 9, 0]);
    assert_eq!(counts(&compare(&table, &["a", "b", "--nan", "greatest"])), [0, 0, 1, 0, 9, 0]);
}

#[test]
fn commas_are_refused_with_the_option_that_settles_them() {
    let cases: [(&str, &[&str]); 5] = [
        ("1,5", &["--decimal-mark comma"]),
        ("1.234.567", &["--decimal-mark comma"]),
        ("1,234.5", &["--decimal-mark point"]),
        ("1,234,567", &["--decimal-mark point"]),
        ("1,234", &["--decimal-mark comma", "--decimal-mark point"]),
    ];
    for (cell, options) in cases {
        let message =
            refuses(tabbed(&[(cell, "1")]), COLUMNS, &[&["line 2", cell], options].concat());
        assert_eq!(message.matches("--decimal-mark").count(), options.len(), "{message}");
    }
}

#[test]
fn the_decimal_mark_settles_separators() {
    let with_comma =
        [("1,5", "15e-1"), ("1.234", "1234"), ("-1.234,5", "-12345e-1"), ("1,2E+3", "1200")];
    check_all_equal(&with_comma, &["--decimal-mark", "comma"]);
    let with_point = [
        ("1,234.5", "1234.5"),
        ("12,34,567", "1234567"),
        ("9,007,199,254,740,993", "9007199254740993"),
    ];
    check_all_equal(&with_point, &["--decimal-mark", "point"]);

    let misfits = [
        ("1.5", "comma"),
        ("0.125", "comma"),
        ("1,234.5", "comma"),
        ("1,5", "point"),
        ("1234,567", "point"),
    ];
    for (cell, mark) in misfits {
        refuses(tabbed(&[(cell, "1")]), &["a", "b", "--decimal-mark", mark], &["line 2", cell]);
    }
}

#[test]
fn points_that_may_separate_thousands_are_not_guessed_between_semicolons() {
    let table = file("a;b\n7;7\n1.234;1234\n");
    refuses(&table, COLUMNS, &["line 3", "1.234", "--decimal-mark"]);
    assert_eq!(counts(&compare(&table, &["a", "b", "--decimal-mark=comma"])), [0, 2, 0, 0, 0, 0]);
    assert_eq!(counts(&compare(&table, &["a", "b", "--decimal-mark=point"])), [1, 1, 0, 0, 0, 0]);
    assert_eq!(counts(&compare(file("a;b\n1.234;1234\n0.5;1\n"), COLUMNS)), [2, 0, 0, 0, 0, 0]);
}

#[test]
fn other_text_is_refused() {
    for cell in ["12 34", "5%", "$5", "0x10", "true", "-", "2024-01-02", "1.2.3", "1e"] {
        refuses(tabbed(&[(cell, "1")]), COLUMNS, &["line 2, column \"a\"", cell]);
    }
    let message = refuses(tabbed(&[(&"9".repeat(10_001), "1")]), COLUMNS, &["line 2", "digits"]);
    assert!(message.len() < 400, "{message}");
}

#[test]
fn types_override_the_reading() {
    let tenths = tabbed(&[("0.1", "0.1"), ("0.25", "0.25"), ("NA", "1")]);
    assert_eq!(counts(&compare(&tenths, &["a", "b", "--type", "a=decimal"])), [1, 1, 0, 0, 1, 1]);
    assert_eq!(counts(&compare(&tenths, &["a", "b", "--type", "A=Float32"])), [0, 1, 1, 0, 1, 0]);

    let ids = tabbed(&[("9007199254740993", "9007199254740993")]);
    let report = compare(&ids, &["a", "b", "--type=a=int64", "--type=b=float64"]);
    assert_eq!(counts(&report), [0, 0, 1, 0, 0, 1]);

    // The cell is just above a tie between two float32s, but its nearest float64 is exactly on the
    // tie.
    check_all_equal(&[("16777217.0000000001", "16777218")], &["--type=a=float32"]);
}

#[test]
fn integer_types_refuse_what_they_cannot_hold() {
    for (cell, option) in
        [("1.5", "a=integer"), ("-1", "a=uint64"), ("9223372036854775808", "a=int64")]
    {
        refuses(tabbed(&[(cell, "1")]), &["a", "b", "--type", option], &["line 2", cell]);
    }
    refuses(
        tabbed(&[]),
        &["a", "b", "--type=a=integer", "--type=a=decimal"],
        &["two different types"],
    );
}
