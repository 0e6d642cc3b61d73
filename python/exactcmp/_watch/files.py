"""Reads again a file that an operation has read, to see which numbers it held."""

import bz2
import glob
import gzip
import lzma
import os
import re
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from exactcmp import _native

#: A larger Parquet or Arrow file is not read, since all of it would be in memory at once.
_MOST_TYPED_BYTES = 1 << 30
_PIECE_BYTES = 1 << 20
_PEEKED_BYTES = 1 << 14
_DECOMPRESSORS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# To close any handle of a file releases the program's locks on it, and a database takes such locks.
_DATABASES = (".db", ".ddb", ".duckdb", ".sqlite", ".sqlite3")


@dataclass
class File:
    path: str
    #: The mark that the reader was told groups the digits of a number.
    thousands: str | None = None
    is_unreadable: bool = False

    def parts(self, purpose: str) -> Iterator[tuple[object, object]]:
        """As an opener gives them. Text of any format is searched for digits."""
        path, suffix = self.path, os.path.splitext(self.path)[1].lower()
        if suffix == ".shp":
            path = path[:-3] + "dbf"
        if suffix in _DATABASES or _is_locked(path):
            self.is_unreadable = True
        elif suffix == ".gpkg":
            yield from _tables(path) if purpose == "source" else ()
        elif suffix in (".zip", ".xlsx", ".xlsm", ".ods") and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for member in archive.namelist():
                    yield from self._pieces(archive.open(member), purpose)
        else:
            yield from self._pieces(_DECOMPRESSORS.get(suffix, open)(path, "rb"), purpose)

    def start(self) -> str:
        """The beginning of the file's text."""
        pieces: list[Any] = [piece for _, piece in self.parts("peek")]
        return b"".join(pieces).decode("latin-1")

    def _pieces(self, stream: IO[bytes], purpose: str) -> Iterator[tuple[object, object]]:
        with stream:
            piece = stream.read(_PEEKED_BYTES)
            if piece.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
                yield from self._columns() if purpose == "source" else ()
            elif b"\0" in piece and not self.path.lower().endswith((".shp", ".dbf")):
                self.is_unreadable = True
            else:
                while piece:
                    # A number may go on past the end of the piece.
                    piece += stream.readline(_PIECE_BYTES)
                    yield None, ungrouped(piece, self.thousands)
                    piece = stream.read(_PIECE_BYTES) if purpose == "source" else b""

    def _columns(self) -> list[tuple[str, Any]]:
        try:
            if os.path.getsize(self.path) <= _MOST_TYPED_BYTES:
                return _native.read(self.path, None, [], "Utf8", (None, None, None, None))[0]
        except ValueError:
            pass
        self.is_unreadable = True
        return []


def _is_locked(path: str) -> bool:
    """Whether this process holds a record lock on the file. Only Linux tells."""
    locks = Path("/proc/locks")
    own = rf"POSIX +\w+ +\w+ +{os.getpid()} +\w+:\w+:{os.stat(path).st_ino} "
    return locks.exists() and re.search(own, locks.read_text()) is not None


def ungrouped(text: bytes, thousands: str | None) -> bytes:
    """The text without the mark that groups the digits of its numbers."""
    mark = re.escape((thousands or "").encode())
    return re.sub(rb"(?<=\d)" + mark + rb"(?=\d{3}(?!\d))", b"", text) if mark else text


def _tables(path: str) -> Iterator[tuple[object, object]]:
    """The rows of a GeoPackage, which is an SQLite database."""
    address = Path(path).resolve().as_uri() + "?mode=ro&immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        for (table,) in database.execute("SELECT table_name FROM gpkg_contents").fetchall():
            rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
            yield from ((None, some) for some in iter(lambda: rows.fetchmany(10_000), []))  # noqa: B023


def names_in(text: str) -> list[str]:
    """What may name a file: the text itself, or a string that it quotes, as a query does."""
    return [text, *re.findall(r"""['"]([^'"\n]+)['"]""", text)]


def paths_in(text: str) -> list[str]:
    """The regular files that a name, a pattern or a folder stands for. A pipe is none of them."""
    if not 0 < len(text) < 1024 or "\n" in text or "\0" in text:
        return []
    text = os.path.expanduser(text.removeprefix("file://"))
    if os.path.isfile(text):
        return [] if text.startswith(("/dev/", "/proc/")) else [os.path.abspath(text)]
    if os.path.isdir(text) and text.strip("./\\"):
        text = os.path.join(glob.escape(text), "**", "*.parquet")
    elif not ("*" in text and re.search(r"[./]", text) and " " not in text):
        return []
    return [os.path.abspath(it) for it in glob.glob(text, recursive=True) if os.path.isfile(it)]
