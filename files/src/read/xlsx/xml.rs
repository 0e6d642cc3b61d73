//! What calamine does not tell of a workbook: each number's own digits, and whether the formulas
//! have been calculated.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;
use zip::read::ZipFile;

use crate::read::bytes::SharedFile;

pub type Archive = ZipArchive<BufReader<SharedFile>>;
type Part<'a> = Reader<BufReader<ZipFile<'a, BufReader<SharedFile>>>>;

pub struct Workbook {
    /// Where each sheet is in the archive, by its name.
    pub sheets: HashMap<String, String>,
    /// Whether its writer left the formulas for a spreadsheet program to work out.
    pub awaits_calculation: bool,
}

impl Workbook {
    pub fn read(archive: &mut Archive) -> Result<Self> {
        let is_workbook =
            |link: &Attributes| link.get("Type").is_some_and(|it| it.ends_with("/officeDocument"));
        let links = elements(part(archive, "_rels/.rels")?, "Relationship")?;
        let path = links.into_iter().rfind(is_workbook).and_then(|mut link| link.remove("Target"));
        let path = path.context("it names no workbook")?;
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));

        let links =
            elements(part(archive, &format!("{folder}_rels/{name}.rels"))?, "Relationship")?;
        let targets: HashMap<_, _> =
            links.iter().filter_map(|link| link.get("Id").zip(link.get("Target"))).collect();
        let place = |sheet: Attributes| {
            let target = targets.get(sheet.get("id")?)?;
            let folder = if target.starts_with('/') { "" } else { folder };
            Some((sheet.get("name")?.clone(), format!("{folder}{target}")))
        };
        let sheets = elements(part(archive, &path)?, "sheet")?.into_iter().filter_map(place);
        let is_pending = |settings: &Attributes| {
            settings.get("fullCalcOnLoad").is_some_and(|truth| matches!(truth.trim(), "1" | "true"))
        };
        let awaits_calculation = elements(part(archive, &path)?, "calcPr")?.iter().any(is_pending);
        Ok(Self { sheets: sheets.collect(), awaits_calculation })
    }
}

/// Goes through a sheet's cells in step with calamine, which has only their nearest floats.
pub struct CellTexts<'a> {
    part: Part<'a>,
    buffer: Vec<u8>,
    cells_begun: u64,
}

impl<'a> CellTexts<'a> {
    pub fn new(archive: &'a mut Archive, path: &str) -> Result<Self> {
        Ok(Self { part: part(archive, path)?, buffer: Vec::new(), cells_begun: 0 })
    }

    /// The text of the sheet's `number`-th cell, from 1. Cells must be asked for in order.
    pub fn of_cell(&mut self, number: u64) -> Result<String> {
        let mut is_value = false;
        loop {
            self.buffer.clear();
            match self.part.read_event_into(&mut self.buffer)? {
                Event::Start(element) | Event::Empty(element) => {
                    self.cells_begun += u64::from(element.local_name().as_ref() == "c");
                    is_value = self.cells_begun == number && element.local_name().as_ref() == "v";
                }
                Event::Text(text) if is_value => return Ok(text.trim_ascii().to_owned()),
                Event::Eof => anyhow::bail!("a cell has no value"),
                _ => {}
            }
        }
    }
}

/// The names of a package's parts are the same in any case, and with either slash.
fn part<'a>(archive: &'a mut Archive, path: &str) -> Result<Part<'a>> {
    let plain = |name: &str| name.replace('\\', "/").trim_start_matches('/').to_lowercase();
    let is_named = |index: &usize| {
        let name = archive.name_for_index(*index).and_then(Result::ok);
        name.is_some_and(|name| plain(&name) == plain(path))
    };
    let index = (0..archive.len()).find(is_named).with_context(|| format!("it has no {path}"))?;
    let mut reader = Reader::from_reader(BufReader::new(archive.by_index(index)?));
    reader.config_mut().check_end_names = false;
    Ok(reader)
}

/// By their names, without a prefix.
type Attributes = HashMap<String, String>;

/// Those of each element with this name.
fn elements(mut reader: Reader<impl BufRead>, name: &str) -> Result<Vec<Attributes>> {
    let (mut found, mut buffer) = (Vec::new(), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(it) | Event::Empty(it) if it.local_name().as_ref() == name => {
                found.push(attributes(&it)?);
            }
            Event::Eof => return Ok(found),
            _ => {}
        }
    }
}

fn attributes(element: &BytesStart) -> Result<Attributes> {
    let pairs = element.attributes().map(|attribute| {
        let attribute = attribute?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned();
        Ok((attribute.key.local_name().as_ref().to_owned(), value))
    });
    pairs.collect()
}
