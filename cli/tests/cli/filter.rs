//! `exactcmp filter`: which rows, and in what form.

use std::sync::Arc;

use arrow_array::*;
use arrow_schema::DataType;
use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::*;

#[test]
fn each_operator_against_columns_and_literals() {
    let rows = file("n,a,b\n1,9007199254740993,9007199254740992.0\n2,2,2.0\n3,-3,nan\n4,,1\n5,,\n");
    let huge = format!("a lt 1{}", "0".repeat(1024));
    let cases = [
        ("a eq b", "2"),
        ("a != b", "13"),
        ("a gt b", "1"),
        ("a >= b", "12"),
        ("a lt b", ""),
        ("a le b --nan greatest", "23"),
        ("a distinct b", "134"),
        ("a not_distinct b", "25"),
        ("a lt -2.5", "3"),
        ("b eq 9007199254740993", ""),
        ("a eq 9007199254740993.0 --decimal", "1"),
        (&huge, "123"),
    ];
    for (condition, expected) in cases {
        let kept: String = filter(&rows, condition).lines().skip(1).map(|row| &row[..1]).collect();
        assert_eq!(kept, expected, "{condition}");
    }
}

#[test]
fn text_rows_come_out_as_written() {
    let csv = file(b"Title\r\n n ;\"t\"\r\n+1_0;\"a;\"\"\r\n\xe9\"\r\n0;x\r\n 2.50 ;=1+1");
    let (out, _) = filter_into(csv, "n gt 0", ".csv");
    let expected = b" n ;\"t\"\r\n+1_0;\"a;\"\"\r\n\xe9\"\r\n 2.50 ;=1+1\n";
    assert_eq!(std::fs::read(out).unwrap(), expected);
    let row = "{ \"n\": 1.50, \"late\": [NaN, 1e999] }\n";
    assert_eq!(filter(file(format!("{{\"n\":0}}\n{row}")), "n gt 0"), row);
}

#[test]
fn types_survive_every_binary_format() {
    let prices = Decimal128Array::from(vec![Some(10), None, Some(-5)]);
    let times = TimestampMillisecondArray::from(vec![0, 1, 2]).with_timezone("+01:00");
    let rows = table([
        ("n", Arc::new(UInt64Array::from(vec![u64::MAX, u64::MAX - 1, 0]))),
        ("x", Arc::new(Float32Array::from(vec![-0.0, f32::NAN, 0.1]))),
        ("price", Arc::new(prices.with_precision_and_scale(9, 2).unwrap())),
        ("time", Arc::new(times)),
        ("text", Arc::new(StringArray::from(vec![Some(""), None, Some("x")]))),
    ]);
    for bytes in in_each_format(&rows) {
        let source = file(bytes);
        for suffix in [".parquet", ".arrow", ".arrows.gz"] {
            let (between, counts) = filter_into(&source, "n gt 1e19", suffix);
            assert_eq!([&counts["rows"], &counts["kept"]], [3, 2]);
            let (out, _) = filter_into(between, "n ge 0", ".parquet");
            assert_eq!(parquet_table(out.path()).columns(), rows.slice(0, 2).columns());
        }
    }
    let source = file(parquet(&rows.project(&[0, 1, 2, 4]).unwrap(), Compression::SNAPPY));
    let csv = "n,x,price,text\n18446744073709551615,-0.0,0.10,\"\"\n";
    assert_eq!(filter(&source, "price gt 0"), csv);
    let json = "{\"n\":0,\"x\":0.10000000149011612,\"price\":-0.05,\"text\":\"x\"}\n";
    assert_eq!(filter(&source, "n eq 0 --json"), json);
}

#[test]
fn text_gets_a_type_that_holds_every_cell() {
    let cases = [
        ("-1", DataType::Int64),
        ("NA", DataType::Int64),
        ("18446744073709551615", DataType::UInt64),
        ("-18446744073709551615", DataType::Decimal128(38, 0)),
        ("0.5", DataType::Float64),
        (&"9".repeat(39), DataType::Utf8),
        ("007", DataType::Utf8),
        ("'007", DataType::Utf8),
        ("+15551234", DataType::Utf8),
        ("x", DataType::Utf8),
    ];
    for (cell, expected) in cases {
        let csv = file(format!("n,v\n1,1\n2,{cell}\n"));
        let (out, _) = filter_into(&csv, "n gt 0", ".parquet");
        assert_eq!(*parquet_table(out.path()).column(1).data_type(), expected, "{cell}");
        assert_eq!(verdicts(&diff(&csv, out), "v"), [2, 0, 0, 0], "{cell}");
    }
    let (out, _) = filter_into(file("n\n9007199254740993\n0.5\n"), "n gt 0", ".parquet");
    assert_eq!(*parquet_table(out.path()).column(0).data_type(), DataType::Decimal128(38, 1));
}

#[test]
fn json_numbers_mean_what_the_cells_did() {
    let tsv = file("n\tv\n1\t1.234\n");
    assert_eq!(filter(&tsv, "n eq 1 --json"), "{\"n\":1,\"v\":1.234}\n");
    for option in ["--decimal-mark comma", "--type v=text"] {
        assert_eq!(filter(&tsv, &format!("n eq 1 --json {option}")), "{\"n\":1,\"v\":\"1.234\"}\n");
    }
}

/// Written by Polars 2.2 from the values below, with `Int128`, `UInt128` and `List(Int128)`.
#[test]
fn polars_128_bit_integers() {
    let source = repository().join("cli/tests/data/polars_128.parquet");
    let (copy, _) = filter_into(&source, "n gt 0", ".parquet");
    for path in [source.as_path(), copy.path()] {
        let expected =
            file(format!("n,signed,unsigned\n1,256,{}\n2,{},1\n3,,\n", u128::MAX, i128::MIN + 1));
        let report = diff(path, expected);
        assert_eq!([verdicts(&report, "signed"), verdicts(&report, "unsigned")], [[3, 0, 0, 0]; 2]);
    }
    let footer = SerializedFileReader::try_from(copy.path()).unwrap();
    let columns = footer.metadata().row_group(0).columns().iter();
    let have_statistics: Vec<_> = columns.map(|column| column.statistics().is_some()).collect();
    assert_eq!(have_statistics, [true, false, false, false]);
}

/// Written by pyarrow from a `timestamp("s", "Europe/Paris")` column.
#[test]
fn seconds_keep_their_time_zone() {
    let source = repository().join("cli/tests/data/pyarrow_seconds.parquet");
    let (copy, _) = filter_into(source, "n gt 0", ".parquet");
    assert!(parquet_table(copy.path()).column(1).data_type().to_string().contains("Europe/Paris"));
}
