//! Checks for tables whose cells are separated by spaces, as `np.savetxt` writes them.

use anyhow::{Result, bail};
use exactcmp::Number;
use exactcmp::internal::SAFE_DIGITS;
use exactcmp_batch::terminal::quoted;

use super::header::{SAMPLE_RECORDS, is_word};
use super::records::Records;

/// The first records' cells, without blank lines.
fn first_rows(sample: &[u8], delimiter: u8) -> impl Iterator<Item = (u64, Vec<String>)> {
    let mut records = Records::new(sample, delimiter, 1);
    let rows = std::iter::from_fn(move || {
        records.advance().ok()?.then_some(())?;
        let cells = records.cells().take(records.filled_width()).map(String::from_utf8_lossy);
        Some((records.line(), cells.map(Into::into).collect::<Vec<_>>()))
    });
    rows.filter(|(_, cells)| !cells.is_empty()).take(SAMPLE_RECORDS)
}

fn is_comment(cells: &[String]) -> bool {
    cells[0].starts_with('#')
}

fn is_number(cell: &str) -> bool {
    cell.parse::<Number>().is_ok()
}

/// Whether the first row is all numbers, and no comment above it has a name for each.
pub fn has_no_header(sample: &[u8]) -> bool {
    let mut comments = Vec::new();
    for (_, cells) in first_rows(sample, b' ') {
        if !is_comment(&cells) {
            return !comments.contains(&cells.len()) && !cells.iter().any(|cell| is_word(cell));
        }
        comments.push(cells.len());
    }
    false
}

/// Refuses a file that would be read as one column of text although at least half of its lines hold
/// numbers. Those are either numbers separated by spaces, or numbers long enough for a float to
/// round that are separated by `:`, `^`, `~` or a control character.
pub fn refuse_unsplit_numbers(sample: &[u8], delimiters: &[u8]) -> Result<()> {
    let rows: Vec<_> = first_rows(sample, b' ').filter(|(_, cells)| !is_comment(cells)).collect();
    let hides_numbers = |cells: &[String]| {
        let line = cells.join(" ");
        let mut words = line.split(|mark: char| mark.is_control() || ":^~".contains(mark));
        let has_numbers = (cells.len() > 1 && cells.iter().any(|cell| is_number(cell)))
            || words.any(|word| word.len() > SAFE_DIGITS && is_number(word));
        has_numbers && !line.bytes().any(|byte| delimiters.contains(&byte)) && !is_one_number(&line)
    };
    let unsplit: Vec<_> = rows.iter().filter(|(_, cells)| hides_numbers(cells)).collect();
    // Half of the lines is enough, because the file may be just a header and one row of numbers.
    if let Some((line, cells)) = unsplit.first().filter(|_| 2 * unsplit.len() >= rows.len()) {
        bail!(
            "the file comes out as one column of text, but line {line} has numbers in it ({}); pass \
             --separator space if spaces set its cells apart, or --separator comma if it is one \
             column. Any other separator must be a comma, semicolon, tab or pipe",
            quoted(&cells.join(" "))
        );
    }
    Ok(())
}

/// Whether the line is a single number with its thousands separated, such as `1 234 567`.
fn is_one_number(line: &str) -> bool {
    crate::read::text::to_plain(line, None).is_some_and(|plain| is_number(&plain))
}
