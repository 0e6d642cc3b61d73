//! A temporary output file that is removed unless it is committed, even if the process ends without
//! unwinding.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use tempfile::NamedTempFile;

/// The temporary files that exist.
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Held while a finished file is copied over an old one.
static COPYING: Mutex<()> = Mutex::new(());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Temporary {
    file: NamedTempFile,
    _listing: Listing,
}

/// Removes a path from `PATHS` when it is dropped.
struct Listing(PathBuf);

impl Drop for Listing {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

impl Temporary {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        Self::with_mode(folder, 0o666)
    }

    /// Creates a file that only its owner can open, since the file that it will replace may be
    /// private.
    pub fn private_in(folder: &Path) -> io::Result<Self> {
        Self::with_mode(folder, 0o600)
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    fn with_mode(folder: &Path, mode: u32) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        let file = tempfile::Builder::new().prefix(".exactcmp-").make_in(folder, |path| {
            let (listed, mut paths) = (path.to_owned(), paths());
            // Reserve first, so that running out of memory cannot leave a file that is not in
            // `PATHS`.
            paths.reserve(1);
            options.open(path).inspect(|_| paths.push(listed))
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

    /// Calls `copy` to write this file's contents over the destination. A signal that arrives
    /// meanwhile waits for the copy to finish.
    pub fn copy_uninterrupted(self, copy: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let _unbroken = COPYING.lock();
        copy(self.as_file())
    }
}

/// Removes all temporary files. `PATHS` is left locked, so that no new one is created before the
/// process ends.
pub fn remove_all() {
    // Wait for any copy to finish. Copying allocates nothing, so a thread that ran out of memory
    // cannot itself be holding this lock.
    std::mem::forget(COPYING.lock());
    // Give up after half a second: this thread may have run out of memory while holding `PATHS`.
    for _ in 0..100 {
        if let Ok(paths) = PATHS.try_lock() {
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            return std::mem::forget(paths);
        }
        thread::sleep(Duration::from_millis(5));
    }
}
