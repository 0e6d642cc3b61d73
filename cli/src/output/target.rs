//! Where rows go: standard output, or a file that is replaced only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use exactcmp_tables::terminal::escape;
use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use crate::progress;

/// A run that fails before it has this much to say writes nothing.
const BUFFER_BYTES: usize = 1 << 20;

pub struct Target {
    name: String,
    stream: Box<dyn Write + Send>,
    is_terminal: bool,
    is_gzip: bool,
    /// The file being written, and the one that it will replace.
    replacement: Option<(NamedTempFile, PathBuf)>,
    is_closed: bool,
}

impl Target {
    pub fn standard_output() -> Self {
        Self::new("standard output".to_owned(), Box::new(io::stdout()), io::stdout().is_terminal())
    }

    pub fn file(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let open = || -> io::Result<Self> {
            let existing = fs::metadata(path).ok();
            // A device or a named pipe cannot be replaced.
            if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
                let file = File::options().write(true).open(path)?;
                let is_terminal = file.is_terminal();
                return Ok(Self::new(name.clone(), Box::new(file), is_terminal));
            }
            // A symbolic link stays a link.
            let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let temporary = tempfile::Builder::new()
                .prefix(".exactcmp-")
                .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
            if let Some(existing) = existing {
                temporary.as_file().set_permissions(existing.permissions())?;
            }
            let stream = Box::new(temporary.as_file().try_clone()?);
            Ok(Self {
                replacement: Some((temporary, path)),
                ..Self::new(name.clone(), stream, false)
            })
        };
        let is_gzip =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        Ok(Self { is_gzip, ..open().with_context(|| format!("cannot write to {name}"))? })
    }

    fn new(name: String, stream: Box<dyn Write + Send>, is_terminal: bool) -> Self {
        Self { name, stream, is_terminal, is_gzip: false, replacement: None, is_closed: false }
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Keeps what `fill` writes, if it succeeds. Gives `None` if a pipe was closed before the end.
    pub fn write_with<T>(
        mut self,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.is_terminal {
            progress::finish();
        }
        let is_gzip = self.is_gzip;
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, &mut self);
        let filled = match is_gzip {
            false => fill(&mut buffered),
            true => {
                let mut encoder = GzEncoder::new(&mut buffered, Compression::default());
                fill(&mut encoder).and_then(|result| Ok(encoder.try_finish().map(|()| result)?))
            }
        };
        let written = filled.and_then(|result| Ok(buffered.flush().map(|()| result)?));
        drop(buffered.into_parts());
        if self.is_closed {
            return Ok(None);
        }
        let result = written?;
        if let Some((temporary, path)) = self.replacement {
            let replace =
                || temporary.as_file().sync_all().and_then(|()| Ok(temporary.persist(path)?));
            replace().with_context(|| format!("cannot write to {}", self.name))?;
        }
        Ok(Some(result))
    }

    fn located(&mut self, error: io::Error) -> io::Error {
        self.is_closed |= error.kind() == ErrorKind::BrokenPipe;
        io::Error::new(error.kind(), format!("cannot write to {}: {error}", self.name))
    }
}

impl Write for Target {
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
