//! Reads from a workbook's XML what calamine does not expose: each number's original digits, and
//! whether the formulas have been calculated.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::vec::IntoIter;
use std::{iter, mem};

use anyhow::{Context, Result, ensure};
use exactcmp_batch::parallel::{Emit, Limits, Stream};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;
use zip::read::ZipFile;

use crate::read::bytes::SharedFile;

const BATCH_CELLS: usize = 1024;
const NO_VALUE: &str = "a cell has no value";

pub type Archive = ZipArchive<BufReader<SharedFile>>;
type Part<'a> = Reader<BufReader<ZipFile<'a, BufReader<SharedFile>>>>;

pub struct WorkbookIndex {
    /// Where each sheet is in the archive, by its name.
    pub sheets: HashMap<String, String>,
    /// Whether the workbook's writer left the formulas for a spreadsheet program to calculate.
    pub awaits_calculation: bool,
}

impl WorkbookIndex {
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

/// The text of each `<v>`, with its cell's number in the sheet, from 1.
type Texts = Vec<(u64, String)>;

/// Reads the original text of a sheet's numbers, of which calamine gives only the nearest floats.
/// It reads ahead on its own thread, so that this second pass over the sheet adds no time.
pub struct CellTexts {
    batches: Stream<Texts>,
    current: IntoIter<(u64, String)>,
}

impl CellTexts {
    pub fn new(file: SharedFile, path: String) -> Result<Self> {
        let limits = Limits { most_threads: 1, results_ahead: 4 };
        let read = move |(), emit: Emit<Texts>| read_texts(&file, &path, emit);
        let batches = Stream::spawn(iter::once(Ok(())), limits, read)?;
        Ok(Self { batches, current: IntoIter::default() })
    }

    /// Returns the text of the sheet's cell with this number, counted from 1. Cells must be asked
    /// for in order.
    pub fn of_cell(&mut self, number: u64) -> Result<String> {
        loop {
            if let Some((found, text)) = self.current.find(|(found, _)| *found >= number) {
                ensure!(found == number, NO_VALUE);
                return Ok(text);
            }
            self.current = self.batches.next_result()?.context(NO_VALUE)?.into_iter();
        }
    }
}

fn read_texts(file: &SharedFile, path: &str, emit: Emit<Texts>) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(file.at(0)))?;
    let (mut sheet, mut buffer) = (part(&mut archive, path)?, Vec::new());
    let (mut texts, mut cells, mut is_value) = (Texts::new(), 0, false);
    loop {
        buffer.clear();
        match sheet.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => {
                cells += u64::from(element.local_name().as_ref() == "c");
                is_value = element.local_name().as_ref() == "v";
            }
            Event::Text(text) if mem::take(&mut is_value) => {
                texts.push((cells, text.trim_ascii().to_owned()));
            }
            Event::Eof => return emit(texts),
            _ => {}
        }
        if texts.len() == BATCH_CELLS {
            emit(mem::take(&mut texts))?;
        }
    }
}

/// Opens one XML file of the archive. Its name is matched in any case, and with either kind of
/// slash.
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

/// An XML element's attributes, keyed by their names without a namespace prefix.
type Attributes = HashMap<String, String>;

/// Returns the attributes of every element with this name.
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
