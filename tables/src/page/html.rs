//! Writes a report as HTML that needs no script and no network. Its colours suit a light and a dark
//! background, so a notebook shows the same markup that a whole page has.

use std::time::SystemTime;

use arrow_array::temporal_conversions::timestamp_s_to_datetime;
use exactcmp_batch::terminal::{Align, Grid, escape, grouped, shorten};
use serde::{Deserialize, Serialize};

use super::{Block, Page};

/// What a page says of a report's inputs. The JSON of a finished report leaves it out.
#[derive(Default, Serialize, Deserialize)]
pub struct About {
    /// Each table in a few words, such as its path.
    pub tables: Vec<String>,
    /// A sentence for each option that can let a difference pass.
    pub rules: Vec<String>,
    #[serde(skip)]
    pub is_concluded: bool,
}

impl About {
    pub(crate) fn is_left_out(&self) -> bool {
        self.is_concluded
    }
}

/// Markup under construction. Tags are constants, and all else enters through `text`.
#[derive(Default)]
pub struct Html(String);

/// A part of a bar: its class in the style sheet, its name, and its size.
pub(crate) type Share = (&'static str, &'static str, u64);

impl Html {
    /// The markup with its style, for a notebook.
    pub fn fragment(&self) -> String {
        // Without the last two classes, a notebook typesets what stands between two dollar signs.
        let (classes, style) =
            ("exactcmp tex2jax_ignore mathjax_ignore", include_str!("style.css"));
        format!("<div class=\"{classes}\">\n<style>\n{style}</style>\n{}</div>\n", self.0)
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        html_escape::encode_quoted_attribute_to_string(escape(text), &mut self.0);
        self
    }

    /// `tag` may have attributes after its name.
    pub(crate) fn within(&mut self, tag: &'static str, fill: impl FnOnce(&mut Self)) -> &mut Self {
        self.0 += &format!("<{tag}>");
        fill(self);
        let name = tag.split(' ').next().unwrap_or(tag);
        let is_inline = matches!(name, "mark" | "small" | "span" | "i");
        self.0 += &format!("</{name}>{}", if is_inline { "" } else { "\n" });
        self
    }

    pub(crate) fn element(&mut self, tag: &'static str, text: impl AsRef<str>) -> &mut Self {
        self.within(tag, |html| _ = html.text(text.as_ref()))
    }

    pub(crate) fn verdict(&mut self, is_ok: bool, title: &str, lines: &[String]) -> &mut Self {
        self.within(if is_ok { r#"header class="ok""# } else { "header" }, |html| {
            html.element("h1", title);
            lines.iter().for_each(|line| _ = html.element("p", line));
        })
    }

    /// Lists the facts, and then the time and our version.
    pub(crate) fn facts(&mut self, facts: &[(&str, &str)]) -> &mut Self {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let now = timestamp_s_to_datetime(seconds.cast_signed()).unwrap_or_default();
        self.within("dl", |html| {
            facts
                .iter()
                .for_each(|(name, value)| _ = html.element("dt", name).element("dd", value));
            html.element("dt", "When").element("dd", format!("{now} UTC"));
            html.element("dt", "By").element("dd", concat!("exactcmp ", env!("CARGO_PKG_VERSION")));
        })
    }

    /// A heading and a list, unless the list is empty.
    pub(crate) fn list(&mut self, heading: &str, items: &[String]) -> &mut Self {
        if items.is_empty() {
            return self;
        }
        self.element("h2", heading)
            .within("ul", |html| items.iter().for_each(|item| _ = html.element("li", item)))
    }

    /// A bar in which even one cell of a billion shows, and the counts below it.
    pub(crate) fn bar(&mut self, shares: &[Share]) -> &mut Self {
        let shares = || shares.iter().filter(|share| share.2 > 0);
        self.within(r#"div class="bar" aria-hidden="true""#, |html| {
            for (class, _, count) in shares() {
                html.0 += &format!(r#"<span class="{class}" style="flex-grow: {count}"></span>"#);
            }
        });
        self.within("div", |html| {
            for &(class, name, count) in shares() {
                html.within(r#"small class="count""#, |html| {
                    html.0 += &format!(r#"<span class="{class}"></span>"#);
                    html.text(&format!("{} {name} ", grouped(count)));
                });
            }
        })
    }

    pub(crate) fn page(&mut self, page: &Page) -> &mut Self {
        for block in &page.blocks {
            match block {
                Block::Gap => {}
                Block::Line(text) => _ = self.element("p", text),
                Block::Table { grid, has_headings } => {
                    self.within(r#"div class="scrolls""#, |html| html.table(grid, *has_headings));
                }
            }
        }
        self
    }

    fn table(&mut self, grid: &Grid, has_headings: bool) {
        let (head, body) = grid.rows.split_at(usize::from(has_headings));
        let groups = [
            ("thead", [r#"th style="text-align: left""#, r#"th style="text-align: right""#], head),
            ("tbody", [r#"td style="text-align: left""#, r#"td style="text-align: right""#], body),
        ];
        let write_row = |html: &mut Self, tags: [_; 2], row: &[String]| {
            for (cell, alignment) in row.iter().zip(&grid.alignments) {
                html.element(tags[usize::from(matches!(alignment, Align::Right))], cell);
            }
        };
        self.within("table", |html| {
            for (group, tags, rows) in groups {
                html.within(group, |html| {
                    rows.iter()
                        .for_each(|row| _ = html.within("tr", |it| write_row(it, tags, row)));
                });
            }
        });
    }
}

/// A type's name, without the words of ours that a reader would take for SQL's.
pub(crate) fn type_in_words(name: &str) -> String {
    match name {
        "BigInt" => "exact numbers of any size".to_owned(),
        "mixed" => "values of any type".to_owned(),
        "untyped" => "text".to_owned(),
        _ if name.trim_start_matches("Large").starts_with("List") => "lists".to_owned(),
        _ => shorten(name),
    }
}

/// A whole page around the result of [`Html::fragment`].
pub fn whole_page(fragment: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta name="color-scheme" content="light dark"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>exactcmp report</title>
</head>
<body style="margin: 1rem">
{fragment}</body>
</html>
"#
    )
}
