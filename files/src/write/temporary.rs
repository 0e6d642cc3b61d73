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

/// Held while a finished file is copied over an old one.
static COPYING: Mutex<()> = Mutex::new(());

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
        Self::with_mode(folder, 0o666)
    }

    /// Only its owner can open it, since the file that it is for may be private.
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
            // Nothing is allocated between making the file and listing it.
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

    /// Has `copy` put the contents in their place. A signal does not end the process halfway.
    pub fn hand_over(self, copy: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
        let _unbroken = COPYING.lock();
        copy(self.as_file())
    }
}

/// The list stays locked, so that no other file is made before the process ends.
pub fn remove_all() {
    // Copying allocates nothing, so it is never this thread that is in the middle of it.
    std::mem::forget(COPYING.lock());
    // The caller may be the thread that holds the lock, having run out of memory there.
    for _ in 0..100 {
        if let Ok(paths) = PATHS.try_lock() {
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            return std::mem::forget(paths);
        }
        thread::sleep(Duration::from_millis(5));
    }
}
