//! A file or a pipe, gzipped or not, as bytes.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::mem;
use std::sync::Arc;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::Origin;
use super::guard::{ours, unreadable};
use super::monitor::{Monitor, Monitored};

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

pub struct Input {
    backing: Backing,
    is_gzip: bool,
    monitor: Arc<dyn Monitor>,
}

enum Backing {
    File(SharedFile),
    Pipe(Recorder),
}

impl Input {
    pub fn open(origin: Origin, monitor: Arc<dyn Monitor>) -> Result<Self> {
        let pipe = |rest| Backing::Pipe(Recorder { seen: Vec::new(), rest });
        let backing = match origin {
            Origin::StandardInput => pipe(Box::new(io::stdin())),
            Origin::Path(path) => {
                let file = File::open(path)?;
                match file.metadata()?.is_file() {
                    true => Backing::File(SharedFile::new(file)?),
                    false => pipe(Box::new(file)),
                }
            }
        };
        let mut input = Self { backing, is_gzip: false, monitor };
        input.is_gzip = first_bytes(input.peek(), 2)? == [0x1f, 0x8b];
        Ok(input)
    }

    /// Reads from the start, and leaves the bytes to be read again.
    pub fn peek(&mut self) -> Stream<'_> {
        let raw: Stream<'_> = match &mut self.backing {
            Backing::File(file) => Box::new(file.at(0)),
            Backing::Pipe(pipe) => Box::new(Cursor::new(pipe.seen.clone()).chain(pipe)),
        };
        decompressed(raw, self.is_gzip)
    }

    /// Reads from the start. To call it twice, call [`Self::make_rereadable`] first.
    pub fn stream(&mut self) -> Stream<'static> {
        let raw: Stream<'static> = match &mut self.backing {
            Backing::File(file) => {
                Box::new(Monitored::new(file.at(0), Some(file.length), &self.monitor))
            }
            Backing::Pipe(pipe) => Box::new(Monitored::new(pipe.replayed(), None, &self.monitor)),
        };
        decompressed(raw, self.is_gzip)
    }

    pub fn make_rereadable(&mut self) -> Result<()> {
        if let Backing::Pipe(pipe) = &mut self.backing {
            self.backing =
                Backing::File(spooled(Monitored::new(pipe.replayed(), None, &self.monitor))?);
        }
        Ok(())
    }

    /// For the formats whose index is at their end.
    pub fn into_seekable(mut self) -> Result<SharedFile> {
        match self.backing {
            Backing::File(file) if !self.is_gzip => Ok(file),
            _ => spooled(self.stream()),
        }
    }
}

pub fn first_bytes(stream: impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Turns UTF-16 into UTF-8, and drops a byte order mark. Other bytes pass as they are.
pub fn as_utf8(stream: Stream<'_>) -> Stream<'_> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream))
}

fn decompressed(raw: Stream<'_>, is_gzip: bool) -> Stream<'_> {
    if is_gzip { Box::new(Gunzipped(MultiGzDecoder::new(raw))) } else { raw }
}

/// The decoder's own errors do not say that they are about gzip.
struct Gunzipped<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(unreadable("gzip", error)))
    }
}

fn spooled(stream: impl Read) -> Result<SharedFile> {
    let copy = || {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut BufReader::with_capacity(1 << 20, stream), &mut file)?;
        SharedFile::new(file)
    };
    copy().context("while copying it to a temporary file")
}

/// A pipe, and what has been read from it.
struct Recorder {
    seen: Vec<u8>,
    rest: Stream<'static>,
}

impl Recorder {
    fn replayed(&mut self) -> impl Read + Send + use<> {
        let rest = mem::replace(&mut self.rest, Box::new(io::empty()));
        Cursor::new(mem::take(&mut self.seen)).chain(rest)
    }
}

impl Read for Recorder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        ours(|| {
            let read = self.rest.read(buffer)?;
            self.seen.extend_from_slice(&buffer[..read]);
            Ok(read)
        })
    }
}

/// An open file with a position of its own. Clones of a `File` share theirs, even across threads.
#[derive(Clone)]
pub struct SharedFile {
    file: Arc<File>,
    position: u64,
    pub length: u64,
}

impl SharedFile {
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(file), position: 0 })
    }

    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        ours(|| {
            #[cfg(unix)]
            let read = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
            #[cfg(windows)]
            let read =
                std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
            self.position += read as u64;
            Ok(read)
        })
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        ours(|| {
            let position = match to {
                SeekFrom::Start(position) => Some(position),
                SeekFrom::End(offset) => self.length.checked_add_signed(offset),
                SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            };
            self.position =
                position.ok_or_else(|| io::Error::other("an offset is outside the file"))?;
            Ok(self.position)
        })
    }
}
