//! The destination of written rows: standard output, or a file that is replaced only once the new
//! contents are complete.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

use exactcmp_batch::terminal::escape;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::destination::{Destination, Replacement};
use super::temporary;

/// The size of the output buffer. A run that fails before filling it has written nothing.
const BUFFER_BYTES: usize = 1 << 20;

/// An open output. If it is dropped without [`Self::commit`], it writes nothing more, and an
/// existing file is left as it was.
pub struct Target {
    stream: Encoder,
    replacement: Option<Replacement>,
    is_standard_output: bool,
}

enum Encoder {
    Plain(BufWriter<RawOutput>),
    Gzip(Box<GzEncoder<BufWriter<RawOutput>>>),
}

/// The file or stream underneath the buffer. It adds its name to errors, and escapes text for a
/// terminal.
struct RawOutput {
    name: String,
    stream: Box<dyn Write + Send>,
    is_terminal: bool,
    is_closed: bool,
}

impl Target {
    pub fn standard_output() -> Self {
        let output = RawOutput::buffered("standard output", io::stdout());
        Self { stream: Encoder::Plain(output), replacement: None, is_standard_output: true }
    }

    /// Opens an output file. If the name ends in `.gz`, the output is gzipped.
    pub fn file(path: &Path) -> io::Result<Self> {
        let name = path.display().to_string();
        let open = || -> io::Result<_> {
            let destination = Destination::of(path)?;
            let output = match &destination {
                Destination::Stream { file, .. } => RawOutput::buffered(&name, file.try_clone()?),
                Destination::File(new) => RawOutput::buffered(&name, new.file().try_clone()?),
            };
            Ok((destination, output))
        };
        let (destination, output) = open().map_err(|error| cannot_write(&name, error))?;
        let is_standard_output =
            matches!(destination, Destination::Stream { is_standard_output: true, .. });
        let replacement = if let Destination::File(new) = destination { Some(new) } else { None };
        let stream = match path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz")) {
            true => Encoder::Gzip(Box::new(GzEncoder::new(output, Compression::default()))),
            false => Encoder::Plain(output),
        };
        Ok(Self { stream, replacement, is_standard_output })
    }

    /// Removes every unfinished output file, for a process that is about to exit without unwinding.
    pub fn abandon_all() {
        temporary::remove_all();
    }

    pub fn is_standard_output(&self) -> bool {
        self.is_standard_output
    }

    pub fn is_terminal(&self) -> bool {
        self.output().is_terminal
    }

    /// Whether a write has failed because it went to a pipe that no one reads any more.
    pub fn is_closed(&self) -> bool {
        self.output().is_closed
    }

    /// Writes what is left, and puts the file in its place. Windows may refuse that while the old
    /// file is open, so drop any source that reads it first.
    pub fn commit(mut self) -> io::Result<()> {
        if let Encoder::Gzip(encoder) = &mut self.stream {
            encoder.try_finish()?;
        }
        self.buffer().flush()?;
        let (name, replacement) = (self.output().name.clone(), self.replacement.take());
        drop(self);
        replacement.map_or(Ok(()), Replacement::commit).map_err(|error| cannot_write(&name, error))
    }

    fn output(&self) -> &RawOutput {
        match &self.stream {
            Encoder::Plain(buffer) => buffer.get_ref(),
            Encoder::Gzip(encoder) => encoder.get_ref().get_ref(),
        }
    }

    fn buffer(&mut self) -> &mut BufWriter<RawOutput> {
        match &mut self.stream {
            Encoder::Plain(buffer) => buffer,
            Encoder::Gzip(encoder) => encoder.get_mut(),
        }
    }
}

impl Drop for Target {
    /// Redirects the output to nowhere, because the buffer and the gzip encoder flush when they are
    /// dropped.
    fn drop(&mut self) {
        self.buffer().get_mut().stream = Box::new(io::sink());
    }
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.stream {
            Encoder::Plain(buffer) => buffer.write(bytes),
            Encoder::Gzip(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.stream {
            Encoder::Plain(buffer) => buffer.flush(),
            Encoder::Gzip(encoder) => encoder.flush(),
        }
    }
}

fn cannot_write(name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to {name}: {error}"))
}

impl RawOutput {
    fn buffered(name: &str, stream: impl Write + IsTerminal + Send + 'static) -> BufWriter<Self> {
        let (name, is_terminal, stream) = (name.to_owned(), stream.is_terminal(), Box::new(stream));
        BufWriter::with_capacity(BUFFER_BYTES, Self { name, stream, is_terminal, is_closed: false })
    }

    fn located(&mut self, error: io::Error) -> io::Error {
        self.is_closed |= error.kind() == ErrorKind::BrokenPipe;
        cannot_write(&self.name, error)
    }
}

impl Write for RawOutput {
    /// Escapes the bytes line by line if the output is a terminal. Callers write whole rows, so no
    /// character is split between two calls.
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
