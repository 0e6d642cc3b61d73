//! Resolves an output path to a stream or a regular file, and replaces an existing file once the
//! new one is complete.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::temporary::Temporary;

/// The most symbolic links to follow, which is also Linux's limit.
const MOST_LINKS: usize = 40;

pub enum Destination {
    /// A device, a named pipe or an open descriptor, which takes the rows as they come.
    Stream {
        file: File,
        is_standard_output: bool,
    },
    File(Replacement),
}

/// A temporary file that will become the file at `path` when it is committed.
pub struct Replacement {
    temporary: Temporary,
    path: PathBuf,
    /// The existing file, if a rename would lose its owner, links or attributes. The new contents
    /// are then copied into it instead.
    rewritten: Option<File>,
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
            #[cfg(unix)]
            if lists_descriptors(&folder) {
                return Self::descriptor(&path);
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Self::at(path, &folder),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    /// Duplicates the open descriptor that a path such as `/dev/fd/3` names. Opening the path
    /// afresh would start at another offset, and ignore how the shell opened it (such as `>>`).
    #[cfg(unix)]
    #[allow(unsafe_code)]
    fn descriptor(path: &Path) -> io::Result<Self> {
        fs::symlink_metadata(path)?;
        let number = path.file_name().and_then(|name| name.to_str()?.parse().ok());
        let number = number.ok_or(ErrorKind::NotFound)?;
        // SAFETY: the system lists the descriptor as open, and it is borrowed only to duplicate it.
        let file = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?;
        Ok(Self::Stream { file: file.into(), is_standard_output: number == 1 })
    }

    /// Opens the destination for a path that is not a symbolic link. `folder` is its parent.
    fn at(path: PathBuf, folder: &Path) -> io::Result<Self> {
        let old = match File::options().write(true).open(&path) {
            Ok(old) if !old.metadata()?.is_file() => {
                return Ok(Self::Stream { file: old, is_standard_output: false });
            }
            Ok(old) => old,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let temporary = Temporary::new_in(folder)?;
                return Ok(Self::File(Replacement { temporary, path, rewritten: None }));
            }
            Err(error) => return Err(error),
        };
        let (temporary, can_take_its_place) = match Temporary::private_in(folder) {
            Ok(beside) => {
                let is_alike = make_alike(beside.as_file(), &old).unwrap_or(false);
                (beside, is_alike)
            }
            // A file may be writable in a folder that is not.
            Err(_) => (Temporary::private_in(&std::env::temp_dir())?, false),
        };
        let rewritten = (!can_take_its_place).then_some(old);
        Ok(Self::File(Replacement { temporary, path, rewritten }))
    }
}

/// Whether `folder` lists this process's open descriptors: `/dev/fd`, or on Linux the folder under
/// `/proc` that `/dev/fd` and `/dev/stdout` link to.
#[cfg(unix)]
fn lists_descriptors(folder: &Path) -> bool {
    let own = Path::new("/proc").join(std::process::id().to_string());
    folder == Path::new("/dev/fd") || (folder.starts_with(own) && folder.ends_with("fd"))
}

/// Gives the new file the old one's owner and permissions, and returns true. Returns false if a
/// rename would still lose something: the old file's hard links, or extended attributes such as an
/// access list.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn make_alike(new: &File, old: &File) -> io::Result<bool> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let status = old.metadata()?;
    if status.nlink() > 1 || has_attributes(old) || has_attributes(new) {
        return Ok(false);
    }
    fchown(new, Some(status.uid()), Some(status.gid()))?;
    new.set_permissions(status.permissions()).map(|()| true)
}

/// On other systems, a rename is never used: only writing into the old file is sure to keep its
/// permissions.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn make_alike(_: &File, _: &File) -> io::Result<bool> {
    Ok(false)
}

/// Whether a file has extended attributes. Security labels are not counted, since the system gives
/// one to every new file.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn has_attributes(file: &File) -> bool {
    let mut names = vec![0; 1 << 16];
    let length = rustix::fs::flistxattr(file, &mut names[..]).unwrap_or(0);
    names[..length]
        .split(|&byte| byte == 0)
        .any(|it| !it.is_empty() && !it.starts_with(b"security."))
}

impl Replacement {
    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn commit(self) -> io::Result<()> {
        match self.rewritten {
            None => self.temporary.persist(&self.path),
            Some(old) => self.temporary.copy_uninterrupted(|new| rewrite(&old, new)),
        }
    }
}

/// Overwrites `old` with the contents of `new`. The part past the old file's end is written first,
/// so that a full disk is found before any of the old bytes are lost.
fn rewrite(mut old: &File, mut new: &File) -> io::Result<()> {
    let (old_length, new_length) = (old.metadata()?.len(), new.metadata()?.len());
    let mut copy = |start: u64, length: u64| {
        old.seek(SeekFrom::Start(start))?;
        new.seek(SeekFrom::Start(start))?;
        io::copy(&mut io::Read::take(new, length), &mut old).map(drop)
    };
    if let Err(error) = copy(old_length, new_length.saturating_sub(old_length)) {
        return old.set_len(old_length).and(Err(error));
    }
    copy(0, old_length.min(new_length))?;
    old.set_len(new_length)?;
    old.sync_all()
}
