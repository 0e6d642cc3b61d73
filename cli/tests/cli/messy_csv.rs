//! Untidy CSV files, as people and spreadsheets save them.

use crate::support::*;

const CLEAN: &str = "id,note,copy\n9007199254740993,x,9007199254740992.0\n2,y,2.5\n3,z,\n4,w,4.0\n";
const EXPECTED: Counts = [1, 1, 1, 0, 1, 1];
const COLUMNS: &[&str] = &["id", "copy"];

fn with_quoted_cells(text: &str) -> String {
    text.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect()
}

#[test]
fn layouts_give_the_clean_result() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let layouts = [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}{}", with_quoted_cells(CLEAN)),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        with_quoted_cells(CLEAN).replace(',', ", "),
        with_quoted_cells(CLEAN).replace(',', ";"),
        CLEAN.replace('\n', "\n\n \n,,\n"),
        CLEAN.replace('\n', "\n# a comment\n"),
        CLEAN.replace('\n', ",\n"),
        format!("id,note,copy,\n{rows}"),
        format!("id,note,copy\n{}", rows.replace('\n', ",\n")),
        format!("Orders, by id; draft\nExported today,,\n\n{CLEAN}"),
        format!("id\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        format!("#{CLEAN}"),
        format!("# {CLEAN}"),
        format!(" ID ,Note,\u{a0}Copy\n{rows}"),
        format!("id,\"two\nlines\",copy\n{rows}"),
        format!("{CLEAN}id,note,copy\n"),
        CLEAN.replace('x', "\"a, \"\"b\"\";\nc\""),
        CLEAN.replace('x', "5\" disk"),
        CLEAN.replace('x', "\"so\" to speak"),
        CLEAN.replace(',', ";").replace(['x', 'z'], "a,b,c,d,e"),
    ];
    for text in layouts {
        assert_eq!(counts(&compare(file(&text), COLUMNS)), EXPECTED, "{text:?}");
    }
}

#[test]
fn encodings_give_the_clean_result() {
    let marked = format!("\u{feff}{}", CLEAN.replace(',', "\t").replace('\n', "\r\n"));
    let encodings: [Vec<u8>; 3] = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        CLEAN.bytes().map(|byte| if byte == b'x' { 0xe9 } else { byte }).collect(),
    ];
    for bytes in encodings {
        assert_eq!(counts(&compare(file(bytes), COLUMNS)), EXPECTED);
    }
}

#[test]
fn a_column_may_be_named_like_a_magic_number() {
    assert_eq!(
        counts(&compare(file("PAR1,ARROW1\n1,2\n"), &["PAR1", "ARROW1"])),
        [1, 0, 0, 0, 0, 0]
    );
}

#[test]
fn a_header_of_numbers_is_never_confused_with_a_row() {
    assert_eq!(counts(&compare(file("0,1\n0,1\n5,5\n"), &["0", "1"])), [1, 1, 0, 0, 0, 0]);
    refuses(file("a,b\n1,2\n3,4\n"), &["1", "2"], &[r#"the columns are "a", "b""#]);
}

#[test]
fn ragged_rows_are_refused() {
    let cases = [
        ("id,copy\n1,1\n1,000,1000\n", "line 3 has 3 cells, but the header on line 1 has 2"),
        ("id,copy,note\n1,1,\n1,5,2,\n", "line 3 has 4 cells"),
        ("id,copy,note\n1,x\n", "line 2 has 2 cells"),
        ("id,copy\n0,1,1\n1,2,2\n", "line 2 has 3 cells"),
        ("id,copy\n1,1\n2", "line 3 has 1 cell,"),
    ];
    for (text, message) in cases {
        refuses(file(text), COLUMNS, &[message]);
    }
}

#[test]
fn a_stray_quote_cannot_swallow_rows() {
    refuses(file("id,copy,note\n1,1,\"a\n2,2,b\n"), COLUMNS, &["line 2", "never closed"]);
    refuses(
        file("id,copy,note\n1,1,\"a\n2,2,b\n3,3,\"c\n"),
        COLUMNS,
        &["stray quote", "lines 2 to 4"],
    );
}

#[test]
fn a_bad_cell_is_located_with_any_line_ends() {
    for line_end in ["\n", "\r\n", "\r"] {
        let text = "Title\n\nid,note,copy\n1,\"a\nb\",1\n\n2,c,12abc\n".replace('\n', line_end);
        let table = file(text);
        refuses(
            &table,
            COLUMNS,
            &[table.path().to_str().unwrap(), "line 7, column \"copy\"", "\"12abc\""],
        );
    }
}

#[test]
fn unknown_columns_list_the_real_ones() {
    let titled = file(format!("Orders;;\n\n{}", CLEAN.replace(',', ";")));
    for columns in [["id", "cpy"], ["di", "cpy"]] {
        refuses(&titled, &columns, &[r#"the columns are "id", "note", "copy""#]);
    }
    refuses(&titled, &["id", "copy", "--type", "size=decimal"], &["no column \"size\""]);
}

#[test]
fn words_in_a_name_may_be_joined_another_way() {
    let report = compare(file("Order ID,order-copy\n1,2\n"), &["order_id", "Order Copy"]);
    assert_eq!(counts(&report), [1, 0, 0, 0, 0, 0]);
}

#[test]
fn an_exact_name_wins_and_an_ambiguous_one_is_refused() {
    let table = file("id,ID,x,x\n1,2,3,4\n");
    assert_eq!(counts(&compare(&table, &["id", "ID"])), [1, 0, 0, 0, 0, 0]);
    refuses(&table, &["Id", "id"], &["ambiguous", "column 1", "column 2"]);
    refuses(&table, &["x", "id"], &["ambiguous", "column 3", "column 4"]);
}

#[test]
fn lines_have_a_limit() {
    let long = "x".repeat(1 << 20);
    let table = file(format!("id,{long},copy\n1,{long},2\n"));
    assert_eq!(counts(&compare(table, COLUMNS)), [1, 0, 0, 0, 0, 0]);

    let too_long = long.repeat(65);
    refuses(file(&too_long), COLUMNS, &["line 1 ", "64 MiB"]);
    let rows = "1,x,2\n".repeat(100_000);
    refuses(
        file(format!("id,note,copy\n{rows}1,{too_long},2\n")),
        COLUMNS,
        &["line 100002 ", "64 MiB"],
    );
    refuses(file(format!("id,copy\n{}\n", ",".repeat(1 << 20))), COLUMNS, &["line 2 ", "limit"]);
}
