//! Where rows go: standard output, or a file that is replaced only once it is whole.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

use exactcmp_batch::terminal::escape;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::destination::{Destination, Replacement};
use super::temporary;

/// A run that fails before it has this much to say writes nothing.
const BUFFER_BYTES: usize = 1 << 20;

/// One that is dropped without [`Self::commit`] writes no more, and leaves its file as it was.
pub struct Target {
    stream: Stream,
    replacement: Option<Replacement>,
    is_standard_output: bool,
}

enum Stream {
    Plain(BufWriter<Outlet>),
    Gzip(Box<GzEncoder<BufWriter<Outlet>>>),
}

/// What lies below the buffer.
struct Outlet {
    name: String,
    stream: Box<dyn Write + Send>,
    is_terminal: bool,
    is_closed: bool,
}

impl Target {
    pub fn standard_output() -> Self {
        let outlet = Outlet::buffered("standard output", io::stdout());
        Self { stream: Stream::Plain(outlet), replacement: None, is_standard_output: true }
    }

    /// A name that ends in `.gz` is gzipped.
    pub fn file(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        let open = || -> io::Result<_> {
            let destination = Destination::of(path)?;
            let outlet = match &destination {
                Destination::Stream { file, .. } => Outlet::buffered(&name, file.try_clone()?),
                Destination::File(new) => Outlet::buffered(&name, new.file().try_clone()?),
            };
            Ok((destination, outlet))
        };
        let (destination, outlet) = open().map_err(|error| cannot_write(&name, error))?;
        let is_standard_output =
            matches!(destination, Destination::Stream { is_standard_output: true, .. });
        let replacement = if let Destination::File(new) = destination { Some(new) } else { None };
        let stream = match path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
            true => Stream::Gzip(Box::new(GzEncoder::new(outlet, Compression::default()))),
            false => Stream::Plain(outlet),
        };
        Ok(Self { stream, replacement, is_standard_output })
    }

    /// Removes every file that is not yet whole, for a process that is about to end at once.
    pub fn abandon_all() {
        temporary::remove_all();
    }

    pub fn is_standard_output(&self) -> bool {
        self.is_standard_output
    }

    pub fn is_terminal(&self) -> bool {
        self.outlet().is_terminal
    }

    /// Whether a write has failed because it went to a pipe that no one reads any more.
    pub fn is_closed(&self) -> bool {
        self.outlet().is_closed
    }

    /// Writes what is left, and puts the file in its place. Windows may refuse that while the old
    /// file is open, so drop any source that reads it first.
    pub fn commit(mut self) -> io::Result<()> {
        if let Stream::Gzip(encoder) = &mut self.stream {
            encoder.try_finish()?;
        }
        self.buffer().flush()?;
        let (name, replacement) = (self.outlet().name.clone(), self.replacement.take());
        drop(self);
        replacement.map_or(Ok(()), Replacement::commit).map_err(|error| cannot_write(&name, error))
    }

    fn outlet(&self) -> &Outlet {
        match &self.stream {
            Stream::Plain(buffer) => buffer.get_ref(),
            Stream::Gzip(encoder) => encoder.get_ref().get_ref(),
        }
    }

    fn buffer(&mut self) -> &mut BufWriter<Outlet> {
        match &mut self.stream {
            Stream::Plain(buffer) => buffer,
            Stream::Gzip(encoder) => encoder.get_mut(),
        }
    }
}

impl Drop for Target {
    /// The buffer and the encoder would write what they hold.
    fn drop(&mut self) {
        self.buffer().get_mut().stream = Box::new(io::sink());
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.stream {
            Stream::Plain(buffer) => buffer.write(bytes),
            Stream::Gzip(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.stream {
            Stream::Plain(buffer) => buffer.flush(),
            Stream::Gzip(encoder) => encoder.flush(),
        }
    }
}

fn cannot_write(name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to {name}: {error}"))
}

impl Outlet {
    fn buffered(name: &str, stream: impl Write + IsTerminal + Send + 'static) -> BufWriter<Self> {
        let (name, is_terminal, stream) = (name.to_owned(), stream.is_terminal(), Box::new(stream));
        BufWriter::with_capacity(BUFFER_BYTES, Self { name, stream, is_terminal, is_closed: false })
    }

    fn located(&mut self, error: io::Error) -> io::Error {
        self.is_closed |= error.kind() == ErrorKind::BrokenPipe;
        cannot_write(&self.name, error)
    }
}

impl Write for Outlet {
    /// A terminal is given whole rows, so no character is cut in two.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = if self.is_terminal {
            let text = String::from_utf8_lossy(bytes);
            let safe = |line: &str| line.split('\t').map(escape).collect::<Vec<_>>().join("\t");
            text.lines().try_for_each(|line| writeln!(self.stream, "{}", safe(line)))
        } else {
            self.stream.write_all(bytes)
        };
        written.map(|()| bytes.len()).map_err(|error| self.located(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush().map_err(|error| self.located(error))
    }
}
