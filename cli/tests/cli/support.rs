use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde_json::Value;
use tempfile::NamedTempFile;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A file in the folder that `EXACTCMP_TEST_DATA` names, or `None` if the test must be skipped.
pub fn real_data(name: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("EXACTCMP_TEST_DATA").filter(|name| !name.is_empty())
    else {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // Unlike `eprintln!`, this is not captured by the test harness.
        let _ = writeln!(std::io::stderr(), "SKIPPED {test}: EXACTCMP_TEST_DATA is not set");
        return None;
    };
    // A relative name starts at the repository, as it does for the Python tests.
    let path = repository().join(folder).join(name);
    assert!(path.exists(), "EXACTCMP_TEST_DATA is set, but {} is absent", path.display());
    Some(path)
}

pub fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    file_ending_in("", contents)
}

pub fn file_ending_in(suffix: &str, contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(suffix).unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

pub fn exactcmp() -> Command {
    Command::new(env!("CARGO_BIN_EXE_exactcmp"))
}

/// The path is borrowed, so that a temporary file outlives the run.
pub fn compare_command(path: &impl AsRef<Path>, arguments: &[&str]) -> Command {
    let mut command = exactcmp();
    command.arg("compare").arg(path.as_ref()).args(arguments);
    command
}

/// The standard output of a run that must succeed.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!(
        (status.code(), String::from_utf8_lossy(&stderr).as_ref()),
        (Some(0), ""),
        "{command:?}"
    );
    String::from_utf8(stdout).unwrap()
}

/// Checks that a run exits with 2, prints no result, and mentions each of `fragments`.
#[track_caller]
pub fn fails(command: &mut Command, fragments: &[&str]) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(2), "{command:?}: {message}");
    assert!(stdout.is_empty() && !message.contains("panicked"), "{message}");
    for fragment in fragments {
        assert!(message.contains(fragment), "{fragment:?} is not in {message:?}");
    }
    message
}

#[track_caller]
pub fn refuses(path: impl AsRef<Path>, arguments: &[&str], fragments: &[&str]) -> String {
    fails(&mut compare_command(&path, arguments), fragments)
}

#[track_caller]
pub fn compare(path: impl AsRef<Path>, arguments: &[&str]) -> Value {
    serde_json::from_str(&succeeds(compare_command(&path, arguments).arg("--json"))).unwrap()
}

/// A report's counts of less, equal, greater, unordered and null rows, and of the rows that
/// promotion gets wrong.
pub type Counts = [u64; 6];

#[track_caller]
pub fn counts(report: &Value) -> Counts {
    let counts = ["less", "equal", "greater", "unordered", "null", "naive_wrong"]
        .map(|key| report[key].as_u64().unwrap());
    assert_eq!(report["rows"], counts[..5].iter().sum::<u64>());
    counts
}

/// The branches that have rows, in the cascade's order.
pub fn branches(report: &Value) -> Vec<(&str, u64)> {
    let all = report["branches"].as_object().unwrap().iter();
    all.map(|(name, rows)| (name.as_str(), rows.as_u64().unwrap()))
        .filter(|&(_, rows)| rows > 0)
        .collect()
}

pub fn table<const N: usize>(columns: [(&str, ArrayRef); N]) -> RecordBatch {
    let nullable = columns.map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(nullable).unwrap()
}

pub fn parquet(table: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_compression(compression)
        .set_max_row_group_row_count(Some(3000))
        .build();
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), Some(properties)).unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

fn ipc_options(compression: Option<CompressionType>) -> IpcWriteOptions {
    IpcWriteOptions::default().try_with_compression(compression).unwrap()
}

pub fn ipc_file(table: &RecordBatch, compression: Option<CompressionType>) -> Vec<u8> {
    let mut writer =
        FileWriter::try_new_with_options(Vec::new(), &table.schema(), ipc_options(compression))
            .unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

pub fn ipc_stream(table: &RecordBatch, compression: Option<CompressionType>) -> Vec<u8> {
    let mut writer =
        StreamWriter::try_new_with_options(Vec::new(), &table.schema(), ipc_options(compression))
            .unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

/// The table as Parquet, as an Arrow IPC file and as an Arrow IPC stream.
pub fn in_each_format(table: &RecordBatch) -> [Vec<u8>; 3] {
    [parquet(table, Compression::SNAPPY), ipc_file(table, None), ipc_stream(table, None)]
}

/// A command line such as `diff {} {} --on id`, split at spaces, with a path for each `{}`.
pub fn command(line: &str, paths: &[&dyn AsRef<Path>]) -> Command {
    let (mut command, mut paths) = (exactcmp(), paths.iter());
    for word in line.split(' ') {
        match word {
            "{}" => command.arg(paths.next().unwrap().as_ref()),
            _ => command.arg(word),
        };
    }
    command
}

/// The JSON of an audit or a diff, whose exit code must agree with it.
#[track_caller]
pub fn report(command: &mut Command) -> Value {
    let Output { status, stdout, stderr } = command.arg("--json").output().unwrap();
    let message = String::from_utf8_lossy(&stderr);
    assert!(message.lines().all(|line| line.starts_with("note: ")), "{command:?}: {message}");
    let report: Value = serde_json::from_slice(&stdout).unwrap();
    assert_eq!(status.code(), Some(i32::from(report["ok"] != true)), "{command:?}");
    report
}

#[track_caller]
pub fn audit(path: impl AsRef<Path>) -> Value {
    report(&mut command("audit {}", &[&path]))
}

#[track_caller]
pub fn diff(left: impl AsRef<Path>, right: impl AsRef<Path>) -> Value {
    report(&mut command("diff {} {}", &[&left, &right]))
}

/// A column's counts of equal, rounded and different cells, and of nulls paired with a value.
#[track_caller]
pub fn verdicts(diff: &Value, column: &str) -> [u64; 4] {
    ["equal", "rounded", "different", "null_against_value"]
        .map(|key| diff["columns"][column][key].as_u64().unwrap())
}

/// What `filter` prints.
#[track_caller]
pub fn filter(path: impl AsRef<Path>, arguments: &str) -> String {
    succeeds(&mut command(&format!("filter {{}} {arguments}"), &[&path]))
}

/// Runs `filter` into a new file with this suffix. Returns the file and the printed counts.
#[track_caller]
pub fn filter_into(
    path: impl AsRef<Path>,
    arguments: &str,
    suffix: &str,
) -> (NamedTempFile, Value) {
    let out = file_ending_in(suffix, "");
    let line = format!("filter {{}} {arguments} --json -o {{}}");
    let counts = serde_json::from_str(&succeeds(&mut command(&line, &[&path, &out]))).unwrap();
    (out, counts)
}

/// A small file's rows.
pub fn parquet_table(path: &Path) -> RecordBatch {
    let mut reader = ParquetRecordBatchReader::try_new(File::open(path).unwrap(), 1024).unwrap();
    reader.next().unwrap().unwrap()
}

pub fn gzipped(contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(contents.as_ref()).unwrap();
    encoder.finish().unwrap()
}
