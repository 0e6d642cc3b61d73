//! The quick pass against `TextColumn`, and its floats against Rust's own parser and printer.

use exactcmp::internal::numbers_of;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;

const ODD: [&str; 36] = [
    "",
    "NA",
    "nan",
    "-inf",
    "null",
    "Nina",
    "007",
    "-0",
    "-0.0",
    "0e5",
    "+1",
    ".5",
    "5.",
    "1e",
    "1e+",
    "1e-400",
    "1e400",
    "1e0001",
    "-",
    "--1",
    "1.2.3",
    "1,5",
    "1.234",
    " 12",
    "12 ",
    "1_000",
    "2024-01-02",
    "word",
    "x 007",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775808",
    "99999999999999999999",
    "9007199254740993.0",
    "0.30000000000000001",
    "1237648704577140000.0",
];

fn float_cell(random: &mut SmallRng) -> String {
    let float = random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(-32..48));
    let (places, digits) =
        (random.random_range(0..19), random.random::<u64>() >> random.random_range(0..14));
    match random.random_range(0..5) {
        0 => format!("{float:?}"),
        1 => format!("{float:.places$e}"),
        2 => format!("{:.*}", places + 1, float % 1e6),
        3 => format!("{digits}e{}", random.random_range(-30..30)),
        // Halfway between two floats, or between two numbers of these places.
        _ => format!("{}.{}", digits >> 8, ["0", "5", "2", "25", "50"][places % 5]),
    }
}

fn style(reading: Reading) -> TextStyle {
    let (text_type, decimal_mark, unit, other_has_zone) = Default::default();
    TextStyle {
        reading,
        text_type,
        decimal_mark,
        points_are_ambiguous: false,
        unit,
        other_has_zone,
    }
}

/// All that a caller can see of a reading.
fn described(read: Result<Read>, has_text: bool) -> String {
    let (Cells { values, text }, found) = match read {
        Ok(read) => read,
        Err(error) => return format!("{error:#}"),
    };
    let text = text.unwrap();
    let numbers = numbers_of(&values).unwrap().map(|it| it.map(|number| number.to_string()));
    let written = has_text.then(|| Vec::from_iter(&text.written));
    let doubts =
        (found.ambiguous_point, found.has_decimal_point, found.separated_number, found.has_words);
    format!(
        "{:?}",
        (
            values.data_type(),
            Vec::from_iter(numbers),
            Vec::from_iter(&text.is_word),
            written,
            doubts
        )
    )
}

#[test]
fn a_column_is_read_as_its_cells_are() {
    let (mut random, mut quick_reads) = (SmallRng::seed_from_u64(24), 0);
    for round in 0..6_000 {
        let (mut text, mut spans) = (String::new(), Vec::new());
        for _ in 0..random.random_range(1..8) {
            let start = text.len() as u32;
            text += &match if random.random_ratio(1, 8) { 3 } else { round % 3 } {
                0 => (random.random::<i64>() >> random.random_range(round % 60..64)).to_string(),
                1 if round % 5 == 0 => {
                    format!("{:.*}", round % 4 + 1, random.random_range(-99.0..99.0))
                }
                1 => float_cell(&mut random),
                2 => format!("customer {round}"),
                _ => ODD[random.random_range(0..ODD.len())].to_owned(),
            };
            spans.push([start, text.len() as u32]);
            // What follows a cell must not count.
            text += ["", "-", "5", "e5", ".5"][random.random_range(0..5)];
        }
        let reading = [Reading::Numbers, Reading::Mixed, Reading::Exact, Reading::Words][round % 4];
        let decimal_mark = (round % 11 == 0).then_some(DecimalMark::Comma);
        let style =
            TextStyle { points_are_ambiguous: round % 7 == 0, decimal_mark, ..style(reading) };
        let column = ColumnText {
            text: text.as_bytes(),
            spans: &spans,
            style,
            place: &|row| format!("row {row}"),
        };
        quick_reads += usize::from(matches!(column.read_quickly(Needless::Nothing), Ok(Some(_))));
        let [quick, slow] = [column.read(Needless::Nothing), column.read_rows(0..spans.len())]
            .map(|read| described(read, reading != Reading::Numbers));
        assert_eq!(quick, slow, "{text:?} at {spans:?}");
    }
    assert!(quick_reads > 3_000, "only {quick_reads} columns were read quickly");
}

#[test]
fn a_quick_float_is_the_nearest_and_prints_as_its_cell() {
    let (mut random, mut taken) = (SmallRng::seed_from_u64(25), 0);
    for _ in 0..15_000 {
        let cell = float_cell(&mut random);
        let read = PlainNumbers::read(
            cell.as_bytes(),
            &[[0, cell.len() as u32]],
            cell.len(),
            Taken::Floats,
        );
        if !read.others.is_empty() {
            continue;
        }
        let float = f64::from_bits(read.values[0]);
        assert_eq!(float.to_bits(), cell.parse::<f64>().unwrap().to_bits(), "{cell}");
        let digits_of = |text: &str| {
            let digits = text.split('e').next().unwrap().replace(['-', '.'], "");
            digits.trim_start_matches('0').to_owned()
        };
        let digits = digits_of(&cell);
        assert_eq!(
            digits_of(&format!("{float:.*e}", digits.len().saturating_sub(1))),
            digits,
            "{cell}"
        );
        if read.are_as_printed {
            assert_eq!(exactcmp::Number::from(float).to_string(), cell);
        }
        taken += 1;
    }
    assert!(taken > 7_000, "only {taken} cells were taken");
}
