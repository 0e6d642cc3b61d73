//! Formats, pipes, folders, long files and limits.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, RecordBatch};
use parquet::basic::Compression;

use crate::support::*;

const CSV: &str = "id\n9007199254740993\n2\n";

fn ids(values: &[i64]) -> RecordBatch {
    table([("id", Arc::new(Int64Array::from(values.to_vec())))])
}

#[test]
fn every_format_plain_or_gzipped_from_a_file_or_a_pipe() {
    let texts = [CSV, "{\"id\":9007199254740993}\r\n\n{\"id\": 2}"].map(Vec::from);
    for plain in in_each_format(&ids(&[(1 << 53) + 1, 2])).into_iter().chain(texts) {
        for bytes in [gzipped(&plain), plain] {
            assert_eq!(verdicts(&diff(file(&bytes), file(CSV)), "id"), [2, 0, 0, 0]);
            // Text on its way to Parquet is read twice.
            let (reader, mut writer) = std::io::pipe().unwrap();
            writer.write_all(&bytes).unwrap();
            drop(writer);
            let out = file_ending_in(".parquet", "");
            succeeds(command("filter - id gt 2 -o {}", &[&out]).stdin(reader));
            assert_eq!(parquet_table(out.path()).columns(), ids(&[(1 << 53) + 1]).columns());
        }
    }
    fails(command("audit -", &[]).stdin(Stdio::null()), &["standard input", "empty"]);
}

#[test]
fn a_folder_of_parts_with_partitions() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: Vec<u8>| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    let part = |rows: RecordBatch| parquet(&rows, Compression::SNAPPY);
    write("day=10/part-0.parquet", part(ids(&[3])));
    write("day=9/part-10.parquet", part(ids(&[2])));
    write("day=9/part-2.parquet", part(ids(&[1])));
    write("_SUCCESS", Vec::new());
    assert_eq!(filter(&folder, "id gt 0"), "id,day\n1,9\n2,9\n3,10\n");
    assert_eq!(filter_into(&folder, "day eq 10", ".csv").1["row_groups_skipped"], 2);

    write("day=11/a.parquet", part(table([("id", Arc::new(Float64Array::from(vec![3.5])))])));
    assert_eq!(filter(&folder, "id gt 2"), "id,day\n3,10\n3.5,11\n");
    write("day=12/cut.parquet", b"PAR1".to_vec());
    fails(&mut command("audit {}", &[&folder]), &["cut.parquet", "corrupt or truncated"]);
}

/// The reader cuts text every 512 KiB. Each shift puts that cut on another byte of a row.
#[test]
fn rows_that_straddle_chunks() {
    let row = "1,\"\"\"\r\n2,\",5\"\r\n";
    let filler = format!("0,{},x\r\n", "x".repeat(1018)).repeat(511);
    for shift in 0..row.len() {
        let kept = row.repeat(100);
        let text = format!("n,a,b\r\n{filler}0,{},x\r\n{kept}", "x".repeat(shift));
        assert!(filter(file(&text), "n gt 0") == format!("n,a,b\r\n{kept}"), "shift {shift}");
        fails(&mut command("filter {} n gt 0", &[&file(text + "x,,\r\n")]), &["line 714,"]);
    }
}

#[test]
fn json_keys_may_come_late_and_other_values_do_not_matter() {
    let early = format!("{{\"other\":[\"{}\",{{}}]}}\n", "x".repeat(1000)).repeat(600);
    let late =
        "{\"a\":\"9007199254740993\",\"b\":9007199254740992.0}\n{\"a\":NaN,\"b\":-Infinity}\n";
    assert_eq!(counts(&compare(file(early + late), &["a", "b"])), [0, 0, 1, 1, 600, 1]);
}

#[test]
fn bad_text_is_located() {
    let gzip = gzipped(CSV);
    let digits = format!("id\n1\n{}\n", "9".repeat(10_001));
    let cases: [(&[u8], &[&str]); 7] = [
        (b"id,t\n1,a\nx1,b\n", &["line 3", "column \"id\"", "\"x1\""]),
        (b"{\"id\":1}\n{\"id\":true}\n", &["line 2", "key \"id\"", "\"true\""]),
        (b"{\"id\":1}\n{\"id\":", &["line 2", "JSON"]),
        (b"[{\"id\":1},\n2]", &["line 2", "must be an object"]),
        (b"{\"a\":1}\n{\"b\":1}\n", &[r#"the columns are "a", "b""#]),
        (&gzip[..gzip.len() - 1], &["gzip", "truncated"]),
        (digits.as_bytes(), &["line 3", "digits"]),
    ];
    for (contents, fragments) in cases {
        let bad = file(contents);
        let message = fails(&mut command("filter {} id gt 0", &[&bad]), fragments);
        assert!(message.contains(bad.path().to_str().unwrap()));
    }
    fails(&mut command("audit {}", &[&file(&digits)]), &["line 3", "digits"]);
}
