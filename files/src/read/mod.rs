//! Streams columns of a data file as batches of Arrow arrays.
//!
//! A format is a `Reader` that cuts its file into pieces, which `scan` decodes on several threads.

mod bytes;
mod chunks;
mod column_stats;
mod csv;
mod format;
mod guard;
mod ipc;
mod json;
mod monitor;
mod names;
mod options;
mod parquet;
mod request;
mod scan;
mod separators;
mod text;
mod text_rows;
pub(crate) mod typed;
mod unsupported;
mod xlsx;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use arrow_schema::{DataType, SchemaRef, TimeUnit};
use exactcmp::internal::common_unit;
use exactcmp_batch::parallel::Limits;
use exactcmp_batch::terminal::quoted;
use exactcmp_batch::{Batch, Field};

use self::bytes::Input;
pub use self::column_stats::ColumnStats;
pub use self::format::Format;
pub use self::json::unquoted;
pub use self::monitor::Monitor;
pub use self::names::{align_names, find, simplified};
pub use self::options::{ReadOptions, Separator, apply_type, apply_types};
pub use self::parquet::ParquetStyle;
use self::request::Plan;
pub use self::request::Request;
use self::scan::Pieces;
pub use self::scan::{Observed, Scan};
pub use self::text::{DecimalMark, Needless, Reading, TextType, TypeOverride, is_null_word};
pub use self::typed::read_as;

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// A file, a named pipe, or a folder of Parquet parts.
    Path(&'a Path),
    StandardInput,
}

/// What a caller knows of the columns before a file is open.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub names: &'a [&'a str],
    /// Whether the caller also needs the columns that are not in `names`.
    pub all: bool,
    /// Whether the caller claims to check every number in the file, as `audit` does. If so, a file
    /// is refused when an undetected separator would hide its numbers in one column of text.
    pub every_number: bool,
}

impl<'a> Wanted<'a> {
    pub const EVERY_NUMBER: Self = Self { names: &[], all: true, every_number: true };

    pub fn columns(names: &'a [&'a str], all: bool) -> Self {
        Self { names, all, every_number: false }
    }
}

/// An open file or folder, whose columns are known.
pub struct Source {
    /// The file's path, or "standard input", for messages.
    pub name: String,
    pub format: Format,
    pub fields: Vec<Field>,
    /// For each field, the type that `--type` gave it.
    pub text_types: Vec<Option<TextType>>,
    /// Notes for the user from opening the file, such as which line was taken as the header.
    pub notes: Vec<String>,
    decimal_mark: Option<DecimalMark>,
    unit: Option<TimeUnit>,
    literal_has_zone: Option<bool>,
    monitor: Arc<dyn Monitor>,
    reader: Box<dyn Reader>,
}

/// How a file is laid out, so that a copy can be written the same way.
pub enum FileLayout {
    /// A text file or a sheet, with its raw header line. Only a CSV file with a header has one;
    /// otherwise the bytes are empty.
    Text(Vec<u8>),
    /// A file with a schema, and for Parquet the settings that it was written with.
    Typed(SchemaRef, Option<ParquetStyle>),
    /// A folder whose parts store this column in different types.
    MixedTypes(String),
}

/// The interface of each file format. A reader's errors give the place within the file, and the
/// caller adds the file's name.
trait Reader {
    fn format(&self) -> Format;
    fn fields(&self) -> Vec<Field>;
    fn layout(&self) -> FileLayout;
    fn pieces(&mut self, plan: Arc<Plan>) -> Result<Pieces>;

    /// About how much of the file each thread holds, in the pages or batches that it is stored in.
    /// This is 0 if their size is not known, or if the reader cuts the file into pieces itself.
    fn bytes_per_thread(&self, _plan: &Arc<Plan>) -> usize {
        0
    }

    /// Lets `pieces` be called twice, even on a pipe.
    fn make_rereadable(&mut self) -> Result<()> {
        Ok(())
    }
}

fn reader(
    origin: Origin,
    wanted: Wanted,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<Box<dyn Reader>> {
    let named = match origin {
        Origin::Path(path) if path.is_dir() => {
            return Ok(Box::new(parquet::Parquet::folder(path, options, notes)?));
        }
        Origin::Path(path) => Format::of_name(path),
        Origin::StandardInput => None,
    };
    let mut input = Input::open(origin, options.monitor.clone())?;
    Ok(match Format::detect(named, &mut input)? {
        Format::Csv(_) => Box::new(csv::Csv::open(input, wanted, options, notes)?),
        json @ (Format::JsonLines | Format::JsonArray) => {
            Box::new(json::Json::open(input, json, wanted)?)
        }
        Format::Xlsx => {
            Box::new(xlsx::Xlsx::open(&input.into_seekable()?, wanted.names, options, notes)?)
        }
        Format::Parquet => Box::new(parquet::Parquet::file(input.into_seekable()?, options)?),
        Format::IpcFile => Box::new(ipc::Ipc::file(input.into_seekable()?)?),
        Format::IpcStream => Box::new(ipc::Ipc::stream(input)?),
    })
}

/// One side of a comparison.
pub enum Side {
    /// A field's index.
    Column(usize),
    /// A value of this type, from the command line.
    Literal(DataType),
}

impl Side {
    fn column(&self) -> Option<usize> {
        if let Self::Column(index) = self { Some(*index) } else { None }
    }
}

/// What an untyped column counts as.
static NUMBER: DataType = DataType::Float64;

impl Source {
    pub fn open(origin: Origin, wanted: Wanted, options: &ReadOptions) -> Result<Self> {
        let name = match origin {
            Origin::Path(path) => path.display().to_string(),
            Origin::StandardInput => "standard input".to_owned(),
        };
        let mut notes = Vec::new();
        let reader = reader(origin, wanted, options, &mut notes).with_context(|| name.clone())?;
        let fields = reader.fields();
        Ok(Self {
            notes: notes.iter().map(|note| format!("{name}: {note}")).collect(),
            name,
            format: reader.format(),
            text_types: vec![None; fields.len()],
            fields,
            decimal_mark: options.decimal_mark,
            unit: None,
            literal_has_zone: None,
            monitor: options.monitor.clone(),
            reader,
        })
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        names::find(&self.fields, name).with_context(|| self.name.clone())
    }

    /// Whether a point may separate thousands in this file, so that `1.234` could mean 1234.
    pub(crate) fn points_may_group(&self) -> bool {
        self.decimal_mark
            .map_or(self.format == Format::Csv(b';'), |mark| mark == DecimalMark::Comma)
    }

    pub(crate) fn layout(&self) -> FileLayout {
        self.reader.layout()
    }

    /// Allows the source to be scanned more than once, even if it is a pipe.
    pub fn make_rereadable(&mut self) -> Result<()> {
        self.reader.make_rereadable().with_context(|| self.name.clone())
    }

    /// Prepares a comparison of two sides. Fails if either cannot hold numbers or times, or if they
    /// have no order. Returns the unit in which times are compared, and from then on gives
    /// statistics, and timestamps in text, as counts of it.
    pub fn prepare_comparison(
        &mut self,
        sides: [Side; 2],
        unit: Option<TimeUnit>,
    ) -> Result<Option<TimeUnit>> {
        let is_refused = |&index: &usize| {
            let field = &self.fields[index];
            let is_time = field.data_type.as_ref().is_some_and(exactcmp::is_time);
            !(field.may_hold_numbers() || is_time) || self.text_types[index] == Some(TextType::Text)
        };
        let refused = sides.iter().filter_map(Side::column).find(is_refused);
        let [left, right] = sides.each_ref().map(|side| match side {
            &Side::Column(index) => {
                let field = &self.fields[index];
                format!("{} ({})", quoted(&field.name), field.type_name())
            }
            Side::Literal(time) if exactcmp::is_time(time) => "a time".to_owned(),
            Side::Literal(_) => "a number".to_owned(),
        });
        let Some(refused) = refused else {
            let types = sides.each_ref().map(|side| match side {
                &Side::Column(index) => self.fields[index].data_type.as_ref().unwrap_or(&NUMBER),
                Side::Literal(data_type) => data_type,
            });
            let common = common_unit(&types, unit, "--unit s, ms, us or ns").map_err(|cause| {
                let is_text = |index: usize| self.fields[index].data_type.is_none();
                let hint = match sides.iter().filter_map(Side::column).any(is_text) {
                    true => ". With any unit, timestamps in text are read too",
                    false => "",
                };
                anyhow!("{}: cannot compare {left} with {right}: {cause}{hint}", self.name)
            })?;
            if let Side::Literal(DataType::Timestamp(_, zone)) = &sides[1] {
                self.literal_has_zone = Some(zone.is_some());
            }
            self.unit = unit.or(common);
            return Ok(self.unit);
        };
        let Field { name, data_type } = &self.fields[refused];
        let advice = if data_type.as_ref().is_none_or(exactcmp_batch::layouts::is_bytes) {
            format!(
                "if it holds numbers, read them with --type {name}=TYPE (integer, float64 or decimal)"
            )
        } else {
            "choose a column of numbers or times, or cast this one first".to_owned()
        };
        bail!(
            "{}: cannot compare {left} with {right}: {} is not numeric; {advice}",
            self.name,
            quoted(name)
        )
    }

    /// Calls `work` on each batch, on several threads, and gives the results in the file's order.
    pub fn scan<T: Send + 'static>(
        &mut self,
        request: Request,
        work: impl Fn(Batch) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Scan<T>> {
        let (most_threads, results_ahead) =
            if request.results_are_small { (8, 256) } else { (2, 4) };
        let (mut limits, memory) = (Limits { most_threads, results_ahead }, request.memory);
        let plan = Arc::new(Plan::new(request, self));
        let mut held_bytes = 0;
        if let Some(memory) = memory {
            let per_thread = self.reader.bytes_per_thread(&plan);
            limits.most_threads = (memory / per_thread.max(1)).clamp(1, most_threads);
            held_bytes = per_thread.saturating_mul(limits.threads());
        }
        let pieces = self.reader.pieces(plan).with_context(|| self.name.clone())?;
        Scan::start(self.name.clone(), pieces, limits, held_bytes, work)
    }
}
