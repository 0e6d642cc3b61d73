//! The readable form of a report. A report builds a `Page` once, and the page is then written as
//! text for a terminal or as HTML for a notebook.

use std::fmt::{self, Display, Formatter};

use exactcmp_batch::terminal::{Align, Grid, escape};

/// A report that people can read.
pub trait ToPage {
    fn to_page(&self) -> Page;
}

/// Paragraphs of lines and tables. A page takes any text and escapes it. `Display` writes the page
/// for a terminal.
#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
}

enum Block {
    Gap,
    Line(String),
    Table { grid: Grid, has_headings: bool },
}

impl Page {
    /// Ends the paragraph, if there is one.
    pub(crate) fn paragraph(&mut self) -> &mut Self {
        if !self.blocks.is_empty() {
            self.blocks.push(Block::Gap);
        }
        self
    }

    pub(crate) fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.blocks.push(Block::Line(escape(text.as_ref())));
        self
    }

    pub(crate) fn table<const N: usize>(
        &mut self,
        alignments: [Align; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        self.blocks.push(Block::Table { grid: Grid::new(alignments, rows), has_headings: false });
    }

    pub(crate) fn headed_table<const N: usize>(
        &mut self,
        columns: [(&str, Align); N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let headings = columns.map(|(heading, _)| heading.to_owned());
        let alignments = columns.map(|(_, alignment)| alignment);
        let grid = Grid::new(alignments, [headings].into_iter().chain(rows));
        self.blocks.push(Block::Table { grid, has_headings: true });
    }

    /// The page as an HTML fragment, for a notebook.
    pub fn html(&self) -> impl Display {
        Html(self)
    }
}

impl Display for Page {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.blocks.iter().try_for_each(|block| match block {
            Block::Gap => writeln!(f),
            Block::Line(text) => writeln!(f, "{text}"),
            Block::Table { grid, .. } => grid.fmt(f),
        })
    }
}

struct Html<'a>(&'a Page);

impl Display for Html<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Without these classes, a notebook typesets what stands between two dollar signs.
        writeln!(f, r#"<div class="tex2jax_ignore mathjax_ignore">"#)?;
        for block in &self.0.blocks {
            match block {
                Block::Gap => writeln!(f, "<br>")?,
                Block::Line(text) => write_element("div", Align::Left, text, f)?,
                Block::Table { grid, has_headings } => write_table(grid, *has_headings, f)?,
            }
        }
        writeln!(f, "</div>")
    }
}

fn write_table(grid: &Grid, has_headings: bool, f: &mut Formatter<'_>) -> fmt::Result {
    let (head, body) = grid.rows.split_at(usize::from(has_headings));
    writeln!(f, "<table>")?;
    for (group, tag, rows) in [("thead", "th", head), ("tbody", "td", body)] {
        writeln!(f, "<{group}>")?;
        for row in rows {
            writeln!(f, "<tr>")?;
            for (cell, &alignment) in row.iter().zip(&grid.alignments) {
                write_element(tag, alignment, cell, f)?;
            }
            writeln!(f, "</tr>")?;
        }
        writeln!(f, "</{group}>")?;
    }
    writeln!(f, "</table>")
}

/// The one place where a report's text enters HTML. Spaces are kept, as they may be the difference.
fn write_element(tag: &str, alignment: Align, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
    let side = match alignment {
        Align::Left => "left",
        Align::Right => "right",
    };
    let text = html_escape::encode_quoted_attribute(text);
    writeln!(f, r#"<{tag} style="text-align: {side}; white-space: pre-wrap">{text}</{tag}>"#)
}
