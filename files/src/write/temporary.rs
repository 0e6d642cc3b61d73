//! A file that is removed unless it is put in its place, even if the process ends without unwinding.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;

/// The temporary files that exist.
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Temporary {
    file: NamedTempFile,
    _listing: Listing,
}

struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

impl Temporary {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix(".exactcmp-").make_in(folder, |path| {
            let (listed, mut paths) = (path.to_owned(), paths());
            // Nothing is allocated between making the file and listing it.
            paths.reserve(1);
            File::create_new(path).inspect(|_| paths.push(listed))
        })?;
        Ok(Self { _listing: Listing(file.path().to_owned()), file })
    }

    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    pub fn persist(self, path: &Path) -> io::Result<()> {
        self.as_file().sync_all()?;
        Ok(self.file.into_temp_path().persist(path)?)
    }
}

/// The list stays locked, so that no other file is made before the process ends.
pub fn remove_all() {
    // The caller may be the thread that holds the lock, having run out of memory there.
    for _ in 0..100 {
        if let Ok(paths) = PATHS.try_lock() {
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            return std::mem::forget(paths);
        }
        thread::sleep(Duration::from_millis(5));
    }
}
