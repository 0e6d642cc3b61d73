//! The splitter against the `csv` crate, on seeded random text.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::*;

const REGULAR: [&str; 11] = [
    "",
    "7",
    "word",
    "\"\"",
    "\",\"",
    "\"a, b\"",
    "\",,,,,,,,,,,,,,,,,,,,\"",
    "\"a\"\"b\"",
    "\"\"\"\"\"\"",
    "\"a\nb\"",
    "\"\r\n\r\"",
];
const ODD: [&str; 7] = ["\"", "a\"b", "a\"\"", "\"a\"b", "\"a\" \"b", "\n", "a,b"];

/// Rows of three cells. The first cell grows by a byte in each round, which moves the rest through
/// every offset of a block. Every third text has odd cells.
fn texts() -> impl Iterator<Item = (String, bool)> {
    let mut random = SmallRng::seed_from_u64(24);
    (0..6_000).map(move |round| {
        let (has_odd_cells, line_end) = (round % 3 == 0, ["\n", "\r\n"][round / 128 % 2]);
        let mut text = "x".repeat(1 + round % 128) + ",," + line_end;
        for cell in 0..3 * random.random_range(1..12) {
            let cells =
                if has_odd_cells && random.random_ratio(1, 8) { &ODD[..] } else { &REGULAR };
            text += cells[random.random_range(0..cells.len())];
            text += if cell % 3 == 2 { line_end } else { "," };
        }
        (text, has_odd_cells)
    })
}

fn records(text: &str) -> Vec<csv::ByteRecord> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_byte_records().map(Result::unwrap).collect()
}

#[test]
fn a_grid_has_the_cells_that_the_csv_crate_reads() {
    for (text, has_odd_cells) in texts() {
        let chunk = TextChunk { text: text.clone().into(), first_line: 1 };
        let Some(mut grid) = CellGrid::of_regular(&chunk, b',', 3) else {
            assert!(has_odd_cells, "{text:?} is regular");
            continue;
        };
        let (expected, columns) = (records(&text), [0, 1, 2].map(|column| grid.spans(column)));
        assert_eq!(grid.lines.len(), expected.len(), "{text:?}");
        for (row, record) in expected.iter().enumerate() {
            let cells = columns
                .iter()
                .map(|spans| &grid.text[spans[row][0] as usize..spans[row][1] as usize]);
            assert!(record.iter().eq(cells), "{text:?}");
            let above = text[..grid.starts[row * grid.stride] as usize].replace("\r\n", "\n");
            assert_eq!(grid.lines[row], 1 + above.matches(['\r', '\n']).count() as u64, "{text:?}");
        }
    }
}

#[test]
fn a_text_cut_at_any_line_end_outside_quotes_keeps_its_records() {
    for (text, _) in texts().filter(|(_, has_odd_cells)| *has_odd_cells) {
        let mut cuts = vec![0];
        for_each_block(text.as_bytes(), b',', |block| {
            cuts.extend(
                (0..64)
                    .filter(|bit| block.line_ends >> bit & 1 == 1)
                    .map(|bit| block.start + bit + 1),
            );
        });
        cuts.push(text.len());
        // The crate is slow to start, so it reads the pieces in one go, with a line between them.
        let pieces = cuts.windows(2).map(|ends| &text[ends[0]..ends[1]]);
        let marked = records(&Vec::from_iter(pieces).join("cut\n"));
        let pieces = Vec::from_iter(marked.split(|record| record.iter().eq([b"cut"])));
        assert!(pieces.iter().all(|piece| piece.len() <= 1), "{text:?} lacks a cut");
        assert_eq!(pieces.concat(), records(&text), "{text:?}");
    }
}
