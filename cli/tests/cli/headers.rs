//! Finding the header and the delimiter when no column is named.

use crate::support::*;

const TABLES: [&str; 3] = [
    "id,note,copy\n9007199254740993,x,-1e-5\n2,y,2.5\n3,z,\n",
    "name,city\nann,Rome\nbob,Oslo\ncy,Bern\n",
    "id\n9007199254740993\n2\n3\n",
];

#[test]
fn layouts_equal_the_clean_file() {
    for clean in TABLES {
        let (header, rows) = clean.split_once('\n').unwrap();
        let padding = ",".repeat(header.matches(',').count());
        let layouts = [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace(',', ";"),
            clean.replace(',', "\t"),
            clean.replace('\n', "\n\n"),
            format!("\"{}", clean.replace(',', "\",\"").replace('\n', "\"\n\"")) + "\"",
            format!("{}\n{rows}", header.to_uppercase().replace(',', " , ")),
            format!("#{clean}"),
            format!("Orders of May\n{clean}"),
            format!("Orders\nDraft\n\n{clean}"),
            format!("Orders of May{padding}\n{padding}\n{clean}"),
            format!("sep=;\n{}", clean.replace(',', ";")),
        ];
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in layouts.map(String::into_bytes).into_iter().chain([utf16]) {
            let report = diff(file(clean), file(&bytes));
            assert!(
                report["ok"] == true && report["rows_compared"] == 3,
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}

#[test]
fn odd_tables_keep_all_their_rows() {
    let words = format!("tag\n{}a|b\n", "x\n".repeat(30));
    let cases = [
        ("id,,\n1,2,3\n4,5,6\n", 3, 2),
        (",0,1\n0,5,6\n", 3, 1),
        ("Title,,\ncountry,2020,2021\nChad,5,6\n", 3, 1),
        ("id,tags\n1,a|b|c\n2,d|e|f\n", 2, 2),
        ("k,v\n\nx,y\n\nz,1\n", 2, 2),
        ("#name,city\nann,Rome\nbob,Oslo\n", 2, 2),
        ("word\na\nword\nb\n", 1, 3),
        ("hex code\nab\n12\ncd\n34\n", 1, 4),
        (&words, 1, 31),
    ];
    for (text, columns, rows) in cases {
        let report = diff(file(text), file(text));
        let found = report["columns"].as_object().unwrap().len();
        assert_eq!((found, &report["rows_compared"]), (columns, &rows.into()), "{text:?}");
    }
}

#[test]
fn doubtful_headers_are_refused() {
    let cases = [
        ("1,2\n3,4\n", "--header-line 0"),
        ("id,v\nfoo,bar\n1,2\n", "both look like the header"),
        ("id\nabc\n12\n13\n", "both look like the header"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
        ("a,b\nx,2,3\ny,5,6\n", "line 2 has 3 cells"),
        ("a,b,c\n1,2\n3,4\n5,6\n", "line 2 has 2 cells"),
    ];
    for (text, message) in cases {
        fails(&mut command("audit {}", &[&file(text)]), &[message]);
    }
}

#[test]
fn a_skipped_title_is_noted_and_the_line_can_be_given() {
    let titled = file("Orders\na,b\n1,2\n");
    let output = command("audit {}", &[&titled]).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("line 2 is taken as the header"));
    succeeds(&mut command("audit {} --header-line 2", &[&titled]));
    let files = [file("1,2\n"), file("column_1,column_2\n1,2\n")];
    succeeds(&mut command("diff {} {} --header-line 0,1", &[&files[0], &files[1]]));
}

#[test]
fn a_row_that_holds_a_missing_name_is_not_the_header() {
    let table = file("kind,size\nid,7\nname,8\n");
    fails(
        exactcmp().arg("diff").args([table.path(); 2]).args(["--on", "id"]),
        &[r#"no column "id"; the columns are "kind", "size""#],
    );
}
