"""Loads the native extension, which is part of this package's own native module."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
from exactcmp import _native
from exactcmp._cache import cached
from exactcmp._versions import require_version


def _extension_file() -> Path:
    """DuckDB loads only a file with its own suffix and footer."""
    module = Path(_native.__file__)

    def make(path: Path) -> None:
        shutil.copyfile(module, path)
        with path.open("ab") as file:
            file.write(_native.duckdb_footer())

    status = module.stat()
    identity = (module, _native.VERSION, status.st_size, status.st_mtime_ns, status.st_ino)
    return cached("exactcmp.duckdb_extension", repr(identity).encode(), make)


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, with the extension loaded. It has the functions that `register` lists.

    The extension is not signed by DuckDB, so this sets `allow_unsigned_extensions`.
    """
    require_version(duckdb, "2.0", "the native extension (xc.duckdb.register works without it)")
    extension = _extension_file()
    settings = {"allow_unsigned_extensions": True, **(config or {})}
    connection = duckdb.connect(os.fspath(database), read_only, settings)
    try:
        connection.execute("LOAD '{}'".format(str(extension).replace("'", "''")))
    except BaseException:
        connection.close()
        raise
    return connection
