//! `--html`, which writes a report as a page.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use exactcmp_files::Target;
use exactcmp_tables::page::{ToPage, whole_page};

#[derive(Args)]
pub struct HtmlFlag {
    /// Also write the report to this file, as a page that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// The page's file, if one is wanted.
pub struct PageFile(Option<Target>);

impl HtmlFlag {
    /// Opens the file before the work starts. It must be none of the command's `other_files`.
    pub fn open(&self, other_files: &[&Path]) -> Result<PageFile> {
        let Some(path) = &self.html else { return Ok(PageFile(None)) };
        // A folder is a table too, and each file in it is a part.
        let folder = path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let place = path.canonicalize().or_else(|_| folder.canonicalize());
        let is_same = |other: &&Path| {
            let holds = |table: PathBuf| place.as_ref().is_ok_and(|it| it.starts_with(table));
            other == path
                || other.canonicalize().is_ok_and(holds)
                || same_file::is_same_file(path, other).unwrap_or(false)
        };
        ensure!(
            !other_files.iter().any(is_same),
            "--html would overwrite a table or join its parts, as {}; give the page another place",
            path.display()
        );
        Ok(PageFile(Some(Target::file(path)?)))
    }
}

impl PageFile {
    pub fn write(self, report: &impl ToPage) -> Result<()> {
        let Some(mut target) = self.0 else { return Ok(()) };
        let page = whole_page(&report.to_html().fragment());
        target.write_all(page.as_bytes()).context("cannot write the page")?;
        Ok(target.commit()?)
    }
}
