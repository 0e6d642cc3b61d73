//! Reads the bytes of a file or a pipe, and decompresses them if they are gzipped.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::mem;
use std::sync::Arc;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use exactcmp::internal::checkpoint;
use flate2::read::MultiGzDecoder;

use super::Origin;
use super::guard::{unguarded, unreadable};
use super::monitor::{Monitor, Monitored};

pub type ByteStream<'a> = Box<dyn Read + Send + 'a>;

/// An open file or pipe, whose start can be read more than once to detect its format.
pub struct Input {
    backing: Backing,
    is_gzip: bool,
    monitor: Arc<dyn Monitor>,
}

enum Backing {
    File(SharedFile),
    Pipe(RecordedPipe),
}

impl Input {
    pub fn open(origin: Origin, monitor: Arc<dyn Monitor>) -> Result<Self> {
        let pipe = |rest| Backing::Pipe(RecordedPipe { seen: Vec::new(), rest });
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
    pub fn peek(&mut self) -> ByteStream<'_> {
        let raw: ByteStream<'_> = match &mut self.backing {
            Backing::File(file) => Box::new(file.at(0)),
            Backing::Pipe(pipe) => Box::new(Cursor::new(pipe.seen.clone()).chain(pipe)),
        };
        decompressed(raw, self.is_gzip)
    }

    /// Reads from the start. To call it twice, call [`Self::make_rereadable`] first.
    pub fn stream(&mut self) -> ByteStream<'static> {
        let raw: ByteStream<'static> = match &mut self.backing {
            Backing::File(file) => {
                Box::new(Monitored::new(file.at(0), Some(file.length), &self.monitor))
            }
            Backing::Pipe(pipe) => Box::new(Monitored::new(pipe.replayed(), None, &self.monitor)),
        };
        decompressed(raw, self.is_gzip)
    }

    /// Copies a pipe to a temporary file, so that it can be streamed more than once.
    pub fn make_rereadable(&mut self) -> Result<()> {
        if let Backing::Pipe(pipe) = &mut self.backing {
            self.backing = Backing::File(copied_to_temporary_file(Monitored::new(
                pipe.replayed(),
                None,
                &self.monitor,
            ))?);
        }
        Ok(())
    }

    /// Returns a file that can be read at any offset, for formats whose index is at their end. A
    /// pipe or a gzipped file is first copied to a temporary file.
    pub fn into_seekable(mut self) -> Result<SharedFile> {
        match self.backing {
            Backing::File(file) if !self.is_gzip => Ok(file),
            _ => copied_to_temporary_file(self.stream()),
        }
    }
}

pub fn first_bytes(stream: impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Turns UTF-16 into UTF-8, and drops a byte order mark. Other bytes pass as they are.
pub fn as_utf8(stream: ByteStream<'_>) -> ByteStream<'_> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(stream))
}

fn decompressed(raw: ByteStream<'_>, is_gzip: bool) -> ByteStream<'_> {
    if is_gzip { Box::new(Gunzipped(MultiGzDecoder::new(raw))) } else { raw }
}

/// A gzip decoder whose errors mention gzip, which flate2's own errors do not.
struct Gunzipped<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(unreadable("gzip", error)))
    }
}

fn copied_to_temporary_file(stream: impl Read) -> Result<SharedFile> {
    let copy = || {
        let mut file = tempfile::tempfile()?;
        io::copy(&mut BufReader::with_capacity(1 << 20, stream), &mut file)?;
        SharedFile::new(file)
    };
    copy().context("while copying it to a temporary file")
}

/// A pipe that keeps the bytes read from it, so that they can be read again.
struct RecordedPipe {
    seen: Vec<u8>,
    rest: ByteStream<'static>,
}

impl RecordedPipe {
    fn replayed(&mut self) -> impl Read + Send + use<> {
        let rest = mem::replace(&mut self.rest, Box::new(io::empty()));
        Cursor::new(mem::take(&mut self.seen)).chain(rest)
    }
}

impl Read for RecordedPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A signal interrupts a read that waits, and the caller then tries again.
        checkpoint();
        unguarded(|| {
            let read = self.rest.read(buffer)?;
            self.seen.extend_from_slice(&buffer[..read]);
            Ok(read)
        })
    }
}

/// An open file with its own read position. Clones of a plain `File` share one position, so threads
/// could not read through them independently.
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

    pub fn bytes_at(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        // A page may be empty, and rustix refuses a buffer with no room.
        let mut bytes = Vec::with_capacity(length.max(1));
        // This nearly always reads them all, with no zeros written first. If it fails, so does the
        // read below.
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        let _ = rustix::io::pread(&*self.file, rustix::buffer::spare_capacity(&mut bytes), start);
        let read = bytes.len().min(length);
        bytes.resize(length, 0);
        self.at(start + read as u64).read_exact(&mut bytes[read..])?;
        Ok(bytes)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        unguarded(|| {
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
        unguarded(|| {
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
