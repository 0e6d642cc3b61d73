//! Cells with more digits than a float64 holds.

use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use crate::support::*;

/// For each, Python's `'%.*e' % (digits - 1, float(cell))` has other digits.
const LOSSY: [&str; 8] = [
    "12e345",
    "1e-400",
    "1.2345e-323",
    "9007199254740993.00",
    "12345678901234567.01",
    "-1.123456789012345678901",
    "9.007199254740993e15",
    "9 007 199 254 740 993.5",
];
/// Floats as `repr`, `%.17g`, `%.18e`, `%f` and `Decimal` print them, and an integer.
const WHOLE: [&str; 12] = [
    "inf",
    "nan",
    "-0.0",
    "5e-324",
    "0.30000000000000004",
    "0.10000000000000001",
    "1.000000000000000056e-01",
    "1700000000123456768.000000",
    "1700000000123456800.0",
    "0.1000000000000000055511151231257827021181583404541015625",
    "0.100000000000000000000",
    "9007199254740992",
];

fn notes(line: &str, cells: &[&str]) -> String {
    let table = file(format!("k,amount\n1,{}\n", cells.join("\n1,")));
    String::from_utf8(command(line, &[&table, &table]).output().unwrap().stderr).unwrap()
}

#[test]
fn audit_and_diff_point_them_out() {
    for line in ["audit {}", "diff {} {}"] {
        for cell in LOSSY {
            let notes = notes(line, &["0.5", cell]);
            for fragment in [r#"line 3, column "amount""#, cell, "--type COLUMN=decimal"] {
                assert!(notes.contains(fragment), "{line} on {cell}: {notes}");
            }
        }
        assert_eq!(notes(line, &WHOLE), "");
        assert_eq!(notes(&format!("{line} --type amount=decimal"), &LOSSY), "");
    }
}

#[test]
fn filter_stores_them_as_written() {
    let stored = |cells: &[&str]| {
        let table = file(format!("k,amount\n1,{}\n", cells.join("\n1,")));
        parquet_table(filter_into(table, "k gt 0", ".parquet").0.path()).column(1).clone()
    };
    for cell in LOSSY {
        assert_eq!(stored(&["0.5", cell]).as_string::<i32>().value(1), cell);
    }
    assert_eq!(stored(&WHOLE).data_type(), &DataType::Float64);
}
