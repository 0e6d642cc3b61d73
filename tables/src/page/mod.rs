//! The readable forms of a report: a `Page` of lines and tables for a terminal, and `Html`.

mod html;

use std::fmt::{self, Display, Formatter};

use exactcmp_batch::terminal::{Align, Grid, escape};

pub(crate) use self::html::type_in_words;
pub use self::html::{About, Html, whole_page};

/// A report that people can read.
pub trait ToPage {
    fn to_page(&self) -> Page;

    fn to_html(&self) -> Html {
        let mut html = Html::default();
        html.page(&self.to_page());
        html
    }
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
