//! Tests of guarantees that the command and Python rely on, but that their own tests cannot
//! observe.

use std::fs;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use exactcmp_batch::formatting;
use exactcmp_files::{
    Format, Monitor, Origin, ReadOptions, Reading, Request, Source, Target, Wanted, Writer,
};
use tempfile::TempDir;

const NAMES: [&str; 7] =
    ["t.csv", "t.csv.gz", "t.jsonl", "t.parquet", "t.parquet.gz", "t.arrow", "t.arrows"];

struct Unwatched;

impl Monitor for Unwatched {}

/// Writes one column of three rows.
fn write(path: &Path) {
    let ids: ArrayRef = Arc::new(Int64Array::from(vec![1, -2, 9007199254740993]));
    let batch = RecordBatch::try_from_iter([("id", ids)]).unwrap();
    let mut target = Target::file(path).unwrap();
    let format = Format::of_name(path).unwrap();
    let mut writer = Writer::new(&mut target, format, &batch.schema()).unwrap();
    writer.write(&batch.slice(0, 1)).unwrap();
    writer.write(&batch.slice(1, 2)).unwrap();
    writer.finish().unwrap();
    assert!(!path.exists());
    target.commit().unwrap();
}

fn for_each_format(check: impl Fn(&Path)) {
    let folder = TempDir::new().unwrap();
    for name in NAMES {
        let path = fs::canonicalize(&folder).unwrap().join(name);
        write(&path);
        check(&path);
    }
}

fn open(path: &Path, monitor: impl Monitor + 'static) -> Result<Source> {
    let wanted = Wanted::columns(&[], true);
    Source::open(Origin::Path(path), wanted, &ReadOptions::new(Arc::new(monitor)))
}

fn cells(mut source: Source) -> Result<Vec<String>> {
    let request = Request { columns: vec![(0, Reading::Numbers)], ..Request::default() };
    let scan = source.scan(request, |batch| formatting::as_text(&batch.columns[0].values))?;
    let batches = scan.collect::<Result<Vec<_>>>()?;
    Ok(batches.iter().flatten().flatten().map(|cell| cell.escape_ascii().to_string()).collect())
}

#[test]
fn written_batches_are_read_back() {
    for_each_format(|path| {
        let read = cells(open(path, Unwatched).unwrap()).unwrap();
        assert_eq!(read, ["1", "-2", "9007199254740993"], "{path:?}");
    });
}

#[test]
fn our_panic_on_a_worker_reaches_the_caller_as_a_panic() {
    for_each_format(|path| {
        let mut source = open(path, Unwatched).unwrap();
        let request = Request { columns: vec![(0, Reading::Numbers)], ..Request::default() };
        let mut scan = source.scan::<()>(request, |_| panic!("our bug")).unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| scan.next())).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"our bug"), "{path:?}");
    });
}

/// Arrow's and gzip's decoders read through a monitor.
#[test]
fn our_panic_beneath_a_decoder_is_not_blamed_on_the_file() {
    struct Buggy;
    impl Monitor for Buggy {
        fn advance(&self, _: u64) {
            panic!("our bug")
        }
    }
    for_each_format(|path| {
        let panic = catch_unwind(|| open(path, Buggy).and_then(cells)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"our bug"), "{path:?}");
    });
}

#[test]
fn a_monitor_can_stop_the_reading() {
    struct Impatient;
    impl Monitor for Impatient {
        fn may_go_on(&self) -> io::Result<()> {
            Err(io::Error::other("enough"))
        }
    }
    for_each_format(|path| {
        let error = open(path, Impatient).and_then(cells).unwrap_err();
        assert!(format!("{error:#}").contains("enough"), "{path:?}: {error:#}");
    });
}

/// Windows may not replace a file that is open.
#[cfg(target_os = "linux")]
#[test]
fn a_copy_closes_its_source_before_the_target_is_committed() {
    use arrow_array::BooleanArray;
    use exactcmp_files::{ColumnStats, Selection, copy};

    struct All;
    impl Selection for All {
        fn operands(&self) -> Vec<usize> {
            vec![0]
        }

        fn keeps(&self, _: &[ArrayRef], rows: usize) -> Result<BooleanArray> {
            Ok(vec![true; rows].into())
        }

        fn may_match(&self, _: &dyn Fn(usize) -> ColumnStats) -> bool {
            true
        }
    }
    let is_open = |path: &Path| {
        let mut descriptors = fs::read_dir("/proc/self/fd").unwrap().flatten();
        descriptors.any(|entry| fs::read_link(entry.path()).is_ok_and(|file| file == path))
    };
    for_each_format(|path| {
        // A worker that outlives its scan does so only briefly.
        for to in [Format::JsonLines, Format::Parquet].repeat(20) {
            let source = open(path, Unwatched).unwrap();
            // Gzipped Parquet is read from an unpacked copy, so the file itself is closed.
            assert_eq!(is_open(path), !path.ends_with("t.parquet.gz"));
            let mut target = Target::file(path).unwrap();
            assert_eq!(copy(source, Arc::new(All), to, &mut target).unwrap().kept, 3);
            assert!(!is_open(path), "{path:?}");
        }
    });
}
